"""Personalized PageRank as an index. On an undirected graph, it starts from the cheaper endpoint.

There, the walks from x give both PageRanks of the pair (x, y), and so do the walks from y. The two
results differ in their last bits, as do those of pairs that a symmetry makes equal. Scores are
therefore rounded to a grid, on which such pairs nearly always tie, or else differ by one step.

The spacing of the grid at a score s is at most c √s, or 2⁻²² s if that is less. The rounding errors
of n PageRanks that sum to 1 therefore add up to at most c √n / 2, which determines c.
"""

import math
from typing import NamedTuple

import numpy as np

from .._data.graph import ArcWeights
from .._data.statistics import GraphStatistics
from .._kernels.csr import Adjacency
from .._search.scorer import score_unordered_pairs
from .._validation import check_number
from .walks import (
    MAX_DAMPING,
    WalkSumModel,
    WalkSumScorer,
    build_solver_settings,
    estimate_pass_count,
)

_MAX_SUMMED_ERROR = 9e-9  # of the PageRanks of one source
_MAX_SPACING_COEFFICIENT = 2.0**-34  # for c, so that small graphs have ten decimals
_MIN_SIGNIFICANT_BITS = 22
_FRACTION_BITS = 52
_MAX_EXTRA_SWEEPS = 2000  # that a sum may need to reach the far ends of a lattice
_UNDERFLOW_OFFSET = 2.0**-600  # is added to every score, to hide the underflow of the smallest


def bind_pagerank(
    stats: GraphStatistics, alpha: float = 0.85, weighted: bool = True
) -> WalkSumScorer:
    """The PageRank of y personalized to x, plus the reverse on an undirected graph.

    A walk restarts at a node without successors, which amounts to normalizing the other walks.
    """
    alpha = check_number("alpha", alpha, MAX_DAMPING)
    strengths = stats.get_strengths(weighted)
    model = WalkSumModel(
        build_solver_settings(stats, alpha / strengths.clamped_strength),
        node_masses=strengths.clamped_strength,
        arc_weights=None if strengths.weights is None else strengths.weights.into,
        is_normalized=True,
    )
    scorer_type = WalkSumScorer if stats.graph.directed else UndirectedPageRankScorer
    return scorer_type(stats, model, alpha, strengths.weights)


class RoundedModel(NamedTuple):
    """The scores of `walk_model`, rounded.

    Attributes
    ----------
    spacings : int64 array of shape (2048,)
        That of the grid for each biased exponent: a power of 2, in units in the last place.
    """

    walk_model: WalkSumModel
    spacings: np.ndarray

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        scores = self.walk_model.score(adjacency, x, y)
        scores += _UNDERFLOW_OFFSET
        bits = scores.view(np.int64)  # positive floats sort as their bits do
        spacings = self.spacings.take(bits >> _FRACTION_BITS)
        bits += spacings >> 1
        bits &= -spacings
        scores[scores == _UNDERFLOW_OFFSET] = 0
        return scores


class UndirectedPageRankScorer(WalkSumScorer):
    """Solves by over-relaxation, and rounds the scores so that either endpoint can start."""

    def __init__(
        self,
        stats: GraphStatistics,
        model: WalkSumModel,
        alpha: float,
        arc_weights: ArcWeights | None,
    ) -> None:
        # On an undirected graph over-relaxation converges, in about a third of the sweeps. This is
        # just below Young's optimal factor, at which rounding errors would not decay along a path.
        relaxation_factor = 1 + 0.97 * (2 / (1 + math.sqrt(1 - alpha**2)) - 1)
        chunk_size = model.settings.chunk_size
        sum_roundings = chunk_size + stats.degree.max(initial=0) / chunk_size + 2
        # The tolerance, in units of 2⁻⁵³, lies above the noise that rounding causes.
        tolerance = 2 * math.ceil((10 + sum_roundings / 16) / (2 - relaxation_factor))
        masses = model.node_masses
        negligible = _UNDERFLOW_OFFSET * 2.0**-60 * masses.min(initial=1) / masses.max(initial=1)
        model = model._replace(
            settings=model.settings._replace(
                relaxation_factor=relaxation_factor,
                relative_tolerance=tolerance * 2.0**-53,
                absolute_tolerance=float(negligible),
            ),
            restart_probability=1 - alpha,
            max_relaxed_sweeps=int(2 * estimate_pass_count(alpha))
            + min(stats.node_count, _MAX_EXTRA_SWEEPS),
        )
        super().__init__(stats, model, alpha, arc_weights)
        self.depends_on_start_node = False
        self._rounded_model = RoundedModel(model, _compute_spacings(stats.node_count))

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> RoundedModel:
        return self._rounded_model

    def score(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Start each pair from the endpoint that occurs in more of the pairs."""
        x = np.ascontiguousarray(x, np.uint32)
        y = np.ascontiguousarray(y, np.uint32)
        node_count = self.graph.node_count
        pair_counts = np.bincount(x, minlength=node_count) + np.bincount(y, minlength=node_count)
        return score_unordered_pairs(self, x, y, pair_counts.astype(float))


def _compute_spacings(node_count: int) -> np.ndarray:
    """Return the grid of the module docstring."""
    exponents = np.minimum(np.arange(2048) - 1023, 0)
    c = min(_MAX_SPACING_COEFFICIENT, 2 * _MAX_SUMMED_ERROR / math.sqrt(max(node_count, 1)))
    significant_bits = np.maximum(np.ceil(exponents / 2 - math.log2(c)), _MIN_SIGNIFICANT_BITS)
    return 1 << (_FRACTION_BITS - significant_bits.astype(np.int64))
