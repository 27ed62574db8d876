"""Select the format and the compression of an output from its suffixes."""

import bz2
import gzip
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import PurePath
from typing import IO, NamedTuple, cast

import click

type Compressor = Callable[[IO[bytes]], AbstractContextManager[IO[bytes]]]

DATA_FORMATS = ("table", "csv", "tsv", "json", "parquet")  # every command writes these
REPORT_FORMATS = (*DATA_FORMATS, "latex", "markdown")

_FORMATS_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".parquet": "parquet",
    ".tex": "latex",
    ".md": "markdown",
}
# These suffixes name formats that no command writes. Any unlisted suffix gets the default format.
_UNSUPPORTED_ARCHIVE_SUFFIXES = {".zip", ".xz", ".zst", ".lz4", ".7z", ".tar", ".tgz"}
_UNSUPPORTED_SUFFIXES = {
    *(".xlsx", ".xlsm", ".xls", ".ods", ".docx", ".html", ".htm", ".xml", ".yaml", ".yml"),
    *(".graphml", ".gexf", ".gml", ".net", ".paj", ".dot", ".gv", ".sif", ".mtx", ".adjlist"),
    *(".jsonl", ".ndjson", ".feather", ".arrow", ".orc", ".avro", ".pq", ".sqlite", ".db"),
    *(".npy", ".npz", ".pkl", ".pickle", ".h5", ".hdf5", ".mat", ".rds"),
    *(".png", ".jpg", ".jpeg", ".svg", ".pdf"),
}


class OutputFormat(NamedTuple):
    """`name` is None for the default of the command. `compress` wraps the binary file."""

    name: str | None
    compress: Compressor = nullcontext


def select_output_format(
    path: str | None, requested_format: str | None, supported_formats: Collection[str]
) -> OutputFormat:
    """Return `requested_format`, or else that of the suffix. Reject a suffix that would mislead."""
    if path is None:
        return OutputFormat(requested_format)
    name = PurePath(path.lower())
    compress: Compressor = nullcontext
    if name.suffix in _COMPRESSORS:
        compress = _COMPRESSORS[name.suffix]
        name = PurePath(name.stem)
    if name.suffix in _UNSUPPORTED_ARCHIVE_SUFFIXES:
        raise click.UsageError(f"--output cannot write {name.suffix}; compress with .gz or .bz2")
    if requested_format is not None:
        return OutputFormat(requested_format, compress)

    format = _FORMATS_BY_SUFFIX.get(name.suffix)
    if name.suffix in _UNSUPPORTED_SUFFIXES or format not in (None, *supported_formats):
        suffixes = [key for key, value in _FORMATS_BY_SUFFIX.items() if value in supported_formats]
        raise click.UsageError(
            f"--output cannot write {name.suffix}; use {', '.join(suffixes)} or .txt, or set the "
            "format with --csv, --json or --table"
        )
    return OutputFormat(format, compress)


def _open_gzip(file: IO[bytes]) -> IO[bytes]:
    """Store no name and no time, so that equal results give equal files."""
    return cast(IO[bytes], gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))


def _open_bzip2(file: IO[bytes]) -> IO[bytes]:
    return bz2.BZ2File(file, "wb")


_COMPRESSORS: dict[str, Compressor] = {".gz": _open_gzip, ".bz2": _open_bzip2}
