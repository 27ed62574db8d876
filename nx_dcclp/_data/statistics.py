"""The statistics of one graph that indices use, each computed once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._kernels.csr import CSR, Adjacency
from .._kernels.triangles import count_triangles, orient_edges_by_rank
from .._parallel import Workers
from .._validation import check_flag
from .distances import Distances
from .graph import ArcWeights, Graph


class CachedArrays(NamedTuple):
    """A result, and the version of the code that computed it."""

    version: int
    arrays: Sequence[np.ndarray]


class ArrayCache:
    """Arrays that are slow to derive from a graph, and are therefore saved with a model.

    Raise the `version` of an entry whenever its meaning changes. Models that were saved with
    another version then compute it again.
    """

    def __init__(self) -> None:
        self.entries: dict[str, CachedArrays] = {}

    def get_array(
        self, name: str, version: int, compute: Callable[[], np.ndarray], *shape: int
    ) -> np.ndarray:
        """Like `get_arrays`, for one array."""
        return self.get_arrays(name, version, lambda: [compute()], shape)[0]

    def get_arrays(
        self,
        name: str,
        version: int,
        compute: Callable[[], Sequence[np.ndarray]],
        *shapes: tuple[int, ...],
    ) -> Sequence[np.ndarray]:
        """Return the cached result of `compute`. It must have `shapes`, where -1 is any length."""
        entry = self.entries.get(name)
        if entry is None or entry.version != version:
            entry = self.entries[name] = CachedArrays(version, compute())
        if len(entry.arrays) != len(shapes) or not all(map(_has_shape, entry.arrays, shapes)):
            raise ValueError(f"the cached arrays {name!r} are those of another graph")
        return entry.arrays


def _has_shape(array: np.ndarray, shape: tuple[int, ...]) -> bool:
    return array.ndim == len(shape) and all(
        expected in (-1, actual) for actual, expected in zip(array.shape, shape)
    )


class Strengths(NamedTuple):
    """The arc weights, or None if all are 1, and their sums out of and into each node."""

    weights: ArcWeights | None
    out_strength: np.ndarray
    in_strength: np.ndarray

    @property
    def clamped_strength(self) -> np.ndarray:
        """`out_strength` with 0 replaced by 1, to divide by."""
        return np.where(self.out_strength > 0, self.out_strength, 1.0)


class GraphStatistics:
    """Arrays of shape (n,). On a directed graph, `degree` and walks follow the outgoing arcs."""

    def __init__(self, graph: Graph, workers: Workers) -> None:
        self.graph = graph
        self.workers = workers
        self.node_count = graph.node_count
        self.adjacency = graph.adjacency
        self.out = graph.out
        self.degree = graph.out.degree
        self.in_degree = graph.adjacency.into.degree
        self.clamped_degree = np.maximum(self.degree, 1)  # to divide by
        self.array_cache = ArrayCache()

    def get_strengths(self, weighted: bool) -> Strengths:
        """Return the graph's weights if it has some and `weighted` is set, or else its degrees."""
        if check_flag("weighted", weighted) and self.graph.weighted:
            return self._weighted_strengths
        return Strengths(None, self.degree, self.in_degree)

    @cached_property
    def distances(self) -> Distances:
        return Distances(self.adjacency, self.workers)

    @cached_property
    def two_walk_counts(self) -> np.ndarray:
        return self.out.sum_over_neighbors(self.degree)

    @cached_property
    def clustering(self) -> np.ndarray:
        """The local clustering coefficients of an undirected graph."""
        rank = np.empty(self.node_count, np.uint32)
        rank[np.argsort(self.degree)] = np.arange(self.node_count)
        degrees = np.empty(self.node_count, np.int64)
        heads = np.empty(self.graph.edge_count + 1, np.uint32)
        pass_work = self.adjacency.arc_count + self.node_count
        orient_edges_by_rank(self.out, rank, degrees, heads, work=pass_work)
        oriented = CSR.from_degrees(degrees, heads[:-1])

        work = oriented.sum_over_neighbors(oriented.degree) + 4 * oriented.degree + 1
        blocks = self.workers.split_into_blocks(work, self.node_count)
        triangle_counts = np.zeros(self.node_count)
        for counts in self.workers.map_blocks(
            _count_block_triangles, self.adjacency, oriented, blocks, work.sum(), "triangles"
        ):
            triangle_counts += counts
        return 2 * triangle_counts / np.maximum(self.degree * (self.degree - 1), 1)

    @cached_property
    def _weighted_strengths(self) -> Strengths:
        weights = self.graph.map_to_arcs(self.graph.edge_weights)
        out_strength = self.out.sum_over_arcs(weights.out)
        if not self.graph.directed:
            return Strengths(weights, out_strength, out_strength)
        return Strengths(weights, out_strength, self.adjacency.into.sum_over_arcs(weights.into))


def _count_block_triangles(adjacency: Adjacency, oriented: CSR, block: slice) -> np.ndarray:
    """Count, at all three corners, the triangles whose lowest corner is in `block`."""
    node_count = adjacency.node_count
    nodes = np.arange(*block.indices(node_count))
    counts = np.zeros(node_count, np.int64)
    work = 20 * adjacency.arc_count + node_count
    count_triangles(oriented, nodes, np.zeros(node_count, np.uint8), counts, work=work)
    return counts
