"""Write CSV and TSV in which a spreadsheet evaluates no cell as a formula."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import batched
from numbers import Number
from operator import itemgetter
from typing import TextIO

from .._data.text_labels import PREDICTIONS_HEADER, escape_formula
from .._data.values import is_numeric

_ROWS_PER_WRITE = 4096
# Spreadsheets also split at semicolons and tabs, depending on their locale and settings.
_needs_quotes = re.compile(r'[,;\t"\r\n]').search


def write_delimited(
    stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str
) -> None:
    formatters: list[Callable[[object], str]] = [_format_value] * len(header)
    if tuple(header[:3]) == PREDICTIONS_HEADER:
        format_label = cache(_format_label)  # a label occurs in many rows
        formatters[:3] = format_label, format_label, repr
    stream.write(delimiter.join(map(_format_label, header)) + "\n")
    for batch in batched(rows, _ROWS_PER_WRITE, strict=False):
        columns = [map(format, map(itemgetter(i), batch)) for i, format in enumerate(formatters)]
        stream.write("\n".join(map(delimiter.join, zip(*columns))) + "\n")


def _format_label(label: object) -> str:
    if isinstance(label, Number):
        return str(label)
    return _quote_cell(escape_formula(str(label)))


def _format_value(value: object) -> str:
    """Like `_format_label`, but None is empty, and text such as -1e-05 stays a number."""
    if value is None:
        return ""
    return _quote_cell(str(value)) if is_numeric(value) else _format_label(value)


def _quote_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text
