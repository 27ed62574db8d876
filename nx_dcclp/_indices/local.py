"""The indices that are sums over paths of length two and three.

In the docstrings, z is a common neighbor of the pair (x, y), x-a-b-y is a 3-path, k is degree or
weighted degree, C is the clustering coefficient and CC is closeness centrality.
"""

from functools import partial

import numpy as np

from .._data.statistics import GraphStatistics
from .._kernels.paths import COUNT_PLUS_SCALED_SUM, NO_PATHS
from .._search.closeness import Closeness, build_closeness_scorer
from .._search.path_scorer import PathScorer, build_formula
from .._validation import check_number


def bind_dcclp(
    stats: GraphStatistics,
    alpha: float = 0.9,
    theta: float = 0.003,
    closeness: Closeness = None,
    weighted: bool = True,
) -> PathScorer:
    """α Σ (1 + C_z + CC_z) / k_z + θ · (number of 3-paths) + (1 − α) k_x k_y / (n − 1)²."""
    alpha = check_number("alpha", alpha, 1)
    theta = check_number("theta", theta)
    strengths = stats.get_strengths(weighted)
    formula = build_formula(
        stats,
        three_path_coefficient=theta,
        degree_coefficient=(1 - alpha) / max(stats.node_count - 1, 1) ** 2,
        strengths=strengths,
    )
    k = strengths.clamped_strength
    compute_weights = partial(_compute_closeness_weights, alpha, 1 + stats.clustering, k)
    return build_closeness_scorer(stats, formula, compute_weights, closeness)


def bind_ccnc(stats: GraphStatistics, closeness: Closeness = None) -> PathScorer:
    """Σ (C_z + CC_z) / k_z."""
    compute_weights = partial(_compute_closeness_weights, 1, stats.clustering, stats.clamped_degree)
    return build_closeness_scorer(stats, build_formula(stats), compute_weights, closeness)


def _compute_closeness_weights(
    scale: float, offsets: np.ndarray, k: np.ndarray, closeness: np.ndarray
) -> np.ndarray:
    """Return the neighbor weights of DCCLP or CCNC. The arrays have shape (n,)."""
    return scale * (offsets + closeness) / k


def bind_tpsr3(stats: GraphStatistics, theta: float = 0.01, weighted: bool = True) -> PathScorer:
    """Σ (1 + C_z) / k_z + θ · (number of 3-paths)."""
    theta = check_number("theta", theta)
    strengths = stats.get_strengths(weighted)
    weights = (1 + stats.clustering) / strengths.clamped_strength
    formula = build_formula(stats, weights, three_path_coefficient=theta, strengths=strengths)
    return PathScorer(stats, formula)


def bind_tpsr2(stats: GraphStatistics) -> PathScorer:
    """Σ (1 + C_z) / k_z."""
    return bind_tpsr3(stats, theta=0, weighted=False)


def bind_cclp(stats: GraphStatistics) -> PathScorer:
    """Σ C_z."""
    return PathScorer(stats, build_formula(stats, stats.clustering))


def bind_common_neighbors(stats: GraphStatistics, weighted: bool = True) -> PathScorer:
    """The number of common neighbors."""
    return PathScorer(stats, build_formula(stats, 1.0, strengths=stats.get_strengths(weighted)))


def bind_adamic_adar(stats: GraphStatistics, weighted: bool = True) -> PathScorer:
    """Σ 1 / log k_z, with k_z taken as at least 2."""
    strengths = stats.get_strengths(weighted)
    weights = 1 / np.log(np.maximum(strengths.out_strength, 2))
    return PathScorer(stats, build_formula(stats, weights, strengths=strengths))


def bind_resource_allocation(stats: GraphStatistics, weighted: bool = True) -> PathScorer:
    """Σ 1 / k_z."""
    strengths = stats.get_strengths(weighted)
    weights = 1 / strengths.clamped_strength
    return PathScorer(stats, build_formula(stats, weights, strengths=strengths))


def bind_overlap_ratio(two_path_term: int, stats: GraphStatistics) -> PathScorer:
    """The number of common neighbors over the function of k_x and k_y in `two_path_term`."""
    return PathScorer(stats, build_formula(stats, two_path_term=two_path_term))


def bind_preferential_attachment(stats: GraphStatistics, weighted: bool = True) -> PathScorer:
    """k_x k_y."""
    strengths = stats.get_strengths(weighted)
    formula = build_formula(
        stats, two_path_term=NO_PATHS, degree_coefficient=1.0, strengths=strengths
    )
    return PathScorer(stats, formula)


def bind_local_path(stats: GraphStatistics, epsilon: float = 0.01) -> PathScorer:
    """A² + ε A³."""
    epsilon = check_number("epsilon", epsilon)
    formula = build_formula(stats, 1.0, three_path_coefficient=epsilon, counts_walks=True)
    return PathScorer(stats, formula)


def bind_l3(stats: GraphStatistics) -> PathScorer:
    """Σ 1 / √(k_a k_b). On a directed graph the paths are x → a ← b → y."""
    weights = 1 / np.sqrt(np.maximum(stats.in_degree, 1)), 1 / np.sqrt(stats.clamped_degree)
    formula = build_formula(
        stats, three_path_coefficient=1.0, inner_weights=weights, reverse_second_arc=True
    )
    return PathScorer(stats, formula)


def bind_cn2d(stats: GraphStatistics, beta: float = 0.01) -> PathScorer:
    """(number of common neighbors) + β Σ k_z / max(k_x, k_y)."""
    weights = check_number("beta", beta) * stats.degree
    return PathScorer(stats, build_formula(stats, weights, two_path_term=COUNT_PLUS_SCALED_SUM))


def bind_ccn(stats: GraphStatistics, epsilon: float = 1.0) -> PathScorer:
    """Σ 1 / k_z + ε Σ 1 / (k_a k_b)."""
    epsilon = check_number("epsilon", epsilon)
    weights = 1 / stats.clamped_degree
    formula = build_formula(
        stats, weights, three_path_coefficient=epsilon, inner_weights=(weights, weights)
    )
    return PathScorer(stats, formula)
