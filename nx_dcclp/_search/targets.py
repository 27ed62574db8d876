"""Build the `SortedTargets` of a search: the order of the targets, and the index of the hubs."""

import numpy as np

from .._config import thresholds
from .._data.pairs import decode_pairs, encode_pairs
from .._kernels.bounds import (
    BOUND_SAFETY_FACTOR,
    SortedTargets,
    compute_hub_path_sums,
    encode_postings,
    find_block_ends,
)
from .._kernels.csr import CSR, Adjacency
from .._kernels.node_set import NodeSet
from .._kernels.paths import NO_PATHS, WEIGHTED_SUM, PathFormula, get_second_arcs
from .._kernels.query import ABSENT

# The hub tables have at most this many cells, or this many for each node if that is more.
_MAX_TABLE_CELLS = 2**20
_MAX_TABLE_CELLS_PER_NODE = 4


def build_sorted_targets(
    adjacency: Adjacency,
    formula: PathFormula,
    targets: np.ndarray,
    has_two_path_term: bool,
    index_hubs: bool,
) -> SortedTargets:
    """Prepare the ascending nodes `targets` for searches by `formula`.

    The result does not depend on ``formula.neighbor_weights``, which may therefore change between
    searches. `has_two_path_term` says whether they can be nonzero.

    Without `index_hubs`, no arc is read. A search then skips no hub and has no bounds on sources.
    """
    node_count = adjacency.node_count
    strengths = formula.in_strength[targets]
    divides_by_degree = formula.two_path_term > WEIGHTED_SUM
    nodes = targets[np.argsort(strengths if divides_by_degree else -strengths, kind="stable")]
    positions = invert_index_map(nodes, node_count)

    second_arcs = get_second_arcs(adjacency, formula)
    index_hubs = index_hubs and formula.two_path_term != NO_PATHS
    min_hub_degree = float(thresholds.min_hub_degree) if index_hubs else np.inf
    hubs = np.flatnonzero(second_arcs.degree > min_hub_degree)
    hubs_by_degree = hubs[np.argsort(second_arcs.degree[hubs], kind="stable")]

    posting_lists, posting_weights = _build_posting_lists(
        adjacency.out, formula.out_weights, positions, hubs if has_two_path_term else hubs[:0]
    )
    block_ends = np.empty(len(posting_lists.indices), np.int64)
    work = len(block_ends) + node_count
    find_block_ends(
        posting_lists, posting_weights, formula.in_strength[nodes], block_ends, work=work
    )
    hubs_with_postings = hubs_by_degree[posting_lists.degree[hubs_by_degree] > 0]

    unbounded = np.full(node_count, np.inf)
    sorted_targets = SortedTargets(
        nodes=nodes,
        positions=positions,
        max_in_degree=compute_suffix_max(adjacency.into.degree[nodes]),
        max_three_path_sum=unbounded,
        posting_lists=posting_lists,
        posting_weights=posting_weights,
        block_ends=block_ends,
        hub_rank=invert_index_map(hubs_with_postings, node_count, np.int32),
        min_hub_degree=min_hub_degree,
        min_large_hub_work=float(thresholds.min_large_hub_work),
        two_path_counts=np.zeros(node_count),
        max_path_sum=unbounded,
        table_rows=np.full(node_count, ABSENT, np.int32),
        hub_path_sums=np.empty((0, 0)),
        max_hub_path_sums=np.empty((0, 0)),
        max_second_node_weight=float(formula.second_node_weights.max(initial=0)),
    )
    if index_hubs and formula.three_path_coefficient > 0:
        return _add_three_path_bounds(sorted_targets, adjacency, formula, hubs_by_degree[::-1])
    return sorted_targets


def invert_index_map(nodes: np.ndarray, node_count: int, dtype: type = np.int64) -> np.ndarray:
    """Return the index in `nodes` of each of the `node_count` nodes, or -1."""
    indices: np.ndarray = np.full(node_count, ABSENT, dtype)
    indices[nodes] = np.arange(len(nodes))
    return indices


def compute_suffix_max(values: np.ndarray) -> np.ndarray:
    """Return the maximum at or after each index of the last axis."""
    maxima = np.empty(values.shape)
    np.maximum.accumulate(values[..., ::-1], axis=-1, out=maxima[..., ::-1])
    return maxima


def _build_posting_lists(
    out: CSR, arc_weights: np.ndarray | None, positions: np.ndarray, hubs: np.ndarray
) -> tuple[CSR, np.ndarray]:
    """Return `posting_lists` and `posting_weights` for the ascending nodes `hubs`."""
    target_count = int(np.count_nonzero(positions != ABSENT))
    keys = np.empty(int(out.degree[hubs].sum()), np.int64)
    if len(keys):
        encode_postings(out, positions, hubs, keys, work=len(keys))

    if arc_weights is None:
        keys.sort()
        keys = keys[keys.searchsorted(0) :]
        weights = np.empty(0)
    else:
        _, arc_indices = out.get_arc_indices(hubs)
        is_target = keys != ABSENT
        keys = keys[is_target]
        weights = arc_weights[arc_indices[is_target]]
        order = _sort_weighted_postings(keys, weights)
        keys = keys[order]
        weights = np.append(weights[order], np.ones(target_count))

    lengths = np.zeros(out.node_count + 1, np.int64)
    lengths[hubs] = np.diff(keys.searchsorted((hubs + 1) << 32), prepend=0)
    lengths[-1] = target_count
    # The cast keeps the low half of each key, which is the position.
    postings = np.concatenate([keys, np.arange(target_count)], dtype=np.uint32, casting="unsafe")
    return CSR.from_degrees(lengths, postings), weights


def _sort_weighted_postings(keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the permutation that sorts (hub, position) `keys` by hub, -weight and position.

    Three sorts of single numbers are faster than one `np.lexsort`.
    """
    hubs, positions = decode_pairs(keys)
    _, weight_ranks = np.unique(-weights, return_inverse=True)
    by_weight = np.argsort(encode_pairs(weight_ranks, positions))
    _, by_hub = decode_pairs(np.sort(encode_pairs(hubs[by_weight], np.arange(len(keys)))))
    return by_weight[by_hub]


def _add_three_path_bounds(
    targets: SortedTargets, adjacency: Adjacency, formula: PathFormula, hubs: np.ndarray
) -> SortedTargets:
    """Fill in the fields that bound 3-paths. `hubs` is sorted by descending degree.

    Every node gets a loose `max_path_sum`. The largest hubs get the exact value, for as long as a
    work budget lasts, and the largest of those also get a table.
    """
    node_count = adjacency.node_count
    second_arcs = get_second_arcs(adjacency, formula)
    reversed_second_arcs = adjacency.out if formula.reverse_second_arc else adjacency.into
    weights = formula.second_node_weights
    max_inner_sums = weights * reversed_second_arcs.sum_over_neighbors(formula.first_node_weights)
    max_three_path_sum = adjacency.into.sum_over_neighbors(max_inner_sums) * BOUND_SAFETY_FACTOR
    max_path_sum = second_arcs.sum_over_neighbors(weights)
    two_path_counts = second_arcs.sum_over_neighbors(adjacency.out.degree)

    budget = thresholds.hub_table_work_per_arc * adjacency.arc_count
    exact_hubs = hubs[np.cumsum(two_path_counts[hubs]) <= budget]
    max_cells = min(int(budget), max(_MAX_TABLE_CELLS, _MAX_TABLE_CELLS_PER_NODE * node_count))
    table_count = min(len(exact_hubs), max_cells // max(len(targets.nodes), 1))
    tables = np.zeros((table_count, len(targets.nodes)))
    if len(exact_hubs):
        compute_hub_path_sums(
            second_arcs,
            adjacency.out,
            weights,
            targets.positions,
            exact_hubs,
            NodeSet.allocate(node_count),
            np.zeros(node_count),
            max_path_sum,
            tables,
            work=4 * two_path_counts[exact_hubs].sum(),
        )
    return targets._replace(
        max_three_path_sum=max_three_path_sum,
        two_path_counts=two_path_counts,
        max_path_sum=max_path_sum,
        table_rows=invert_index_map(exact_hubs[:table_count], node_count, np.int32),
        hub_path_sums=tables,
        max_hub_path_sums=compute_suffix_max(tables),
    )
