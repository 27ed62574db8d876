"""One view of DataFrames, Arrow data, Parquet files, arrays and lists of rows: named columns."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import dataset
lazy from pyarrow.parquet import FileMetaData, ParquetFile

from .column_names import Names
from .columns import Column, is_arrow, take_cells, wrap_numbers
from .edge_arrays import LinkList
from .files import get_unpacked_size_limit

_is_unnamed_index = re.compile(r"__index_level_\d+__").fullmatch


@dataclass(frozen=True)
class Table:
    """Columns that are converted when they are first used.

    Attributes
    ----------
    names : sequence
        A range, if the columns have no names.
    get_column : callable
        Returns the column at a position.
    format_location : callable
        Describes where the user finds a row.
    level_count : int
        How many of the last columns are named levels of a pandas index.
    is_space_delimited : bool
    """

    names: Names
    get_column: Callable[[int], Column]
    format_location: Callable[[int], str] = "row {} (from 0)".format
    level_count: int = 0
    is_space_delimited: bool = False

    @property
    def column_count(self) -> int:
        """The number of columns that are not index levels."""
        return len(self.names) - self.level_count

    def select_rows(self, rows: np.ndarray) -> Table:
        """Return the table of these rows, whose locations remain those of the original."""
        return replace(
            self,
            get_column=cache(lambda position: take_cells(self.get_column(position), rows)),
            format_location=lambda row: self.format_location(int(rows[row])),
        )


def to_table(data: Any, keep_index: bool = False) -> Table:
    """Wrap a DataFrame, an object with an Arrow stream, a 2-D array or an iterable of rows.

    `keep_index` applies to Arrow data, as for `_wrap_arrow`.
    """
    if isinstance(data, LinkList):
        return Table(["source", "target"], cache(lambda position: [row[position] for row in data]))
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return Table(
            range(data.shape[1]), cache(lambda position: _convert_array(data[:, position]))
        )
    if isinstance(data, list | tuple | set | Iterator) and not hasattr(data, "__arrow_c_stream__"):
        return _wrap_rows(list(data))
    if nw.dependencies.is_pandas_series(data) and len(list(filter(None, data.index.names))) > 1:
        data = data.to_frame("value" if data.name is None else data.name)  # as groupby returns
    if nw.dependencies.is_pandas_dataframe(data):
        return _wrap_pandas(data)
    if not isinstance(data, pa.Table):  # narwhals would reject its duplicate names
        frame = nw.from_native(data, pass_through=True, allow_series=True)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, nw.DataFrame):
            return Table(frame.columns, cache(lambda position: _convert_series(frame[:, position])))
        if isinstance(frame, nw.Series):
            return _wrap_rows(frame.to_list())
        if not hasattr(data, "__arrow_c_stream__"):
            return _wrap_rows(list(data))
        data = pa.table(data)
    return _wrap_arrow(data.schema, data.column, keep_index)


def materialize_stream(data: object) -> object:
    """Return `data`, or a table of its content if it is an Arrow stream that can be read once."""
    if isinstance(data, LinkList | pa.Table) or not hasattr(data, "__arrow_c_stream__"):
        return data
    is_known_library = nw.dependencies.is_into_dataframe(data) or nw.dependencies.is_into_series(
        data
    )
    return data if is_known_library else pa.table(data)


def _wrap_rows(rows: list[Any]) -> Table:
    is_regular = set(map(type, rows)) <= {tuple, list} and len(set(map(len, rows))) == 1
    if not is_regular:
        for i, row in enumerate(rows):
            if not isinstance(row, tuple | list | np.ndarray) or len(row) != len(rows[0]):
                raise ValueError(f"row {i} (from 0) is {row!r:.50}; expected pairs of nodes")
    width = len(rows[0]) if rows else 2
    return Table(range(width), cache(lambda position: [row[position] for row in rows]))


def _convert_array(values: np.ndarray) -> Column:
    """Return a 1-D array as an Arrow column if it is numeric. A masked cell becomes None."""
    dtype = values.dtype
    is_numeric = dtype.kind in "iuf" and dtype.itemsize in (4, 8) and dtype.isnative
    if not is_numeric or (hasattr(values, "mask") and values.mask.any()):
        return values.ravel().tolist() if values.ndim == 1 else np.asarray(values).ravel().tolist()
    return pa.chunked_array([wrap_numbers(np.asarray(values).ravel())])


def _wrap_pandas(frame: pd.DataFrame) -> Table:
    """Append the named index levels to the columns. Names may be duplicated, or not be strings."""
    levels = [
        level
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]

    @cache
    def get_column(position: int) -> Column:
        if position < frame.shape[1]:
            series = frame.iloc[:, position]
        else:
            index = frame.index.set_names([None] * frame.index.nlevels)  # a name may be an integer
            series = index.get_level_values(levels[position - frame.shape[1]])
            series = series.to_series(index=range(len(frame)))
        if str(series.dtype).startswith("period"):
            series = series.dt.to_timestamp()
        return _convert_series(nw.from_native(series.rename(None), series_only=True))

    names = [*frame.columns, *(frame.index.names[level] for level in levels)]
    return Table(names, get_column, level_count=len(levels))


def _convert_series(series: nw.Series[Any]) -> Column:
    """Return an Arrow column, or a list where Arrow would change the values, as for tuples."""
    native = series.to_native()
    holds_objects = str(getattr(native, "dtype", "")).lower() == "object"
    with suppress(pa.ArrowException, OverflowError, TypeError):
        array = series.to_arrow()
        if not holds_objects or pa.types.is_string(array.type):
            return _cast_string_views(
                pa.chunked_array(getattr(array, "chunks", [array]), array.type)
            )
    return [None if is_null else cell for cell, is_null in zip(series.to_list(), series.is_null())]


def _cast_string_views(column: pa.ChunkedArray) -> Column:
    """Cast the string views that Polars exports, which few Arrow functions accept."""
    if is_arrow(column) and pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    return column


def _wrap_arrow(
    schema: pa.Schema, read_column: Callable[[int], Column], keep_index: bool = False
) -> Table:
    """Restore the index that pandas has stored: its levels come last.

    Unnamed levels are omitted, unless `keep_index` is set.
    """
    levels: list[object] = []
    with suppress(KeyError, TypeError, ValueError):  # there is no valid metadata
        levels = list(schema.pandas_metadata["index_columns"])
    stored_levels = [level for level in levels if isinstance(level, str) and level in schema.names]
    readers: list[tuple[Hashable, Callable[[], Column]]] = [
        (name, lambda position=position: read_column(position))  # type: ignore[misc]
        for position, name in sorted(enumerate(schema.names), key=lambda x: x[1] in stored_levels)
        if keep_index or not _is_unnamed_index(name)
    ]
    level_count = sum(name in stored_levels for name, _ in readers)
    match levels:
        case [{"name": str(name), "start": int(start), "step": int(step)}] if readers:
            read_first = readers[0][1]
            readers.append((name, lambda: [start + step * row for row in range(len(read_first()))]))
            level_count += 1
    get_column = cache(lambda position: _cast_string_views(readers[position][1]()))
    return Table([name for name, _ in readers], get_column, level_count=level_count)


def read_parquet(content: bytes, keep_index: bool = False) -> Table:
    """Return the table in the bytes of a Parquet file. `keep_index` is as for `_wrap_arrow`."""
    with _translate_parquet_errors():
        metadata = ParquetFile(pa.BufferReader(content)).metadata
        _check_parquet_size([metadata], len(content))
        file = ParquetFile(
            pa.BufferReader(content),
            # As dictionaries, strings take memory once however many rows repeat them.
            read_dictionary=range(metadata.num_columns),
            coerce_int96_timestamp_unit="us",  # nanoseconds overflow outside 1677 to 2262
        )
        schema = file.schema_arrow
        return _wrap_parquet(schema, lambda name: file.read([name], use_threads=False), keep_index)


def read_parquet_directory(directory: Path) -> Table:
    """Return the table of a partitioned dataset, as Spark and pyarrow write it."""
    with _translate_parquet_errors():
        file_format = dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")
        files = dataset.dataset(directory, format=file_format, partitioning="hive")
        packed_size = sum(Path(path).stat().st_size for path in files.files)
        _check_parquet_size([part.metadata for part in files.get_fragments()], packed_size)
        return _wrap_parquet(files.schema, lambda name: files.to_table([name]))


def _wrap_parquet(
    schema: pa.Schema, read_table: Callable[[str], pa.Table], keep_index: bool = False
) -> Table:
    @_translate_parquet_errors()
    def read_column(position: int) -> Column:
        column = read_table(schema.names[position])[0]
        column.validate(full=True)
        return column

    return _wrap_arrow(schema, read_column, keep_index)


def _check_parquet_size(files: list[FileMetaData], packed_size: int) -> None:
    groups = [file.row_group(i) for file in files for i in range(file.num_row_groups)]
    limit = get_unpacked_size_limit(packed_size)
    if sum(max(8 * group.num_rows, group.total_byte_size) for group in groups) > limit:
        raise ValueError(f"unpacks to over the limit of {limit:,} bytes; load it as a table first")


@contextmanager
def _translate_parquet_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, IndexError) as error:
        raise ValueError(f"is not valid Parquet: {error}") from None
