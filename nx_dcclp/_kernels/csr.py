"""The graph in compressed sparse row (CSR) form, and lookups in it."""

from typing import NamedTuple, Self

import numpy as np
lazy from scipy.sparse import csr_array

from .jit import Kernel, jit_inline
from .views import get_neighbors

_UNIT_WEIGHTS = np.empty(0)


class CSR(NamedTuple):
    """The neighbors of each node, ascending and without duplicates.

    Attributes
    ----------
    indptr : int64 array of shape (n + 1,)
        The neighbors of x are ``indices[indptr[x]:indptr[x + 1]]``.
    indices : uint32 array of shape (arc_count,)
        The head of each arc. It is unsigned, so numba emits no test for a negative index.
    degree : float64 array of shape (n,)
    """

    indptr: np.ndarray
    indices: np.ndarray
    degree: np.ndarray

    @classmethod
    def from_degrees(cls, degrees: np.ndarray, indices: np.ndarray) -> Self:
        """Build the rows from their integer lengths and their concatenated content."""
        indptr = np.zeros(len(degrees) + 1, np.int64)
        degrees.cumsum(out=indptr[1:])
        return cls(indptr, indices, degrees.astype(np.float64))

    @classmethod
    def empty(cls, node_count: int) -> Self:
        return cls.from_degrees(np.zeros(node_count, np.int64), np.empty(0, np.uint32))

    @property
    def node_count(self) -> int:
        return len(self.degree)

    def to_scipy(self, dtype: type = float) -> csr_array:
        """Return the adjacency matrix, with a 1 for each arc."""
        shape = (self.node_count, self.node_count)
        ones: np.ndarray = np.ones(len(self.indices), dtype)
        return csr_array((ones, self.indices, self.indptr), shape)

    def to_dense(self, arc_values: np.ndarray | None = None) -> np.ndarray:
        """Return the adjacency matrix of shape (n, n), with `arc_values` or else ones."""
        matrix = np.zeros((self.node_count, self.node_count))
        tails = self.repeat_per_arc(np.arange(self.node_count))
        matrix[tails, self.indices] = 1 if arc_values is None else arc_values
        return matrix

    def repeat_per_arc(self, node_values: np.ndarray) -> np.ndarray:
        """Return the value of each arc's tail: shape (n,) to shape (arc_count,)."""
        return node_values.repeat(self.indptr[1:] - self.indptr[:-1])

    def sum_over_arcs(self, arc_values: np.ndarray) -> np.ndarray:
        """Return the sum over each node's arcs: shape (arc_count,) to shape (n,)."""
        tails = self.repeat_per_arc(np.arange(self.node_count))
        return np.bincount(tails, arc_values, self.node_count).astype(float)

    def sum_over_neighbors(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of ``values[u]`` over the neighbors u of each node. Shapes are (n,)."""
        caps = np.full(self.node_count, np.inf)
        return self.sum_capped_over_neighbors(values, _UNIT_WEIGHTS, caps)

    def sum_capped_over_neighbors(
        self, values: np.ndarray, weights: np.ndarray, caps: np.ndarray
    ) -> np.ndarray:
        """Return the sum of ``weights[u] * min(values[u], caps[x])`` over the neighbors u of x.

        All arrays have shape (n,), except that empty `weights` stand for ones.
        """
        sums = np.empty(self.node_count)
        work = len(self.indices) + self.node_count
        _sum_capped_over_neighbors(self, values.astype(float), weights, caps, sums, work=work)
        return sums

    def get_arc_indices(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each arc out of `nodes`, its tail's position in `nodes` and its arc index."""
        return expand_ranges(self.indptr[nodes], self.degree[nodes].astype(np.int64))

    def list_arcs(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each arc out of `nodes`, its tail's position in `nodes` and its head."""
        tail_positions, arc_indices = self.get_arc_indices(nodes)
        return tail_positions, self.indices[arc_indices]


class Adjacency(NamedTuple):
    """The successors and predecessors of each node, without self-loops.

    In an undirected graph `out` and `into` are the same object.
    """

    out: CSR
    into: CSR

    @property
    def node_count(self) -> int:
        return len(self.out.degree)

    @property
    def arc_count(self) -> int:
        return len(self.out.indices)


def expand_ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Concatenate ranges of integers. Return the index of each element's range, and the elements.

    >>> expand_ranges(np.array([10, 20]), np.array([2, 3]))
    (array([0, 0, 1, 1, 1]), array([10, 11, 20, 21, 22]))
    """
    range_indices = np.arange(len(starts)).repeat(lengths)
    shifts = starts - (lengths.cumsum() - lengths)
    return range_indices, shifts[range_indices] + np.arange(len(range_indices))


@jit_inline
def get_arc_weight(weights: np.ndarray | None, csr: CSR, node: int, position: int) -> float:
    """Return the weight of the arc at `position` in the row of `node`.

    `weights` has shape (arc_count,). If it is None, the call compiles to the constant 1.
    """
    if weights is None:
        return 1.0
    return weights[np.uint64(csr.indptr[node] + position)]


@jit_inline
def find_floor_index(ascending: np.ndarray, value: float) -> int:
    """Return the index of the last element that is at most `value`, or 0 if there is none."""
    index = 0
    size = len(ascending)
    while size > 1:
        half = size >> 1
        index += half * int(ascending[np.uint64(index + half)] <= value)
        size -= half
    return index


@jit_inline
def contains_value(ascending: np.ndarray, value: int) -> bool:
    return len(ascending) > 0 and ascending[find_floor_index(ascending, value)] == value


@Kernel
def _sum_capped_over_neighbors(
    csr: CSR, values: np.ndarray, weights: np.ndarray, caps: np.ndarray, out: np.ndarray
) -> None:
    for x in range(len(out)):
        total = 0.0
        for u in get_neighbors(csr, x):
            total += min(values[u], caps[x]) * (weights[u] if len(weights) else 1.0)
        out[x] = total


@Kernel
def find_arc_indices(csr: CSR, tails: np.ndarray, heads: np.ndarray, out: np.ndarray) -> None:
    """Write the index in `csr.indices` of each arc ``tails[i] → heads[i]``, or -1 if it is absent.

    `tails`, `heads` and `out` have shape (pair_count,).
    """
    for i in range(len(tails)):
        neighbors = get_neighbors(csr, tails[i])
        position = find_floor_index(neighbors, heads[i])
        if len(neighbors) and neighbors[position] == heads[i]:
            out[i] = csr.indptr[tails[i]] + position
        else:
            out[i] = -1


@Kernel
def map_arcs_to_edges(
    tails: np.ndarray, heads: np.ndarray, is_undirected: bool, cursors: np.ndarray, out: np.ndarray
) -> None:
    """Write the edge index of each arc of `Adjacency.into`.

    Parameters
    ----------
    tails, heads : arrays of shape (edge_count,)
        The edges in ascending order, which is the order in which each row lists its neighbors.
    cursors : array of shape (n + 1,)
        A copy of ``into.indptr``, which is overwritten.
    out : array of shape (arc_count,)
    """
    for edge in range(len(tails)):
        out[cursors[heads[edge]]] = edge
        cursors[heads[edge]] += 1
        if is_undirected:
            out[cursors[tails[edge]]] = edge
            cursors[tails[edge]] += 1
