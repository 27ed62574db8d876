"""Find the row labels, the column labels and the values of a matrix in a table."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from .columns import (
    AMBIGUOUS_MISSING_MARKERS,
    MISSING_MARKERS,
    Column,
    factorize,
    is_arrow,
    is_null,
    normalize_value,
    to_list,
)
from .values import is_numeric, parse_numbers
lazy from .tables import Table, to_table

_STORED_INDEX_NAME = "__index_level_0__"  # of an unnamed pandas index, in Arrow and Parquet
_UNNAMED = ("", "Unnamed: 0", _STORED_INDEX_NAME)
_MAX_CHANCE_SORTED_ROWS = 4  # this many values of a column may be in increasing order


class LabeledMatrix[Labels: Sequence[Hashable] = Sequence[Hashable]](NamedTuple):
    """Values of shape (len(row_labels), len(column_labels)), with NaN for an empty cell.

    The labels of an unlabeled axis are a range.
    """

    row_labels: Labels
    column_labels: Labels
    values: np.ndarray
    axis_names: tuple[Hashable, Hashable] = (None, None)

    def align_columns(self) -> LabeledMatrix[list[Hashable]] | None:
        """Return the matrix with its columns in the order of its rows, or None if they differ.

        Labels are compared as text, because a CSV reader types the row labels but not the header.
        An unlabeled axis of a square matrix takes the labels of the other.
        """
        rows, columns, values, axis_names = self
        if len(rows) != len(columns):
            return None
        positions = {str(label): i for i, label in enumerate(columns)}
        if len(positions) == len(rows) and positions.keys() == set(map(str, rows)):
            labels = list(rows)
            values = values[:, [positions[str(label)] for label in rows]]
        elif isinstance(rows, range) or isinstance(columns, range):
            labels = list(columns if isinstance(rows, range) else rows)
            are_ids = all(str(label).isdecimal() for label in labels)
            if are_ids and not is_symmetric(values):  # the range may be ids too
                return None
        else:
            return None
        return LabeledMatrix(labels, labels, values, axis_names)


def is_symmetric(values: np.ndarray) -> bool:
    return np.array_equal(values, values.T, equal_nan=True)


def parse_matrix_frame(data: Any) -> LabeledMatrix:
    """Return the matrix in a DataFrame. The row labels are its index, or its first column."""
    if not hasattr(data, "iloc"):
        return parse_matrix_table(to_table(data, keep_index=True))
    if data.ndim != 2 or not data.shape[1]:
        raise ValueError("a matrix needs two axes, and at least one column")

    # A pivot table has the name of its values in a constant first level.
    while data.columns.nlevels > data.index.nlevels and len(data.columns.unique(0)) == 1:
        data = data.droplevel(0, axis=1)
    table = to_table(data)
    row_labels = _get_axis_labels(data.index)
    has_integer_index = data.index.name is None and data.index.dtype.kind in "iu"
    if has_integer_index and data.columns.name is None and _has_label_column(table):
        return parse_matrix_table(table)
    matrix = build_labeled_matrix(table, row_labels, range(data.shape[1]))
    matrix = matrix._replace(
        column_labels=_get_axis_labels(data.columns),
        axis_names=(data.index.name, data.columns.name),
    )
    is_unlabeled = isinstance(row_labels, range) and isinstance(table.names[0], str)
    if is_unlabeled and _could_be_ids(matrix.values[:, 0]) and not is_symmetric(matrix.values):
        raise ValueError(
            f"column {table.names[0]!r} could hold the row labels or values of the matrix; "
            f"call set_index({table.names[0]!r}) for labels, or name the index for values"
        )
    return matrix


def parse_matrix_table(table: Table) -> LabeledMatrix:
    """Return the matrix in a table whose one index level, or whose first column, has the labels.

    If that column holds values instead, the rows are unlabeled.
    """
    names = table.names
    positions = range(table.column_count)
    if not positions:
        raise ValueError("a matrix needs at least one column")
    if table.level_count == 1 or names[-1] == _STORED_INDEX_NAME:
        return _split_off_labels(table, len(names) - 1, range(len(names) - 1))
    if not _has_label_column(table):
        matrix = build_labeled_matrix(table, range(len(table.get_column(0))), positions)
        if isinstance(names, range) or _starts_with_values(matrix):
            return matrix

    matrix = _split_off_labels(table, 0, positions[1:])
    is_numbered = all(str(label).isdecimal() for label in matrix.row_labels)
    if is_numbered and names[0] in _UNNAMED and len(matrix.values) > _MAX_CHANCE_SORTED_ROWS:
        for first_column in matrix.values.T[:1]:
            if _could_be_ids(first_column) and _is_increasing(first_column):
                raise ValueError(
                    f"column {names[1]!r} could hold the row labels or values of the matrix; "
                    "delete the column before it for labels, or name that column for values"
                )
    return matrix


def build_labeled_matrix(
    table: Table, row_labels: Sequence[Hashable], positions: range
) -> LabeledMatrix:
    """Validate the labels, and parse the columns of `table` at `positions` as numbers."""
    is_unlabeled = isinstance(table.names, range)
    column_labels = range(len(positions)) if is_unlabeled else [table.names[i] for i in positions]
    for row, label in enumerate(row_labels):
        if is_null(label):
            raise ValueError(f"{table.format_location(row)} of the matrix has no label")
    for position, label in zip(positions, column_labels):
        if is_null(label):
            raise ValueError(f"column {position} (from 0) of the matrix has no label")
    check_unique_labels(row_labels, column_labels)

    columns = [table.get_column(position) for position in positions]
    parts = [_parse_cells(cells, len(row_labels), table) for cells in _concatenate_columns(columns)]
    values = np.concatenate([np.empty(0), *parts]).reshape(len(columns), len(row_labels)).T
    return LabeledMatrix(row_labels, column_labels, values)


def check_unique_labels(row_labels: Sequence[Hashable], column_labels: Sequence[Hashable]) -> None:
    for axis, labels in ("row", row_labels), ("column", column_labels):
        for label, count in Counter(map(str, labels)).most_common(1):
            if count > 1:
                raise ValueError(f"the matrix has {count} {axis}s with the label {label!r:.40}")


def is_matrix_cell(cell: object) -> bool:
    """Return whether a cell is a number, a truth value or empty."""
    return is_numeric(cell) or _parse_word(cell) is not None


def _get_axis_labels(axis: pd.Index) -> Sequence[Hashable]:
    """Return the labels of a pandas axis, as a range if they are its default ones."""
    default_labels = range(len(axis))
    if (
        type(axis).__name__ == "RangeIndex"
        and axis.name is None
        and list(axis) == [*default_labels]
    ):
        return default_labels
    return _cast_whole_floats(list(axis))


def _cast_whole_floats(labels: list[Any]) -> list[Hashable]:
    are_whole = all(isinstance(label, float) and label.is_integer() for label in labels)
    return list(map(int, labels)) if are_whole else labels


def _split_off_labels(table: Table, label_position: int, positions: range) -> LabeledMatrix:
    row_labels = _cast_whole_floats(to_list(table.get_column(label_position)))
    name = table.names[label_position]
    matrix = build_labeled_matrix(table, row_labels, positions)
    return matrix._replace(axis_names=(None if name in _UNNAMED else name, None))


def _has_label_column(table: Table) -> bool:
    """Return whether the content or the name of the first column shows that it holds labels."""
    name, *other_names = table.names[: table.column_count]
    return (
        name in _UNNAMED
        or not all(map(is_matrix_cell, to_list(table.get_column(0))))
        or (not is_numeric(name) and all(map(is_numeric, other_names)) and bool(other_names))
    )


def _starts_with_values(matrix: LabeledMatrix) -> bool:
    """Return whether the numbers in the first column are values, as opposed to integer ids."""
    values = matrix.values
    first_column = values[:, 0]
    is_square = len(values) == len(values.T)
    if not _could_be_ids(first_column):
        # A column of ids with a duplicate or a gap has numbers that no other column has.
        numbers = first_column[~np.isnan(first_column)]
        are_whole = np.array_equal(numbers, np.floor(numbers))
        is_like_ids = are_whole and 2 * len(np.setdiff1d(numbers, values[:, 1:])) > len(values)
        return is_symmetric(values) or (len(numbers) > 0 and not is_like_ids)
    if not is_square or is_symmetric(values):
        return is_square
    if _is_increasing(first_column) and values.diagonal().any():
        return False
    raise ValueError(
        f"column {matrix.column_labels[0]!r} could hold the row labels or values of the matrix; "
        "make its name empty for labels, or add a column of row labels before it"
    )


def _could_be_ids(numbers: np.ndarray) -> bool:
    return np.array_equal(numbers, np.floor(numbers)) and len(np.unique(numbers)) == len(numbers)


def _is_increasing(numbers: np.ndarray) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all())


def _concatenate_columns(columns: list[pa.ChunkedArray]) -> list[Column]:
    """Join columns of one type, so that all cells are parsed with one decimal separator."""
    if columns and all(isinstance(column, list) for column in columns):
        return [list(chain.from_iterable(columns))]
    if all(map(is_arrow, columns)) and len({column.type for column in columns}) == 1:
        chunks = [chunk for column in columns for chunk in column.chunks]
        return [pa.chunked_array(chunks, columns[0].type)]
    return columns


def _parse_word(cell: object) -> float | None:
    """Return NaN for an empty cell or a missing marker, 0 or 1 for a truth value, or else None."""
    if is_null(cell) or cell in MISSING_MARKERS or cell in AMBIGUOUS_MISSING_MARKERS:
        return np.nan
    value = normalize_value(cell)
    return None if isinstance(value, str) or value not in (0, 1) else value


def _parse_cells(cells: Column, row_count: int, table: Table) -> np.ndarray:
    """Parse concatenated columns of `row_count` rows each."""

    def format_location(index: int) -> str:
        return table.format_location(index % row_count)

    numbers = parse_numbers(cells, format_location).astype(float)
    unparsed = np.flatnonzero(np.isnan(numbers))
    if len(unparsed):
        values, (codes,) = factorize(cells)
        for code in np.unique(codes[unparsed]):
            is_word = codes == code
            if (number := _parse_word(values[code])) is None:
                raise ValueError(
                    f"{format_location(int(is_word.argmax()))} has {values[code]!r:.40} in the "
                    "matrix, which is not a number"
                )
            numbers[is_word] = number
    return numbers
