"""Checks on delimited text: is it an edge list at all, and is each of its rows an edge?"""

import re
from itertools import islice
from typing import NoReturn

import numpy as np

from .._formatting import format_option
from .column_names import find_header_names, is_attribute_name
from .columns import may_be_missing
from .delimited import DelimitedText, TextRow
from .endpoints import Endpoints, format_columns_option
from .files import format_line
from .options import format_header_remedy
from .tables import Table
from .values import is_number

_MAX_CHECKED_COMMENTS = 10_000
is_total_label = re.compile(r"(?i)((grand )?totals?|sum):?").fullmatch


def check_shape(text: DelimitedText) -> None:
    """Raise `ValueError` if text without a header has a shape other than one edge in each row."""
    rows = [row.fields for row in text.sample]
    remedy = f"name the endpoints, as in {format_columns_option()}"
    if _is_adjacency_list(rows):
        shape = "adjacency lists"
        remedy = f"pass {format_option(format='adjlist')} or, for one edge in each row, {remedy}"
    elif all(row[0].startswith("(") and ")" not in row[0] and ")" in row[-1] for row in rows):
        shape = "pairs in brackets"
        remedy = "save them without brackets"
    elif min(map(len, rows)) < 3:
        return
    elif all(row[1] in ("-", "--", "->", "<->") for row in rows):
        shape = "endpoints with an arrow between them"
        remedy = f"pass {format_columns_option(0, 2)}"
    elif _is_transposed_edge_list(rows):
        shape = "a 2 x m array"
        remedy = f"transpose it or, for one edge in each row, {remedy}"
    elif (is_matrix := _is_adjacency_matrix(rows)) or not rows[0][0]:
        shape = "an adjacency matrix" if is_matrix else "a matrix, or a table that numbers its rows"
        remedy = f"pass {format_option(format='matrix')} or, for one edge in each row, {remedy}"
    else:
        return
    raise ValueError(f"{text.format_location(0)} seems to start {shape}; {remedy}")


def _is_adjacency_list(rows: list[list[str]]) -> bool:
    """Recognize keys that end in a colon, or short lists in which every edge is listed twice."""
    neighbors = {key: others for key, *others in rows}
    if all(key.endswith(":") for key in neighbors):
        return True
    is_reciprocated = [
        u in neighbors[v] and u != v for u in neighbors for v in neighbors[u] if v in neighbors
    ]
    are_sets = all(len(set(row)) == len(row) > 2 for row in rows)
    return (
        are_sets
        and 3 <= len(neighbors) == len(rows) < len(is_reciprocated)
        and all(is_reciprocated)
    )


def _is_transposed_edge_list(rows: list[list[str]]) -> bool:
    """Recognize two long rows of whole numbers, perhaps below the header that pandas writes."""
    if len(rows) == 3 and rows[0] == list(map(str, range(len(rows[0])))):
        rows = rows[1:]
    cells = [cell for row in rows for cell in row]
    is_wide = len(rows) == 2 and len(rows[0]) > 4
    return is_wide and all(is_number(cell) and float(cell) % 1 == 0 for cell in cells)


def _is_adjacency_matrix(rows: list[list[str]]) -> bool:
    """Recognize a square block of numbers, with or without a row or a column of labels."""
    unlabeled_rows = [row[1:] for row in rows]
    if any(map(_is_matrix_block, (rows, rows[1:], unlabeled_rows))):
        return True
    has_equal_labels = any(
        all(name == row[0] for name, row in zip(header, rows[1:]))
        for header in (rows[0], unlabeled_rows[0])
    )
    return has_equal_labels and _is_matrix_block(unlabeled_rows[1:], is_labeled=True)


def _is_matrix_block(rows: list[list[str]], is_labeled: bool = False) -> bool:
    """Recognize zeros and ones, or the first rows of a square with a telltale diagonal."""
    if len(rows) < 3 or len(rows[0]) < 3 or len(set(map(len, rows))) > 1:
        return False
    if not all(is_number(cell or "0") for row in rows for cell in row):
        return False
    cells = np.array([[float(cell or 0) for cell in row] for row in rows])
    is_binary = bool(((cells == 0) | (cells == 1)).all())
    if is_binary or len(cells) > len(cells[0]):
        return is_binary
    square = cells[:, : len(cells)]
    diagonal = set(square.diagonal())
    return is_labeled or diagonal == {0} or (len(diagonal) == 1 and (square == square.T).all())


def is_header_row(text: DelimitedText, endpoints: Endpoints) -> bool:
    """Decide whether a first row without recognized names is a header, or raise `ValueError`."""
    first_row, *later_rows = text.sample
    labels = endpoints.labels
    later_codes = endpoints.codes[:, 1:]
    first_label_count = int(endpoints.codes[1, 0]) + 1  # labels are numbered by first occurrence
    first_labels = labels[:first_label_count]
    *node_counts, edge_count = first_row.fields
    problem = None
    if edge_count == str(later_codes.shape[1]) and set(node_counts) == {
        str(node_count := len(np.unique(later_codes)))
    }:
        if node_count < int(edge_count):
            problem = "seems to count the nodes and edges"
    elif not later_rows or later_codes.min() < first_label_count:
        return False  # it is the only row, or its labels occur again
    elif all(map(may_be_missing, first_labels)):
        return False
    elif any(label and all(map(is_number, label.split(" "))) for label in first_labels):
        counts_from_zero = first_row.fields == list(map(str, range(len(first_row.fields))))
        if counts_from_zero and "2" not in labels and text.delimiter != " ":
            problem = "may number the columns, as pandas does"
    else:
        for position, name in enumerate(first_row.fields):
            cells = [row.get_fields([position])[0] for row in later_rows]
            cells = [cell for cell in cells if not may_be_missing(cell)]
            is_above_numbers = bool(cells) and all(map(is_number, cells))
            if (
                name
                and is_above_numbers
                and (position in endpoints.positions or is_attribute_name(name))
            ):
                return True
        patterns = [re.sub(r"\d+", "0", label) for label in labels[:1000]]  # user_12 among users
        are_letters = len(labels) == endpoints.codes.size and max(map(len, labels)) == 1
        is_unlike = set(patterns[:first_label_count]).isdisjoint(patterns[first_label_count:])
        if is_unlike and not are_letters:
            problem = "shares no label with the other rows, so it may be a header"
    if problem:
        raise ValueError(f"{text.format_location(0)} {problem}; {format_header_remedy()}")
    return False


def check_title_rows(text: DelimitedText, endpoints: Endpoints) -> None:
    """Raise `ValueError` if a skipped row above the header may be an edge."""
    for row in text.leading_rows[:-1]:
        header = text.leading_rows[-1]
        labels = row.get_fields(endpoints.positions)
        adjoins_header = row.next_line == header.line and row.width == header.width
        if all(labels) and (adjoins_header or not set(labels).isdisjoint(endpoints.labels)):
            raise ValueError(
                f"{format_line(text.content, row.line)} is above the header but looks like an "
                f"edge; {format_header_remedy()}"
            )


def check_comment_lines(text: DelimitedText, positions: list[int], string_labels: set[str]) -> None:
    """Raise `ValueError` if a skipped comment may be an edge, such as ``#tag other``.

    Among integer labels, `string_labels` is empty, and only a spreadsheet error is suspect.
    """
    first_row = text.leading_rows[-1] if text.leading_rows else text.sample[0]
    delimiter = None if text.delimiter == " " else text.delimiter
    prefix = rb" *[#%][^\s#%]" if string_labels else rb"#[A-Z/0]+[!?]"
    line = 1
    offset = 0
    matches = re.finditer(rb"\n(%b.*)" % prefix, b"\n" + text.content)
    for match in islice(matches, _MAX_CHECKED_COMMENTS):
        line += text.content.count(b"\n", offset, match.start())
        offset = match.start()
        fields = [field.strip(' "') for field in match[1].decode().split(delimiter)]
        u, v = TextRow(line, line, fields).get_fields(positions)
        if not (u and v and first_row.width <= len(fields) <= len(first_row.fields)):
            continue
        is_suspect = line > first_row.line or not string_labels.isdisjoint([u, v]) or v[0] in "#%"
        if is_suspect and not find_header_names(fields):
            raise ValueError(
                f"{format_line(text.content, line)} is a comment or an edge; pass "
                f"{format_option(comments=True)} to skip such lines, or "
                f"{format_option(comments=False)} to read them"
            )


def check_spreadsheet_rows(table: Table, endpoints: Endpoints) -> None:
    """Raise `ValueError` for a second header, a row of units or totals, or ids beside decimals."""
    _, labels, codes = endpoints
    names = [table.names[position] for position in endpoints.positions]
    last_row = codes.shape[1] - 1

    def reject_row(row: int, description: str) -> NoReturn:
        raise ValueError(
            f"{table.format_location(row)} looks like {description}; if it is not an edge, start "
            f"it with #; if it is, pass {format_columns_option(*endpoints.positions)}"
        )

    if isinstance(names[0], str) and last_row > 0:
        if all(name in labels for name in names):
            is_header = (codes[0] == labels.index(names[0])) & (codes[1] == labels.index(names[1]))
            if is_header.any():
                reject_row(int(is_header.argmax()), "the header again")
        first_label_count = int(codes[1, 0]) + 1
        is_numeric = [bool(is_number(label)) for label in labels[:100]]
        if (
            not any(is_numeric[:first_label_count])
            and all(is_numeric[first_label_count:])
            and codes[:, 1:].min() >= first_label_count
        ):
            reject_row(0, "units or a second header")

    u, v = codes[:, last_row]
    if is_total_label(labels[u]) and is_number(labels[v]) and np.count_nonzero(codes == u) == 1:
        reject_row(last_row, "a row of totals")

    if last_row > 0:
        for integers, decimals in codes[:, :60], codes[::-1, :60]:
            if all(labels[code].isdecimal() for code in integers) and all(
                is_number(labels[code]) and re.search("[.eE]", labels[code]) for code in decimals
            ):
                raise ValueError(
                    f"{table.format_location(0)} has integers beside decimals; name the endpoints, "
                    f"as in {format_columns_option()}"
                )
