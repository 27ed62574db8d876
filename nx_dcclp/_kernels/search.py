"""Branch-and-bound search for the top non-edges of given sources, without listing all candidates.

`_search/top_k.py` decides which sources are searched. This module searches one source x.

A pruned pass
-------------
A pass accumulates the paths through the neighbors of x up to a degree limit, and skips the hubs
above it. It then examines three kinds of target, and computes the exact score of each target whose
upper bound (see `bounds`) reaches the *threshold*, the k-th best score so far:

1. The targets that the expansion has listed. Their bounds add all that the skipped paths could.
2. The targets in the posting lists of the skipped hubs, smallest hub first. A target that was in
   an earlier list has been examined, so the bound needs only this hub and the later ones.
3. The targets in the posting list of all targets. They share no skipped hub with x.

Bounds do not increase along a posting list, so a scan stops at the first bound below the threshold.
If a bound ties with the threshold and loses on node order, so does the rest of its block.

The invariant
-------------
A target is marked as *visited* when it is pushed to the heap, and so is pushed at most once. When a
pass completes, every target is visited or cannot beat the threshold, which only increases.

Choosing the passes
-------------------
Scoring a pair on its own costs more than its share of a traversal. So a pass has a work budget, a
fraction of the traversal that it avoids. If the budget runs out, the degree limit is raised and
another pass runs. The last pass skips nothing and has no budget. These choices therefore affect the
running time, but never the result.

Third arcs are treated similarly. Once there is a threshold, few targets can reach it, so the third
arcs are first *pulled* by just those targets. If that exceeds the budget, they are *pushed* from
all nodes up to the degree limit.
"""

from typing import NamedTuple

import numpy as np

from .bounds import (
    SkippedHubs,
    SortedTargets,
    TwoPathBound,
    bound_hub_two_paths,
    bound_target,
    bound_unlisted_targets,
    find_next_hub,
    find_skipped_hubs,
    sum_hub_tables,
    sum_untabled_hub_paths,
)
from .csr import Adjacency
from .expansion import (
    Expansion,
    SearchWorkspace,
    clear_third_arcs,
    expand_third_arcs,
    list_two_path_targets,
    mark_excluded_targets,
)
from .heap import (
    MIN_TIE_KEY,
    Heap,
    ScoredPairs,
    compute_tie_key,
    get_threshold,
    pop_all_sorted,
    push_bounded,
    reset_heap,
)
from .jit import DeferredKernel, jit_inline
from .node_set import add_to_set, clear_set
from .paths import (
    BINARY_SEARCH_STEPS,
    NO_PATHS,
    PathFormula,
    accumulate_two_paths,
    clear_two_paths,
    evaluate_formula,
    get_second_arcs,
    intersect_neighbors,
    mark_neighbors,
    pull_third_arcs,
    unmark_neighbors,
)
from .query import (
    ABSENT,
    Query,
    belongs_to_source,
    compute_min_pair_key,
    encode_result_pair,
    get_first_position,
)
from .views import get_neighbors

DEGREE_LIMIT_GROWTH = 3  # the ratio between the degree limits of consecutive passes
WORK_BUDGET_FRACTION = 0.25  # of the traversal work that the next pass would add
# Hubs are skipped if their work is this many times that of the other neighbors,
DOMINANT_WORK_RATIO = 4
# or if they can contribute at most this fraction of the threshold.
NEGLIGIBLE_BOUND_FRACTION = 0.6
_STEPS_PER_POSTING = 4
_POSTINGS_PER_BOUND = 64  # within a block, the bound is recomputed at this interval


class SearchContext(NamedTuple):
    """The arguments of `search_sources` that are the same for all sources."""

    adjacency: Adjacency
    formula: PathFormula
    targets: SortedTargets
    query: Query
    workspace: SearchWorkspace
    heap: Heap


@DeferredKernel
def search_sources(
    workspace: SearchWorkspace,
    adjacency: Adjacency,
    formula: PathFormula,
    targets: SortedTargets,
    query: Query,
    sources: np.ndarray,
    thresholds: np.ndarray,
    threshold_pair_key: int,
    heap: Heap,
    out: ScoredPairs,
) -> int:
    """Write the top candidates of all `sources`, or of each, to `out`. Return their number.

    Parameters
    ----------
    sources : array of shape (source_count,)
        Some of ``query.sources``.
    thresholds : array of shape (1,) or (source_count,)
        The tie key that a candidate must reach.
    threshold_pair_key : int
        A candidate that ties with the threshold must not have a higher pair key.
    heap : Heap
        Its capacity is k. With a capacity of 0, the candidates that tie with the threshold are
        counted instead, and ``out.scores`` receives one count for each source.
    """
    context = SearchContext(adjacency, formula, targets, query, workspace, heap)
    result_count = 0
    for i, x in enumerate(sources):
        if query.per_node or i == 0:
            reset_heap(heap, thresholds[min(i, len(thresholds) - 1)], threshold_pair_key)
        if get_first_position(query, targets.positions, x) < len(targets.nodes):
            _search_source(context, x)
        if _is_counting_ties(heap):
            out.scores[result_count] = heap.size[0]
            heap.size[0] = 0
            result_count += 1
        elif query.per_node or i == len(sources) - 1:
            result_count = pop_all_sorted(heap, out, result_count)
    return result_count


@jit_inline
def _is_counting_ties(heap: Heap) -> bool:
    return len(heap.scores) == 1


@jit_inline
def _search_source(context: SearchContext, x: int) -> None:
    """Run pruned passes with increasing degree limits until one completes."""
    adjacency, formula, targets, query, workspace, heap = context
    sums = workspace.sums
    mark_neighbors(adjacency.out, formula.out_weights, sums, x)
    excluded_pair_keys = query.excluded_pair_keys
    workspace.visited_count[0] = mark_excluded_targets(workspace.visited, excluded_pair_keys, x)
    has_threshold = get_threshold(heap) > MIN_TIE_KEY
    has_three_paths = formula.three_path_coefficient > 0

    limit = targets.min_hub_degree
    is_complete = False
    while not is_complete:
        limit, budget = _choose_degree_limit(context, x, limit, has_threshold)
        touched_count, push_work = accumulate_two_paths(adjacency, formula, sums, x, limit)
        hubs = find_skipped_hubs(adjacency, formula, targets, x, limit, workspace.hub_buffers)

        for pulls_third_arcs in True, False:
            if pulls_third_arcs:
                if not has_threshold or push_work == 0:
                    continue
                push_limit = 0.0
                negligible_sum = get_threshold(heap) / 2
                pass_budget = min(budget, push_work)
            else:
                if has_threshold and push_work > budget:
                    continue
                push_limit = limit
                negligible_sum = 0.0
                pass_budget = budget

            if has_three_paths:
                expansion = expand_third_arcs(
                    adjacency.out,
                    sums,
                    workspace.listed,
                    x,
                    touched_count,
                    push_limit,
                    negligible_sum,
                )
            else:
                expansion = list_two_path_targets(sums, touched_count)
            is_complete = _run_pruned_pass(context, x, hubs, expansion, pass_budget)
            if has_three_paths:
                clear_third_arcs(sums, workspace.listed, expansion)
            if is_complete:
                break

        clear_two_paths(sums, touched_count)
        limit *= DEGREE_LIMIT_GROWTH

    clear_set(workspace.visited, workspace.visited_count[0])
    unmark_neighbors(adjacency.out, sums, x)


@jit_inline
def _choose_degree_limit(
    context: SearchContext, x: int, limit: float, has_threshold: bool
) -> tuple[float, float]:
    """Return the lowest degree limit from `limit` on that is worth a pass, and the pass's budget.

    Both are infinite if skipping hubs would not save at least half of the traversal.
    """
    adjacency, formula, targets, query, workspace, heap = context
    degree = get_second_arcs(adjacency, formula).degree
    while formula.two_path_term != NO_PATHS:
        traversed_work = 0.0
        skipped_work = 0.0
        next_pass_work = 0.0
        for u in get_neighbors(adjacency.out, x):
            work = 3 * degree[u] + (0.0 if has_threshold else targets.two_path_counts[u] / 2)
            traversed_work += work * (degree[u] <= limit)
            skipped_work += work * (degree[u] > limit)
            next_pass_work += work * (limit < degree[u] <= DEGREE_LIMIT_GROWTH * limit)
        if skipped_work <= traversed_work:
            break

        if next_pass_work > 0:  # otherwise the next limit skips the same hubs
            budget = WORK_BUDGET_FRACTION * min(next_pass_work, 2.0 * len(adjacency.out.indices))
            hubs = find_skipped_hubs(adjacency, formula, targets, x, limit, workspace.hub_buffers)
            are_dominant = skipped_work > DOMINANT_WORK_RATIO * traversed_work
            are_large = skipped_work > targets.min_large_hub_work * len(hubs.nodes)
            if are_dominant and are_large and hubs.max_sum == 0:
                return limit, budget

            hub = find_next_hub(targets.hub_rank, hubs.nodes, ABSENT)
            posting = targets.posting_lists.indptr[hub]
            hub_bound = bound_hub_two_paths(
                formula, targets, workspace.sums.first_arc_weights, hubs.nodes, hub, posting
            )
            nothing_expanded = list_two_path_targets(workspace.sums, 0)
            position = get_first_position(query, targets.positions, x)
            bound, _ = bound_unlisted_targets(
                formula, targets, hubs, nothing_expanded, hub_bound, x, position
            )
            if bound < NEGLIGIBLE_BOUND_FRACTION * get_threshold(heap):
                return limit, budget
        limit *= DEGREE_LIMIT_GROWTH
    return np.inf, np.inf


@jit_inline
def _run_pruned_pass(
    context: SearchContext, x: int, hubs: SkippedHubs, expansion: Expansion, budget: float
) -> bool:
    """Score every target of x that can reach the threshold. Return False if `budget` runs out."""
    _, formula, targets, query, workspace, heap = context
    first_position = get_first_position(query, targets.positions, x)
    all_targets_list = len(targets.positions)

    hub = find_next_hub(targets.hub_rank, hubs.nodes, ABSENT)
    is_first_list = True
    while True:
        posting = targets.posting_lists.indptr[hub]
        hub_bound = bound_hub_two_paths(
            formula, targets, workspace.sums.first_arc_weights, hubs.nodes, hub, posting
        )
        if is_first_list:  # `hub_bound` still covers all the skipped hubs
            is_first_list = False
            for y in expansion.listed_targets:
                if _can_reach_threshold(context, x, y, hubs, expansion, hub_bound):
                    budget = _score_and_push(context, x, y, hubs, expansion, budget)
                    if budget < 0:
                        return False

        # Upper bounds do not increase with `hub_rank`, so stop at the first below the threshold.
        bound, _ = bound_unlisted_targets(
            formula, targets, hubs, expansion, hub_bound, x, first_position
        )
        if bound < get_threshold(heap):
            return True
        budget, is_complete = _scan_posting_list(context, x, hubs, expansion, hub, budget)
        if not is_complete or hub == all_targets_list:
            return is_complete
        hub = find_next_hub(targets.hub_rank, hubs.nodes, targets.hub_rank[hub])


@jit_inline
def _scan_posting_list(
    context: SearchContext, x: int, hubs: SkippedHubs, expansion: Expansion, hub: int, budget: float
) -> tuple[float, bool]:
    """Score the unlisted targets in the posting list of `hub` that can reach the threshold.

    Return the remaining budget, and whether the scan completed within it.
    """
    _, formula, targets, query, workspace, heap = context
    postings = targets.posting_lists.indices
    first_position = get_first_position(query, targets.positions, x)
    is_all_targets_list = hub == len(targets.positions)
    is_sorted_by_weight = len(targets.posting_weights) > 0 and not is_all_targets_list

    posting = targets.posting_lists.indptr[hub] + (first_position if is_all_targets_list else 0)
    while posting < targets.posting_lists.indptr[hub + 1]:
        hub_bound = bound_hub_two_paths(
            formula, targets, workspace.sums.first_arc_weights, hubs.nodes, hub, posting
        )
        position = max(postings[posting], first_position)
        suffix_bound, block_bound = bound_unlisted_targets(
            formula, targets, hubs, expansion, hub_bound, x, position
        )
        if is_sorted_by_weight:  # later postings have lower weights, but may have any position
            suffix_bound, _ = bound_unlisted_targets(
                formula, targets, hubs, expansion, hub_bound, x, first_position
            )
        if suffix_bound < get_threshold(heap):
            break
        budget -= 2 * (_STEPS_PER_POSTING + len(hubs.nodes))

        block_end = targets.block_ends[posting]
        stop = min(block_end, posting + _POSTINGS_PER_BOUND)
        while posting < stop:
            y = targets.nodes[postings[posting]]
            if block_bound < get_threshold(heap) or (
                block_bound == get_threshold(heap)
                and compute_min_pair_key(query, targets.positions, x, y) > heap.pair_keys[0]
            ):
                posting = block_end
                break
            posting += 1
            budget -= _STEPS_PER_POSTING + 2 * len(hubs.nodes_with_table)
            is_listed = workspace.listed.is_member[y]
            if not is_listed and _can_reach_threshold(context, x, y, hubs, expansion, hub_bound):
                budget = _score_and_push(context, x, y, hubs, expansion, budget)
            if budget < 0:
                return budget, False
    return budget, True


@jit_inline
def _can_reach_threshold(
    context: SearchContext,
    x: int,
    y: int,
    hubs: SkippedHubs,
    expansion: Expansion,
    hub_bound: TwoPathBound,
) -> bool:
    """Return whether (x, y) is an unvisited candidate whose bound reaches the threshold."""
    adjacency, formula, targets, query, workspace, heap = context
    sums = workspace.sums
    in_degrees = adjacency.into.degree
    bound = bound_target(in_degrees, formula, targets, sums, hubs, expansion, hub_bound, x, y)
    if bound < get_threshold(heap) or sums.is_neighbor[y] or workspace.visited.is_member[y]:
        return False
    return belongs_to_source(query, targets.positions, x, y)


@jit_inline
def _score_and_push(
    context: SearchContext, x: int, y: int, hubs: SkippedHubs, expansion: Expansion, budget: float
) -> float:
    """Push (x, y) to the heap with its exact score, and mark y as visited.

    Return `budget` less the work of this. If that is negative, nothing is done.
    """
    adjacency, formula, targets, query, workspace, heap = context
    sums = workspace.sums
    has_skipped_hubs = len(hubs.nodes) > 0
    in_degree = adjacency.into.degree[y]
    if expansion.has_unpushed_arcs:
        budget -= in_degree
    if hubs.max_sum > 0:
        budget -= in_degree * BINARY_SEARCH_STEPS * (len(hubs.nodes) - len(hubs.nodes_with_table))
    if has_skipped_hubs:
        intersection_work = min(in_degree, BINARY_SEARCH_STEPS * adjacency.out.degree[x])
        budget -= 2 * BINARY_SEARCH_STEPS + intersection_work
    if budget < 0:
        return budget

    if has_skipped_hubs:
        two_path_sum, common_count = intersect_neighbors(adjacency, formula, sums, x, y)
    else:
        two_path_sum = sums.two_path_sums[y]
        common_count = sums.inner_sums[y]

    if expansion.has_unpushed_arcs:
        three_path_sum = pull_third_arcs(adjacency.into, formula, sums, y)
    else:
        three_path_sum = sums.three_path_sums[y]
    three_path_sum += sum_hub_tables(
        formula.first_node_weights,
        targets.table_rows,
        targets.hub_path_sums,
        hubs.nodes_with_table,
        targets.positions[y],
    )
    if hubs.max_sum > 0:
        table_rows = targets.table_rows
        three_path_sum += sum_untabled_hub_paths(adjacency, formula, table_rows, hubs.nodes, y)

    k_x = formula.out_strength[x]
    k_y = formula.in_strength[y]
    score = evaluate_formula(formula, two_path_sum, common_count, three_path_sum, k_x, k_y)
    if _is_counting_ties(heap):
        heap.size[0] += compute_tie_key(score) == get_threshold(heap)
    else:
        push_bounded(heap, score, encode_result_pair(query, targets.positions, x, y))
    workspace.visited_count[0] = add_to_set(workspace.visited, workspace.visited_count[0], y)
    return budget
