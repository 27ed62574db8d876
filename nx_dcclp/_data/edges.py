"""`Edges` and `read_graph`, and the choice of a reader for each kind of data."""

import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import fspath
from pathlib import Path
from typing import Any
from unicodedata import normalize
from warnings import warn

import networkx as nx
import numpy as np

from .._formatting import format_call, format_option, use_option_formatter
from .adapters import read_networkx
from .column_names import find_recognized_endpoints
from .columns import is_null, to_list
from .edge_arrays import ColumnKey, EdgeArrays
from .files import FilePath, add_error_context, is_path, read_file
from .options import ReadOptions
from .parsed_edges import ParsedEdges, apply_read_options
lazy from . import edge_list, graph_formats, matrices, pajek, tables
lazy from .labeled_matrices import parse_matrix_frame
lazy from .matrix_market import read_matrix_market
lazy from .matrix_text import parse_matrix_text
lazy from .node_attributes import add_features, add_similarity
lazy from .schema import read_table

type LoadedFile = tables.Table | tuple[str, bytes]

_FOREIGN_GRAPH_LIBRARIES = {
    *("igraph", "networkit", "graph_tool", "rustworkx", "torch_geometric", "dgl", "snap"),
    *("cugraph", "rdflib", "pydot", "pygraphviz", "graphviz"),
}


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Edges:
    """An immutable table of edges, which every call accepts as `G`.

    Options that are omitted are inferred from the data. If it is ambiguous or malformed, a
    `ValueError` names the cause and the option that resolves it.

    Parameters
    ----------
    data
        A path; a pandas, Polars or Arrow table; an (m, 2) array or a list of pairs; a networkx
        graph of any class; a SciPy sparse matrix; or another `Edges`.
    columns, weight, time
        The names or positions of the columns, or the names of the edge attributes. A weight or
        a time is used only when named; ``weight=True`` takes a matrix's or a format's own.
    directed, two_mode : bool, optional
        Whether edges have directions, or join two types of node. By default, what the data says.
    where : mapping, optional
        Keep the rows in which each column has the given value, or one of a list of values.
    drop_missing : bool, default False
        Drop the rows that lack an endpoint, instead of raising `ValueError`.
    features
        Names of node attributes; a table or file whose first column or named index holds the
        labels; a mapping from each endpoint column to such a table; or a matrix with a row for
        each node of a graph.
    similarity
        A square DataFrame or file with the same labels on its rows and columns, or a mapping from
        each endpoint column to one. Its labels are nodes even if they have no edge.
    format : str, optional
        "matrix" for an adjacency or biadjacency matrix, and "adjlist" for adjacency lists. A file
        may also be "edgelist", "parquet", "gml", "pajek", "mtx", "graphml", "gexf", "json" or
        "sif".
    time_format : str, optional
        How dates are written, as for `datetime.strptime`.
    header, comments : bool, optional
        Whether a text file has a row of names, and whether ``#`` and ``%`` start comment lines.
    delimiter, encoding : str, optional
        A space stands for any run of spaces and tabs. The default encoding is UTF-8.

    Examples
    --------
    >>> Edges([("a", "b", 2), ("b", "c", 1), ("b", "a", 3)], weight=2)
    <Edges: 3 nodes, 2 edges; columns 0 and 1; weight 2; merged 1 repeated edge>
    """

    _arrays: EdgeArrays

    def __init__(
        self,
        data: object,
        *,
        columns: Sequence[ColumnKey] | None = None,
        directed: bool | None = None,
        two_mode: bool | None = None,
        weight: Hashable = None,
        time: Hashable = None,
        where: Mapping[Any, Any] | None = None,
        drop_missing: bool = False,
        features: object = None,
        similarity: object = None,
        format: str | None = None,
        time_format: str | None = None,
        header: bool | None = None,
        comments: bool | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
    ) -> None:
        options = ReadOptions(
            columns=columns,
            directed=directed,
            two_mode=two_mode,
            weight=weight,
            time=time,
            where=where,
            drop_missing=drop_missing,
            features=features,
            similarity=similarity,
            format=format,
            time_format=time_format,
            header=header,
            comments=comments,
            delimiter=delimiter,
            encoding=encoding,
        )
        object.__setattr__(self, "_arrays", read_edges(data, options))

    @classmethod
    def _from_arrays(cls, arrays: EdgeArrays) -> Edges:
        edges = object.__new__(cls)
        object.__setattr__(edges, "_arrays", arrays)
        return edges

    def to_networkx(self) -> nx.Graph:
        """Return a graph with one edge for each pair, and no self-loops.

        Its edges have the summed `weight` and the first `time`, and its nodes their side as
        `bipartite`, where the data has those.
        """
        return self._arrays.to_networkx()

    def __repr__(self) -> str:
        _, edge_keys, _ = self._arrays.group_rows_by_edge()
        return f"<Edges: {self._arrays.format_summary(len(edge_keys))}>"


def read_graph(path: FilePath, **options: Any) -> nx.Graph:
    """Read a simple undirected graph from a file. Every node is kept, in the file's order.

    This is ``Edges(path, directed=False, **options).to_networkx()``, except that the two sides of a
    KONECT file are named L1, L2, … and R1, R2, …

    Parameters
    ----------
    path : str or path-like
    **options
        Those of `Edges`, such as `format`, `header`, `columns` and `two_mode`.
    """
    if "directed" in options:
        raise TypeError("read_graph has no option directed; use Edges(path, ...).to_networkx()")
    with use_option_formatter(partial(format_call, "read_graph(path")):
        read_options = ReadOptions(directed=False, **options)
        return read_edges(fspath(path), read_options, prefix_sides=True).to_networkx()


def to_edge_arrays(data: object, **options: Any) -> EdgeArrays:
    """Return the arrays of ``Edges(data, **options)``, without a copy if `data` is an `Edges`."""
    if isinstance(data, Edges) and not options:
        return data._arrays
    return read_edges(data, ReadOptions(**options))


def read_edges(
    data: Any,
    options: ReadOptions,
    prefix_sides: bool = False,
    loaded_file: LoadedFile | None = None,
) -> EdgeArrays:
    """Read anything that `Edges` accepts. `prefix_sides` is as for `read_edge_list`.

    If `data` is a path that the caller has already read, `loaded_file` is its `load_file`.
    """
    node_attributes = None
    if is_path(data):
        with add_error_context(data):
            if loaded_file is None:
                loaded_file = load_file(data, options.format, options.encoding)
            parsed = _parse_file(loaded_file, options, prefix_sides)
            edges = apply_read_options(parsed, options)
        _warn_of_similar_labels(data, edges.labels)
        node_attributes = parsed.node_attributes
    elif isinstance(data, Edges):
        _check_no_file_options(options)
        edges = _reread_edges(data._arrays, options)
        node_attributes = ()
    else:
        _check_no_file_options(options)
        parsed = _read_object(data, options)
        edges = apply_read_options(parsed, options)
        node_attributes = parsed.node_attributes
    if options.features is not None:
        edges = add_features(edges, node_attributes, options)
    if options.similarity is not None:
        edges = add_similarity(edges, options)
    return edges


def load_file(path: FilePath, format: str | None, encoding: str | None) -> LoadedFile:
    """Return the table of a Parquet file or directory, or else the result of `read_file`."""
    directory = Path(path)
    if directory.is_dir() and any(directory.rglob("*.parquet")):
        return tables.read_parquet_directory(directory)
    format, content = read_file(path, format, encoding)
    return tables.read_parquet(content) if format == "parquet" else (format, content)


def _parse_file(loaded_file: LoadedFile, options: ReadOptions, prefix_sides: bool) -> ParsedEdges:
    if not isinstance(loaded_file, tuple):
        return read_table(loaded_file, options)
    format, content = loaded_file
    match format:
        case "edgelist":
            return edge_list.read_edge_list(content, options, prefix_sides)
        case "adjlist":
            return edge_list.read_adjacency_list(content, options)
        case "matrix":
            matrix = parse_matrix_text(content, options)
            return matrices.read_labeled_matrix(matrix, options)
        case "mtx":
            return read_matrix_market(content, options)
        case "sif":
            return graph_formats.read_sif(content, options.header)
        case "pajek":
            return pajek.read_pajek(content)
    readers: dict[str, Callable[[bytes], ParsedEdges]] = {
        "gml": graph_formats.read_gml,
        "graphml": graph_formats.read_xml,
        "gexf": graph_formats.read_xml,
        "json": graph_formats.read_json,
    }
    return readers[format](content)


def _check_no_file_options(options: ReadOptions) -> None:
    names = [
        name for name in ("header", "delimiter", "comments") if getattr(options, name) is not None
    ]
    if options.format not in (None, "matrix", "adjlist"):
        names.append("format")
    if options.encoding is not None and options.features is None and options.similarity is None:
        names.append("encoding")
    if names:
        value = getattr(options, names[0])
        raise ValueError(f"{names[0]}={value!r} is for files, not for data in memory")


def _read_object(data: object, options: ReadOptions) -> ParsedEdges:
    if isinstance(data, nx.Graph):
        return read_networkx(data)
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data):
        return matrices.read_sparse_matrix(data, options)
    if options.format == "adjlist" and isinstance(data, Mapping):
        rows = ([node, *_list_cells(neighbors)] for node, neighbors in data.items())
        return edge_list.read_neighbor_lists(rows, options)
    _check_is_tabular(data)
    if options.format == "adjlist":
        return edge_list.read_neighbor_lists(_iter_rows(data), options)
    if options.format == "matrix" and isinstance(data, np.ndarray | list | tuple):
        return matrices.read_dense_matrix(data, options)

    names_columns = (
        options.columns
        or options.where
        or options.time
        or options.weight not in (None, True, False)
    )
    if options.format == "matrix" or (not names_columns and matrices.is_adjacency_frame(data)):
        return matrices.read_labeled_matrix(parse_matrix_frame(data), options)
    table = tables.to_table(data)
    if not names_columns and not find_recognized_endpoints(table.names):
        matrices.check_not_count_matrix(data)
    return read_table(table, options)


def _iter_rows(data: object) -> Iterator[list[Hashable]]:
    """Yield adjacency lists: nested lists, or the rows of a table without their empty cells.

    One named index level holds the keys, and a cell may hold a list of neighbors.
    """
    if isinstance(data, list | tuple | Iterator):
        yield from filter(None, map(_list_cells, data))
        return
    table = tables.to_table(data)
    positions = [*range(table.column_count, len(table.names)), *range(table.column_count)]
    for key, *cells in zip(*(to_list(table.get_column(position)) for position in positions)):
        lists = (_list_cells(c) if isinstance(c, list | np.ndarray) else [c] for c in cells)
        yield [key, *(node for nodes in lists for node in nodes if not is_null(node))]


def _list_cells(cells: object) -> list[Hashable]:
    if isinstance(cells, str | bytes) or not isinstance(cells, Iterable):
        raise ValueError(f"an adjacency list must be a collection of nodes, not {cells!r:.40}")
    return cells.tolist() if isinstance(cells, np.ndarray) else list(cells)


def is_data_frame(data: object) -> bool:
    """Return whether `data` is a table with named columns, without importing a library."""
    if isinstance(data, list | tuple | np.ndarray | nx.Graph):
        return False
    return hasattr(type(data), "columns") or hasattr(data, "__arrow_c_stream__")


def _check_is_tabular(data: object) -> None:
    """Raise `TypeError` unless `data` could be a table or a collection of rows."""
    libraries = {base.__module__.partition(".")[0] for base in type(data).__mro__}
    for library in libraries & _FOREIGN_GRAPH_LIBRARIES:
        raise TypeError(
            f"{library}.{type(data).__name__} is not supported; convert it to a networkx graph, or "
            "pass its list of edges"
        )
    is_rows = isinstance(data, Collection | Iterator) and not isinstance(data, bytes | dict)
    if not is_rows and not is_data_frame(data):
        raise TypeError(
            "expected a networkx graph, an Edges, the path of a file, a pandas, Polars or Arrow "
            "table, an (m, 2) array, a list of pairs or a SciPy sparse matrix, "
            f"not {type(data).__name__}"
        )


def _reread_edges(edges: EdgeArrays, options: ReadOptions) -> EdgeArrays:
    """Apply options to data that has been read. All that they do not mention is kept."""
    if options.columns is not None or options.format is not None:
        raise ValueError("columns and format apply to the original data, not to an Edges")
    if options.two_mode and edges.is_right_node is None:
        raise ValueError(
            f"this Edges is one-mode; read the original data with {format_option(two_mode=True)}"
        )
    attributes = {"weight": edges.weights, "time": edges.times}
    columns = dict(attributes)
    keys: dict[str, Any] = {}
    names: dict[str, Any] = {}
    for role, values in attributes.items():
        name = getattr(edges.schema, role)
        key = getattr(options, role)
        if name is not None:
            columns[name] = values
        if values is not None and (key is None or key is True):
            key = name or True
        keys[role] = key
        names[role] = None if key is False else name
    options = replace(options, time_format=None, **keys)
    parsed = ParsedEdges(
        edges.labels,
        edges.x,
        edges.y,
        edges.directed or (None if edges.is_row_oriented else False),
        edges.is_right_node,
        get_column=columns.get,
        schema=replace(edges.schema, **names),
        notes=[note for note in edges.notes if not note.startswith(tuple(keys))],
        dropped=[note for note in edges.dropped if not (options.directed and note == "directions")],
    )
    reread = apply_read_options(parsed, options)
    # The notes on node data follow those on the edges.
    notes = sorted(reread.notes, key=lambda note: not note.startswith(("columns", *keys)))
    return replace(reread, features=edges.features, similarity=edges.similarity, notes=tuple(notes))


def _warn_of_similar_labels(path: FilePath, labels: Sequence[Hashable]) -> None:
    """Warn of two labels that differ only in letter case, letter width or a final period."""
    if not labels or not isinstance(labels[0], str):
        return
    joined = normalize("NFKC", "\0".join([*map(str, labels), ""]))
    keys = joined.casefold().replace(".\0", "\0").split("\0")
    if len(set(keys)) == len(keys):
        return
    first_labels: dict[str, Hashable] = {}
    for key, label in zip(keys, labels):
        if first_labels.setdefault(key, label) != label:
            warn(
                f"{path}: {first_labels[key]!r} and {label!r} are read as two nodes; if they are "
                "one, spell it the same way throughout",
                skip_file_prefixes=(str(Path(__file__).parents[1]),),
            )
            return
