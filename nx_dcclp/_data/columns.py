"""Operations on one column of a table, which is an Arrow array, a NumPy array or a list.

Arrow processes its own arrays where it can. Python processes the rest, each distinct value once.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from itertools import compress, count
from typing import Any

import numpy as np
lazy import pyarrow as pa

type Column = pa.ChunkedArray | np.ndarray | list[Any]

SAMPLE_SIZE = 100  # cells that are examined before a whole column is
MISSING_MARKERS = frozenset([" ", "-", "\\N", "N/A", "n/a", "#N/A"])
# These are labels too, such as the country code NA. They are missing only in a column of integers,
# or unquoted among quoted labels.
AMBIGUOUS_MISSING_MARKERS = frozenset(
    spell(word)
    for word in ("NA", "<NA>", "NULL", "None", "NaN", "?", ".")
    for spell in (str, str.lower, str.upper, str.title)
)
_MAX_SHORT_COLUMN_LENGTH = 10_000
_BOOLEAN_WORDS = {"false": 0, "true": 1}


def is_arrow(column: Column) -> bool:
    """Test for an Arrow array without importing pyarrow."""
    return not isinstance(column, list | np.ndarray)


def is_categorical(column: pa.ChunkedArray) -> bool:
    return is_arrow(column) and pa.types.is_dictionary(column.type)


def is_null(value: object) -> bool:
    """Return whether a cell is empty: None, NaN, pandas' NA or the empty string."""
    if isinstance(value, np.ndarray):
        return False
    return type(value).__name__ in ("NoneType", "NAType") or value == "" or value != value


def may_be_missing(value: object) -> bool:
    """Return whether a cell is empty, or has any marker of a missing value."""
    if isinstance(value, str):
        return not value or value in MISSING_MARKERS or value in AMBIGUOUS_MISSING_MARKERS
    return is_null(value)


def to_list(column: Column) -> list[Any]:
    if isinstance(column, list):
        return column
    return column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()


def get_sample(column: Column) -> list[Any]:
    """Return the first cells of a column, without those that may be missing."""
    return [cell for cell in to_list(column[:SAMPLE_SIZE]) if not may_be_missing(cell)]


def take_cells(column: Column, rows: np.ndarray) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    return column.take(rows if isinstance(column, np.ndarray) else wrap_numbers(rows))


def factorize(*columns: Any) -> tuple[list[Any], np.ndarray]:
    """Return the distinct values of some columns, and codes of shape (len(columns), row_count).

    A categorical column may list values that do not occur.
    """
    if all(map(is_arrow, columns)) and not any(map(_is_short_text, columns)):
        with suppress(TypeError, pa.ArrowException):  # different types, or null categories
            cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
            if not is_categorical(cells):
                cells = cells.dictionary_encode(null_encoding="encode")
            encoded = cells.combine_chunks()
            codes = view_numbers(encoded.indices).reshape(len(columns), -1)
            return encoded.dictionary.to_pylist(), codes
    value_codes: dict[Any, int] = defaultdict(count().__next__)
    try:
        rows = [
            np.fromiter(map(value_codes.__getitem__, to_list(column)), np.int32, len(column))
            for column in columns
        ]
    except TypeError as error:
        raise ValueError(f"expected one number, date or text in each cell ({error})") from None
    return list(value_codes), np.array(rows)


def _is_short_text(column: pa.ChunkedArray) -> bool:
    """Return whether Python encodes a column faster than it imports `pyarrow.compute`."""
    return len(column) <= _MAX_SHORT_COLUMN_LENGTH and pa.types.is_string(column.type)


def list_distinct_values(column: Column) -> list[Any]:
    """Return the values that occur in a column, or none if they are unhashable."""
    with suppress(ValueError):
        values, (codes,) = factorize(column)
        return list(compress(values, np.bincount(codes)))
    return []


def normalize_value(value: object) -> str | float:
    """Map the spellings of one value to one key: 1, 1.0, True, "1", "+1" and "true" are all 1."""
    if isinstance(value, int | float | np.number | np.bool_):
        return value.item() if isinstance(value, np.generic) else value
    text = str(value)
    for parse in int, float:
        with suppress(ValueError):
            if (number := parse(text)) == number and "_" not in text:
                return number
    return _BOOLEAN_WORDS.get(text.casefold(), text)


def list_accepted_values(accepted: Any) -> list[str | float]:
    """Return the normalized values of one entry of `where`, which is one value or several."""
    is_single = isinstance(accepted, str | bytes) or not isinstance(accepted, Iterable)
    return list(map(normalize_value, [accepted] if is_single else accepted))


def match_values(column: Column, key: Hashable, accepted: object) -> np.ndarray:
    """Flag the cells that equal one of the `accepted` values of ``where[key]``."""
    accepted_values = set(list_accepted_values(accepted))
    values, (codes,) = factorize(column)
    is_accepted = [normalize_value(value) in accepted_values for value in values]
    is_match = np.array(is_accepted, bool)[codes]
    if len(column) and not is_match.any():
        raise ValueError(
            f"where selects no row: {key!r} is never {accepted!r}; its values include "
            f"{list_distinct_values(column)[:5]!s:.200}"
        )
    return is_match


def to_object_array(values: Collection[Any]) -> np.ndarray:
    """Return an array of shape (len(values),). `np.array` would unpack tuples into another axis."""
    return np.fromiter(values, object, len(values))


def to_arrow_array(values: list[Any]) -> pa.Array:
    """Return an Arrow array of the values' own type, or of strings if no one type holds them."""
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError, UnicodeError:
        texts = [None if v is None else str(v).encode(errors="backslashreplace") for v in values]
        return pa.array(texts, pa.string())


def wrap_numbers(values: np.ndarray) -> pa.Array:
    """Return NumPy's numbers as an Arrow array. `pa.array` would import pandas."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def view_numbers(array: pa.Array) -> np.ndarray:
    """Return Arrow's numbers as a NumPy view. `to_numpy` would import pandas."""
    if array.null_count:
        raise TypeError("some values are missing")
    dtype = np.dtype(str(array.type))
    buffer = array.buffers()[1] or b""
    return np.frombuffer(buffer, dtype, len(array), array.offset * dtype.itemsize)
