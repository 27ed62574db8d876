"""Sums of shortest-path lengths in an undirected graph, computed on demand and cached."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from .._config import thresholds
from .._kernels.bfs import STEPS_PER_NODE, MultiSourceBfs, advance_bfs, grow_bfs_regions
from .._kernels.csr import CSR, Adjacency
from .._parallel import Workers, raise_if_cancelled
from .pairs import Pairs, find_run_offsets

# A caller that has requested a few nodes this many times is likely to continue, as in a loop.
_MAX_PARTIAL_BATCHES = 8


class Distances:
    """For each node, how many other nodes it reaches, and the sum of their distances.

    Threads may share an instance: they would write the same values, and set `is_known` afterward.

    Attributes
    ----------
    distance_sums, reached_counts : arrays of shape (n,)
        Zero where not `is_known`.
    version : object
        Replaced whenever more values are known.
    """

    def __init__(self, adjacency: Adjacency, workers: Workers) -> None:
        self._adjacency = adjacency
        self._csr = adjacency.out
        self._workers = workers
        self.distance_sums = np.zeros(adjacency.node_count)
        self.reached_counts = np.zeros(adjacency.node_count)
        self.is_known = self._csr.degree == 0
        self.version = object()
        self._partial_batch_count = 0

    def estimate_work(self, source_count: int) -> float:
        batch_count = -(-source_count // thresholds.bfs_batch_size)
        return 8.0 * batch_count * (self._adjacency.arc_count + 4 * self._adjacency.node_count)

    def compute(self, nodes: np.ndarray) -> None:
        """Make the values of `nodes` known."""
        csr = self._csr
        nodes = nodes[~self.is_known[nodes]]
        if len(nodes) == 0:
            return
        # A leaf is one step farther than its neighbor from every node but the two of them.
        parents = csr.indices[csr.indptr[nodes]]
        is_leaf = (csr.degree[nodes] == 1) & (csr.degree[parents] > 1)
        is_source = np.zeros(csr.node_count, bool)
        is_source[np.where(is_leaf, parents, nodes)] = True
        is_source &= ~self.is_known
        sources = np.flatnonzero(is_source)
        twins = representatives = sources[:0]
        batch_size = thresholds.bfs_batch_size
        if 0 < len(sources) < batch_size:
            self._partial_batch_count += 1
            if self._partial_batch_count > _MAX_PARTIAL_BATCHES:
                sources = self._fill_batch(sources, is_source)
        if len(sources) > batch_size:
            twins, representatives = _find_twins(csr, sources)
            is_source[twins] = False
            sources = self._locality_order[is_source[self._locality_order]]

        batches = [sources[i : i + batch_size] for i in range(0, len(sources), batch_size)]
        work = self.estimate_work(len(sources))
        results = self._workers.map_blocks(
            _run_bfs_batch, self._adjacency, None, batches, work, "closeness"
        )
        for (sums, counts), batch in zip(results, batches):
            self._store(batch, sums, counts)
        self._store(
            twins, self.distance_sums[representatives], self.reached_counts[representatives]
        )
        parents = parents[is_leaf]
        counts = self.reached_counts[parents]
        self._store(nodes[is_leaf], self.distance_sums[parents] + counts - 1, counts)

    @cached_property
    def components(self) -> np.ndarray:
        """The index of each node's connected component."""
        order, depths = self._bfs_forest
        components = np.empty(len(order), np.int64)
        components[order] = np.cumsum(depths == 0) - 1
        return components

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """A lower bound on `distance_sums`, and the exact `reached_counts`, in linear time."""
        csr = self._csr
        sizes = np.bincount(self.components)
        reached_counts = sizes[self.components] - 1.0

        # At most as many nodes are at distance two as there are 2-paths. From there on, each node
        # has no more new neighbors than the highest degree in its component allows.
        max_branching = np.zeros(len(sizes))
        np.maximum.at(max_branching, self.components, csr.degree - 1)
        second_level_sizes = (
            np.minimum(csr.sum_over_neighbors(csr.degree), reached_counts) - csr.degree
        )
        min_sums = reached_counts + _sum_levels(
            reached_counts - csr.degree, second_level_sizes, max_branching[self.components]
        )

        # Two nodes are also at least as far apart as their depths in a BFS tree differ.
        order, depths = self._bfs_forest
        components = self.components[order]
        positions = np.arange(len(order))
        stops = np.cumsum(sizes)[components]
        starts = stops - sizes[components]
        prefix_sums = np.concatenate([[0], np.cumsum(depths)])
        depth_gaps = depths * (2 * positions - starts - stops)
        depth_gaps += prefix_sums[starts] + prefix_sums[stops] - 2 * prefix_sums[positions]
        min_sums[order] = np.maximum(min_sums[order], depth_gaps)
        return min_sums, reached_counts

    def _fill_batch(self, sources: np.ndarray, is_source: np.ndarray) -> np.ndarray:
        """Add unknown nodes near the first of `sources`, which cost little in the same batch."""
        order = self._locality_order
        batch_size = thresholds.bfs_batch_size
        region_start = int((order == sources[0]).argmax()) // batch_size * batch_size
        region = order[region_start : region_start + batch_size]
        others = region[~self.is_known[region] & ~is_source[region]]
        return np.append(sources, others[: batch_size - len(sources)])

    def _store(self, nodes: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
        self.distance_sums[nodes] = sums
        self.reached_counts[nodes] = counts
        self.version = object()
        self.is_known[nodes] = True

    def _grow_regions(self, seeds: np.ndarray, region_size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the order of `grow_bfs_regions`, and the depth of each of its entries."""
        node_count = self._csr.node_count
        order = np.empty(node_count, np.int64)
        depths = np.full(node_count, -1)
        work = len(self._csr.indices) + node_count
        grow_bfs_regions(self._csr, seeds, region_size, order, depths, work=work)
        return order, depths[order]

    @cached_property
    def _bfs_forest(self) -> tuple[np.ndarray, np.ndarray]:
        """All nodes, component by component in order of depth, and those depths."""
        return self._grow_regions(np.arange(self._csr.node_count), self._csr.node_count + 1)

    @cached_property
    def _locality_order(self) -> np.ndarray:
        """An order in which the sources of a batch are close, so their frontiers overlap."""
        return self._grow_regions(self._bfs_forest[0], thresholds.bfs_batch_size)[0]


def compute_pair_distances(
    adjacency: Adjacency, workers: Workers, x: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """Return the length of a shortest path for each pair, or infinity. It costs a search per x."""
    order = np.argsort(x, stable=True)
    x = x[order]
    y = y[order]
    offsets = find_run_offsets(x)
    work = np.full(len(offsets) - 1, float(adjacency.arc_count + adjacency.node_count))
    slices = (slice(offsets[i.start], offsets[i.stop]) for i in workers.split_into_blocks(work))
    blocks = [(x[pairs], y[pairs]) for pairs in slices]
    results = workers.map_blocks(_search_pairs, adjacency, None, blocks, work.sum(), "distances")
    distances = np.empty(len(x))
    distances[order] = np.concatenate([np.empty(0), *results])
    distances[distances < 0] = np.inf
    return distances


def _search_pairs(adjacency: Adjacency, _: None, pairs: Pairs) -> np.ndarray:
    """Return the distances of grouped pairs, with -1 where there is no path."""
    x, y = pairs
    node_count = adjacency.node_count
    distances = np.empty(len(x))
    order = np.empty(node_count, np.int64)
    work = adjacency.arc_count + node_count
    for start, stop in pairwise(find_run_offsets(x).tolist()):
        depths = np.full(node_count, -1)
        source = x[start : start + 1].astype(np.int64)
        # The region is full once every node is listed, which ends most searches early.
        grow_bfs_regions(adjacency.out, source, node_count, order, depths, work=work)
        distances[start:stop] = depths.take(y[start:stop])
    return distances


def compute_closeness(
    distance_sums: np.ndarray, reached_counts: np.ndarray, node_count: int, scaling: str
) -> np.ndarray:
    """Return closeness within each "component", scaled as by "networkx", or as in the "paper"."""
    numerators = (
        np.full(len(distance_sums), node_count - 1.0) if scaling == "paper" else reached_counts
    )
    closeness = np.zeros(len(distance_sums))
    np.divide(numerators, distance_sums, out=closeness, where=distance_sums > 0)
    if scaling == "networkx":
        return closeness * (reached_counts / max(node_count - 1, 1))
    return closeness


def _sum_levels(counts: np.ndarray, first_sizes: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """Return the sum of the levels of `counts` nodes that fill levels 1, 2, … in order.

    Level 1 holds `first_sizes` nodes, and each further level `growth` times as many. The sum is
    the number of nodes, plus the number beyond level 1, plus the number beyond level 2, and so on.
    """
    is_constant = growth <= 1
    full_levels = counts // np.maximum(first_sizes, 1)
    sums = np.where(is_constant, (full_levels + 1) * (counts - first_sizes * full_levels / 2), 0)
    remaining = np.where(is_constant, 0, counts)
    sizes = np.maximum(first_sizes, 1)
    while remaining.any():
        sums = sums + remaining
        remaining = np.maximum(remaining - sizes, 0)
        sizes = sizes * growth
    return sums


def _find_twins(csr: CSR, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the `nodes` that have the same neighbors as another, and that other for each.

    A random hash of the neighbors groups the likely twins, whose rows are then compared.
    """
    hashes = csr.sum_over_neighbors(np.random.default_rng(0).random(csr.node_count))
    nodes = nodes[np.argsort(hashes[nodes])]
    offsets = find_run_offsets(hashes[nodes], csr.degree[nodes])
    representatives = nodes[offsets[:-1]].repeat(np.diff(offsets))
    is_duplicate = nodes != representatives
    nodes = nodes[is_duplicate]
    representatives = representatives[is_duplicate]
    positions, neighbors = csr.list_arcs(nodes)
    _, representative_neighbors = csr.list_arcs(representatives)
    mismatch_counts = np.bincount(
        positions[neighbors != representative_neighbors], minlength=len(nodes)
    )
    return nodes[mismatch_counts == 0], representatives[mismatch_counts == 0]


def _run_bfs_batch(
    adjacency: Adjacency, _: None, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distance sum and the number of reached nodes of each of the `sources`."""
    state = MultiSourceBfs.from_sources(adjacency.node_count, sources)
    level_work = adjacency.arc_count + STEPS_PER_NODE * adjacency.node_count
    frontier_size = len(sources)
    level = 0
    while frontier_size:
        raise_if_cancelled()
        # While interpreted, run one level at a time. A search that is already deep is expected to
        # go on for as many levels again, and an interpreted vector operation is several steps.
        work_limit = float(thresholds.max_block_work) if advance_bfs.is_compiled else 1.0
        frontier_size, level = advance_bfs(
            adjacency.out,
            state,
            frontier_size,
            level,
            work_limit,
            work=4 * level_work * (level + 4),
        )
    return state.distance_sums, state.reached_counts
