"""Breadth-first searches in an undirected graph: bit-parallel for closeness, and for components."""

from typing import NamedTuple, Self

import numpy as np

from .csr import CSR
from .jit import Kernel, jit_inline
from .simd import BYTE_LANES, allocate_vectors, has_nonzero_lane, load_vector, store_vector
from .views import get_neighbors

MAX_SOURCES = 8 * BYTE_LANES
STEPS_PER_NODE = 8  # the work of visiting a node, beyond one step for each of its arcs
_FINISHED = 2**31 - 1  # the `queued_level` of a node that every search has reached
_MAX_BYTE_COUNT = 255


class MultiSourceBfs(NamedTuple):
    """The state of up to MAX_SOURCES searches that advance one level at a time, together.

    A byte vector is a set of searches: search i owns bit ``i // BYTE_LANES`` of lane
    ``i % BYTE_LANES``.

    Attributes
    ----------
    active_bits : byte vectors, 1 row
        All searches.
    visited_bits : byte vectors, n rows
        The searches that have reached each node.
    frontier : array of shape (n,)
        The nodes that some search reached at the current level.
    frontier_bits : byte vectors, n rows
        The searches that reached each entry of `frontier` at the current level.
    queue : array of shape (n + 1,)
        The nodes to examine at the next level.
    queued_level : array of shape (n,)
        The last level at which each node was in `queue`, or `_FINISHED`.
    counters : byte vectors, 8 rows
        For each search, a one-byte count of newly reached nodes. Row b belongs to bit b.
    flat_counters : array of shape (MAX_SOURCES,)
        A view of `counters` that is indexed by search.
    distance_sums, reached_counts : arrays of shape (source_count,)
        The results so far. A search's own source is not counted.
    """

    active_bits: np.ndarray
    visited_bits: np.ndarray
    frontier: np.ndarray
    frontier_bits: np.ndarray
    queue: np.ndarray
    queued_level: np.ndarray
    counters: np.ndarray
    flat_counters: np.ndarray
    distance_sums: np.ndarray
    reached_counts: np.ndarray

    @classmethod
    def from_sources(cls, node_count: int, sources: np.ndarray) -> Self:
        """Return the state at level 0, whose frontier is the distinct nodes `sources`."""
        counters = allocate_vectors(8, "uint8")
        state = cls(
            active_bits=allocate_vectors(1, "uint8"),
            visited_bits=allocate_vectors(node_count, "uint8"),
            frontier=np.empty(node_count, np.uint32),
            frontier_bits=allocate_vectors(node_count, "uint8"),
            queue=np.empty(node_count + 1, np.uint32),
            queued_level=np.zeros(node_count, np.int32),
            counters=counters,
            flat_counters=counters.reshape(-1),
            distance_sums=np.zeros(len(sources), np.int64),
            reached_counts=np.zeros(len(sources), np.int64),
        )
        bits, lanes = np.divmod(np.arange(len(sources)), BYTE_LANES)
        state.visited_bits[sources, lanes] = 1 << bits
        state.active_bits[0] = np.bitwise_or.reduce(state.visited_bits[sources])
        state.frontier[: len(sources)] = sources
        return state


@jit_inline
def _fill_queue(csr: CSR, state: MultiSourceBfs, frontier_size: int, level: int) -> int:
    """Queue the nodes that a search may reach at `level`, and return their number.

    Those are the neighbors of the frontier. If the frontier has over a quarter of the arcs, it is
    faster to queue every unfinished node.
    """
    frontier = state.frontier[:frontier_size]
    frontier_arcs = 0.0
    for u in frontier:
        frontier_arcs += csr.degree[u]
    count = 0
    if 4 * frontier_arcs > len(csr.indices):
        for v in range(len(state.queued_level)):
            state.queue[count] = v
            count += int(state.queued_level[v] != _FINISHED)
        return count
    for u in frontier:
        for v in get_neighbors(csr, u):
            if state.queued_level[v] < level:
                state.queued_level[v] = level
                state.queue[count] = v
                count += 1
    return count


@jit_inline
def _record_frontier(state: MultiSourceBfs, frontier_size: int, level: int) -> None:
    """Mark the frontier as visited, and add it to each search's sums at distance `level`."""
    for start in range(0, frontier_size, _MAX_BYTE_COUNT):
        for i in range(start, min(start + _MAX_BYTE_COUNT, frontier_size)):
            v = state.frontier[i]
            new_bits = load_vector(state.frontier_bits, i)
            store_vector(state.visited_bits, v, load_vector(state.visited_bits, v) | new_bits)
            for bit in range(8):
                counts = load_vector(state.counters, bit) + ((new_bits >> bit) & 1)
                store_vector(state.counters, bit, counts)
        for search in range(len(state.distance_sums)):
            count = np.int64(state.flat_counters[search])
            state.distance_sums[search] += count * level
            state.reached_counts[search] += count
            state.flat_counters[search] = 0


@Kernel
def advance_bfs(
    csr: CSR, state: MultiSourceBfs, frontier_size: int, level: int, work_limit: float
) -> tuple[int, int]:
    """Advance by whole levels until the frontier is empty or the work exceeds `work_limit`.

    Return the new `frontier_size` and `level`, with which the next call resumes.
    """
    active_bits = load_vector(state.active_bits, 0)
    while frontier_size > 0 and work_limit > 0:
        level += 1
        queue_size = _fill_queue(csr, state, frontier_size, level)
        frontier_size = 0
        for v in state.queue[:queue_size]:
            old_bits = load_vector(state.visited_bits, v)
            bits = old_bits
            for u in get_neighbors(csr, v):
                bits = bits | load_vector(state.visited_bits, u)
                if not has_nonzero_lane(bits ^ active_bits):
                    state.queued_level[v] = _FINISHED
                    break
            store_vector(state.frontier_bits, frontier_size, bits ^ old_bits)
            state.frontier[frontier_size] = v
            frontier_size += int(has_nonzero_lane(bits ^ old_bits))
            work_limit -= csr.degree[v] + STEPS_PER_NODE
        _record_frontier(state, frontier_size, level)
    return frontier_size, level


@Kernel
def grow_bfs_regions(
    csr: CSR, seeds: np.ndarray, region_size: int, out_order: np.ndarray, out_depth: np.ndarray
) -> None:
    """List all nodes in the order of searches from each of the `seeds` that is still unvisited.

    A search stops when the number of listed nodes reaches a multiple of `region_size`. If that
    exceeds n, the regions are the connected components; if it is small, they are clusters of nearby
    nodes. All arrays have shape (n,), and `out_depth` must be filled with -1.
    """
    tail = 0
    for seed in seeds:
        if out_depth[seed] >= 0:
            continue
        head = tail
        stop = (tail // region_size + 1) * region_size
        out_order[tail] = seed
        out_depth[seed] = 0
        tail += 1
        while head < tail < stop:
            u = out_order[head]
            head += 1
            for v in get_neighbors(csr, u):
                if out_depth[v] < 0 and tail < stop:
                    out_order[tail] = v
                    out_depth[v] = out_depth[u] + 1
                    tail += 1
