"""Distributions from which training draws its negatives."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from .._data.graph import Graph
from .._data.pairs import Pairs, encode_pairs
from .._kernels.heap import ScoredPairs

type FeatureValues = Mapping[str, np.ndarray]


class NegativeSampler(NamedTuple):
    """Ordered pairs that were drawn with replacement, and the distribution that they came from.

    Attributes
    ----------
    pairs : Pairs
    compute_expected_counts : callable
        Given `x`, `y` and the features of those pairs by name, it returns how often each (x, y) is
        expected among `pairs`.
    """

    pairs: Pairs
    compute_expected_counts: Callable[[np.ndarray, np.ndarray, FeatureValues], np.ndarray]


def build_endpoint_sampler(
    graph: Graph,
    x_weights: np.ndarray,
    y_weights: np.ndarray,
    draw_count: int,
    rng: np.random.Generator,
) -> NegativeSampler:
    """Draw the two endpoints independently. In a two-mode graph, x is left and y is right."""
    if graph.is_right_node is not None:
        x_weights = x_weights * ~graph.is_right_node
        y_weights = y_weights * graph.is_right_node
    if not (x_weights.any() and y_weights.any()):
        return _EMPTY_SAMPLER
    x_probabilities = x_weights / x_weights.sum()
    y_probabilities = y_weights / y_weights.sum()
    x = _draw_indices(x_probabilities, draw_count, rng)
    y = rng.permutation(_draw_indices(y_probabilities, draw_count, rng))
    return NegativeSampler(
        (x, y), lambda x, y, _: draw_count * x_probabilities[x] * y_probabilities[y]
    )


def build_list_sampler(
    pairs: ScoredPairs, draw_count: int, rng: np.random.Generator
) -> NegativeSampler:
    """Draw from distinct `pairs` in proportion to their scores."""
    if not pairs.scores.any():
        return _EMPTY_SAMPLER
    keys = encode_pairs(pairs.x, pairs.y)
    order = keys.argsort()
    keys = keys[order]
    probabilities = pairs.scores[order] / pairs.scores.sum(dtype=float)
    drawn = order[_draw_indices(probabilities, draw_count, rng)]

    def compute_expected_counts(x: np.ndarray, y: np.ndarray, _: FeatureValues) -> np.ndarray:
        query = encode_pairs(x, y)
        positions = np.minimum(keys.searchsorted(query), len(keys) - 1)
        return draw_count * probabilities[positions] * (keys[positions] == query)

    return NegativeSampler((pairs.x[drawn], pairs.y[drawn]), compute_expected_counts)


def _draw_indices(probabilities: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Like `rng.choice`, but in ascending order, which makes the binary searches cache-friendly."""
    cumulative = np.cumsum(probabilities, dtype=float)
    return cumulative.searchsorted(np.sort(rng.random(count)) * cumulative[-1], "right")


_EMPTY_SAMPLER = NegativeSampler((np.empty(0, np.uint32),) * 2, lambda x, y, _: np.zeros(len(x)))
