"""Formats that list their nodes and edges as records: GML, GraphML, GEXF, JSON and SIF.

networkx's readers reject duplicate edges, mixed directions and the numbers that igraph writes, skip
nested graphs and misread comments.
"""

import html
import json
import re
from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring

import numpy as np

from .._formatting import format_option
from .adapters import read_bipartite_attribute
from .column_names import find_header_names, find_name_pair, normalize_name
from .edge_arrays import disambiguate_labels
from .options import format_header_remedy
from .parsed_edges import ParsedEdges
from .text_labels import parse_integer_labels

MAX_NODES = 2**31 - 2
MAX_NESTING_DEPTH = 100
MAX_UNLISTED_NODES = 2_000_000

_NESTING_ERROR = f"is nested over the limit of {MAX_NESTING_DEPTH} levels"
_ENTITY = re.compile(r"&#?\w{1,32};")
_GML_SPACE = r"(?:\s++|#.*+)*+"
# Groups: a closing bracket or the end; or a key and its value, which may be an opening bracket.
_GML_TOKEN = re.compile(
    rf'{_GML_SPACE}(?:(\]|\Z)|([A-Za-z_]\w*+){_GML_SPACE}(\[|"[^"]*+"|[^\s\[\]"#]++)|\S)'
)

_MIN_SIF_SAMPLE_ROWS = 10  # to show that an interaction type is unlike the others
_is_relation_name = re.compile(
    "(edge|link|interaction|relation(ship)?|predicate|effect|sign|type)+"
).fullmatch

type Record = Mapping[Any, Any]


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def make_declared_nodes(
    count: int, x: np.ndarray | list[int], y: np.ndarray | list[int], first: int = 1
) -> range:
    """Return the nodes that a file declares by their `count` alone, given its edges (x, y)."""
    if count > MAX_UNLISTED_NODES and count > min(
        MAX_UNLISTED_NODES + 10 * len(np.union1d(x, y)), MAX_NODES
    ):
        raise ValueError(
            f"declares {count:,} nodes; the limit is {MAX_UNLISTED_NODES:,}, plus ten for each "
            "node with an edge"
        )
    return range(first, first + count)


def apply_node_names(parsed: ParsedEdges, names: Sequence[str | None]) -> ParsedEdges:
    """Label the nodes by their `names`, unless two on one side would have the same label."""
    ids = list(map(str, parsed.labels))
    labels = [name or node_id for node_id, name in zip(ids, names)]
    are_unique = len(set(disambiguate_labels(labels, parsed.is_right_node))) == len(labels)
    parsed.labels = parse_integer_labels(labels if are_unique else ids)
    return parsed


def _join_records(
    nodes: Sequence[Record], edges: Sequence[Record], is_directed: bool | Sequence[bool] | None
) -> ParsedEdges:
    """Resolve the "source" and "target" of each edge among the "id" of the nodes."""
    try:
        ids = [node["id"] for node in nodes]
        endpoints = [edge[key] for key in ("source", "target") for edge in edges]
    except KeyError as error:
        raise ValueError(f"a node or an edge lacks the attribute {error}") from None
    indices = {node_id: i for i, node_id in enumerate(ids)}
    if duplicates := [node_id for i, node_id in enumerate(ids) if indices[node_id] != i]:
        raise ValueError(f"two nodes have the id {duplicates[0]!r}")
    if unknown := [node_id for node_id in endpoints if node_id not in indices]:
        raise ValueError(f"an edge ends at {unknown[0]!r}, which is not the id of a node")
    x, y = np.array([indices[node_id] for node_id in endpoints], np.uint32).reshape(2, -1)

    def get_column(name: Hashable) -> list[Any]:
        return [edge.get(name) for edge in edges]

    is_right_node = read_bipartite_attribute(nodes, x, y)
    return ParsedEdges(ids, x, y, is_directed, is_right_node, get_column, nodes)


def read_gml(content: bytes) -> ParsedEdges:
    graphs = _parse_gml(content.decode()).findall("graph")
    if len(graphs) != 1 or not graphs[0].attrib.keys().isdisjoint(["node", "edge"]):
        raise ValueError("is not valid GML with one graph, and brackets for each node and edge")
    [graph] = graphs
    nodes = [element.attrib for element in graph.findall("node")]
    edges = [element.attrib for element in graph.findall("edge")]
    for edge in edges:
        edge.setdefault("weight", edge.get("value", ""))
    parsed = _join_records(nodes, edges, graph.get("directed") == "1")
    return apply_node_names(parsed, [node.get("label", node.get("name")) for node in nodes])


def _parse_gml(text: str) -> Element:
    """Return a tree in which each bracketed block is an element, and other keys are attributes."""
    stack = [Element("file")]
    for token in _GML_TOKEN.finditer(text):
        closing, key, value = token.groups()
        if value == "[" and len(stack) <= MAX_NESTING_DEPTH:
            stack.append(SubElement(stack[-1], key))
        elif key and value != "[":
            joined_lines = " ".join(map(str.strip, value.split("\n")))
            stack[-1].set(key, decode_entities(joined_lines.strip('"')))
        elif closing == "]" and len(stack) > 1:
            stack.pop()
        elif closing != "" or len(stack) > 1:
            line = text.count("\n", 0, token.end()) + 1
            raise ValueError(f"{_NESTING_ERROR if key else 'is not valid GML'}, on line {line}")
    return stack[0]


def read_xml(content: bytes) -> ParsedEdges:
    """Read GraphML or GEXF."""
    try:
        root = fromstring(content.lstrip())
    except (ParseError, LookupError) as error:
        raise ValueError(f"is not valid XML: {error}") from None
    graphs = root.findall("{*}graph")
    if _get_tag(root) not in ("graphml", "gexf") or len(graphs) != 1:
        raise ValueError(f"is <{_get_tag(root)}> markup with {len(graphs)} graphs, not one graph")

    attribute_names, defaults = _read_attribute_declarations(root)
    nodes: list[Record] = []
    edges: list[Record] = []
    node_names = []
    is_directed = []
    for element, default_direction in _iter_nodes_and_edges(graphs[0], None, 0):
        tag = _get_tag(element)
        get_name = attribute_names[tag].get
        graphml_values = {
            get_name(data.get("key")): (data.text or "").strip()
            for data in element.iterfind("{*}data")
        }
        gexf_values = _read_gexf_values(element, attribute_names[tag])
        record = ChainMap(gexf_values | graphml_values | element.attrib, defaults[tag])
        if tag == "edge" and _get_tag(root) == "gexf":
            record["weight"] = _get_gexf_weight(record, gexf_values, get_name("weight", "weight"))
        if tag == "node":
            yed_label = element.findtext("{*}data//{*}NodeLabel", "").strip()
            name = element.get("label") or graphml_values.get("label") or graphml_values.get("name")
            node_names.append(name or yed_label)
            nodes.append(record)
        else:
            direction = element.get("directed", element.get("type", default_direction))
            is_directed.append(direction in ("true", "1", "directed"))
            edges.append(record)
    return apply_node_names(_join_records(nodes, edges, is_directed), node_names)


def _read_attribute_declarations(root: Element) -> tuple[dict[str, Any], dict[str, Any]]:
    """For "node" and for "edge", return the attribute names by id, and the defaults by name."""
    names: dict[str, Any] = {"node": {}, "edge": {}}
    defaults: dict[str, Any] = {"node": {}, "edge": {}}
    declarations = [(key.get("for"), key) for key in root.iterfind("{*}key")]
    for group in root.iterfind("*/{*}attributes"):
        declarations += [(group.get("class"), attribute) for attribute in group]
    for owner, declaration in declarations:
        name = declaration.get("attr.name") or declaration.get("title") or declaration.get("id")
        for tag in [owner] if owner in names else names:
            names[tag][declaration.get("id")] = name
            if default := declaration.findtext("{*}default"):
                defaults[tag][name] = default.strip()
    return names, defaults


def _read_gexf_values(element: Element, names: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the attributes by name. If an edge's changes over time, list all of its values."""
    values: dict[Any, list[str]] = {}
    for value in element.iterfind("{*}attvalues/*"):
        key = value.get("for", value.get("id"))
        values.setdefault(names.get(key, key), []).append(value.get("value", ""))
    if _get_tag(element) == "node":
        return {name: texts[-1] for name, texts in values.items()}
    return {name: " then ".join(dict.fromkeys(texts)) for name, texts in values.items()}


def _get_gexf_weight(edge: Record, attribute_values: Record, weight_title: str) -> Any:
    """Return the value of the attribute with the id "weight", or else with that name, or 1."""
    if weight_title in attribute_values:
        return attribute_values[weight_title]
    return next((edge[name] for name in ("weight", weight_title, "Weight") if name in edge), 1)


def _iter_nodes_and_edges(
    parent: Element, default_direction: str | None, depth: int
) -> Iterator[tuple[Element, str | None]]:
    """Yield the nodes and edges of nested graphs, each with its graph's default direction."""
    if depth > MAX_NESTING_DEPTH:
        raise ValueError(_NESTING_ERROR)
    default_direction = parent.get("edgedefault", parent.get("defaultedgetype", default_direction))
    for element in parent:
        tag = _get_tag(element)
        if tag == "hyperedge":
            raise ValueError("has hyperedges, which a simple graph cannot hold")
        if tag in ("node", "edge"):
            yield element, default_direction
        if tag in ("graph", "nodes", "edges", "node", "edge") and len(element):
            yield from _iter_nodes_and_edges(element, default_direction, depth + 1)


def _get_tag(element: Element) -> str:
    """Return the tag without its namespace."""
    return element.tag.rpartition("}")[2]


def read_json(content: bytes) -> ParsedEdges:
    """Read node-link JSON. Nodes without ids, as D3 has them, are labeled by their names."""
    try:
        graph = json.loads(content)
        if "elements" in graph and "nodes" not in graph:
            raise ValueError("looks like Cytoscape.js JSON, which is not supported; export GraphML")
        nodes = graph["nodes"]
        edges = graph["edges" if "edges" in graph else "links"]
        for edge in edges:
            edge["source"] = _to_hashable(edge["source"])
            edge["target"] = _to_hashable(edge["target"])
        has_ids = any("id" in node for node in nodes)
        names = [node.get("name", node.get("label")) for node in nodes]
        refers_by_name = not has_ids and any(isinstance(edge["source"], str) for edge in edges)
        for i, node in enumerate(nodes):
            node["id"] = _to_hashable(names[i] if refers_by_name else node.get("id", i))
        is_directed = graph.get("directed") not in (None, False, "false", "False", "0", "")
        parsed = _join_records(nodes, edges, is_directed if "directed" in graph else None)
    except (AttributeError, KeyError, TypeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(f"is not node-link JSON, with nodes and edges ({error!s:.100})") from None
    are_strings = all(isinstance(name, str) for name in names)
    if not has_ids and are_strings and len(set(names)) == len(names):
        parsed.labels = names
    return parsed


def _to_hashable(value: object) -> Hashable:
    """JSON stores a tuple as a list."""
    if value is None or value != value:
        raise TypeError("an id is missing")
    return tuple(map(_to_hashable, value)) if isinstance(value, list) else value


def read_sif(content: bytes, header: bool | None = None) -> ParsedEdges:
    """Read lines of a node, and optionally an interaction type and the nodes that it leads to."""
    indices: dict[str, int] = {}
    sources: list[int] = []
    targets: list[int] = []
    interactions: list[str] = []
    delimiter = "\t" if b"\t" in content else None
    rows = []
    for number, line in enumerate(content.decode().split("\n"), 1):
        words = [word.strip() for word in line.split(delimiter) if word.strip()]
        if len(words) == 2:
            raise ValueError(f"line {number} is not SIF; pass {format_option(format='edgelist')}")
        if words:
            rows.append(words)
    if header is None:
        header = _has_sif_header(rows)
    for words in rows[1:] if header else rows:
        source = indices.setdefault(words[0], len(indices))
        for word in words[2:]:
            sources.append(source)
            targets.append(indices.setdefault(word, len(indices)))
            interactions.append(words[1])
    labels = parse_integer_labels(list(indices))
    get_column = {"interaction": interactions}.get
    return ParsedEdges(labels, np.array(sources), np.array(targets), get_column=get_column)


def _has_sif_header(rows: list[list[str]]) -> bool:
    """Return whether the first row names the columns. No word of a header occurs again."""
    if len(rows) < 2 or len(rows[0]) < 3:
        return False
    names, *later_rows = rows
    if any(not set(names[:3]).isdisjoint(row) for row in later_rows):
        return False
    has_relation_name = _is_relation_name(normalize_name(names[1]))
    is_sample_large = len(later_rows) >= _MIN_SIF_SAMPLE_ROWS
    if not (has_relation_name or find_name_pair(names) or is_sample_large):
        return False
    endpoint_positions = find_header_names(names)
    if endpoint_positions == [0, 2] or (has_relation_name and not endpoint_positions):
        if len(names) == 3:
            return True
    elif not endpoint_positions:
        if len({word for row in later_rows for word in row[1:2]}) > len(later_rows) // 2:
            return False  # most rows have an interaction type of their own
        raise ValueError(
            f"the first row {names!s:.100} shares no word with the others, so it may be a header; "
            + format_header_remedy()
        )
    columns = tuple(names[i] for i in endpoint_positions or (0, 2))
    raise ValueError(
        f"has the header {names!s:.100}, which is not that of SIF; pass "
        f"{format_option(format='edgelist', columns=columns)}"
    )
