"""From a path to its content, and from the content to the name of its format."""

import bz2
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from .._formatting import Placeholder, format_option

type FilePath = str | PathLike[str]

FORMATS = (
    *("edgelist", "matrix", "adjlist", "parquet"),
    *("gml", "pajek", "mtx", "graphml", "gexf", "json", "sif"),
)
XML_FORMATS = ("graphml", "gexf")
_LAYOUTS = ("matrix", "adjlist")  # of delimited text, which would accept most other formats too

# A name that is not in FORMATS is that of an unsupported format.
_FORMATS_BY_SUFFIX = {name: name for name in ("adjlist", "gml", "mtx", "graphml", "gexf", "sif")}
_FORMATS_BY_SUFFIX |= {"paj": "pajek", "xml": "graphml", "graph": "METIS", "metis": "METIS"}
_FORMATS_BY_SUFFIX |= {"lgl": "LGL", "tgf": "TGF", "gdf": "GDF", "g6": "graph6", "s6": "sparse6"}
_FORMATS_BY_SUFFIX |= {"nt": "N-Triples", "ttl": "Turtle", "dot": "DOT", "gv": "DOT"}
_FORMATS_BY_SUFFIX |= {"d6": "digraph6", "nq": "N-Quads", "obo": "OBO", "mmd": "Mermaid"}
_FORMATS_BY_SUFFIX |= {"yaml": "YAML", "yml": "YAML"}
_COMMENTS = rb"(?:\s++|[#%].*+)*+"
_FORMAT_PREFIXES = {
    "mtx": rb"\s*+%+ ?MatrixMarket",
    "pajek": _COMMENTS + rb"\*(?:vertices|network|partition)\s",
    "gml": _COMMENTS + rb"(?:(?:creator|version)\s.*+\s++)*+graph\s*\[",
    "graphml": rb"\s*+<(?:\?xml|!--|!doctype|graphml|gexf|html)",
    "json": rb'\s*+(?:\{\s*"|\[\s*[\[{])',
    "DOT": rb"\s*+(?:strict\s+)?(?:di)?graph\b[^\n{,;]*\{\s",
    "TGF": rb"1 [a-z].*+\n(?:\d++ .*+\n)*+#\n\d+ \d",
    "GDF": rb"\s*+(?:node|edge)def>",
    "UCINET DL": rb"\s*+dl[\s,]++(?:n[rcm]?|format) ?=",
    "VNA": rb"\s*+\*(?:node|tie) (?:data|properties)",
    "LEDA": _COMMENTS + rb"LEDA\.GRAPH",
    "Tulip TLP": rb"\s*+\(tlp\s",
    "NWB": _COMMENTS + rb"\*Nodes(?: \d++)? *+\nid\*int",
    "Mermaid": rb"\s*+(?:graph|flowchart) (?:TD|TB|BT|LR|RL);?\n.*--",
    "graph6 or sparse6": rb">>(?:(?:di)?graph|sparse)6<<",
    "N-Triples or Turtle": _COMMENTS + rb"(?:@prefix\s|<http\S*+ <http\S*+ .*\.\n)",
    "DIMACS": rb"(?:c(?: .*+)?\n)*+p (?:edge|col|sp|max|min) ++\d++ ++\d",
}
_BINARY_SIGNATURES = {
    "an Excel workbook": rb"\xd0\xcf\x11\xe0",
    "an xz, Zstandard or 7z archive": rb"\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf",
    "a tar archive": rb"(?s).{257}ustar *\0",
    "a NumPy, Feather, HDF5 or pickle file": rb"\x93NUMPY|ARROW1\0|\x89HDF|\x80[\2-\5]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an R data file": rb"(?:RD[AX]\d\n)?X\n\0\0\0",
    "a graph-tool file": rb"\xe2\x9b\xbe gt",
    "an SQLite database": rb"SQLite format 3\0",
}
_MAX_QUOTED_LINE_LENGTH = 50


def is_path(data: object) -> bool:
    return isinstance(data, str | PathLike)


def read_file(path: FilePath, format: str | None, encoding: str | None) -> tuple[str, bytes]:
    """Return the format, by the file's prefix or else its suffix, and the unpacked content.

    The content is that of `decode_text`, except for Parquet, and for XML without an `encoding`,
    which declares its own.
    """
    if format not in (None, *FORMATS):
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    name, content = _read_unpacked(path)
    suffix_format = _FORMATS_BY_SUFFIX.get(Path(name).suffix[1:].lower(), "edgelist")
    if format == "parquet" or (format is None and content.startswith(b"PAR1\x15")):
        return "parquet", content
    if format in _LAYOUTS and content.startswith(b"PAR1\x15"):
        raise ValueError(
            f"is Parquet; load it as a DataFrame to use {format_option(format=format)}"
        )
    if (format or suffix_format) in XML_FORMATS and encoding is None:
        return format or suffix_format, content

    content = decode_text(content, encoding)
    if format is None:
        format = _find_declared_format(content) or suffix_format
    elif format in _LAYOUTS and (declared_format := _find_declared_format(content)):
        if (format, declared_format) != ("matrix", "mtx"):
            raise ValueError(f"looks like {declared_format}, not {format}; omit the format option")
        format = declared_format
    if format not in FORMATS:
        raise ValueError(
            f"looks like {format}, which is not supported; convert it or, if it has one edge in "
            f"each row, pass {format_option(format='edgelist')}"
        )
    if format in XML_FORMATS:  # its declaration may name the old encoding
        content = re.sub(rb"\A\s*<\?xml[^>]*\?>", b"", content)
    return format, content


def read_lines(path: FilePath, encoding: str | None = None) -> list[tuple[int, str]]:
    """Return the number and the stripped text of each nonempty line."""
    with add_error_context(path):
        lines = decode_text(_read_unpacked(path)[1], encoding).decode().splitlines()
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def get_unpacked_size_limit(packed_size: int) -> int:
    return 2**22 + 100 * packed_size


def decode_text(content: bytes, encoding: str | None) -> bytes:
    """Return UTF-8 without a byte-order mark, in which every line ends with a line feed."""
    codec = encoding or json.detect_encoding(content)
    remedy = f"unless the file is binary, pass {format_option(encoding=Placeholder('NAME'))}, "
    remedy += "such as cp1252"
    try:
        content = content.decode(codec).removeprefix("\ufeff").encode()
    except LookupError:
        raise ValueError(f"unknown encoding {codec!r}") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(f"line {line} is not {codec} text; {remedy}") from None
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(0)) + 1
        raise ValueError(f"line {line} has a NUL character; {remedy}")
    return content if content.endswith(b"\n") else content + b"\n"


@contextmanager
def add_error_context(path: FilePath) -> Iterator[None]:
    """Prefix `path` to the message of a `ValueError`, and make that one line."""
    try:
        yield
    except ValueError as error:
        raise ValueError(" ".join(f"{path}: {error}".splitlines())) from None


def format_line(content: bytes, number: int) -> str:
    """Return the number and the text of a line, for an error message."""
    line = next(islice(BytesIO(content), number - 1, None), b"").decode().rstrip("\n")
    if len(line) > _MAX_QUOTED_LINE_LENGTH:
        line = line[: _MAX_QUOTED_LINE_LENGTH - 3] + "..."
    return f"line {number} ({line!r})"


def _find_declared_format(content: bytes) -> str | None:
    """Return the format, supported or not, that the prefix of `content` belongs to."""
    matches = (name for name, prefix in _FORMAT_PREFIXES.items() if re.match(prefix, content, re.I))
    return next(matches, None)


def _read_unpacked(path: FilePath) -> tuple[str, bytes]:
    """Return a file's name and bytes, unpacked if it is gzip, bzip2 or a zip of one file."""
    name = re.sub(r"(?i)\.(gz|bz2)$", "", Path(path).name)
    content = Path(path).read_bytes()
    limit = get_unpacked_size_limit(len(content))
    stream = BytesIO(content)
    try:
        if content.startswith(b"\x1f\x8b"):
            content = _read_stream(gzip.GzipFile(fileobj=stream), limit)
        elif re.match(rb"BZh\d(1AY&SY|\x17rE8P)", content):
            content = _read_stream(bz2.BZ2File(stream), limit)
        elif content.startswith(b"PK\x03\x04"):
            name, content = _read_only_member(ZipFile(stream), limit)
    except (EOFError, OSError, RuntimeError, OverflowError, BadZipFile, zlib.error) as error:
        raise ValueError(f"is a truncated, damaged or encrypted archive ({error})") from None
    for description, signature in _BINARY_SIGNATURES.items():
        if re.match(signature, content):
            raise ValueError(
                f"is {description}, which is not supported; unpack it, or save it as CSV or Parquet"
            )
    if not content or content.isspace():
        raise ValueError("is empty")
    return name, content


def _read_only_member(archive: ZipFile, limit: int) -> tuple[str, bytes]:
    members = [info for info in archive.infolist() if not re.search("^__MACOSX/|/$", info.filename)]
    if len(members) != 1 or members[0].compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("is a workbook or a zip of several files; save it as CSV, or unpack it")
    return members[0].filename, _read_stream(archive.open(members[0]), limit)


def _read_stream(stream: IO[bytes] | BufferedIOBase, limit: int) -> bytes:
    content = BytesIO()
    while content.write(stream.read(2**20)):
        if content.tell() > limit:
            raise ValueError(f"unpacks to over the limit of {limit:,} bytes; unpack it first")
    return content.getvalue()
