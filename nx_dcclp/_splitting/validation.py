"""Labeled pairs on which to choose the parameters of an index: held-out edges, and non-edges."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._data.pairs import Pairs
from .._data.statistics import GraphStatistics
from .._kernels.heap import compute_tie_key
from .candidates import Candidates
from .task import VALIDATION_FRACTION, Split, Task

MAX_POSITIVES = 5_000  # from each split
MIN_EDGE_COUNT = 5


class ValidationSet(NamedTuple):
    """Pairs to score on the graph of `stats`. The first `positive_count` of them are edges."""

    stats: GraphStatistics
    pairs: Pairs
    positive_count: int


def get_split_error(task: Task) -> str | None:
    """Return the reason why `task` has no validation sets, or None if it has."""
    edge_count = task.sampler.eligible_count
    if edge_count < MIN_EDGE_COUNT:
        return (
            f"the graph is too small to tune on: it has {edge_count} usable edges and needs "
            f"{MIN_EDGE_COUNT}"
        )
    if task.candidates.count(task.graph.out) == 0:
        return "the graph has no non-edges to rank its edges against"
    return None


def iter_validation_sets(
    stats: GraphStatistics,
    task: Task,
    max_splits: int,
    max_negatives: int,
    rng: np.random.Generator,
) -> Iterator[ValidationSet]:
    """Yield as many splits as give MAX_POSITIVES edges, with `max_negatives` in all together."""
    edge_count = task.sampler.get_sample_size(VALIDATION_FRACTION)
    split_count = min(max(MAX_POSITIVES // edge_count, 1), max_splits)
    splits = _apply_isolation_rule(task.iter_validation_splits(split_count, edge_count, rng))
    for split in stats.workers.track_progress(splits, "splits", split_count):
        training_stats = GraphStatistics(split.task.graph, stats.workers)
        negative_count = max_negatives // split_count
        yield _sample_pairs(training_stats, split.test, split.negatives, negative_count, rng)


def _apply_isolation_rule(splits: Iterable[Split]) -> Iterator[Split]:
    """Yield the splits that still have both classes under the rule.

    If none has, as in a star, yield them unchanged, so that an index can be fitted on any graph.
    """
    rejected: list[Split] | None = []
    for split in splits:
        restricted = split.apply_isolation_rule()
        if restricted.has_both_classes:
            rejected = None
            yield restricted
        elif rejected is not None:
            rejected.append(split)
    yield from rejected or ()


def sample_training_set(
    stats: GraphStatistics, task: Task, max_negatives: int, rng: np.random.Generator
) -> ValidationSet:
    """Return a set whose positives are edges that remain in the graph."""
    sampler = task.with_keep_connected(False).sampler
    edges = sampler.sample(sampler.eligible_count, rng)
    return _sample_pairs(stats, edges, task.candidates, max_negatives, rng)


def _sample_pairs(
    stats: GraphStatistics,
    edges: Pairs,
    non_edges: Candidates,
    max_negatives: int,
    rng: np.random.Generator,
) -> ValidationSet:
    selected = rng.permutation(len(edges[0]))[:MAX_POSITIVES]
    if non_edges.count(stats.out) <= max_negatives:
        x, y = non_edges.list_pairs(stats.out)
    else:
        x, y = non_edges.sample(stats.graph, max_negatives, rng)
    pairs = np.append(edges[0][selected], x), np.append(edges[1][selected], y)
    return ValidationSet(stats, pairs, len(selected))


def compute_false_positive_rates(
    positive_scores: np.ndarray, negative_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the fraction of negatives above each distinct positive score, and that score's count.

    The scores are in descending order, and a tied negative counts as half.
    """
    positive_keys, counts = np.unique(compute_tie_key(positive_scores), return_counts=True)
    negative_keys = compute_tie_key(negative_scores)
    negative_keys.sort()
    below = negative_keys.searchsorted(positive_keys)
    not_above = negative_keys.searchsorted(positive_keys, "right")
    rates = (len(negative_keys) - (below + not_above) / 2) / len(negative_keys)
    return rates[::-1], counts[::-1]
