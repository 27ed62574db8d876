"""Parse a column as numbers or as times. Text that has two readings is rejected."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import partial
from itertools import compress
from numbers import Number
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import compute

from .._formatting import Placeholder, format_option
from .columns import (
    SAMPLE_SIZE,
    Column,
    factorize,
    get_sample,
    is_arrow,
    is_categorical,
    is_null,
    to_list,
    view_numbers,
)

type LocationFormatter = Callable[[int], str]
type Parser = Callable[[Any], float]

is_number = re.compile(r"[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d++)?").fullmatch
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE_PATTERNS = (
    r"\d{4}([-/.])\d\d?\2\d\d?",
    r"\d\d?[-/]\d\d?[-/]\d\d(\d\d)?",
    r"\d\d?\.\d\d?\.\d{4}|[0-3]\d\.[01]\d\.\d\d",
    r"(19|20)\d\d[-/](0\d|1[0-2])|(0\d|1[0-2])[-/](19|20)\d\d",
    r"\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4}",
    rf"([A-Z][a-z]{{2}},? )?(\d\d?[ -]?{_MONTH}[ -]?\d\d(\d\d)?|{_MONTH} +\d(\d|\d{{3}})?)",
    r"\d\d?:\d\d(:\d\d(\.\d+)?)?",
)
_is_date_text = re.compile(f"({'|'.join(_DATE_PATTERNS)})([T ].*)?").fullmatch
# A number with a decimal point, whose thousands may be separated by commas.
_is_grouped_number = re.compile(
    r"[-+]?(?=\.?\d)([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?"
).fullmatch
_is_space_grouped = re.compile(r"[-+]?[1-9]\d{0,2}([ \xa0\u202f'’]\d{3})+([.,]\d+)?").fullmatch
# Beside integers, a trailing zero in the third decimal suggests thousands, as in 1.250.
_is_point_grouped = re.compile(r"[1-9]\d*(\.\d{3})*\.\d\d0").fullmatch
_has_leading_zero = re.compile(r"0\d").match
_SWAP_SEPARATORS = str.maketrans(".,", ",.")
_INTEGER_TYPES = {int, np.int32, np.int64}
_FLOAT_TYPES = {float, np.float32, np.float64}
_DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y"]
_TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def is_date(value: object) -> bool:
    """Return whether a cell is a date or a time of day, as an object or as text."""
    if isinstance(value, str):
        return bool(_is_date_text(value))
    return isinstance(value, date | time | np.datetime64)


def is_numeric(value: object) -> bool:
    """Return whether a cell is a number, as an object or as text with a point or a comma."""
    if isinstance(value, str):
        return bool(is_number(value.replace(",", ".", 1)) or _is_grouped_number(value))
    return isinstance(value, Number | np.bool_)


def parse_weights(
    column: Column, format_location: LocationFormatter, is_localized: bool, remedy: str
) -> np.ndarray:
    """Return positive floats. `remedy` is appended to the error for a weight of zero or less."""
    weights = parse_numbers(column, format_location, is_localized).astype(float)
    is_valid = np.isfinite(weights) & (weights > 0)
    if not is_valid.all():
        row = int(is_valid.argmin())
        message = f"{_describe_cell(column, row, 'weight', format_location)}; weight needs a "
        raise ValueError(message + "positive number" + (remedy if weights[row] <= 0 else ""))
    return weights


def parse_times(
    column: Column, format_location: LocationFormatter, time_format: str | None, is_localized: bool
) -> np.ndarray:
    """Return numbers as they are, or dates as seconds since 1970."""
    times = _parse_times(column, format_location, time_format, is_localized)
    is_valid = np.isfinite(times)
    if not is_valid.all():
        raise ValueError(
            f"{_describe_cell(column, int(is_valid.argmin()), 'time', format_location)}; time "
            f"needs a number or a date, whose spelling you can give as {_format_time_option()}"
        )
    return times


def parse_numbers(
    column: Column, format_location: LocationFormatter, is_localized: bool = True
) -> np.ndarray:
    """Return a new int64 or float64 array, with NaN for each cell that is not a number.

    A decimal comma is accepted. Thousands separators are accepted only if `is_localized`.
    """
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return column.astype(np.int64 if np.can_cast(column.dtype, np.int64) else float)
    if isinstance(column, list):
        cell_types = set(map(type, column))
        if cell_types <= _INTEGER_TYPES | _FLOAT_TYPES:
            with suppress(OverflowError):
                dtype = np.int64 if cell_types <= _INTEGER_TYPES else float
                return np.fromiter(column, dtype, len(column))
    elif is_arrow(column) and (numbers := _cast_to_numbers(column)) is not None:
        has_one_reading = numbers.dtype.kind == "i" or not is_localized
        if has_one_reading or _rules_out_grouping(get_sample(column)):
            return numbers.copy()

    values, (codes,) = factorize(column)
    if all(isinstance(value, int | np.integer) and -(2**63) <= value < 2**63 for value in values):
        return np.array(values)[codes]
    parsers: list[Parser] = [_parse_plain_number]
    if is_localized and _may_be_grouped(values):
        parsers = [partial(_parse_grouped_number, decimal_separator=mark) for mark in ".,"]
    return _select_reading(values, codes, parsers, format_location, "save plain numbers")


def _describe_cell(column: Column, row: int, role: str, format_location: LocationFormatter) -> str:
    [value] = to_list(column[row : row + 1])
    content = f"no {role}" if is_null(value) else f"the {role} {value!r:.40}"
    return f"{format_location(row)} has {content}"


def _format_time_option() -> str:
    return format_option(time_format=Placeholder("FORMAT")) + ", such as %d/%m/%Y"


def _rules_out_grouping(sample: list[Any]) -> bool:
    """Return whether a cell such as 0.5 shows that a point is the decimal separator."""
    return any(np.isnan(_parse_grouped_number(cell, ",")) for cell in sample) or not any(
        isinstance(cell, str) for cell in sample
    )


def _may_be_grouped(values: Sequence[Any]) -> bool:
    texts = [value for value in values if isinstance(value, str)]
    if any("," in text or _is_space_grouped(text) for text in texts):
        return True
    return any(map(str.isdecimal, texts)) and any(map(_is_point_grouped, texts))


def _parse_plain_number(value: Any) -> float:
    if isinstance(value, np.datetime64):
        return np.nan
    return float(value.replace(",", ".") if isinstance(value, str) else value)


def _parse_grouped_number(value: Any, decimal_separator: str) -> float:
    """Parse text in which the other one of point and comma, or a space, separates thousands."""
    if not isinstance(value, str):
        return float(value)
    if _is_space_grouped(value):
        return _parse_plain_number(re.sub(r"[^-+\d.,]", "", value))
    text = value if decimal_separator == "." else value.translate(_SWAP_SEPARATORS)
    return _parse_or_nan(float, text.replace(",", "")) if _is_grouped_number(text) else np.nan


def _parse_times(
    column: Column, format_location: LocationFormatter, time_format: str | None, is_localized: bool
) -> np.ndarray:
    """Like `parse_times`, with NaN for a cell that cannot be parsed."""
    if time_format is None:
        if is_arrow(column) and (nanoseconds := _cast_to_nanoseconds(column)) is not None:
            return nanoseconds // 10**9 + nanoseconds % 10**9 / 10**9
        if not any(isinstance(cell, date) for cell in to_list(column[:1])):
            numbers = parse_numbers(column, format_location, is_localized)
            if not np.isnan(numbers).all():
                _check_leading_zeros(column, format_location)
                return numbers

    values, (codes,) = factorize(column)
    formats: list[str | None] = [time_format]
    if time_format is None:
        formats += [day + clock for day in _DATE_FORMATS for clock in _TIME_FORMATS]
    parsers: list[Parser] = [partial(_parse_date, time_format=format) for format in formats]
    first = next((value for value in values if not is_null(value)), None)
    if isinstance(first, str):
        parsers = [
            parse for parse in parsers if np.isfinite(_parse_or_nan(parse, first))
        ] or parsers[:1]
    else:
        parsers = parsers[:1]
    return _select_reading(values, codes, parsers, format_location, f"pass {_format_time_option()}")


def _check_leading_zeros(column: pa.ChunkedArray, format_location: LocationFormatter) -> None:
    """Reject a time such as 01.2024 or 0930, which is a formatted date rather than a number."""
    if is_arrow(column) and not is_categorical(column):
        if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
            return
        suspects = column.filter(compute.starts_with(column, "0")).unique().to_pylist()
    else:
        suspects = [] if isinstance(column, np.ndarray) else to_list(column)
    for value in suspects:
        if isinstance(value, str) and _has_leading_zero(value):
            raise ValueError(
                f"{format_location(to_list(column).index(value))} has the time {value!r:.40}, "
                f"which looks like a date and not a number; pass {_format_time_option()}"
            )


def _parse_date(value: object, time_format: str | None) -> float:
    """Return seconds since 1970. Without `time_format`, text is ISO 8601. The default is UTC."""
    if time_format and not isinstance(value, date | np.datetime64):
        value = datetime.strptime(str(value), time_format)
    elif not isinstance(value, datetime):
        value = datetime.fromisoformat(str(value).replace(" UTC", "Z"))
    return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()


def _select_reading(
    values: list[Any],
    codes: np.ndarray,
    parsers: list[Parser],
    format_location: LocationFormatter,
    remedy: str,
) -> np.ndarray:
    """Parse the factorized column with the parser that accepts the most values.

    Raise `ValueError` if another parser accepts all values too, with a different result.
    """
    readings = [np.array([_parse_or_nan(parse, value) for value in values]) for parse in parsers]
    best = min(readings, key=lambda reading: np.isnan(reading).sum())
    for reading in readings:
        differs = np.isfinite(reading) & (reading != best)
        if differs.any() and all(map(is_null, compress(values, np.isnan(reading)))):
            row = int(differs[codes].argmax())
            raise ValueError(
                f"{format_location(row)} has {values[codes[row]]!r}, which reads two ways; {remedy}"
            )
    return best[codes]


def _parse_or_nan(parse: Parser, value: object) -> float:
    try:
        return parse(value)
    except ValueError, TypeError, OverflowError, re.error:
        return np.nan


def _get_value_type(column: pa.ChunkedArray) -> pa.DataType:
    return column.type.value_type if is_categorical(column) else column.type


def _cast_to_numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """Return a view of int64 or float64, if Arrow can cast every cell."""
    if pa.types.is_temporal(_get_value_type(column)):
        return None
    cells = _cast_to_first(column, pa.int64(), pa.float64())
    if cells is None:
        return None
    if cells.null_count:
        cells = cells.cast(pa.float64(), safe=False).fill_null(np.nan)
    return view_numbers(cells)


def _cast_to_nanoseconds(column: pa.ChunkedArray) -> np.ndarray | None:
    """Return nanoseconds since 1970, if Arrow can cast every cell to a timestamp."""
    if pa.types.is_integer(_get_value_type(column)) or column.null_count:
        return None
    cells = _cast_to_first(column, pa.timestamp("ns"), pa.timestamp("ns", "UTC"))
    return None if cells is None else view_numbers(cells.view(pa.int64()))


def _cast_to_first(column: pa.ChunkedArray, *data_types: pa.DataType) -> pa.Array | None:
    """Cast to the first of `data_types` that holds every cell."""
    for data_type in data_types:
        with suppress(pa.ArrowException):
            column[:SAMPLE_SIZE].cast(data_type)  # a cast that fails is slow, so try a few cells
            return column.cast(data_type).combine_chunks()
    return None
