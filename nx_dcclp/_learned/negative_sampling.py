"""The examples of one split: its held-out edges, and non-edges of which many are hard.

Nearly all non-edges are easy, so those that could rank near the top are drawn far more often than
their share, by several samplers. Each example has the logarithm of its sampling rate as an offset
(the logQ correction), so the model learns the log-odds among all pairs, whatever those rates are.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._data.pairs import Pairs, decode_pairs, encode_pairs, is_in_sorted, sort_unique
from .._splitting.task import Split
from .context import FeatureContext
from .extractor import FeatureExtractor, list_columns
from .mlp import TrainingSet
from .negative_samplers import NegativeSampler, build_endpoint_sampler
from .truncation import Truncation

_DRAWS_PER_POSITIVE = 2  # from each sampler
_MIN_DRAW_COUNT = 50
_TRUNCATED_DRAWS_PER_POSITIVE = 4


class SamplingSettings(NamedTuple):
    """How the examples of one split are drawn and labeled.

    Attributes
    ----------
    max_positive_count, max_truncated_count : int
        Of the test edges without a truncated endpoint, and of those with one.
    links_per_test_edge : float
        The probabilities should add up to this many times the number of the former.
    is_positive_unlabeled : bool
        As in `TrainingSet`, for the pairs without a truncated endpoint.
    """

    feature_names: Sequence[str]
    max_positive_count: int
    max_truncated_count: int
    links_per_test_edge: float
    is_positive_unlabeled: bool


def sample_examples(
    split: Split,
    context: FeatureContext,
    truncation: Truncation,
    settings: SamplingSettings,
    rng: np.random.Generator,
) -> tuple[TrainingSet, Pairs]:
    """Return the examples of `split` and their pairs. `context` is that of its training graph."""
    names = _add_auxiliary_names(context, settings.feature_names)
    extractor = FeatureExtractor(context, names)
    is_truncated = truncation.is_truncated

    def has_truncated_node(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return is_truncated.take(x) | is_truncated.take(y)

    def is_example(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each side has its own networks, so each is truncated as if the other were not."""
        return ~(is_truncated.take(x) & is_truncated.take(y) & context.is_two_mode)

    mask = has_truncated_node(*split.test)
    ordinary, ordinary_rate = _subsample(~mask, settings.max_positive_count, rng)
    truncated, truncated_rate = _subsample(
        mask & is_example(*split.test), settings.max_truncated_count, rng
    )
    positives = np.append(ordinary, truncated)

    draw_count = max(_DRAWS_PER_POSITIVE * (len(ordinary) or len(truncated)), _MIN_DRAW_COUNT)
    samplers = [
        sampler
        for family in extractor.families
        for sampler in family.iter_negative_samplers(context, draw_count, rng)
    ]
    if len(truncated):
        draw_count = _TRUNCATED_DRAWS_PER_POSITIVE * len(truncated)
        samplers += _iter_node_samplers(context, is_truncated, draw_count, rng)
    x, y = _select_negatives(split, samplers)
    # A negative is useful only if its kind of pair has positives.
    is_kept = np.where(has_truncated_node(x, y), len(truncated) > 0, len(ordinary) > 0)
    is_kept &= is_example(x, y)
    x = np.append(split.test[0][positives], x[is_kept])
    y = np.append(split.test[1][positives], y[is_kept])

    order, features = extractor.compute_features(x, y)
    x = x[order]
    y = y[order]
    values = dict(zip(names, features))
    orientations = [(x, y)] if context.graph.directed else [(x, y), (y, x)]
    expected_counts = sum(
        sampler.compute_expected_counts(*pairs, values)
        for sampler in samplers
        for pairs in orientations
    )
    mask = has_truncated_node(x, y)
    offsets = np.where(
        mask,
        np.log(truncated_rate) + truncation.log_odds_offsets[x] + truncation.log_odds_offsets[y],
        np.log(ordinary_rate / settings.links_per_test_edge),
    )
    offsets -= np.log(-np.expm1(-expected_counts))  # the probability of at least one draw
    training_set = TrainingSet(
        features[: len(settings.feature_names)],
        order < len(positives),
        offsets,
        settings.is_positive_unlabeled & ~mask,
    )
    return training_set, (x, y)


def _add_auxiliary_names(context: FeatureContext, feature_names: Sequence[str]) -> list[str]:
    """Append the values that only the samplers of the same families read."""
    columns = list_columns(context)
    families = {columns[name].family for name in feature_names}
    return [
        *feature_names,
        *(name for name, (family, term) in columns.items() if term is None and family in families),
    ]


def _subsample(
    mask: np.ndarray, max_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Return at most `max_count` indices at which `mask` is set, and the sampling rate."""
    indices = np.flatnonzero(mask)
    if len(indices) <= max_count:
        return indices, 1.0
    return rng.choice(indices, max_count, replace=False), max_count / len(indices)


def _iter_node_samplers(
    context: FeatureContext, mask: np.ndarray, draw_count: int, rng: np.random.Generator
) -> Iterator[NegativeSampler]:
    """Pair the nodes in `mask` with other nodes, which are drawn by their degrees."""
    graph = context.graph
    out, into = graph.adjacency
    yield build_endpoint_sampler(graph, mask, into.degree + 1, draw_count, rng)
    yield build_endpoint_sampler(graph, out.degree + 1, mask, draw_count, rng)


def _select_negatives(split: Split, samplers: list[NegativeSampler]) -> Pairs:
    """Return the distinct candidates among the drawn pairs that are not held-out edges."""
    graph = split.task.graph
    x, y = map(np.concatenate, zip(*(sampler.pairs for sampler in samplers)))
    keys = sort_unique(graph.encode_edges(x, y))
    edge_keys = np.append(encode_pairs(*graph.list_edges()), graph.encode_edges(*split.test))
    x, y = decode_pairs(keys[~is_in_sorted(np.sort(edge_keys), keys)])
    is_valid = (x != y) & split.task.candidates.is_eligible(x, y)
    return x[is_valid], y[is_valid]
