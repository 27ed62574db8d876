"""Rank histograms: how many scores lie above, at and between the scores of the test edges.

The *bin edges* of a group of pairs are the distinct negated tie keys of its test edges, ascending.
E edges define 2E + 1 *bins*: bin 2i + 1 holds the ties with edge i, bin 2i the scores between edges
i - 1 and i, and bin 2E the scores below all of them.

The edges of all groups are concatenated in `bin_edges`, and group g has
``bin_edges[edge_offsets[g]:edge_offsets[g + 1]]``. Its bins start at ``2 * edge_offsets[g] + g``.
"""

import numpy as np

from .csr import Adjacency, find_floor_index
from .expansion import (
    SearchWorkspace,
    clear_third_arcs,
    expand_third_arcs,
    list_two_path_targets,
    mark_excluded_targets,
)
from .heap import compute_tie_key
from .jit import Kernel, jit_inline
from .node_set import clear_set
from .pairs import find_group_end
from .paths import (
    PathFormula,
    PathSums,
    accumulate_two_paths,
    clear_two_paths,
    evaluate_formula,
    mark_neighbors,
    unmark_neighbors,
)
from .query import ABSENT
from .views import get_neighbors


@jit_inline
def _find_bin(edges: np.ndarray, score: float) -> int:
    """Return the bin of `score` among the ascending `edges` of one group."""
    key = -compute_tie_key(score)
    index = find_floor_index(edges, key)
    return 2 * index + int(edges[index] <= key) + int(edges[index] < key)


@jit_inline
def _get_bin_limits(edges: np.ndarray, bin_index: int) -> tuple[float, float]:
    """Return the edges on either side of a bin. For a bin of ties, they are equal."""
    low = edges[(bin_index - 1) >> 1] if bin_index > 0 else -np.inf
    high = edges[bin_index >> 1] if bin_index < 2 * len(edges) else np.inf
    return low, high


@Kernel
def count_scores_in_bins(
    bin_edges: np.ndarray,
    edge_offsets: np.ndarray,
    node_groups: np.ndarray,
    sources: np.ndarray,
    scores: np.ndarray,
    first_bin: int,
    out: np.ndarray,
) -> None:
    """Add each score to its bin. This is fastest if consecutive scores tend to share a bin.

    Parameters
    ----------
    node_groups : array of shape (n,)
        The group of the pairs that start at each node.
    sources, scores : arrays of shape (pair_count,)
    out : int64 array
        The counts of the bins from `first_bin` on.
    """
    has_one_group = len(edge_offsets) == 2
    start = 0
    while start < len(sources):
        stop = len(sources) if has_one_group else find_group_end(sources, start)
        group = node_groups[sources[start]]
        edges = bin_edges[edge_offsets[group] : edge_offsets[group + 1]]
        bin_offset = 2 * edge_offsets[group] + group - first_bin
        bin_index = 0
        low = high = np.inf
        for score in scores[start:stop]:
            key = -compute_tie_key(score)
            if not (low < key < high or low == key == high):
                bin_index = _find_bin(edges, score)
                low, high = _get_bin_limits(edges, bin_index)
            out[np.uint64(bin_offset + bin_index)] += 1
        start = stop


@jit_inline
def _score_without_paths(formula: PathFormula, x: int, y: int) -> float:
    return evaluate_formula(formula, 0.0, 0.0, 0.0, formula.out_strength[x], formula.in_strength[y])


@jit_inline
def _score_from_sums(formula: PathFormula, sums: PathSums, x: int, y: int) -> float:
    """Return the score of (x, y), once all paths from x have been accumulated and pushed."""
    return evaluate_formula(
        formula,
        sums.two_path_sums[y],
        sums.inner_sums[y],
        sums.three_path_sums[y],
        formula.out_strength[x],
        formula.in_strength[y],
    )


@jit_inline
def _count_targets_without_paths(
    formula: PathFormula, sorted_targets: np.ndarray, x: int, edges: np.ndarray, out: np.ndarray
) -> None:
    """Count all targets in the bins `out` as if no path reached them, by a bisection for each."""
    start = 0
    for bin_index in range(len(out) - 1):
        edge = edges[bin_index >> 1]
        includes_ties = bin_index & 1
        low = start
        high = len(sorted_targets)
        while low < high:
            middle = (low + high) >> 1
            key = -compute_tie_key(_score_without_paths(formula, x, sorted_targets[middle]))
            if key < edge or (key == edge and includes_ties):
                low = middle + 1
            else:
                high = middle
        out[bin_index] = low - start
        start = low
    out[len(out) - 1] = len(sorted_targets) - start


@jit_inline
def _list_reached_nodes(
    formula: PathFormula, sums: PathSums, x: int, min_tie_key: float, out: np.ndarray
) -> int:
    """List the nodes that have a path from x and reach `min_tie_key`. Return their number."""
    count = 0
    for y in range(len(sums.three_path_sums)):
        has_path = (sums.three_path_sums[y] > 0) | (sums.two_path_sums[y] > 0)
        tie_key = compute_tie_key(_score_from_sums(formula, sums, x, y))
        out[count] = y
        count += int(has_path & (tie_key >= min_tie_key))
    return count


@Kernel
def count_candidates_in_bins(
    workspace: SearchWorkspace,
    adjacency: Adjacency,
    formula: PathFormula,
    sorted_targets: np.ndarray,
    positions: np.ndarray,
    excluded_pair_keys: np.ndarray,
    sources: np.ndarray,
    bin_edges: np.ndarray,
    edge_offsets: np.ndarray,
    node_buffer: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the histogram of the candidates of each source, which is its own group.

    A target that no path reaches has only the degree term, which decreases along `sorted_targets`.
    So all targets are first counted as such, by bisection. The non-candidates are then removed, and
    the reached targets are moved to their true bins.

    `sorted_targets` and `positions` are from `SortedTargets`, and `excluded_pair_keys` is from
    `Query`. The workspace `node_buffer` has shape (n,), and `out` has shape
    (2 * len(bin_edges) + len(sources),).
    """
    sums = workspace.sums
    listed = workspace.listed
    excluded = workspace.visited
    has_three_paths = formula.three_path_coefficient > 0
    for i, x in enumerate(sources):
        edges = bin_edges[edge_offsets[i] : edge_offsets[i + 1]]
        bins = out[2 * edge_offsets[i] + i : 2 * edge_offsets[i + 1] + i + 1]
        _count_targets_without_paths(formula, sorted_targets, x, edges, bins)

        mark_neighbors(adjacency.out, formula.out_weights, sums, x)
        excluded_count = mark_excluded_targets(excluded, excluded_pair_keys, x)
        for non_candidates in get_neighbors(adjacency.out, x), excluded.nodes[:excluded_count]:
            for y in non_candidates:
                if positions[y] != ABSENT:
                    bins[_find_bin(edges, _score_without_paths(formula, x, y))] -= 1

        touched_count, _ = accumulate_two_paths(adjacency, formula, sums, x, np.inf)
        if has_three_paths:
            expansion = expand_third_arcs(
                adjacency.out, sums, listed, x, touched_count, np.inf, 0.0
            )
        else:
            expansion = list_two_path_targets(sums, touched_count)
        reached = expansion.listed_targets
        if not expansion.lists_pushed_targets:  # a score below every edge stays in the last bin
            reached_count = _list_reached_nodes(formula, sums, x, -edges[-1], node_buffer)
            reached = node_buffer[:reached_count]
        for y in reached:
            if not (sums.is_neighbor[y] or excluded.is_member[y] or positions[y] == ABSENT):
                bins[_find_bin(edges, _score_without_paths(formula, x, y))] -= 1
                bins[_find_bin(edges, _score_from_sums(formula, sums, x, y))] += 1

        if has_three_paths:
            clear_third_arcs(sums, listed, expansion)
        clear_two_paths(sums, touched_count)
        clear_set(excluded, excluded_count)
        unmark_neighbors(adjacency.out, sums, x)
