"""The standard streams: their failures, and the characters that their encodings lack."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from typing import IO, Any, TextIO

ENCODING_ERRORS = "backslashreplace"

_STDERR_DESCRIPTOR = 2
# The first replacement keeps the width, because it occurs in aligned columns.
_ASCII_FALLBACKS = {" ± ": "+/-", "±": "+/-", "≤": "<=", "≥": ">="}


def select_encoding(stream: IO[str] | IO[bytes]) -> str:
    """Return the terminal's encoding for a terminal, and otherwise UTF-8."""
    return sys.stdout.encoding if stream.isatty() and sys.stdout else "utf-8"


def is_utf8(stream: TextIO) -> bool:
    return codecs.lookup(stream.encoding or "utf-8").name == "utf-8"


def replace_unencodable(text: str, stream: TextIO) -> str:
    """Replace the characters that `stream` cannot encode with ASCII fallbacks or escapes."""
    if text.isascii():
        return text
    encoding = stream.encoding or "utf-8"
    for symbol, fallback in _ASCII_FALLBACKS.items():
        if b"?" in symbol.encode(encoding, "replace"):
            text = text.replace(symbol, fallback)
    return text.encode(encoding, ENCODING_ERRORS).decode(encoding)


@contextmanager
def guard_standard_streams() -> Iterator[None]:
    """Keep a closed or failing standard stream from affecting the results or the exit status."""
    # The next file to be opened would get the descriptor of a closed stream, and all that is
    # written to it. A read-only file occupies the descriptor, and writing to it still fails.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= _STDERR_DESCRIPTOR:
        pass
    os.close(descriptor)
    try:
        with redirect_stderr(_BestEffortStream(sys.stderr or io.StringIO())):
            yield
    finally:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:  # Python would flush again at exit, print the error and exit with 120
                with suppress(OSError):
                    stream.close()


class _BestEffortStream:
    """A proxy of a text stream that ignores write errors."""

    buffer = None  # so that click cannot bypass the proxy

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()
