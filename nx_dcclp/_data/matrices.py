"""Read adjacency and biadjacency matrices, and decide which of the two a labeled matrix is."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from scipy import sparse

from .._formatting import Placeholder, format_option
from .column_names import are_two_roles
from .edge_arrays import Schema
from .graph_formats import MAX_NODES
from .labeled_matrices import LabeledMatrix, is_symmetric
from .matrix_entries import read_entries
from .options import ReadOptions
from .parsed_edges import ParsedEdges
lazy from .schema import get_endpoint_names
lazy from .text_checks import is_total_label

_MAX_CHANCE_SYMMETRY_SIZE = 4  # a biadjacency matrix with this many rows may be symmetric
_MAX_CHANCE_SUM_COUNT = 3  # this many cells of a row may equal the sum of the cells above


def read_sparse_matrix(
    matrix: sparse.sparray | sparse.spmatrix, options: ReadOptions
) -> ParsedEdges:
    """Read a SciPy matrix, whose nodes are the row and column numbers."""
    if matrix.ndim != 2 or max(matrix.shape) > MAX_NODES:
        raise ValueError(f"a matrix needs two axes, up to {MAX_NODES:,} long, not {matrix.shape}")
    matrix = matrix.copy()
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    matrix = matrix.tocsr()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows, columns = map(range, matrix.shape)
    x = np.arange(len(rows), dtype=np.uint32).repeat(np.diff(matrix.indptr))
    return _read_nonzeros(rows, columns, x, matrix.indices.astype(np.uint32), matrix.data, options)


def read_dense_matrix(data: object, options: ReadOptions) -> ParsedEdges:
    """Read an array or nested lists, whose nodes are the row and column numbers."""
    try:
        values = np.asarray(data.filled(0) if hasattr(data, "filled") else data)
    except ValueError:  # rows of unequal length
        values = np.empty(0)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise ValueError("a matrix needs two axes, and a number in every cell")
    rows, columns = map(range, values.shape)
    return _read_array(rows, columns, values, options)


def read_labeled_matrix(matrix: LabeledMatrix, options: ReadOptions) -> ParsedEdges:
    """Read one-mode data if the rows and columns have the same labels, and two-mode if none.

    An empty cell is no edge.
    """
    matrix = matrix._replace(values=np.where(np.isnan(matrix.values), 0, matrix.values))
    _check_no_margin(matrix.row_labels, matrix.values)
    _check_no_margin(matrix.column_labels, matrix.values.T)
    square = None if options.two_mode else _to_adjacency_matrix(matrix, options)
    rows, columns, values, axis_names = square or matrix
    parsed = _read_array(rows, columns, values, replace(options, two_mode=square is None))
    parsed.schema = Schema(get_endpoint_names(*axis_names))
    return parsed


def is_adjacency_frame(data: Any) -> bool:
    """Return whether `data` is a pandas DataFrame whose index has the labels of its columns.

    Two pairs, or three weighted edges, have such labels by default. They are not a matrix.
    """
    if not hasattr(data, "iloc") or data.ndim != 2 or data.shape[0] != data.shape[1] or data.empty:
        return False
    if set(map(str, data.index)) != set(map(str, data.columns)):
        return False
    if type(data.columns).__name__ != "RangeIndex":
        return True
    if len(data) < 3 or not _has_only_numbers(data):
        return False
    values = data.to_numpy(float, na_value=0)
    return len(data) > 3 or is_symmetric(values) or values.max() <= 1 or not values.trace()


def check_not_count_matrix(data: Any) -> None:
    """Raise `ValueError` for a pandas DataFrame of only numbers whose index may hold nodes.

    Such an index has unique strings, or belongs to a pivot table, whose column axis has a name.
    """
    if not hasattr(data, "iloc") or data.ndim != 2 or data.index.nlevels > 1:
        return
    has_string_index = data.shape[1] > 2 and data.index.inferred_type == "string"
    is_pivot_table = any(name is not None for name in data.columns.names)
    if (has_string_index or is_pivot_table) and data.index.is_unique and _has_only_numbers(data):
        columns = Placeholder("SOURCE"), Placeholder("TARGET")
        raise ValueError(
            "the table has only numbers, and labels in its index, like a matrix; pass "
            f"{format_option(format='matrix')} or, if each row is one edge, "
            f"{format_option(columns=columns)}"
        )


def _has_only_numbers(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "biuf" for dtype in frame.dtypes)


def _read_array(
    rows: Sequence[Hashable], columns: Sequence[Hashable], values: np.ndarray, options: ReadOptions
) -> ParsedEdges:
    """Read a dense matrix. A matrix of distances marks its non-edges as infinite."""
    x, y = values.nonzero()
    entries = values[x, y]
    for i in np.flatnonzero(entries == np.inf)[:1]:
        raise ValueError(
            f"the matrix has inf in row {rows[x[i]]!r} and column {columns[y[i]]!r}; replace it "
            "with 0 if it is no edge"
        )
    return _read_nonzeros(rows, columns, x, y, entries, options)


def _read_nonzeros(
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray,
    options: ReadOptions,
) -> ParsedEdges:
    """Like `read_entries`, but reject NaN, and asymmetry unless an option says what it means."""
    for i in np.flatnonzero(np.isnan(values))[:1]:
        raise ValueError(
            f"the matrix contains NaN in row {rows[x[i]]!r} and column {columns[y[i]]!r}; replace "
            "it with 0 if it is no edge"
        )
    parsed = read_entries(rows, columns, x, y, values, options)
    if parsed.is_directed and options.directed is None:
        raise ValueError(
            f"the matrix is not symmetric; pass {format_option(directed=True)} for arcs from rows "
            f"to columns, {format_option(directed=False)} to ignore the directions, or "
            f"{format_option(two_mode=True)} if rows and columns are different types of entity"
        )
    return parsed


def _check_no_margin(labels: Sequence[Hashable], values: np.ndarray) -> None:
    """Raise `ValueError` if the label or the values of the last row show that it holds totals."""
    if len(labels) < 2:
        return
    label = labels[-1]
    is_named = isinstance(label, str) and (is_total_label(label) or label == "All")
    with np.errstate(all="ignore"):
        is_sum = (abs(values[:-1].sum(axis=0) - values[-1]) <= 1e-5 * values[-1]).all()
    sum_count = np.count_nonzero(np.count_nonzero(values[:-1], axis=0) > 1)
    if is_named or (is_sum and sum_count > _MAX_CHANCE_SUM_COUNT):
        raise ValueError(
            f"the matrix ends with {label!r}, like a margin; remove the totals or, if that is a "
            "node, move it to another position"
        )


def _to_adjacency_matrix(matrix: LabeledMatrix, options: ReadOptions) -> LabeledMatrix | None:
    """Return the matrix with one list of nodes on both axes, or None if it is two-mode."""
    rows, columns, values, (row_name, column_name) = matrix
    is_one_mode = options.two_mode is False or options.directed

    def require_one_mode(problem: str) -> None:
        if not is_one_mode:
            raise ValueError(
                f"the rows and columns of the matrix {problem}; pass "
                f"{format_option(two_mode=True)} if they identify different types of entity, or "
                f"{format_option(two_mode=False)} if one type"
            )

    if aligned := matrix.align_columns():
        names = get_endpoint_names(row_name, column_name)
        are_integers = all(str(label).isdecimal() for label in aligned.row_labels)
        if names and are_integers and not (are_two_roles(*names) or is_symmetric(aligned.values)):
            require_one_mode(f"are named {row_name!r} and {column_name!r}, but share their ids")
        return LabeledMatrix(*aligned)
    if isinstance(rows, range) and isinstance(columns, range):
        return None
    if square := _align_respelled_labels(matrix):
        require_one_mode(f"may be the same nodes, labeled as {rows[0]!r} and as {columns[0]!r}")
        return square

    row_texts = set(map(str, rows))
    if shared := [label for label in columns if str(label) in row_texts]:
        require_one_mode(f"share some labels, such as {shared[0]!r}")
        return _pad_to_square(matrix)
    may_be_chance = len(rows) <= _MAX_CHANCE_SYMMETRY_SIZE and values.diagonal().any()
    if values.any() and is_symmetric(values) and not may_be_chance:
        raise ValueError(
            "the matrix is symmetric, but its rows and columns have different labels; pass "
            f"{format_option(two_mode=True)} if they identify different types of entity, or "
            "else give both the same labels"
        )
    return None


def _align_respelled_labels(matrix: LabeledMatrix) -> LabeledMatrix | None:
    """Like `align_columns`, if one axis respells the labels of the other, or only numbers them."""
    rows, columns, _, _ = matrix
    if len(rows) != len(columns):
        return None
    row_keys = list(map(_simplify_label, rows))
    column_keys = list(map(_simplify_label, columns))
    if square := matrix._replace(row_labels=row_keys, column_labels=column_keys).align_columns():
        return LabeledMatrix(rows, rows, square.values, matrix.axis_names)

    numberings = [[str(start + i) for i in range(len(rows))] for start in (0, 1)]
    for keys, other_keys, labels in (row_keys, column_keys, columns), (column_keys, row_keys, rows):
        if keys in numberings and not any(map(str.isdecimal, other_keys)):
            return matrix._replace(row_labels=labels, column_labels=labels)
    return None


def _simplify_label(label: Hashable) -> str:
    """Remove what R and CSV readers change in a header: 7, 007, 7.0, X7 and V7 all become "7"."""
    text = re.sub(r"^[XV]?0*(?=\d)|(?<=\d)\.0$", "", str(label))
    return re.sub(r"[\W_]", "", text.casefold())


def _pad_to_square(matrix: LabeledMatrix) -> LabeledMatrix:
    """Give every label a row and a column. A food web, for one, omits those without entries."""
    nodes: dict[str, Hashable] = {}
    for label in *matrix.row_labels, *matrix.column_labels:
        nodes.setdefault(str(label), label)
    indices = {text: i for i, text in enumerate(nodes)}
    values = np.zeros((len(nodes), len(nodes)))
    column_indices = [indices[str(label)] for label in matrix.column_labels]
    values[: len(matrix.row_labels), column_indices] = matrix.values
    labels = list(nodes.values())
    return LabeledMatrix(labels, labels, values, matrix.axis_names)
