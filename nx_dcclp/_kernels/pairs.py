"""Kernels for given pairs: group them by source, and score each group in the cheapest way.

The pairs are ``(sources[i], targets[i])``, as uint32 arrays of shape (pair_count,). They are
*grouped* if the pairs of each source are consecutive.
"""

from typing import NamedTuple, Self

import numpy as np

from .csr import CSR, Adjacency, find_floor_index, get_arc_weight
from .jit import Kernel, jit_inline
from .node_set import NodeSet, add_all_to_set, add_to_set, clear_set
from .paths import (
    BINARY_SEARCH_STEPS,
    NO_PATHS,
    PathFormula,
    PathSums,
    accumulate_two_paths,
    clear_two_paths,
    combine_arc_weights,
    evaluate_formula,
    get_second_arcs,
    get_three_path_factor,
    intersect_neighbors,
    mark_neighbors,
    pull_third_arcs,
    push_third_arcs,
    unmark_neighbors,
)
from .views import get_neighbors


@Kernel
def orient_pairs(
    x: np.ndarray,
    y: np.ndarray,
    priority: np.ndarray,
    out_sources: np.ndarray,
    out_targets: np.ndarray,
) -> None:
    """Make the endpoint of higher `priority`, or else the lower node, the source of each pair.

    `priority` has shape (n,), and the other arrays have shape (pair_count,).
    """
    for i in range(len(x)):
        low = min(x[i], y[i])
        high = max(x[i], y[i])
        starts_high = priority[high] > priority[low]
        out_sources[i] = high if starts_high else low
        out_targets[i] = low if starts_high else high


@Kernel
def group_pairs(
    sources: np.ndarray,
    targets: np.ndarray,
    offsets: np.ndarray,
    out_sources: np.ndarray,
    out_targets: np.ndarray,
    out_positions: np.ndarray,
) -> None:
    """Group pairs by counting sort. Pair i moves to index ``out_positions[i]``.

    The workspace `offsets` has shape (n,) and must be zero.
    """
    for x in sources:
        offsets[x] += 1
    total = 0
    for node in range(len(offsets)):
        count = offsets[node]
        offsets[node] = total
        total += count
    for i in range(len(sources)):
        position = offsets[sources[i]]
        offsets[sources[i]] += 1
        out_sources[position] = sources[i]
        out_targets[position] = targets[i]
        out_positions[i] = position


@jit_inline
def find_group_end(sources: np.ndarray, start: int) -> int:
    """Return the index after the group of equal sources that begins at `start`."""
    stop = start + 1
    while stop < len(sources) and sources[stop] == sources[start]:
        stop += 1
    return stop


class PairWorkspace(NamedTuple):
    """The workspace of `score_pairs`.

    Attributes
    ----------
    sums : PathSums
    is_required : uint8 array of shape (n,)
        Flags the targets of the current source and their predecessors. It is zero between sources.
    positions : uint32 array of shape (n + 1,)
        The positions of the required nodes in one row.
    """

    sums: PathSums
    is_required: np.ndarray
    positions: np.ndarray

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        is_required = np.zeros(node_count, np.uint8)
        return cls(PathSums.allocate(node_count), is_required, np.empty(node_count + 1, np.uint32))


@jit_inline
def _find_required_positions(
    neighbors: np.ndarray, required: NodeSet, required_count: int, out: np.ndarray
) -> int:
    """Write the positions in `neighbors` of the `required` nodes, and return their number."""
    count = 0
    if len(neighbors) > BINARY_SEARCH_STEPS * required_count:
        for v in required.nodes[:required_count]:
            position = find_floor_index(neighbors, v)
            out[count] = position
            count += int(neighbors[position] == v)
    else:
        for position, v in enumerate(neighbors):
            out[count] = position
            count += int(required.is_member[v])
    return count


@jit_inline
def _accumulate_required_two_paths(
    adjacency: Adjacency,
    formula: PathFormula,
    workspace: PairWorkspace,
    x: int,
    targets: np.ndarray,
) -> int:
    """Like `accumulate_two_paths`, but only at `targets` and their predecessors.

    The row of a hub is then searched instead of scanned. Return the number of touched nodes.
    """
    sums = workspace.sums
    required = NodeSet(workspace.is_required, sums.touched)
    required_count = add_all_to_set(required, 0, targets)
    for y in targets:
        required_count = add_all_to_set(required, required_count, get_neighbors(adjacency.into, y))

    second_arcs = get_second_arcs(adjacency, formula)
    for i, u in enumerate(get_neighbors(adjacency.out, x)):
        neighbors = get_neighbors(second_arcs, u)
        count = _find_required_positions(neighbors, required, required_count, workspace.positions)
        first_arc_weight = get_arc_weight(formula.out_weights, adjacency.out, x, i)
        for j in workspace.positions[:count]:
            second_arc_weight = get_arc_weight(formula.out_weights, second_arcs, u, j)
            path_weight = combine_arc_weights(formula, first_arc_weight, second_arc_weight)
            three_path_factor = get_three_path_factor(formula, path_weight)
            sums.two_path_sums[neighbors[j]] += formula.neighbor_weights[u] * path_weight
            sums.inner_sums[neighbors[j]] += formula.first_node_weights[u] * three_path_factor

    for b in required.nodes[:required_count]:
        required.is_member[b] = 0
        sums.inner_sums[b] *= formula.second_node_weights[b]
    return required_count


@jit_inline
def _pull_simple_paths(into: CSR, formula: PathFormula, sums: PathSums, x: int, y: int) -> float:
    """Like `pull_third_arcs` for an edge (x, y), without the walks that have a = y or b = x."""
    three_path_sum = 0.0
    for b in get_neighbors(into, y):
        if b != x:
            through_y = formula.first_node_weights[y] * formula.second_node_weights[b]
            three_path_sum += max(sums.inner_sums[b] - through_y, 0.0)
    return three_path_sum


@jit_inline
def _score_by_accumulation(
    adjacency: Adjacency,
    formula: PathFormula,
    workspace: PairWorkspace,
    x: int,
    targets: np.ndarray,
    two_path_work: float,
    pull_work: float,
    out: np.ndarray,
) -> None:
    """Score the `targets` of x from one traversal of its 2-paths.

    `two_path_work` is the number of 2-paths from x, and `pull_work` the number of arcs into the
    targets.
    """
    sums = workspace.sums
    node_count = len(sums.three_path_sums)
    has_three_paths = formula.three_path_coefficient > 0
    if has_three_paths and 4 * pull_work < two_path_work:
        touched_count = _accumulate_required_two_paths(adjacency, formula, workspace, x, targets)
        push_work = np.inf
    else:
        touched_count, push_work = accumulate_two_paths(adjacency, formula, sums, x, np.inf)

    # Pushing adds in another order than pulling, which gives the same bits only for integers.
    can_push = has_three_paths and not formula.has_inner_weights
    is_pushed = can_push and push_work + node_count / 8 < pull_work
    if is_pushed:
        for b in sums.touched[:touched_count]:
            push_third_arcs(adjacency.out, sums, b)

    for i, y in enumerate(targets):
        if not has_three_paths:
            three_path_sum = 0.0
        elif sums.is_neighbor[y] and not formula.counts_walks:
            three_path_sum = _pull_simple_paths(adjacency.into, formula, sums, x, y)
        elif is_pushed:
            three_path_sum = sums.three_path_sums[y]
        else:
            three_path_sum = pull_third_arcs(adjacency.into, formula, sums, y)
        out[i] = evaluate_formula(
            formula,
            sums.two_path_sums[y],
            sums.inner_sums[y],
            three_path_sum,
            formula.out_strength[x],
            formula.in_strength[y],
        )

    clear_two_paths(sums, touched_count)
    if is_pushed:
        for v in range(node_count):
            sums.three_path_sums[v] = 0


@Kernel
def score_pairs(
    workspace: PairWorkspace,
    adjacency: Adjacency,
    formula: PathFormula,
    sources: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the score of each pair to `out`. The pairs of one group share their work."""
    second_arcs = get_second_arcs(adjacency, formula)
    start = 0
    while start < len(sources):
        x = sources[start]
        stop = find_group_end(sources, start)
        x_targets = targets[start:stop]
        x_scores = out[start:stop]
        pull_work = 0.0
        for y in x_targets:
            pull_work += adjacency.into.degree[y]
        two_path_work = 0.0
        for u in get_neighbors(adjacency.out, x):
            two_path_work += second_arcs.degree[u]

        mark_neighbors(adjacency.out, formula.out_weights, workspace.sums, x)
        has_only_two_paths = (
            formula.three_path_coefficient == 0 and formula.two_path_term != NO_PATHS
        )
        if has_only_two_paths and pull_work <= 2 * two_path_work:
            k_x = formula.out_strength[x]
            for i, y in enumerate(x_targets):
                total, count = intersect_neighbors(adjacency, formula, workspace.sums, x, y)
                k_y = formula.in_strength[y]
                x_scores[i] = evaluate_formula(formula, total, count, 0.0, k_x, k_y)
        else:
            _score_by_accumulation(
                adjacency, formula, workspace, x, x_targets, two_path_work, pull_work, x_scores
            )
        unmark_neighbors(adjacency.out, workspace.sums, x)
        start = stop


class CommonNeighborWorkspace(NamedTuple):
    """The workspace of `list_common_neighbors`: uint8 flags of shape (n,), zero between calls."""

    is_pending: np.ndarray  # neighbors of the current source that are neither excluded nor listed
    is_listed: np.ndarray

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        return cls(*np.zeros((2, node_count), np.uint8))


@Kernel
def list_common_neighbors(
    workspace: CommonNeighborWorkspace,
    csr: CSR,
    sources: np.ndarray,
    targets: np.ndarray,
    is_excluded: np.ndarray,
    out: np.ndarray,
) -> int:
    """List each node that is a common neighbor of some pair once, and return their number.

    The graph is undirected. Nodes flagged in `is_excluded`, of shape (n,), are omitted.
    """
    is_pending = workspace.is_pending
    listed = NodeSet(workspace.is_listed, out)
    listed_count = 0
    start = 0
    while start < len(sources):
        stop = find_group_end(sources, start)
        neighbors = get_neighbors(csr, sources[start])
        pending_count = 0
        for z in neighbors:
            is_pending[z] = not is_excluded[z] and not listed.is_member[z]
            pending_count += int(is_pending[z])
        for y in targets[start:stop]:
            if pending_count == 0:
                break
            for z in get_neighbors(csr, y):
                if is_pending[z]:
                    is_pending[z] = 0
                    pending_count -= 1
                    listed_count = add_to_set(listed, listed_count, z)
        for z in neighbors:
            is_pending[z] = 0
        start = stop
    clear_set(listed, listed_count)
    return listed_count
