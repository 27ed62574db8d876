"""Which two columns of a table are the endpoints of its edges.

They are the `columns` option, or a recognized pair of names, or two named index levels, or else
the first two columns. That last one is a guess, which `endpoint_checks` validates.
"""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .._formatting import Placeholder, format_option
from .column_names import (
    find_column,
    find_recognized_endpoints,
    get_column_position,
    has_columns,
    normalize_name,
)
from .columns import (
    Column,
    factorize,
    is_arrow,
    to_object_array,
)
from .options import LaterTableOptions, ReadOptions
from .pairs import renumber_by_appearance
from .tables import Table

PLACEHOLDERS = Placeholder("SOURCE"), Placeholder("TARGET")


class Endpoints(NamedTuple):
    """The two endpoint columns of a table.

    Attributes
    ----------
    positions : two ints
    labels : list
        The distinct values, in the order in which they first occur.
    codes : uint32 array of shape (2, row_count)
        The index in `labels` of each cell.
    """

    positions: list[int]
    labels: list[Any]
    codes: np.ndarray

    def select_rows(self, rows: np.ndarray) -> Endpoints:
        """Return these rows, without the labels that no longer occur."""
        return _order_by_appearance(self.positions, self.labels, self.codes[:, rows])

    def relabel(self, labels: list[Any]) -> Endpoints:
        """Replace each label by the one at its index in `labels`, merging those that are equal."""
        distinct_labels, (new_codes,) = factorize(labels)
        return Endpoints(self.positions, distinct_labels, new_codes.astype(np.uint32)[self.codes])

    def has_unique_sources(self) -> bool:
        """Return whether no label occurs twice in the first column."""
        sources = self.codes[0]
        return len(sources) <= len(self.labels) and np.bincount(sources).max() == 1

    def sample_codes(self) -> np.ndarray:
        """Return the codes of a few thousand evenly spaced rows, or of all if there are fewer."""
        return self.codes[:, :: 1 + self.codes.shape[1] // 4000]

    def count_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how often each label occurs in the first column, and in the second."""
        first, second = (np.bincount(codes, minlength=len(self.labels)) for codes in self.codes)
        return first, second


def format_columns_option(*names: Hashable) -> str:
    """Spell the `columns` option, with placeholders unless two `names` are given."""
    return format_option(columns=names or PLACEHOLDERS)


def find_named_endpoints(table: Table, options: ReadOptions) -> list[int]:
    """Return the endpoint columns that the user or an earlier table has named, or an empty list."""
    if options.columns is not None:
        first, second = (get_column_position(table.names, key) for key in options.columns)
        if first == second:
            raise ValueError(f"columns must be two different columns, not {options.columns!r}")
        return [first, second]
    if isinstance(options, LaterTableOptions) and has_columns(
        table.names, known := options.known_columns or ()
    ):
        return [get_column_position(table.names, key) for key in known]
    return []


def select_endpoint_columns(table: Table, options: ReadOptions) -> list[int]:
    """Return the positions of the endpoint columns. `check_endpoint_columns` validates a guess."""
    positions = (
        find_named_endpoints(table, options)
        or find_recognized_endpoints(table.names[: table.column_count])
        or find_recognized_endpoints(table.names)
    )
    if positions:
        return positions
    if table.level_count == 2:
        return [table.column_count, table.column_count + 1]
    return [get_column_position(table.names, position) for position in (0, 1)]


def encode_endpoints(table: Table, positions: list[int]) -> Endpoints:
    """Read two columns as labels. A column of whole floats holds integers."""
    labels, codes = factorize(*(cast_whole_numbers(table.get_column(i)) for i in positions))
    return _order_by_appearance(positions, labels, codes)


def _order_by_appearance(positions: list[int], labels: list[Any], codes: np.ndarray) -> Endpoints:
    order, codes = renumber_by_appearance(codes, len(labels))
    return Endpoints(positions, to_object_array(labels)[order].tolist(), codes)


def cast_whole_numbers(column: pa.ChunkedArray) -> Column:
    if is_arrow(column) and (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        with suppress(pa.ArrowException):
            return column if column.type == pa.int64() else column.cast(pa.int64())
    return column


def find_attribute_positions(table: Table, options: ReadOptions) -> set[int | None]:
    """Return the columns that `weight`, `time` and `where` refer to."""
    positions = {find_column(table.names, key) for key in options.attribute_columns}
    return positions | {2} if options.weight is True and 2 in table.names else positions


def list_other_columns(table: Table, endpoints: Endpoints, options: ReadOptions) -> list[int]:
    """Return the columns that have a name, and that neither are endpoints nor are in an option."""
    used = {*endpoints.positions, *find_attribute_positions(table, options)}
    return [
        position
        for position in range(table.column_count)
        if position not in used and normalize_name(table.names[position])
    ]
