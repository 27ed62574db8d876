"""Text for users: tables for a terminal and a notebook, and options in error messages."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import partial
from html import escape

type OptionFormatter = Callable[[Mapping[str, object]], str]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Spell out control characters, which could break a line or drive a terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def format_text_table(rows: list[list[str]], left: int = 1) -> str:
    """Align the first `left` columns to the left and the others to the right."""
    rows = [list(map(escape_control_characters, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if i < left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths))
        ).rstrip()
        for row in rows
    )


def format_html_table(rows: list[list[str]], notes: list[str]) -> str:
    """Return the rows, heading first, and the notes as HTML in which all text is escaped."""
    lines = [
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for row, tag in zip(rows, ["th"] + ["td"] * len(rows))
    ]
    table = f"<table>{''.join(lines)}</table>" + "".join(f"<p>{escape(n)}</p>" for n in notes)
    # The classes keep MathJax from reading a label with dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'


class Tabular(ABC):
    @abstractmethod
    def _list_rows_and_notes(self) -> tuple[list[list[str]], list[str]]:
        """Return the rows, heading first, and the notes that go under them."""

    def __repr__(self) -> str:
        rows, notes = self._list_rows_and_notes()
        return "\n".join([format_text_table(rows), *map(escape_control_characters, notes)])

    def _repr_html_(self) -> str:
        return format_html_table(*self._list_rows_and_notes())


class Placeholder(str):
    """The value of an option that only the user knows. It is spelled without quotes."""

    def __repr__(self) -> str:
        return str(self)


def format_call(function: str, options: Mapping[str, object]) -> str:
    """Return a Python call such as ``Edges(data, two_mode=True)``. `function` ends in the data."""
    return f"{function}, {', '.join(f'{name}={value!r}' for name, value in options.items())})"


_format_edges_call = partial(format_call, "Edges(data")
_option_formatter: ContextVar[OptionFormatter] = ContextVar("formatter", default=_format_edges_call)


def format_option(**options: object) -> str:
    """Spell read options for an error message, as the current caller would type them."""
    return _option_formatter.get()(options)


def use_option_formatter(formatter: OptionFormatter) -> AbstractContextManager[object]:
    """Make `format_option` use `formatter` until the context exits."""
    return _option_formatter.set(formatter)
