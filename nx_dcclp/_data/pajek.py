"""Read Pajek networks and project files, many of which networkx's reader rejects or misreads."""

import re
from collections.abc import Iterator
from io import BytesIO

import numpy as np

from .files import format_line
from .graph_formats import apply_node_names, decode_entities, make_declared_nodes
from .parsed_edges import ParsedEdges
from .values import is_number

# After the vertex number. Groups: a label quoted with networkx's escapes; otherwise quoted; bare.
_VERTEX_LABEL = re.compile(r'\S+\s*(?:"((?:[^"\\]|\\["\\])*+)"(?!\S)|"(.*?)"(?!\S)|(\S*))')
_VERTEX_COUNTS = re.compile(r"(?i)\*vertices\s+(\d+)\s*(\d*)")
_EDGE_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_IGNORED_SECTIONS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
_END_OF_FILE = "*\0"  # closes the last section; no line of text has a NUL

type Edge = tuple[int, int, str]  # the two vertices from 0, and the weight


def read_pajek(content: bytes) -> ParsedEdges:
    vertex_count = 0
    left_count = 0  # the vertices of the first mode, in a two-mode network
    section = ""
    section_row = 0
    names: dict[int, str] = {}
    edges: list[Edge] = []
    is_directed: list[bool] = []
    for number, line in _iter_network_lines(content):
        words = line.split()
        try:
            if line[0] == "*":
                if section == "*matrix" and section_row != (left_count or vertex_count):
                    raise ValueError(
                        f"ends a *Matrix at {section_row} rows, not one for each vertex"
                    )
                if not section and (counts := _VERTEX_COUNTS.match(line)):
                    vertex_count = int(counts[1])
                    left_count = int(counts[2] or 0)
                elif not section or (
                    line != _END_OF_FILE and words[0].lower() not in _EDGE_SECTIONS
                ):
                    raise ValueError(
                        "starts a second network, or one without *Vertices and a count"
                    )
                section = words[0].lower()
                section_row = 0
            elif section in _EDGE_SECTIONS:
                new_edges = _parse_edges(section, words, section_row, left_count, vertex_count)
                edges += new_edges
                is_directed += [not section.startswith("*edges")] * len(new_edges)
                section_row += 1
            elif (vertex := _parse_vertex(words[0], vertex_count)) in names:
                raise ValueError("lists a vertex again; is an *Edges line missing?")
            else:
                names[vertex] = _parse_label(line)
        except ValueError as error:
            raise ValueError(f"{format_line(content, number)} {error}") from None

    x = np.array([edge[0] for edge in edges], int)
    y = np.array([edge[1] for edge in edges], int)
    get_column = {"weight": [edge[2] for edge in edges]}.get
    nodes = make_declared_nodes(vertex_count, x, y)
    parsed = ParsedEdges(nodes, x, y, is_directed, get_column=get_column)
    if 0 < left_count < vertex_count and ((x < left_count) != (y < left_count)).all():
        parsed.is_right_node = np.arange(vertex_count) >= left_count
    if names:
        return apply_node_names(parsed, [names.get(vertex) for vertex in range(vertex_count)])
    return parsed


def _iter_network_lines(content: bytes) -> Iterator[tuple[int, str]]:
    """Yield numbered lines, without comments and without the other sections of a project file."""
    is_in_network = True
    number = 0
    for number, raw_line in enumerate(BytesIO(content), 1):
        line = raw_line.decode().strip()
        keyword = line[:12].lower()
        if keyword.startswith(("*network", *_IGNORED_SECTIONS)):
            is_in_network = keyword.startswith("*network")
        elif line and line[0] not in "%#":
            is_in_network = is_in_network or keyword.startswith(_EDGE_SECTIONS)
            if is_in_network:
                yield number, line
    yield number, _END_OF_FILE


def _parse_label(line: str) -> str:
    escaped, quoted, bare = next(_VERTEX_LABEL.finditer(line)).groups("")
    return decode_entities(re.sub(r'\\(["\\])', r"\1", escaped) + quoted + bare)


def _parse_edges(
    section: str, words: list[str], row: int, left_count: int, vertex_count: int
) -> list[Edge]:
    """Return the edges on one line, which is line `row` of its section."""
    if section == "*matrix":
        if len(words) != vertex_count - left_count:
            raise ValueError(f"is not a row of {vertex_count - left_count} values")
        if not all(map(is_number, words)):
            raise ValueError("has an entry that is not a number")
        if min(map(float, words)) < 0:
            raise ValueError(
                "has a negative entry; filter the matrix so that only edges are nonzero"
            )
        return [(row, head, word) for head, word in enumerate(words, left_count) if float(word)]
    if section.endswith("list"):
        tail, *heads = (_parse_vertex(word.removeprefix("-"), vertex_count) for word in words)
        return [(tail, head, "1") for head in heads]
    if len(words) < 2:
        raise ValueError("has only one endpoint of an edge")
    weight = words[2] if len(words) > 2 and not words[2].isalpha() else "1"
    return [(_parse_vertex(words[0], vertex_count), _parse_vertex(words[1], vertex_count), weight)]


def _parse_vertex(word: str, vertex_count: int) -> int:
    if not (word.isdecimal() and 1 <= int(word) <= vertex_count):
        raise ValueError(f"has {word[:20]!r} for a vertex number from 1 to {vertex_count}")
    return int(word) - 1
