"""Products of matrices, evaluated at a batch of pairs. Most features are one of these."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol, Self

import numpy as np
lazy from scipy.sparse import csr_array

from .._kernels.csr import CSR, Adjacency
from .._kernels.paths import PathFormula
from .._kernels.products import (
    ProductWorkspace,
    WeightedCSR,
    gather_dot_products,
    gather_sparse_product,
)
from .._kernels.simd import LANES, allocate_vectors
from .._search.path_scorer import PathModel
from .._search.workspace import call_with_workspace
from .context import FeatureContext

type GroupedFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


class PairBatch(NamedTuple):
    """Pairs in two orientations. All arrays have shape (pair_count,).

    Attributes
    ----------
    x, y : intp arrays
        The canonical orientation: source and target, left and right, or lower and higher node.
    start, end : uint32 arrays
        The same pairs, grouped by `start`, so that one traversal serves a whole group.
    is_swapped : bool array
        Whether `start` is `y`.
    """

    x: np.ndarray
    y: np.ndarray
    start: np.ndarray
    end: np.ndarray
    is_swapped: np.ndarray

    def evaluate_from_start(self, from_x: GroupedFunction, from_y: GroupedFunction) -> np.ndarray:
        """Return ``from_x(x, y)`` for the pairs that start from x, and else ``from_y(y, x)``."""
        swapped_count = np.count_nonzero(self.is_swapped)
        if swapped_count in (0, len(self.x)):
            return (from_y if swapped_count else from_x)(self.start, self.end)
        values = np.empty(len(self.x))
        for function, mask in (from_x, ~self.is_swapped), (from_y, self.is_swapped):
            values[mask] = function(self.start[mask], self.end[mask])
        return values


class Product(Protocol):
    def evaluate(self, batch: PairBatch) -> np.ndarray:
        """Return the entry (x, y) for each pair."""


class DenseProduct(NamedTuple):
    matrix: np.ndarray  # shape (n, n)

    def evaluate(self, batch: PairBatch) -> np.ndarray:
        return self.matrix[batch.x, batch.y]


class PathSum(NamedTuple):
    """A sum over the 2-walks or 3-walks between two nodes, by the kernel of the path indices."""

    adjacency: Adjacency
    formula: PathFormula
    is_symmetric: bool

    def evaluate(self, batch: PairBatch) -> np.ndarray:
        forward = partial(PathModel(self.formula).score, self.adjacency)
        if self.is_symmetric:
            return forward(batch.start, batch.end)
        out, into = self.adjacency
        backward = partial(PathModel(self.formula.transpose()).score, Adjacency(into, out))
        return batch.evaluate_from_start(forward, backward)


def build_path_sum(context: FeatureContext, adjacency: Adjacency, formula: PathFormula) -> Product:
    """Return the product for a `formula` that has either a 2-path or a 3-path term.

    Arc weights are multiplied along a walk. Only non-edges may be evaluated.
    """
    formula = formula._replace(counts_walks=True, multiplies_arc_weights=True)
    if not context.is_small:
        # The walk x → z ← y reads the same from y.
        is_mirrored = formula.reverse_second_arc and formula.three_path_coefficient == 0
        return PathSum(adjacency, formula, is_mirrored or adjacency.out is adjacency.into)
    arcs = adjacency.out.to_dense(formula.out_weights)
    second_arcs = arcs.T if formula.reverse_second_arc else arcs
    if formula.three_path_coefficient == 0:
        return DenseProduct((arcs * formula.neighbor_weights) @ second_arcs)
    two_walks = (arcs * formula.first_node_weights) @ second_arcs
    return DenseProduct((two_walks * formula.second_node_weights) @ arcs)


class SparseMatrix(NamedTuple):
    """A square matrix, stored by rows and by columns."""

    rows: WeightedCSR
    columns: WeightedCSR

    @classmethod
    def from_rows(cls, rows: WeightedCSR) -> Self:
        """Transpose `rows`. They are validated, because they may come from a file."""
        if [array.dtype for array in rows] != [np.int64, np.uint32, np.float32]:
            raise ValueError("a sparse matrix has the wrong types")
        size = len(rows.indptr) - 1
        matrix = csr_array((rows.values, rows.indices, rows.indptr), (size, size))
        matrix.check_format(full_check=True)
        by_column = matrix.tocsc()
        indptr = by_column.indptr.astype(np.int64)
        return cls(rows, WeightedCSR(indptr, by_column.indices.astype(np.uint32), by_column.data))

    @classmethod
    def from_adjacency(
        cls, adjacency: Adjacency, undirected_weights: np.ndarray | None = None
    ) -> Self:
        """Return the adjacency matrix, optionally with a weight for each arc if it is symmetric."""
        rows = attach_values(adjacency.out, undirected_weights)
        return cls(rows, rows if adjacency.out is adjacency.into else attach_values(adjacency.into))

    def transpose(self) -> SparseMatrix:
        return SparseMatrix(self.columns, self.rows)


def attach_values(csr: CSR, arc_values: np.ndarray | None = None) -> WeightedCSR:
    """Return `csr` as a matrix with `arc_values`, which are ones by default."""
    if arc_values is None:
        return WeightedCSR(csr.indptr, csr.indices, np.ones(len(csr.indices), np.float32))
    return WeightedCSR(csr.indptr, csr.indices, arc_values.astype(np.float32))


class SparseProduct(NamedTuple):
    """``first @ second``. `graph_rows` identifies the graph whose workspaces are used."""

    first: SparseMatrix
    second: SparseMatrix
    graph_rows: CSR

    def evaluate(self, batch: PairBatch) -> np.ndarray:
        return batch.evaluate_from_start(self._gather, self.transpose()._gather)

    def transpose(self) -> SparseProduct:
        return SparseProduct(self.second.transpose(), self.first.transpose(), self.graph_rows)

    def _gather(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        out = np.empty(len(x))
        args = self.first.rows, self.second.rows, x, y, out
        work = estimate_product_work(self.first.rows, self.second.rows, len(x))
        call_with_workspace(gather_sparse_product, ProductWorkspace, self.graph_rows, args, work)
        return out


def estimate_product_work(first: WeightedCSR, second: WeightedCSR, row_count: int) -> float:
    """Return the work of that many average rows of ``first @ second``."""
    node_count = len(second.indptr) - 1
    mean_length = len(first.indices) / (len(first.indptr) - 1)
    row_work = 3 * (1 + mean_length) * (1 + len(second.indices) / node_count)
    return 5 * row_count + min(row_count, node_count) * row_work


class NodeVectors(NamedTuple):
    """A float32 vector for each node, padded with zeros to `width` SIMD vectors."""

    rows: np.ndarray
    width: int

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> Self:
        node_count, dimension = matrix.shape
        width = max(-(-dimension // LANES), 1)
        rows = allocate_vectors(node_count * width, "float32")
        rows.reshape(node_count, -1)[:, :dimension] = matrix
        return cls(rows, width)

    def dot(self, x: np.ndarray, other: NodeVectors, y: np.ndarray) -> np.ndarray:
        """Return the dot product of each node of `x` here with the node of `y` in `other`."""
        out = np.empty(len(x))
        x = np.ascontiguousarray(x, np.intp)
        y = np.ascontiguousarray(y, np.intp)
        lane_sums = allocate_vectors(1, "float32")
        work = (20 * self.width + LANES) * len(x)
        gather_dot_products(self.rows, other.rows, self.width, x, y, lane_sums, out, work=work)
        return out
