"""Write the result of a command as text, CSV, TSV, JSON or Parquet."""

import io
import json
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, TextIO

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from .._data.columns import to_arrow_array
from .._data.labels import Link
from .._data.text_labels import PREDICTIONS_HEADER
from .._formatting import format_text_table
from .delimited import write_delimited
from .destinations import Destinations
from .formats import DATA_FORMATS, select_output_format
from .settings import Settings
from .streams import ENCODING_ERRORS, is_utf8, replace_unencodable, select_encoding

type Row = Sequence[object]
type Record = Mapping[str, object]
type NamedColumns = Iterable[tuple[Hashable, Sequence[object]]]

_DELIMITERS = {"csv": ",", "tsv": "\t"}


class ResultWriter:
    """The destination that ``--output`` names. Creating it validates the path and the format.

    Attributes
    ----------
    format : str or None
        None for the default of the command.
    """

    def __init__(
        self,
        destinations: Destinations,
        settings: Settings,
        supported_formats: Collection[str] = DATA_FORMATS,
    ) -> None:
        self._destinations = destinations
        self._path = None if settings.output_path == "-" else settings.output_path
        self.format, self._compress = select_output_format(
            self._path, settings.output_format, supported_formats
        )
        if self._path is None:
            destinations.reserve_stdout()
        else:
            destinations.reserve_path(self._path)

    def write_links(self, links: Iterable[Link], other_columns: NamedColumns = ()) -> None:
        """Write `links`, followed by `other_columns`, which have a cell for each link."""
        columns = _rename_other_columns(other_columns)
        header = [*PREDICTIONS_HEADER, *columns]
        rows: Iterable[Row] = links
        if columns:
            rows = (link + cells for link, cells in zip(links, zip(*columns.values())))
        if self.format == "parquet":
            self._write_parquet(header, list(rows))
            return
        with self._open_text() as stream:
            format = self.format or ("table" if stream.isatty() else "csv")
            if format == "table":
                _write_link_table(stream, header, rows)
            elif format == "json":
                _write_json(stream, [dict(zip(header, map(_replace_nan, row))) for row in rows])
            else:
                write_delimited(stream, header, rows, _DELIMITERS[format])

    def write_result(self, text: str, records: Sequence[Record], document: object) -> None:
        """Write `records` as CSV, TSV or Parquet, `document` as JSON, or else `text`."""
        header = list(dict.fromkeys(name for record in records for name in record))
        rows = [[record.get(name) for name in header] for record in records]
        if self.format == "parquet":
            self._write_parquet(header, rows)
            return
        with self._open_text() as stream:
            if self.format in _DELIMITERS:
                write_delimited(stream, header, rows, _DELIMITERS[self.format])
            elif self.format == "json":
                _write_json(stream, document)
            else:
                print(replace_unencodable(text, stream), file=stream)

    def _write_parquet(self, header: list[str], rows: Sequence[Row]) -> None:
        if rows:
            table = pa.table([to_arrow_array(list(column)) for column in zip(*rows)], header)
        else:
            fields = [(name, "double" if name == "score" else "string") for name in header]
            table = pa.schema(fields).empty_table()
        with self._open_binary() as file:
            pq.write_table(table, file)

    @contextmanager
    def _open_binary(self) -> Iterator[IO[bytes]]:
        assert self._path is not None
        with self._destinations.open_path(self._path) as file, self._compress(file) as stream:
            yield stream

    @contextmanager
    def _open_text(self) -> Iterator[TextIO]:
        if self._path is None:
            with self._destinations.open_stdout() as stream:
                yield stream
        else:
            with (
                self._open_binary() as file,
                io.TextIOWrapper(file, select_encoding(file), ENCODING_ERRORS) as stream,
            ):
                yield stream


def _rename_other_columns(columns: NamedColumns) -> dict[str, Sequence[object]]:
    """Drop an input column `score`, and give the others names that are not in use."""
    renamed: dict[str, Sequence[object]] = {}
    for key, cells in columns:
        name = f"column_{key}" if isinstance(key, int) else str(key)
        if name.casefold() != "score":
            while name in renamed or name in PREDICTIONS_HEADER:
                name += "_input"
            renamed[name] = cells
    return renamed


def _write_link_table(stream: TextIO, header: Row, rows: Iterable[Row]) -> None:
    table = [header, *([u, v, f"{score:.6g}", *cells] for u, v, score, *cells in rows)]
    texts = [[replace_unencodable(str(cell), stream) for cell in row] for row in table]
    print(format_text_table(texts, left=2), file=stream)


def _replace_nan(value: object) -> object:
    """JSON has no NaN."""
    return None if value != value else value


def _write_json(stream: TextIO, document: object) -> None:
    print(json.dumps(document, ensure_ascii=not is_utf8(stream), default=str), file=stream)
