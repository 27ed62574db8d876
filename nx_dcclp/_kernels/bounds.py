"""Upper bounds on the scores of a source, when the paths through its hubs are not traversed.

A *hub* is a node of high degree. The paths x-z-y and x-a-b-y through a hub z or a are most of the
work of a search, so it *skips* hubs. What a skipped hub adds to a pair is bounded, or looked up, in
structures that are built once for a set of targets.
"""

from typing import NamedTuple

import numpy as np

from .csr import CSR, Adjacency, find_floor_index
from .expansion import Expansion
from .heap import compute_tie_key, encode_pair
from .jit import Kernel, jit_inline
from .node_set import NodeSet, add_all_to_set
from .paths import (
    WEIGHTED_SUM,
    PathFormula,
    PathSums,
    combine_arc_weights,
    evaluate_formula,
    get_second_arcs,
    get_weight_or_one,
)
from .query import ABSENT
from .views import get_neighbors

# Allows for rounding where a bound is summed in another order than the score that it bounds.
BOUND_SAFETY_FACTOR = 1 + 1e-9


class SortedTargets(NamedTuple):
    """The targets of a query, sorted by their bounds, with an inverted index of the hubs.

    The targets are sorted by descending k_y, or by ascending k_y if the formula divides by it, and
    then by node. A target's *position* is its index in that order.

    The *posting list* of a hub holds the positions of the targets among its neighbors, by
    descending arc weight and then by position. Posting list n holds all positions. A *block* is a
    run of a posting list with equal weight and equal k_y, so its targets have equal bounds.

    The *path sum* of a node a at a target y is the sum of ``second_node_weights[b]`` over a-b-y.

    Attributes
    ----------
    nodes : array of shape (target_count,)
    positions : array of shape (n,)
        The inverse of `nodes`, and ABSENT for other nodes.
    max_in_degree : array of shape (target_count,)
        The maximum in-degree from each position on.
    max_three_path_sum : array of shape (n,)
        A bound on the 3-path sum of any pair that ends at the node.
    posting_lists : CSR with n + 1 rows
    posting_weights : array of shape (posting_count,), or empty without arc weights
    block_ends : array of shape (posting_count,)
        For each posting, the index after its block.
    hub_rank : array of shape (n,)
        The rank by ascending degree among the hubs with a nonempty posting list, or ABSENT.
    min_hub_degree, min_large_hub_work : float
        As in `Thresholds`. The first is infinite if hubs have not been indexed.
    two_path_counts : array of shape (n,)
        The number of paths a-b-y from each node a, or zeros if the formula has no 3-paths.
    max_path_sum : array of shape (n,)
        A bound on the node's path sum at any target.
    table_rows : array of shape (n,)
        The row in `hub_path_sums`, which only the largest hubs have, or ABSENT.
    hub_path_sums : array of shape (table_count, target_count)
        The path sum of a hub at each position.
    max_hub_path_sums : array of shape (table_count, target_count)
        The maximum of `hub_path_sums` from each position on.
    max_second_node_weight : float
    """

    nodes: np.ndarray
    positions: np.ndarray
    max_in_degree: np.ndarray
    max_three_path_sum: np.ndarray
    posting_lists: CSR
    posting_weights: np.ndarray
    block_ends: np.ndarray
    hub_rank: np.ndarray
    min_hub_degree: float
    min_large_hub_work: float
    two_path_counts: np.ndarray
    max_path_sum: np.ndarray
    table_rows: np.ndarray
    hub_path_sums: np.ndarray
    max_hub_path_sums: np.ndarray
    max_second_node_weight: float


class SkippedHubs(NamedTuple):
    """The neighbors of a source that are not traversed.

    Attributes
    ----------
    nodes : ascending array
    nodes_with_table : ascending array
        Those that have a row in `SortedTargets.hub_path_sums`.
    max_sum_per_arc, max_sum : float
        Bounds on what the others add to a 3-path sum: for each arc into the target, and in total.
    """

    nodes: np.ndarray
    nodes_with_table: np.ndarray
    max_sum_per_arc: float
    max_sum: float


class TwoPathBound(NamedTuple):
    """The most that skipped hubs add to the 2-path sum, and to the number of common neighbors."""

    two_path_sum: float
    common_count: float


@jit_inline
def find_skipped_hubs(
    adjacency: Adjacency,
    formula: PathFormula,
    targets: SortedTargets,
    x: int,
    degree_limit: float,
    buffers: np.ndarray,
) -> SkippedHubs:
    """Return the neighbors of x of degree above `degree_limit`, in `buffers` of shape (2, n)."""
    degree = get_second_arcs(adjacency, formula).degree
    nodes = buffers[0]
    nodes_with_table = buffers[1]
    hub_count = 0
    table_count = 0
    weight_sum = 0.0
    max_sum = 0.0
    for a in get_neighbors(adjacency.out, x):
        if degree[a] > degree_limit:
            nodes[hub_count] = a
            hub_count += 1
            if targets.table_rows[a] != ABSENT:
                nodes_with_table[table_count] = a
                table_count += 1
            elif formula.three_path_coefficient > 0:
                weight_sum += formula.first_node_weights[a]
                max_sum += formula.first_node_weights[a] * targets.max_path_sum[a]
    max_sum_per_arc = weight_sum * targets.max_second_node_weight
    return SkippedHubs(nodes[:hub_count], nodes_with_table[:table_count], max_sum_per_arc, max_sum)


@jit_inline
def find_next_hub(hub_rank: np.ndarray, hubs: np.ndarray, previous_rank: int) -> int:
    """Return the node of `hubs` with the lowest rank above `previous_rank`, or n if none has."""
    next_hub = len(hub_rank)
    next_rank = len(hub_rank)
    for hub in hubs:
        if previous_rank < hub_rank[hub] < next_rank:
            next_hub = hub
            next_rank = hub_rank[hub]
    return next_hub


@jit_inline
def bound_hub_two_paths(
    formula: PathFormula,
    targets: SortedTargets,
    first_arc_weights: np.ndarray,
    hubs: np.ndarray,
    current_hub: int,
    posting: int,
) -> TwoPathBound:
    """Bound the 2-paths through `current_hub`, from `posting` on, and through higher-ranked `hubs`.

    The terms are added in the same order as in a score. The bound therefore holds to the last bit,
    and can be used to break ties.
    """
    two_path_sum = 0.0
    common_count = 0.0
    if current_hub < len(targets.hub_rank):
        for z in hubs:
            if targets.hub_rank[z] >= targets.hub_rank[current_hub]:
                heaviest = posting if z == current_hub else targets.posting_lists.indptr[z]
                first = get_weight_or_one(formula.out_weights, first_arc_weights, z)
                second = get_weight_or_one(formula.out_weights, targets.posting_weights, heaviest)
                path_weight = combine_arc_weights(formula, first, second)
                two_path_sum += formula.neighbor_weights[z] * path_weight
                common_count += 1
    return TwoPathBound(two_path_sum, common_count)


@jit_inline
def sum_hub_tables(
    first_node_weights: np.ndarray,
    table_rows: np.ndarray,
    tables: np.ndarray,
    hubs: np.ndarray,
    position: int,
) -> float:
    """Return the weighted sum over `hubs` of one column of `hub_path_sums` or of its maxima."""
    total = 0.0
    for a in hubs:
        total += first_node_weights[a] * tables[table_rows[a], position]
    return total


@jit_inline
def sum_untabled_hub_paths(
    adjacency: Adjacency, formula: PathFormula, table_rows: np.ndarray, hubs: np.ndarray, y: int
) -> float:
    """Return the 3-path sum at y through those `hubs` that have no table, by binary searches."""
    total = 0.0
    for a in hubs:
        if table_rows[a] == ABSENT:
            neighbors = get_neighbors(get_second_arcs(adjacency, formula), a)
            for b in get_neighbors(adjacency.into, y):
                has_arc = neighbors[find_floor_index(neighbors, b)] == b
                total += formula.first_node_weights[a] * formula.second_node_weights[b] * has_arc
    return total


@jit_inline
def bound_unlisted_targets(
    formula: PathFormula,
    targets: SortedTargets,
    hubs: SkippedHubs,
    expansion: Expansion,
    hub_bound: TwoPathBound,
    x: int,
    position: int,
) -> tuple[float, float]:
    """Return two bounds on the tie keys of the targets that `expansion` does not list.

    The first holds for all targets from `position` on, and the second for those with the same k_y.
    They differ if the formula divides by k_y: it is then highest where all neighbors of y are
    common neighbors.
    """
    in_degree = targets.max_in_degree[position]
    three_path_sum = min(expansion.max_inner_sum * in_degree, expansion.total_inner_sum)
    three_path_sum += min(hubs.max_sum_per_arc * in_degree, hubs.max_sum)
    three_path_sum += sum_hub_tables(
        formula.first_node_weights,
        targets.table_rows,
        targets.max_hub_path_sums,
        hubs.nodes_with_table,
        position,
    )
    two_path_sum, count = hub_bound
    if expansion.max_unlisted_sum > 0:
        two_path_sum = (two_path_sum + expansion.max_unlisted_sum) * BOUND_SAFETY_FACTOR
    k_x = formula.out_strength[x]
    k_y = formula.in_strength[targets.nodes[position]]
    suffix = evaluate_formula(formula, two_path_sum, count, three_path_sum, k_x, max(k_y, count))
    block = evaluate_formula(formula, two_path_sum, min(count, k_y), three_path_sum, k_x, k_y)
    return compute_tie_key(suffix), compute_tie_key(block)


@jit_inline
def bound_target(
    in_degrees: np.ndarray,
    formula: PathFormula,
    targets: SortedTargets,
    sums: PathSums,
    hubs: SkippedHubs,
    expansion: Expansion,
    hub_bound: TwoPathBound,
    x: int,
    y: int,
) -> float:
    """Return a bound on the tie key of one pair: its partial sums, plus bounds on the rest.

    Arrays that the formula does not need are not read, because each read is a cache miss.
    """
    has_skipped_hubs = len(hubs.nodes) > 0
    three_path_sum = 0.0
    if formula.three_path_coefficient > 0:
        three_path_sum = sums.three_path_sums[y]
        if (has_skipped_hubs or expansion.has_unpushed_arcs) and targets.positions[y] != ABSENT:
            in_degree = in_degrees[y]
            unpushed_sum = min(expansion.max_inner_sum * in_degree, expansion.total_inner_sum)
            three_path_sum += unpushed_sum * expansion.has_unpushed_arcs
            three_path_sum += min(hubs.max_sum_per_arc * in_degree, hubs.max_sum)
            three_path_sum += sum_hub_tables(
                formula.first_node_weights,
                targets.table_rows,
                targets.hub_path_sums,
                hubs.nodes_with_table,
                targets.positions[y],
            )
            three_path_sum = min(three_path_sum, targets.max_three_path_sum[y])

    two_path_sum = sums.two_path_sums[y] + hub_bound.two_path_sum
    two_path_sum *= BOUND_SAFETY_FACTOR if has_skipped_hubs else 1.0
    uses_degrees = formula.two_path_term > WEIGHTED_SUM or formula.degree_coefficient > 0
    k_x = formula.out_strength[x]
    k_y = formula.in_strength[y] if uses_degrees else 0.0
    count = min(sums.inner_sums[y] + hub_bound.common_count, k_y)
    return compute_tie_key(evaluate_formula(formula, two_path_sum, count, three_path_sum, k_x, k_y))


@Kernel
def compute_hub_path_sums(
    second_arcs: CSR,
    third_arcs: CSR,
    second_node_weights: np.ndarray,
    positions: np.ndarray,
    hubs: np.ndarray,
    reached: NodeSet,
    sums: np.ndarray,
    out_max_sums: np.ndarray,
    out_tables: np.ndarray,
) -> None:
    """Compute the path sums of `hubs`, as defined in `SortedTargets`.

    The maximum of each hub goes to `out_max_sums`, of shape (n,). The sums of the first hubs fill
    the rows of `out_tables`, of shape (table_count, target_count). That array and the workspaces
    `reached` and `sums`, of shape (n,), must be zero.
    """
    for row, a in enumerate(hubs):
        reached_count = 0
        for b in get_neighbors(second_arcs, a):
            reached_count = add_all_to_set(reached, reached_count, get_neighbors(third_arcs, b))
            for y in get_neighbors(third_arcs, b):
                sums[y] += second_node_weights[b]
        max_sum = 0.0
        for y in reached.nodes[:reached_count]:
            # A source whose paths start at a is adjacent to a, so a is never its candidate.
            if positions[y] != ABSENT and y != a:
                max_sum = max(max_sum, sums[y])
                if row < len(out_tables):
                    out_tables[row, positions[y]] = sums[y]
            reached.is_member[y] = 0
            sums[y] = 0
        out_max_sums[a] = max_sum


@Kernel
def encode_postings(csr: CSR, positions: np.ndarray, hubs: np.ndarray, out: np.ndarray) -> None:
    """Write the pair key of (hub, position) for each arc of `hubs`, or ABSENT for a non-target."""
    count = 0
    for hub in hubs:
        for y in get_neighbors(csr, hub):
            out[count] = encode_pair(hub, positions[y])  # ABSENT has all bits set
            count += 1


@Kernel
def find_block_ends(
    posting_lists: CSR, posting_weights: np.ndarray, strengths: np.ndarray, out: np.ndarray
) -> None:
    """Write `SortedTargets.block_ends`. `strengths` is k_y by position."""
    postings = posting_lists.indices
    for row in range(len(posting_lists.degree)):
        block_end = posting_lists.indptr[row + 1]
        for i in range(block_end - 1, posting_lists.indptr[row] - 1, -1):
            if i + 1 < block_end and (
                strengths[postings[i]] != strengths[postings[i + 1]]
                or (len(posting_weights) > 0 and posting_weights[i] != posting_weights[i + 1])
            ):
                block_end = i + 1
            out[i] = block_end
