"""Expand the paths from one source toward all its targets, for the top-k search and histograms."""

from typing import NamedTuple, Self

import numpy as np

from .csr import CSR, find_floor_index
from .heap import encode_pair
from .jit import jit_inline
from .node_set import NodeSet, add_all_to_set, add_to_set, clear_set
from .paths import PathSums, push_third_arcs
from .views import get_neighbors


class SearchWorkspace(NamedTuple):
    """The state of the current source. Its sets are empty between sources.

    Attributes
    ----------
    sums : PathSums
    listed : NodeSet
        `Expansion.listed_targets`, if the formula has 3-paths.
    visited : NodeSet
        The targets that are excluded or already scored.
    visited_count : int64 array of shape (1,)
    hub_buffers : uint32 array of shape (2, n)
        The storage of the two arrays of `SkippedHubs`.
    """

    sums: PathSums
    listed: NodeSet
    visited: NodeSet
    visited_count: np.ndarray
    hub_buffers: np.ndarray

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        return cls(
            sums=PathSums.allocate(node_count),
            listed=NodeSet.allocate(node_count),
            visited=NodeSet.allocate(node_count),
            visited_count=np.zeros(1, np.int64),
            hub_buffers=np.empty((2, node_count), np.uint32),
        )


class Expansion(NamedTuple):
    """What `expand_third_arcs` has listed, and bounds on what it has left out.

    Attributes
    ----------
    listed_targets : array of nodes
        Those with a notable 2-path sum and, if `lists_pushed_targets`, those with a pushed 3-path.
    lists_pushed_targets : bool
        `three_path_sums` is zero outside `listed_targets`.
    has_unpushed_arcs : bool
        `three_path_sums` is incomplete, so an exact score has to pull its third arcs.
    max_inner_sum, total_inner_sum : float
        The maximum and the total of `inner_sums` over the nodes b whose successors were not listed.
        They bound the 3-paths through such nodes: over one arc into a target, and over all.
    max_unlisted_sum : float
        The largest 2-path sum that was too small for its target to be listed.
    """

    listed_targets: np.ndarray
    lists_pushed_targets: bool
    has_unpushed_arcs: bool
    max_inner_sum: float
    total_inner_sum: float
    max_unlisted_sum: float


@jit_inline
def mark_excluded_targets(visited: NodeSet, excluded_pair_keys: np.ndarray, x: int) -> int:
    """Add x and the targets that are excluded for x to the empty set `visited`. Return its size."""
    size = add_to_set(visited, 0, x)
    start = find_floor_index(excluded_pair_keys, encode_pair(x, 0))
    for pair_key in excluded_pair_keys[start:]:
        if pair_key >> 32 > x:
            break
        if pair_key >> 32 == x:
            size = add_to_set(visited, size, pair_key & 0xFFFFFFFF)
    return size


@jit_inline
def list_two_path_targets(sums: PathSums, touched_count: int) -> Expansion:
    """Return the expansion for a formula without 3-paths, which lists every touched node."""
    return Expansion(sums.touched[:touched_count], True, False, 0.0, 0.0, 0.0)


@jit_inline
def expand_third_arcs(
    out: CSR,
    sums: PathSums,
    listed: NodeSet,
    x: int,
    touched_count: int,
    degree_limit: float,
    negligible_sum: float,
) -> Expansion:
    """After `accumulate_two_paths`, push the third arcs of nodes of degree up to `degree_limit`.

    A target is listed if its 2-path sum exceeds `negligible_sum`, or if an arc was pushed to it.
    But if the pushed arcs reach much of the graph, their heads are not listed, because scanning
    all targets is then faster.
    """
    touched = sums.touched[:touched_count]
    listed_count = 0
    max_unlisted_sum = 0.0
    push_work = 0.0
    for b in touched:
        if sums.two_path_sums[b] > negligible_sum:
            listed_count = add_to_set(listed, listed_count, b)
        else:
            max_unlisted_sum = max(max_unlisted_sum, sums.two_path_sums[b])
        push_work += out.degree[b] * (out.degree[b] <= degree_limit)

    lists_pushed_targets = 4 * push_work < len(sums.three_path_sums)
    has_unpushed_arcs = False
    max_inner_sum = 0.0
    total_inner_sum = 0.0
    for b in touched:
        if b == x:
            continue
        if out.degree[b] > degree_limit:
            has_unpushed_arcs = True
        else:
            push_third_arcs(out, sums, b)
            if lists_pushed_targets:
                listed_count = add_all_to_set(listed, listed_count, get_neighbors(out, b))
                continue
        max_inner_sum = max(max_inner_sum, sums.inner_sums[b])
        total_inner_sum += sums.inner_sums[b]

    return Expansion(
        listed.nodes[:listed_count],
        lists_pushed_targets,
        has_unpushed_arcs,
        max_inner_sum,
        total_inner_sum,
        max_unlisted_sum,
    )


@jit_inline
def clear_third_arcs(sums: PathSums, listed: NodeSet, expansion: Expansion) -> None:
    """Undo `expand_third_arcs`."""
    clear_set(listed, len(expansion.listed_targets))
    if expansion.lists_pushed_targets:
        for y in expansion.listed_targets:
            sums.three_path_sums[y] = 0
    else:
        for y in range(len(sums.three_path_sums)):
            sums.three_path_sums[y] = 0
