"""Split delimited text into rows and columns.

Comments and padding are removed first, with every line keeping its number. What remains is plain
CSV, which Arrow reads. Python's `csv` reads what Arrow cannot: rows of unequal length.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from io import BytesIO
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv
lazy from pyarrow import compute

from .._formatting import Placeholder, format_option
from .columns import Column
from .files import format_line

MAX_COLUMNS = 20_000
MALFORMED = ['"']  # the fields of a row with a misplaced quote
QUOTED_FIELD = '("(?:[^"]|"")*")'
_SAMPLE_ROWS = 60
_SAMPLE_BYTES = 2**14


class TextRow(NamedTuple):
    """A row that starts on `line`. It spans several lines if a quoted field does."""

    line: int
    next_line: int
    fields: list[str]

    @property
    def width(self) -> int:
        """The number of fields, without the empty ones at the end."""
        return max((i + 1 for i, field in enumerate(self.fields) if field), default=0)

    def get_fields(self, positions: Sequence[int]) -> list[str]:
        """Return the fields at `positions`, with "" beyond the end of the row."""
        return [self.fields[i] if i < len(self.fields) else "" for i in positions]


@dataclass(frozen=True)
class DelimitedText:
    """The rows of a text, from `first_line` on.

    Attributes
    ----------
    content : bytes
        As `decode_text` returns it.
    delimiter : str
        A space stands for any run of spaces and tabs.
    has_comments : bool
        Whether lines that start with # or % are skipped.
    names : sequence of str
        The names of the columns, if there is a header.
    leading_rows : sequence of TextRow
        The titles above a header row, followed by that row.
    """

    content: bytes
    delimiter: str
    first_line: int = 1
    has_comments: bool = True
    names: Sequence[str] = ()
    leading_rows: Sequence[TextRow] = ()

    @property
    def _separator(self) -> str:
        """The single byte that replaces the delimiter in the cleaned text."""
        return self.delimiter if len(self.delimiter.encode()) == 1 else "\x1f"

    @cached_property
    def sample(self) -> list[TextRow]:
        """The first rows."""
        rows = list(islice(self.iter_rows(_SAMPLE_BYTES), _SAMPLE_ROWS))
        if len(rows) < 3 and len(self.content) > _SAMPLE_BYTES:
            rows = list(islice(self.iter_rows(), _SAMPLE_ROWS))
        if any(len(row.fields) > MAX_COLUMNS for row in rows):
            raise ValueError(
                f"has over {MAX_COLUMNS:,} columns, like a large matrix or a 2 x m array; save one "
                "edge in each row"
            )
        return rows

    def iter_rows(self, byte_count: int | None = None) -> Iterator[TextRow]:
        """Yield the nonempty rows, or those within about the first `byte_count` bytes."""
        lines = map(bytes.decode, BytesIO(self._strip_comments_and_padding(byte_count)))
        reader = csv.reader(lines, delimiter=self._separator, strict=True)
        line = self.first_line
        while True:
            try:
                fields = next(reader)
            except StopIteration:
                return
            except csv.Error:
                fields = MALFORMED
            next_line = self.first_line + reader.line_num
            if fields:
                yield TextRow(line, next_line, fields)
            line = next_line

    def iter_valid_rows(self) -> Iterator[TextRow]:
        """Like `iter_rows`, but raise `ValueError` at a malformed row."""
        for row in self.iter_rows():
            if row.fields is MALFORMED:
                raise ValueError(
                    f"{format_line(self.content, row.line)} has an unclosed quote, or a field of "
                    f"over {csv.field_size_limit():,} characters"
                )
            yield row

    def format_location(self, row_index: int) -> str:
        row = next(islice(self.iter_rows(), row_index, None), None)
        return format_line(self.content, self.first_line if row is None else row.line)

    def read_columns(
        self, width: int, min_width: int | None, label_positions: Sequence[int] = ()
    ) -> Callable[[int], Column]:
        """Read all rows, and return a function from a position to that column of strings.

        Rows have from `min_width` to `width` fields, or any number if `min_width` is None. The
        columns at `label_positions` are dictionary-encoded.
        """
        text = self._strip_comments_and_padding()
        separator = re.escape(self._separator)
        has_quotes = b'"' in text
        # Arrow would read on past an unclosed quote.
        well_formed = (
            rf'\A(?:(?:{QUOTED_FIELD}|[^"\n{separator}][^\n{separator}]*)?[\n{separator}])*\z'
        )
        if not has_quotes or _matches_regex(text, well_formed):
            label_type = pa.dictionary(pa.int32(), pa.string())
            types = {
                str(i): label_type if i in label_positions else pa.string() for i in range(width)
            }
            with suppress(pa.ArrowInvalid):  # the rows differ in length
                return read_csv(
                    pa.BufferReader(text),
                    ReadOptions(use_threads=False, block_size=2**26, column_names=list(types)),
                    ParseOptions(delimiter=self._separator, newlines_in_values=has_quotes),
                    ConvertOptions(column_types=types),
                ).column
        return self._read_ragged_columns(width, min_width)

    def _read_ragged_columns(self, width: int, min_width: int | None) -> Callable[[int], Column]:
        cells: list[str] = []
        offsets = [0]
        for row in self.iter_valid_rows():
            field_count = len(row.fields)
            if min_width is not None and (1 < field_count < min_width or any(row.fields[width:])):
                raise ValueError(
                    f"{format_line(self.content, row.line)} has {field_count} fields, not {width}; "
                    f"pass {format_option(format='adjlist')} for adjacency lists; if labels "
                    "contain the delimiter, quote them or pass "
                    f"{format_option(delimiter=Placeholder('CHARACTER'))}; or ignore further "
                    f"fields with {format_option(columns=(0, 1))}"
                )
            cells += row.fields[:width]
            offsets.append(len(cells))

        @cache
        def get_column(position: int) -> Column:
            return [
                cells[start + position] if start + position < stop else ""
                for start, stop in pairwise(offsets)
            ]

        return get_column

    def _strip_comments_and_padding(self, byte_count: int | None = None) -> bytes:
        """Return the text without comments, empty rows and whitespace outside quotes."""
        start = sum(map(len, islice(BytesIO(self.content), self.first_line - 1)))
        stop = self.content.find(b"\n", start + byte_count) + 1 if byte_count else 0
        replaced = "\t" if self._separator == " " else self.delimiter
        text = self.content[start : stop or None].replace(
            replaced.encode(), self._separator.encode()
        )
        if _is_plain_text(text, self._separator):
            return text

        separator = re.escape(self._separator)
        space = "[ ]" if self._separator == "\t" else "[ \t]"
        ignored = f'(?m)^(?:{space}|{separator}|"")+$|{space}+$'
        if self.has_comments:
            ignored += f"|^{space}*[#%].*"
        if self._separator == " ":  # a trailing comment, or the attributes that networkx writes
            ignored += r"| +(?:# |\{['}]).*"
        padding = f"^{space}+|{space}+({separator}){space}*|({separator}){space}+"
        if not _matches_regex(text, f"{ignored}|{padding}"):
            return text
        # A quoted field is matched as a whole and restored, so that nothing inside it is removed.
        quoted = f"^{space}*{QUOTED_FIELD}|{space}*({separator}){space}*{QUOTED_FIELD}"
        pattern = f"{ignored}|{quoted}|{padding}"
        return compute.replace_substring_regex(_wrap_bytes(text), pattern, r"\1\2\3\4\5")[0].as_py()


def _is_plain_text(text: bytes, separator: str) -> bool:
    """Return whether only single separators divide the fields, so that nothing is to be removed."""
    if any(byte in text for byte in b'#%{"'):
        return False
    characters = np.frombuffer(text, np.uint8)
    is_gap = (characters <= ord(" ")) | (characters == ord(separator))
    return not (is_gap[:1].any() or (is_gap[1:] & is_gap[:-1]).any())


def _matches_regex(text: bytes, pattern: str) -> bool:
    """Search with Arrow's regular expressions, which take linear time."""
    return compute.match_substring_regex(_wrap_bytes(text), pattern)[0].as_py()


def _wrap_bytes(text: bytes) -> pa.Array:
    """Return an Arrow array whose one element is `text`, without a copy."""
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)
