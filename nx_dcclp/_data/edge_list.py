"""Edge lists and adjacency lists in text, with what the comments of KONECT and SNAP declare."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse, islice

import numpy as np

from .._formatting import format_option
from .columns import (
    AMBIGUOUS_MISSING_MARKERS,
    MISSING_MARKERS,
    is_null,
    list_distinct_values,
    may_be_missing,
)
from .delimited import QUOTED_FIELD, DelimitedText
from .endpoints import (
    Endpoints,
    encode_endpoints,
    format_columns_option,
    select_endpoint_columns,
)
from .graph_formats import make_declared_nodes
from .layout import find_delimiter, find_layout, starts_with_nodes
from .options import LaterTableOptions, ReadOptions
from .parsed_edges import ParsedEdges
from .row_filters import drop_missing_endpoints
from .schema import interpret_table, select_edge_rows
from .tables import Table
from .text_checks import (
    check_comment_lines,
    check_shape,
    check_spreadsheet_rows,
    check_title_rows,
    is_header_row,
)
from .text_labels import (
    PREDICTIONS_HEADER,
    normalize_labels,
    parse_integer_labels,
    respell_whole_numbers,
    unescape_formula,
)

_NODE_COUNT_LINE = re.compile(rb"# nodes (\d{1,99})[ \t,;]*\n")
# Groups: the kind of graph, the kind of weights, and the node counts of the two columns.
_KONECT_HEADER = re.compile(
    rb"\s*% *(sym|asym|bip)\b[ \t]*+(\w*+).*\n(?:% *\d+ (\d{1,99}) (\d{1,99}) *\n)?"
)
_SNAP_DIRECTED_LINE = re.compile(rb"\s*# *Directed graph")
_PREDICTIONS_LINE = re.compile(r"[,\t]".join(PREDICTIONS_HEADER).encode() + rb"[,\t\n]")


def read_edge_list(content: bytes, options: ReadOptions, prefix_sides: bool = False) -> ParsedEdges:
    """Read one edge from each row. With `prefix_sides`, KONECT's sides are named L1 and R1."""
    node_count_line = _NODE_COUNT_LINE.match(content)
    konect = _KONECT_HEADER.match(content)
    text, table, endpoints = read_text_table(content, options, bool(node_count_line))
    dropped: list[str] = []
    if konect:
        _check_konect_events(konect, table, options)
        two_mode = bool(konect[1] == b"bip" or options.two_mode)
        table, endpoints = select_edge_rows(table, endpoints, options, dropped, are_declared=True)
        endpoints = parse_text_labels(text, table, endpoints, options)
        parsed = interpret_table(table, endpoints, replace(options, two_mode=two_mode), dropped)
        return _apply_konect_header(konect, parsed, prefix_sides)

    table, endpoints = select_edge_rows(table, endpoints, options, dropped)
    endpoints = parse_text_labels(text, table, endpoints, options)
    if node_count_line and not options.two_mode:
        parsed = interpret_table(table, endpoints, replace(options, two_mode=False), dropped)
        return _apply_node_count(int(node_count_line[1]), parsed)
    parsed = interpret_table(table, endpoints, options, dropped)
    if _SNAP_DIRECTED_LINE.match(content):
        parsed.is_directed = True
    return parsed


def is_predictions_file(content: bytes) -> bool:
    """Return whether `content` has the header of the CSV that the command line writes."""
    return bool(_PREDICTIONS_LINE.match(content))


def read_text_table(
    content: bytes, options: ReadOptions, may_be_empty: bool = False
) -> tuple[DelimitedText, Table, Endpoints]:
    """Split text into a table without its header. The labels are still strings."""
    if is_predictions_file(content) and options.comments is None:
        has_own_comments = re.search(rb"\n[#%](?![^\n,]*,[^\n,]*,)", content)
        options = options if has_own_comments else replace(options, comments=False)
    if b"\n#N/A" in content and options.comments is None:  # a missing value, not a comment
        content = re.sub(rb"(?m)^#N/A(?=[\s,;|])", b'"#N/A"', content)
    text = find_layout(content, options)
    is_later_table = isinstance(options, LaterTableOptions)
    if not text.sample and not may_be_empty and not (is_later_table and text.names):
        raise ValueError(
            "has no edges, only a header, comments or empty rows; if those are edges, pass "
            f"{format_option(header=False)} or {format_option(comments=False)}"
        )
    if text.sample and not (text.names or options.columns or _KONECT_HEADER.match(content)):
        check_shape(text)

    table = build_text_table(text, options)
    endpoints = encode_endpoints(table, select_endpoint_columns(table, options))
    if not endpoints.labels:
        return text, table, endpoints
    if not is_later_table and (marked := _mark_unquoted_missing(text, endpoints.labels)):
        marked_text, table, endpoints = read_text_table(marked, options, may_be_empty)
        shown = replace(marked_text, content=content)  # errors quote the user's own lines
        header_row_count = int(not marked_text.names and not isinstance(table.names, range))
        table = replace(
            table, format_location=lambda row: shown.format_location(row + header_row_count)
        )
        return marked_text, table, endpoints
    if (labels := normalize_labels(endpoints.labels)) is not endpoints.labels:
        endpoints = endpoints.relabel(labels)

    if options.header is None:
        if not (text.names or starts_with_nodes(text, options)) and is_header_row(text, endpoints):
            table, endpoints = _split_off_header(text, table, endpoints)
        check_title_rows(text, endpoints)
    return text, table, endpoints


def build_text_table(text: DelimitedText, options: ReadOptions) -> Table:
    """Read the rows. If `columns` gives positions, they may differ in length."""
    rows = text.sample
    allows_ragged_rows = not all(isinstance(key, str) for key in options.columns or ())
    first_fields = text.names or (rows[0].fields if rows else [])
    width = max(2, len(first_fields))
    min_width: int | None = rows[0].width if rows and not text.leading_rows else 0
    if allows_ragged_rows:
        width = max([width, *(len(row.fields) for row in rows)])
        min_width = None
    names = [*text.names, *[""] * (width - len(text.names))] if text.names else range(width)
    header_only = Table(names, lambda position: [])
    get_column = text.read_columns(width, min_width, select_endpoint_columns(header_only, options))
    return Table(names, get_column, text.format_location, is_space_delimited=text.delimiter == " ")


def parse_text_labels(
    text: DelimitedText, table: Table, endpoints: Endpoints, options: ReadOptions
) -> Endpoints:
    """Turn the strings of the remaining rows into labels, and check for rows that are no edges."""
    if not endpoints.labels:
        return endpoints
    is_node = options.is_node if isinstance(options, LaterTableOptions) else None
    labels = respell_whole_numbers(endpoints.labels, endpoints.codes, is_node)
    if is_predictions_file(text.content) and b"'" in text.content:
        labels = [
            label if is_node and is_node(label) else unescape_formula(label) for label in labels
        ]
    if labels is not endpoints.labels:
        endpoints = endpoints.relabel(labels)
    if options.columns is None:
        check_spreadsheet_rows(table, endpoints)

    labels = parse_integer_labels(endpoints.labels)
    may_have_comments = b"#" in text.content or b"%" in text.content
    if options.comments is None and text.has_comments and may_have_comments:
        string_labels = set(labels) if labels is endpoints.labels else set()
        check_comment_lines(text, endpoints.positions, string_labels)
    return endpoints._replace(labels=labels)


def _split_off_header(
    text: DelimitedText, table: Table, endpoints: Endpoints
) -> tuple[Table, Endpoints]:
    """Use the first row of `table` as its names. Its labels occur in no other row."""
    header_label_count = endpoints.codes[1, 0] + 1
    fields = text.sample[0].fields
    body = replace(
        table,
        names=[*fields, *[""] * (len(table.names) - len(fields))],
        get_column=lambda position: table.get_column(position)[1:],
        format_location=lambda row: table.format_location(row + 1),
    )
    labels = endpoints.labels[header_label_count:]
    return body, Endpoints(endpoints.positions, labels, endpoints.codes[:, 1:] - header_label_count)


def _mark_unquoted_missing(text: DelimitedText, labels: list[str]) -> bytes | None:
    """Where labels are quoted and NA is not, as R writes, return the text with \\N in its place."""
    if b'"' not in text.content or AMBIGUOUS_MISSING_MARKERS.isdisjoint(labels):
        return None
    # Numbers are never quoted, and labels with these characters always are.
    needs_quotes = re.compile(f'["\\n{re.escape(text.delimiter)}]').search
    words = (label for label in labels if not (may_be_missing(label) or label.isdecimal()))
    samples = list(islice(filterfalse(needs_quotes, words), 20))
    if not samples or not all(f'"{label}"'.encode() in text.content for label in samples):
        return None
    markers = "|".join(map(re.escape, AMBIGUOUS_MISSING_MARKERS))
    delimiter = r"[ \t]" if text.delimiter == " " else re.escape(text.delimiter)
    marker = f"(?:^|(?<={delimiter}))(?:{markers})(?={delimiter}|$)"
    content = text.content.decode()
    marked = re.sub(f"(?m){QUOTED_FIELD}|{marker}", lambda match: match[1] or "\\N", content)
    return None if marked == content else marked.encode()


def _apply_node_count(node_count: int, parsed: ParsedEdges) -> ParsedEdges:
    """Make the nodes 0 to ``node_count - 1``, as the line ``# nodes N`` declares."""
    nodes = make_declared_nodes(node_count, parsed.x, parsed.y, first=0)
    labels: Sequence = parsed.labels
    if labels and (isinstance(labels[0], str) or min(labels) < 0 or max(labels) >= node_count):
        invalid = next(
            label for label in labels if parse_integer_labels([str(label)])[0] not in nodes
        )
        raise ValueError(
            f"line 1 declares the nodes 0 to {node_count - 1}, but an edge has {invalid!r}"
        )
    indices = np.array(labels, np.uint32)
    return replace(
        parsed, labels=nodes, x=indices[parsed.x], y=indices[parsed.y], node_attributes=()
    )


def _check_konect_events(header: re.Match[bytes], table: Table, options: ReadOptions) -> None:
    """Raise `ValueError` for a log in which +1 adds an edge and -1 removes it."""
    if len(table.names) < 3 or options.columns or options.where:
        return
    signs = set(list_distinct_values(table.get_column(2)))
    if "-1" in signs and ("+1" in signs or header[2] == b"dynamic"):
        raise ValueError(
            "holds KONECT's events, in which -1 removes an edge; to read every row as an edge, "
            f"pass {format_columns_option(0, 1)}"
        )


def _apply_konect_header(
    header: re.Match[bytes], parsed: ParsedEdges, prefix_sides: bool
) -> ParsedEdges:
    """Declare the directions, and add the isolated nodes that the second line counts."""
    kind, _, *counts = header.groups()
    parsed.is_directed = {b"asym": True, b"sym": False}.get(kind)
    labels = list(parsed.labels)
    is_right_node = parsed.is_right_node
    if is_right_node is None:
        if counts[0] and counts[0] == counts[1]:
            labels += _list_isolated_nodes(labels, int(counts[0]), parsed)
    else:
        sides = is_right_node.tolist()
        for is_right, count in zip((False, True), counts if kind == b"bip" else ()):
            side_labels = [label for label, side in zip(labels, sides) if side == is_right]
            isolated = _list_isolated_nodes(side_labels, int(count), parsed) if count else []
            labels += isolated
            sides += [is_right] * len(isolated)
        parsed.is_right_node = np.array(sides, bool)
        if prefix_sides:
            labels = [f"{'R' if side else 'L'}{label}" for label, side in zip(labels, sides)]
    parsed.labels = labels
    return parsed


def _list_isolated_nodes(labels: list[Hashable], count: int, parsed: ParsedEdges) -> list[int]:
    """Return the numbers from 1 to `count` that `labels` lacks, if it has no other labels."""
    nodes = set(make_declared_nodes(count, parsed.x, parsed.y))
    return sorted(nodes.difference(labels)) if nodes.issuperset(labels) else []


def read_adjacency_list(content: bytes, options: ReadOptions) -> ParsedEdges:
    """Read rows of a node and its neighbors, as `networkx.write_adjlist` writes them."""
    rows = _split_adjacency_lists(content, options)
    texts = list({field: None for row in rows for field in row if field})
    labels: dict[str, Hashable] = dict(zip(texts, normalize_labels(texts)))
    present = [text for text in texts if not may_be_missing(text)]  # markers keep no id a string
    labels |= zip(present, parse_integer_labels(normalize_labels(present)))
    return read_neighbor_lists(
        ([labels.get(row[0], ""), *(labels[field] for field in row[1:] if field)] for row in rows),
        options,
    )


def _split_adjacency_lists(content: bytes, options: ReadOptions) -> list[list[str]]:
    """Return the fields of each row, which is "a b c", "a: b c" or the like."""
    text = find_delimiter(content, options)
    if options.delimiter is None and text.delimiter == " ":
        # Most rows may be single nodes, so one row is enough to show the delimiter.
        candidates = (replace(text, delimiter=each) for each in "\t,;|" if each.encode() in content)
        splitting = (each for each in candidates if any(row.width > 1 for row in each.iter_rows()))
        text = next(splitting, text)
    rows = [row.fields for row in text.iter_valid_rows()][1 if options.header else 0 :]
    if all(row[0].endswith(":") or ": " in row[0] for row in rows):
        rows = [[*re.split(r":(?: +|$)", row[0], maxsplit=1), *row[1:]] for row in rows]
    if options.delimiter is None and all(len(row) <= 2 for row in rows):
        has_delimiter = re.compile("[,;|]").search
        if not any(has_delimiter(row[0]) for row in rows):
            for key, *neighbors in rows:
                if any(map(has_delimiter, neighbors)):
                    raise ValueError(
                        f"the list of {key!r} has {neighbors[0]!r:.40}, which may be several "
                        "nodes; use one delimiter throughout or, if it is one label, pass "
                        f"{format_option(delimiter=text.delimiter)}"
                    )
    return rows


def read_neighbor_lists(rows: Iterable[Sequence[Hashable]], options: ReadOptions) -> ParsedEdges:
    """Read rows of a node and its neighbors. A node without neighbors is kept."""
    if options.columns or options.attribute_columns:
        raise ValueError("adjacency lists have no columns, weights or times to name")
    keys: dict[Hashable, None] = {}
    columns: tuple[list[Hashable], list[Hashable]] = [], []
    for key, *neighbors in rows:
        if not isinstance(key, Hashable):
            raise ValueError(f"an adjacency list must start with a node, not {key!r:.40}")
        keys[key] = None
        columns[0].extend([key] * len(neighbors))
        columns[1].extend(neighbors)
    table = Table(range(2), columns.__getitem__, lambda row: f"the list of {columns[0][row]!r}")
    dropped: list[str] = []
    table, endpoints = drop_missing_endpoints(
        table, encode_endpoints(table, [0, 1]), options, dropped
    )
    parsed = interpret_table(table, endpoints, options, dropped)

    # If the sides share labels, a key is a left node even if a right node has its label.
    are_shared = len(set(parsed.labels)) < len(parsed.labels)
    known = {parsed.labels[node] for node in parsed.x.tolist()} if are_shared else {*parsed.labels}
    are_integers = all(isinstance(label, int) for label in parsed.labels)
    is_missing = may_be_missing if are_integers else lambda x: is_null(x) or x in MISSING_MARKERS
    isolated = [key for key in keys if key not in known and not is_missing(key)]
    parsed.labels = [*parsed.labels, *isolated]
    if parsed.is_right_node is not None:
        parsed.is_right_node = np.append(parsed.is_right_node, np.zeros(len(isolated), bool))
    parsed.notes = []
    return parsed
