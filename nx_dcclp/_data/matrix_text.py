"""Find the header and the rows of a matrix in delimited text."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from .._formatting import format_option
from .files import format_line
from .labeled_matrices import LabeledMatrix, check_unique_labels, is_matrix_cell, parse_matrix_table
from .options import ReadOptions
from .text_labels import normalize_labels, parse_integer_labels
lazy from .delimited import DelimitedText, TextRow
lazy from .layout import count_title_rows, find_delimiter
lazy from .tables import Table


def parse_matrix_text(content: bytes, options: ReadOptions) -> LabeledMatrix:
    """Return the matrix in delimited text. An axis without labels is numbered from 0."""
    text = _find_matrix_delimiter(content, options)
    text = replace(text, first_line=text.sample[count_title_rows(text)].line)
    rows = list(text.iter_valid_rows())
    if options.comments is None:
        _check_comment_lines(text, rows)
    has_header = _has_header(text, rows) if options.header is None else options.header
    if has_header:
        header = rows.pop(0)
        if not rows:
            raise ValueError("has no rows of a matrix, only a header")
        names: Sequence[Hashable] = _get_column_names(text, header, rows)
        text = replace(text, first_line=header.next_line)
    else:
        names = range(min(len(rows[0].fields), max(row.width for row in rows)))
    _check_row_widths(text, rows, len(names))

    columns = list(zip(*(row.fields for row in rows)))
    table = Table(names, lambda position: list(columns[position]), text.format_location)
    matrix = parse_matrix_table(table)
    if isinstance(matrix.row_labels, range):
        _check_no_empty_cell(text, rows, len(names))
    _check_no_footnote(text, rows, len(names))
    return _parse_labels(matrix)


def _find_matrix_delimiter(content: bytes, options: ReadOptions) -> DelimitedText:
    """Return the text under a delimiter that splits most rows into a label and numbers.

    A comma may be a decimal separator, and a space would skip the empty cells between tabs.
    """
    for delimiter in "" if options.delimiter else "\t;|,":
        if delimiter.encode() in content:
            text = find_delimiter(content, replace(options, delimiter=delimiter))
            cells = [row.fields[1:] for row in text.sample]
            valid_count = sum(bool(row) and all(map(is_matrix_cell, row)) for row in cells)
            if 2 * valid_count >= len(cells):
                return text
    return find_delimiter(content, options)


def _check_comment_lines(text: DelimitedText, rows: list[TextRow]) -> None:
    """Raise `ValueError` if a skipped comment may be the header or a row, such as ``#tag,0,1``."""
    if b"#" not in text.content and b"%" not in text.content:
        return
    has_labels_above = not all(map(is_matrix_cell, rows[0].fields[1:]))
    for row in replace(text, first_line=1, has_comments=False).iter_rows():
        if row.fields[0].startswith(("#", "%")) and len(row.fields) == len(rows[-1].fields) > 1:
            may_be_header = row.line < rows[0].line and not has_labels_above and row.width > 1
            may_be_row = row.width > 1 and all(map(is_matrix_cell, row.fields[1:]))
            is_skipped = all(other.line != row.line for other in rows)  # it may be quoted
            if is_skipped and (may_be_row or (may_be_header and text.delimiter != " ")):
                raise ValueError(
                    f"{format_line(text.content, row.line)} is a comment or a row of the matrix; "
                    f"pass {format_option(comments=True)} to skip such lines, or "
                    f"{format_option(comments=False)} to read them"
                )


def _has_header(text: DelimitedText, rows: list[TextRow]) -> bool:
    """Decide whether the first row holds column labels, or raise `ValueError`."""
    first_row, *later_rows = rows
    corner, *labels = first_row.fields[: first_row.width] or [""]
    is_short = any(len(row.fields) > len(first_row.fields) for row in later_rows)
    if not corner or is_short or not all(map(is_matrix_cell, labels)):
        return True
    are_ids = len(set(labels)) == len(labels) and all(map(str.isdecimal, labels))
    if is_matrix_cell(corner):  # a matrix without labels, or one with integer labels
        if not (are_ids and corner.isdecimal() and (len(labels) > 2 or corner not in labels)):
            return False
    elif are_ids:  # a header of integer labels, or a labeled row
        is_sorted = labels == sorted(labels, key=lambda label: (len(label), label))
        values = {cell for row in later_rows for cell in row.fields[1:]}
        are_values = 2 * len(values.intersection(labels)) > len(labels)
        has_zero_diagonal = all(row.get_fields([i]) == ["0"] for i, row in enumerate(rows, 1))
        if (is_sorted or not are_values) and not has_zero_diagonal:
            return True
    raise ValueError(
        f"{text.format_location(0)} could be column labels or values; pass "
        f"{format_option(header=True)} or {format_option(header=False)}"
    )


def _get_column_names(text: DelimitedText, header: TextRow, rows: list[TextRow]) -> list[str]:
    """Return a name for each column, including the corner, which R omits."""
    names = header.fields[: header.width]
    if not names or not names[0] or all(len(row.fields) <= len(header.fields) for row in rows):
        return names
    has_last_column = any(row.width > len(names) for row in rows)
    if has_last_column or names == [row.fields[0] for row in rows]:
        return ["", *names]
    raise ValueError(
        f"{format_line(text.content, header.line)} has fewer fields than the rows, which end with "
        "a delimiter; give it a field for each column, including that of the row labels"
    )


def _check_row_widths(text: DelimitedText, rows: list[TextRow], width: int) -> None:
    """Raise `ValueError` for a row whose cells cannot be assigned to `width` columns."""
    for row in rows:
        if len(row.fields) < width or row.width > width:
            raise ValueError(
                f"{format_line(text.content, row.line)} has {len(row.fields)} fields, but the "
                f"matrix has {width} columns; write every cell, and quote labels that contain "
                "the delimiter"
            )


def _check_no_empty_cell(text: DelimitedText, rows: list[TextRow], width: int) -> None:
    """Raise `ValueError` for an empty cell. Empty rows are skipped, which would renumber rows."""
    for row in rows:
        if not all(row.fields[:width]):
            raise ValueError(
                f"{format_line(text.content, row.line)} has an empty cell, but the rows have no "
                "labels; write 0 for no edge, or add a column of row labels"
            )


def _check_no_footnote(text: DelimitedText, rows: list[TextRow], width: int) -> None:
    """Raise `ValueError` for rows without values below rows in which every cell is written."""
    count = next((i for i, row in enumerate(rows) if row.width == 1), None)
    if not count or any(row.width > 1 for row in rows[count:]):
        return
    cells = {cell for row in rows[:count] for cell in row.fields[1:width]}
    if "" not in cells:
        raise ValueError(
            f"{format_line(text.content, rows[count].line)} has no values, like a footnote; "
            "delete it or, if it is a node, write its zeros"
        )


def _parse_labels(matrix: LabeledMatrix) -> LabeledMatrix:
    """Normalize the labels, and make them integers if all of them are."""
    axes = [matrix.row_labels, matrix.column_labels]
    texts = [str(label) for axis in axes if not isinstance(axis, range) for label in axis]
    labels = dict(zip(texts, parse_integer_labels(normalize_labels(texts)) if texts else ()))
    rows, columns = (
        axis if isinstance(axis, range) else [labels[str(label)] for label in axis] for axis in axes
    )
    check_unique_labels(rows, columns)
    return matrix._replace(row_labels=rows, column_labels=columns)
