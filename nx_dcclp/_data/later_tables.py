"""Read data that refers to an existing graph: pairs to score, exclude or test, and newer edges.

A table that has the graph's endpoint columns is matched by name, wherever they stand.
"""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from .column_names import find_column, has_columns
from .columns import is_null, to_list, to_object_array
from .edge_arrays import EdgeArrays, LinkList, NodeFeatures, Schema
from .edges import Edges, LoadedFile, is_data_frame, load_file, read_edges
from .files import FilePath, add_error_context, is_path
from .graph import Graph
from .labels import LabelIndex, LabelSequence
from .options import LaterTableOptions, ReadOptions
from .text_labels import unescape_formula
lazy from . import edge_list, endpoint_checks, endpoints, layout, row_filters, tables

type _Table = tables.Table  # evaluated lazily, unlike the annotation of a field


class PairTable(NamedTuple):
    """The pairs of a table, as an object array of labels of shape (row_count, 2), and the table."""

    pairs: np.ndarray
    table: _Table
    endpoint_positions: list[int]

    def read_other_columns(self) -> list[tuple[Hashable, list[object]]]:
        """Return the name and the cells of each column that is not an endpoint."""
        return [
            (name, to_list(self.table.get_column(position)))
            for position, name in enumerate(self.table.names)
            if position not in self.endpoint_positions
        ]


class TextLabelIndex:
    """Maps the text of a label, as a file or a command line spells it, to the label."""

    def __init__(self, index: LabelIndex) -> None:
        self._labels = {str(label): label for label in index.labels}

    def __contains__(self, text: str) -> bool:
        return self._find_spelling(text) is not None

    def get_label(self, text: str) -> Hashable:
        """Return the label, or `text` itself if no node is spelled so."""
        spelling = self._find_spelling(text)
        return text if spelling is None else self._labels[spelling]

    def _find_spelling(self, text: str) -> str | None:
        if text in self._labels:
            return text
        spellings = unescape_formula(text), normalize("NFC", text)
        return next((spelling for spelling in spellings if spelling in self._labels), None)


def build_text_indices(graph: Graph) -> tuple[TextLabelIndex, TextLabelIndex]:
    """Return the indices for the first and for the second label of a pair."""
    sources = TextLabelIndex(graph.labels.sources)
    return sources, TextLabelIndex(graph.labels.targets) if graph.labels.are_shared else sources


def flatten_pairs(pairs: Any, graph: Graph | None = None, are_edges: bool = False) -> LabelSequence:
    """Return the labels u0, v0, u1, v1, … of an iterable, an array, a table, a file or `Edges`.

    Tables and files are matched with the columns of `graph`. If the pairs `are_edges`, a table
    that also lists non-edges is rejected.
    """
    if isinstance(pairs, LinkList):
        return [label for u, v, _ in pairs for label in (u, v)]
    if isinstance(pairs, np.ndarray):
        if pairs.dtype != object or pairs.ndim > 1:
            if pairs.size and pairs.shape[1:] != (2,):
                raise ValueError(f"an array of pairs must have shape (m, 2), not {pairs.shape}")
            if hasattr(pairs, "mask") and pairs.mask.any():
                raise ValueError("an array of pairs must have no masked entries")
            return np.asarray(pairs).ravel()
    elif not isinstance(pairs, list):
        if isinstance(pairs, Edges):
            edges = (
                pairs._arrays if graph is None else _match_endpoints(pairs._arrays, graph.schema)
            )
            labels = to_object_array(edges.labels)
            return labels[np.column_stack([edges.x, edges.y]).ravel()].tolist()
        is_file = graph is not None and is_path(pairs) and os.path.exists(pairs)
        if is_file or (is_data_frame(pairs) and getattr(pairs, "ndim", 2) == 2):
            return read_pair_table(pairs, graph, are_edges).pairs.ravel().tolist()
        if isinstance(pairs, str) or not isinstance(pairs, Iterable):
            raise TypeError(f"expected an iterable of node pairs, not {type(pairs).__name__}")

    flat: list[Hashable] = []
    for pair in pairs:
        try:
            u, v = pair
        except TypeError, ValueError:
            raise ValueError(f"expected a pair of nodes, not {pair!r}") from None
        flat.append(u)
        flat.append(v)
    return flat


def read_pair_table(
    data: Any,
    graph: Graph | None,
    are_edges: bool = False,
    header: bool | None = None,
    encoding: str | None = None,
    text_indices: tuple[TextLabelIndex, TextLabelIndex] | None = None,
) -> PairTable:
    """Read the pairs of a DataFrame or a file. Unless they `are_edges`, there is one for each row.

    A label in a file becomes the node that is spelled in the same way, if there is one.
    `text_indices` is the result of `build_text_indices`, if the caller already has it.
    """
    schema = Schema() if graph is None else graph.schema
    options = LaterTableOptions(header=header, encoding=encoding, known_columns=schema.endpoints)
    if not is_path(data):
        table = tables.to_table(data)
        columns = endpoints.encode_endpoints(
            table, endpoints.select_endpoint_columns(table, options)
        )
        table, columns = _select_pair_rows(table, columns, options, schema, are_edges)
        labels = to_object_array(columns.labels)
        return PairTable(labels[columns.codes.T], table, columns.positions)

    assert graph is not None
    indices = text_indices or build_text_indices(graph)
    options.is_node = lambda text: any(text in index for index in indices)
    with add_error_context(data):
        table, columns = _read_pair_file(data, options, schema, are_edges)
    pairs = np.empty(columns.codes.T.shape, object)
    for endpoint, index in enumerate(indices):
        nodes = [index.get_label(str(label)) for label in columns.labels]
        pairs[:, endpoint] = to_object_array(nodes)[columns.codes[endpoint]]
    return PairTable(pairs, table, columns.positions)


def _read_pair_file(
    path: FilePath, options: LaterTableOptions, schema: Schema, are_edges: bool
) -> tuple[tables.Table, endpoints.Endpoints]:
    loaded_file = load_file(path, None, options.encoding)
    if isinstance(loaded_file, tuple):
        format, content = loaded_file
        if format != "edgelist":
            raise ValueError(f"is {format}, but pairs must be in delimited text or Parquet")
        text, table, columns = edge_list.read_text_table(content, options)
        table, columns = _select_pair_rows(table, columns, options, schema, are_edges)
        return table, edge_list.parse_text_labels(text, table, columns, options)
    table = loaded_file
    columns = endpoints.encode_endpoints(table, endpoints.select_endpoint_columns(table, options))
    return _select_pair_rows(table, columns, options, schema, are_edges)


def _select_pair_rows(
    table: tables.Table,
    columns: endpoints.Endpoints,
    options: LaterTableOptions,
    schema: Schema,
    are_edges: bool,
) -> tuple[tables.Table, endpoints.Endpoints]:
    """Validate a table of pairs and, if they `are_edges`, filter it as the graph's table was."""
    for endpoint, name in enumerate(schema.endpoints or ()):
        position = find_column(table.names, name)
        if position is not None and position != columns.positions[endpoint]:
            raise ValueError(
                f"the table has the column {name!r} but not both of {schema.endpoints}; rename its "
                "endpoint columns to those"
            )
    # A further word is no sign of a split label here, since such a label would be unknown.
    endpoint_checks.check_endpoint_columns(
        replace(table, is_space_delimited=False), columns, options
    )
    if are_edges:
        where = _select_conditions(schema, table.names)
        options = replace(options, where=where, drop_missing=schema.drop_missing)
        table, columns = row_filters.apply_where(table, columns, options, [])
        row_filters.check_outcomes(table, columns, options)
        if schema.drop_missing:
            return row_filters.drop_missing_endpoints(table, columns, options, [])
    for code, label in enumerate(columns.labels):
        if is_null(label):
            row = int((columns.codes == code).any(axis=0).argmax())
            raise ValueError(f"{table.format_location(row)} lacks an endpoint")
    return table, columns


def _select_conditions(schema: Schema, names: Sequence[Hashable]) -> dict[str, Any]:
    """Return the entries of ``schema.where`` whose columns are among `names`."""
    return {key: values for key, values in schema.where.items() if has_columns(names, [key])}


def read_newer_graph(data: Any, graph: Graph) -> Graph:
    """Read `data` as a newer version of `graph`, with its columns matched by name.

    A table or file that has the endpoint columns of `graph` is read with its schema.
    """
    if isinstance(data, Graph):
        return data
    schema = graph.schema
    names: Sequence[Hashable] = ()
    loaded_file = None
    if schema.endpoints is not None and is_data_frame(data):
        data = tables.materialize_stream(data)
        names = tables.to_table(data).names
    elif schema.endpoints is not None and is_path(data):
        with add_error_context(data):
            loaded_file = load_file(data, None, None)
            names = _find_column_names(loaded_file, schema)
    if has_columns(names, schema.endpoints or ()):
        options: ReadOptions = LaterTableOptions(
            known_columns=schema.endpoints,
            directed=graph.directed,
            two_mode=graph.is_right_node is not None,
            weight=schema.weight,
            time=schema.time,
            time_format=schema.time_format,
            where=_select_conditions(schema, names),
            drop_missing=schema.drop_missing,
        )
    elif is_path(data) and not graph.directed:
        options = ReadOptions(directed=False)
    else:
        options = ReadOptions()
    if isinstance(data, Edges):
        edges = data._arrays
    else:
        edges = read_edges(data, options, loaded_file=loaded_file)
    return Graph(_match_features(_match_endpoints(edges, schema), schema))


def _find_column_names(loaded_file: LoadedFile, schema: Schema) -> Sequence[Hashable]:
    """Return the column names of Parquet or of delimited text, and none for other formats."""
    if not isinstance(loaded_file, tuple):
        return loaded_file.names
    format, content = loaded_file
    if format != "edgelist":
        return ()
    return layout.find_layout(content, LaterTableOptions(known_columns=schema.endpoints)).names


def _match_endpoints(edges: EdgeArrays, schema: Schema) -> EdgeArrays:
    """Swap the endpoints of `edges` if its columns are those of `schema` in reverse."""
    own_names = [name.casefold() for name in edges.schema.endpoints or ()]
    names = [name.casefold() for name in schema.endpoints or ()]
    if own_names and own_names == names[::-1]:
        is_right_node = None if edges.is_right_node is None else ~edges.is_right_node
        edges = replace(edges, x=edges.y, y=edges.x, is_right_node=is_right_node)
    elif own_names and own_names != names:
        return edges
    return replace(edges, schema=replace(edges.schema, endpoints=schema.endpoints))


def _match_features(edges: EdgeArrays, schema: Schema) -> EdgeArrays:
    """Select the features of `schema` from `edges`, in that order, if it has them all by name."""
    own = edges.schema
    names = schema.numeric_features + schema.categorical_features
    if edges.features is None or not names or len(set(names)) < len(names):
        return edges
    if not (
        set(schema.numeric_features) <= set(own.numeric_features)
        and set(schema.categorical_features) <= set(own.categorical_features)
    ):
        return edges
    numeric_positions = {name: i for i, name in enumerate(own.numeric_features)}
    numeric = np.array([numeric_positions[name] for name in schema.numeric_features], int)
    categorical = [own.categorical_features.index(name) for name in schema.categorical_features]
    numbers, categories = edges.features
    numbers = numbers[:, numeric]
    numbers.sort_indices()
    features = NodeFeatures(numbers, np.ascontiguousarray(categories[:, categorical]))
    own = replace(
        own,
        numeric_features=schema.numeric_features,
        categorical_features=schema.categorical_features,
    )
    return replace(edges, features=features, schema=own)
