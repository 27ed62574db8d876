"""Attach node data to `EdgeArrays`: `features` and `similarity`, for all nodes or for each side."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._formatting import format_option
from .column_names import find_column
from .columns import factorize, is_categorical, is_null
from .edge_arrays import EdgeArrays, NodeFeatures, NodeSimilarity
from .edge_list import build_text_table
from .endpoints import encode_endpoints
from .files import add_error_context, is_path, read_file
from .labeled_matrices import LabeledMatrix, parse_matrix_frame, parse_matrix_table
from .layout import find_layout
from .matrix_text import parse_matrix_text
from .options import ReadOptions
from .tables import Table, read_parquet, to_table
from .text_labels import normalize_labels, parse_integer_labels, respell_whole_numbers
from .values import parse_numbers

_MISSING_FEATURE_MARKERS = ("NA", "NaN", "nan")
_MAX_LISTED_FEATURES = 5


def add_features(
    edges: EdgeArrays, node_attributes: Iterable[Mapping[Any, Any]] | None, options: ReadOptions
) -> EdgeArrays:
    """Attach ``options.features``. `node_attributes` is that of `ParsedEdges`."""
    if edges.features is not None:
        raise ValueError(
            "this Edges already has features; pass all of them in one call, as one table or as a "
            "mapping from each endpoint column to a table"
        )
    given = options.features
    if isinstance(given, str) and any(given in node for node in node_attributes or ()):
        given = [given]
    if sparse.issparse(given) or isinstance(given, np.ndarray):
        node_count = len(edges.labels)
        if node_attributes is None or given.ndim != 2 or given.shape[0] != node_count:
            raise ValueError(
                f"a matrix of features needs a graph and {node_count:,} rows; otherwise pass a "
                "table whose first column holds the labels"
            )
        names = [str(column) for column in range(given.shape[1])]
        return _append_features(edges, given, np.empty((node_count, 0)), names, [])
    if isinstance(given, list | tuple):
        nodes = list(node_attributes or ())
        for name in given:
            if not any(name in node for node in nodes):
                raise ValueError(f"no node has the attribute {name!r}; check the value of features")
        table = Table(given, lambda position: [node.get(given[position]) for node in nodes])
        return _append_columns(edges, table, range(len(given)), np.arange(len(nodes)))

    for side, source in _list_sides(edges, "features", given):
        with _open_table(source, options.encoding) as (table, is_text):
            edges = _join_feature_table(edges, table, side, is_text)
    return edges


def add_similarity(edges: EdgeArrays, options: ReadOptions) -> EdgeArrays:
    """Append the matrices of ``options.similarity``. Their labels become nodes."""
    for side, source in _list_sides(edges, "similarity", options.similarity):
        matrix, is_text = _read_similarity_matrix(source, options.encoding)
        square = matrix.align_columns()
        if square is None:
            raise ValueError(
                "similarity must be a square matrix with the same labels on its rows and columns, "
                f"not {len(matrix.row_labels):,} x {len(matrix.column_labels):,} with the rows "
                f"{matrix.row_labels[:3]}... and the columns {matrix.column_labels[:3]}..."
            )
        labels = square.row_labels
        for row, column in np.argwhere(~np.isfinite(square.values))[:1]:
            raise ValueError(
                f"similarity has no finite number for ({labels[row]!r}, {labels[column]!r})"
            )
        if is_text:
            labels = _match_text_labels(edges, list(map(str, labels)))
        if side is None:
            side = _find_side(edges, square.axis_names[0])
        edges, nodes = _index_labels(edges, labels, side, "similarity")
        if any(np.isin(nodes, other.nodes).any() for other in edges.similarity):
            raise ValueError("similarity is given twice for some nodes")
        similarity = NodeSimilarity(nodes.astype(np.uint32), np.ascontiguousarray(square.values))
        note = f"similarity of {len(nodes):,} nodes"
        edges = replace(
            edges, similarity=(*edges.similarity, similarity), notes=(*edges.notes, note)
        )
    return edges


def _list_sides(edges: EdgeArrays, option: str, given: object) -> list[tuple[int | None, Any]]:
    """Return (side, data) for each entry of a mapping, or (None, `given`) for anything else."""
    if not isinstance(given, Mapping):
        return [(None, given)]
    if edges.is_right_node is None:
        raise ValueError(
            f"{option} is given for each side, but the graph is one-mode; pass one table, or "
            f"{format_option(two_mode=True)}"
        )
    sides = [(_find_side(edges, key), source) for key, source in given.items()]
    for key, (side, _) in zip(given, sides):
        if side is None:
            valid_keys = edges.schema.endpoints or (0, 1)
            raise ValueError(f"{option} has the key {key!r}, but the sides are {valid_keys}")
    return sorted(sides, key=lambda item: item[0] or 0)


def _find_side(edges: EdgeArrays, key: Hashable) -> int | None:
    """Return the side of a two-mode graph that `key` names, or numbers as 0 or 1."""
    if edges.is_right_node is None or key is None:
        return None
    return find_column(edges.schema.endpoints or range(2), key)


@contextmanager
def _open_table(source: Any, encoding: str | None) -> Iterator[tuple[Table, bool]]:
    """Provide a table of features, and whether it is text. Errors name its path."""
    if not is_path(source):
        yield to_table(source), False
        return
    with add_error_context(source):
        format, content = read_file(source, None, encoding)
        if format == "parquet":
            yield read_parquet(content), False
        elif format == "edgelist":
            text = find_layout(content, ReadOptions(header=True))
            yield build_text_table(text, ReadOptions()), True
        else:
            raise ValueError("is not a table of features; save them as CSV or Parquet")


def _read_similarity_matrix(source: Any, encoding: str | None) -> tuple[LabeledMatrix, bool]:
    """Return the matrix, and whether its labels come from text."""
    if isinstance(source, np.ndarray | list) or sparse.issparse(source):
        raise ValueError("similarity needs labels; pass pd.DataFrame(matrix, labels, labels)")
    if not is_path(source):
        return parse_matrix_frame(source), False
    with add_error_context(source):
        format, content = read_file(source, None, encoding)
        if format == "parquet":
            return parse_matrix_table(read_parquet(content, keep_index=True)), False
        return parse_matrix_text(content, ReadOptions(header=True)), True


def _join_feature_table(
    edges: EdgeArrays, table: Table, side: int | None, is_text: bool
) -> EdgeArrays:
    """Match the rows with nodes by the table's one named index level, or else its first column."""
    if not table.names:
        raise ValueError("the table of features has no columns")
    label_position = table.column_count if table.level_count == 1 else 0
    label_column = encode_endpoints(table, [label_position, label_position])
    if is_text:
        known_texts = set(map(str, edges.labels))
        texts = normalize_labels(label_column.labels)
        texts = respell_whole_numbers(texts, label_column.codes, known_texts.__contains__)
        label_column = label_column.relabel(_match_text_labels(edges, texts))
    labels = label_column.labels
    codes = label_column.codes[0]
    for code, label in enumerate(labels):
        if is_null(label):
            raise ValueError(f"{table.format_location(int((codes == code).argmax()))} has no label")
    if len(labels) < len(codes):
        row = int((codes != np.arange(len(codes))).argmax())
        raise ValueError(f"{table.format_location(row)} gives a node features for a second time")

    label_name = table.names[label_position]
    prefix = "" if side is None else f"{(edges.schema.endpoints or range(2))[side]}: "
    if side is None and isinstance(label_name, str):
        side = _find_side(edges, label_name)
    edges, nodes = _index_labels(
        edges, labels, side, f"the label column {label_name!r} of features"
    )
    positions = [position for position in range(table.column_count) if position != label_position]
    return _append_columns(edges, table, positions, nodes, prefix, is_text)


def _match_text_labels(edges: EdgeArrays, texts: list[str]) -> list[Hashable]:
    """Return the nodes that are spelled as `texts`. New labels are integers if any node is one."""
    nodes = {str(label): label for label in edges.labels}
    if all(isinstance(label, str) for label in edges.labels):
        return list(texts)
    return [nodes.get(text, label) for text, label in zip(texts, parse_integer_labels(texts))]


def _index_labels(
    edges: EdgeArrays, labels: list[Hashable], side: int | None, description: str
) -> tuple[EdgeArrays, np.ndarray]:
    """Return `edges` with the new `labels` as nodes of `side`, and the node of each label.

    If `side` is None in a two-mode graph, it is that of the known labels.
    """
    is_right_node = edges.is_right_node
    candidates = np.arange(len(edges.labels))
    if is_right_node is not None and side is not None:
        candidates = np.flatnonzero(is_right_node == bool(side))
    indices = {edges.labels[node]: node for node in candidates.tolist()}
    known = [indices[label] for label in labels if label in indices]
    new_labels = [label for label in labels if label not in indices]
    if len(candidates) and not known:
        raise ValueError(f"{description} names no node; its labels include {labels[:3]}")

    if is_right_node is not None:
        if side is None:
            known_sides = set(is_right_node[known].tolist())
            if len(indices) < len(candidates) or (new_labels and len(known_sides) != 1):
                keys = edges.schema.endpoints or (0, 1)
                raise ValueError(
                    f"{description} could be of either side; give it in a mapping, under the key "
                    f"{keys[0]!r} or {keys[1]!r}"
                )
            side = max(known_sides, default=0)
        is_right_node = np.append(is_right_node, np.full(len(new_labels), bool(side)))
    indices |= {label: node for node, label in enumerate(new_labels, len(edges.labels))}
    nodes = np.array([indices[label] for label in labels], int)
    if not new_labels:
        return edges, nodes

    all_labels = [*edges.labels, *new_labels]
    features = edges.features
    if features is not None:
        numbers = features.numbers.copy()
        numbers.resize((len(all_labels), numbers.shape[1]))
        categories = np.pad(features.categories, [(0, len(new_labels)), (0, 0)], constant_values=-1)
        features = NodeFeatures(numbers, categories)
    return replace(edges, labels=all_labels, is_right_node=is_right_node, features=features), nodes


def _append_columns(
    edges: EdgeArrays,
    table: Table,
    positions: Sequence[int],
    nodes: np.ndarray,
    name_prefix: str = "",
    is_text: bool = False,
) -> EdgeArrays:
    """Append the columns at `positions`, whose rows describe `nodes`.

    A column is numeric if all its values are numbers, unless it has a categorical dtype.
    """
    node_count = len(edges.labels)
    numeric: dict[int, np.ndarray] = {}
    categorical: dict[int, np.ndarray] = {}
    for position in positions:
        column = table.get_column(position)
        values, (codes,) = factorize(column)
        is_missing = [is_null(value) or value in _MISSING_FEATURE_MARKERS for value in values]
        is_present = ~np.array(is_missing, bool)[codes]
        numbers = parse_numbers(column, table.format_location)
        if (is_categorical(column) and not is_text) or np.isnan(numbers[is_present]).any():
            _, dense_codes = np.unique(codes[is_present], return_inverse=True)
            categorical[position] = np.full(node_count, -1)
            categorical[position][nodes[is_present]] = dense_codes
        else:
            numeric[position] = np.full(node_count, np.nan)
            numeric[position][nodes] = numbers
    return _append_features(
        edges,
        np.reshape(list(numeric.values()), (len(numeric), node_count)).T,
        np.reshape(list(categorical.values()), (len(categorical), node_count)).T,
        [f"{name_prefix}{table.names[position]}" for position in numeric],
        [f"{name_prefix}{table.names[position]}" for position in categorical],
    )


def _append_features(
    edges: EdgeArrays,
    matrix: np.ndarray | sparse.sparray,
    categories: np.ndarray,
    numeric_names: list[str],
    categorical_names: list[str],
) -> EdgeArrays:
    """Append a dense or sparse `matrix`, in which NaN is missing, and category codes."""
    if sparse.issparse(matrix):
        entries = sparse.coo_array(matrix, dtype=float)
        rows, columns = entries.coords
        values = entries.data
    else:
        rows, columns = np.indices(matrix.shape, np.int32).reshape(2, -1)
        values = np.asarray(matrix, float).ravel()
    if np.isinf(values).any():
        label = edges.labels[rows[np.isinf(values).argmax()]]
        raise ValueError(f"node {label!r} has an infinite feature; give a number or NaN")
    is_stored = ~np.isnan(values)
    coordinates = rows[is_stored], columns[is_stored]
    numbers = sparse.csr_array((values[is_stored], coordinates), shape=matrix.shape)
    if edges.features is not None:
        numbers = sparse.hstack([edges.features.numbers, numbers], format="csr")
        categories = np.hstack([edges.features.categories, categories])

    names = numeric_names + categorical_names
    note = f"features {names}" if len(names) <= _MAX_LISTED_FEATURES else f"{len(names):,} features"
    schema = replace(
        edges.schema,
        numeric_features=(*edges.schema.numeric_features, *numeric_names),
        categorical_features=(*edges.schema.categorical_features, *categorical_names),
    )
    features = NodeFeatures(numbers, np.ascontiguousarray(categories, np.int32))
    return replace(edges, features=features, schema=schema, notes=(*edges.notes, note))
