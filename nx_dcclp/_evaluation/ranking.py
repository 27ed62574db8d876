"""The ranks of the test edges among the negatives, and the metrics that follow from them.

Pairs compete within a *query*: all of them in one, or one for each source or each test edge. The
distinct scores of a query's positives are its *thresholds*. The numbers of pairs above and at each
threshold determine every metric and curve.
"""

import math
from typing import Literal, NamedTuple, get_args

import numpy as np

type MetricName = Literal["auc", "precision", "recall", "average_precision", "mrr", "hits", "ndcg"]

METRIC_NAMES: tuple[MetricName, ...] = get_args(MetricName.__value__)
METRICS_AT_K: tuple[MetricName, ...] = ("precision", "recall", "hits", "ndcg")


class Cutoff(NamedTuple):
    """The `k` of the metrics at k. If `is_strict`, a hit must score above the k-th negative."""

    k: int
    is_strict: bool = False


class Ranking(NamedTuple):
    """Counts for the thresholds of all queries, by query and then by descending score.

    The counts may have a leading axis, for resampled copies of one ranking. Counts of negatives are
    fractional if they are estimated.

    Attributes
    ----------
    query_offsets : array of shape (query_count + 1,)
        Where the thresholds of each query start, followed by threshold_count.
    thresholds : array of shape (threshold_count,)
        As tie keys.
    positives, negatives_above, negatives_tied : arrays of shape (..., threshold_count)
        The positives at each threshold, and the negatives of its query above it and at it.
    negative_counts : array of shape (..., query_count)
    """

    query_offsets: np.ndarray
    thresholds: np.ndarray
    positives: np.ndarray
    negatives_above: np.ndarray
    negatives_tied: np.ndarray
    negative_counts: np.ndarray

    @property
    def query_count(self) -> int:
        return len(self.query_offsets) - 1

    def repeat_per_threshold(self, query_values: np.ndarray) -> np.ndarray:
        """Expand shape (..., query_count) to (..., threshold_count)."""
        return query_values.repeat(self.query_offsets[1:] - self.query_offsets[:-1], axis=-1)

    def sum_over_positives(self, values: np.ndarray | int) -> np.ndarray:
        """Sum the value at each positive's threshold, to shape (..., query_count)."""
        return np.add.reduceat(self.positives * values, self.query_offsets[:-1], axis=-1)

    def count_positives_above(self) -> np.ndarray:
        """Count the positives of the same query above each threshold."""
        preceding = self.positives.cumsum(axis=-1) - self.positives
        return preceding - self.repeat_per_threshold(preceding[..., self.query_offsets[:-1]])

    def compute_precisions(self, positives_above: np.ndarray) -> np.ndarray:
        """Return the precision of the pairs at or above each threshold."""
        retrieved = positives_above + self.positives
        return retrieved / np.maximum(retrieved + self.negatives_above + self.negatives_tied, 1)

    @np.errstate(invalid="ignore", divide="ignore")
    def compute_metrics(self, cutoff: Cutoff) -> np.ndarray:
        """Return the METRIC_NAMES, with shape (..., 7).

        MRR and hits are means over the positives. The others are means over the queries for which
        they are defined, and NaN if there is none.
        """
        k = cutoff.k
        positive_counts = self.sum_over_positives(1)
        positives_above = self.count_positives_above()
        ranks = 1 + self.negatives_above + self.negatives_tied / 2
        is_hit = self.negatives_above + self.negatives_tied < k if cutoff.is_strict else ranks <= k

        # Tied pairs are in random order, so each gets an equal share of their positions up to k.
        pairs_above = positives_above + self.negatives_above
        tie_sizes = np.maximum(self.positives + self.negatives_tied, 1)
        starts = np.minimum(pairs_above, k)
        stops = np.minimum(pairs_above + tie_sizes, k)
        retrieved = self.sum_over_positives((stops - starts) / tie_sizes)
        ideal_stops = np.minimum(positive_counts, k)
        positions, gains = _tabulate_dcg(max(stops.max(), ideal_stops.max()))
        tie_gains = np.interp(stops, positions, gains) - np.interp(starts, positions, gains)

        query_metrics = np.array(
            [
                1 - self.sum_over_positives(ranks - 1) / (positive_counts * self.negative_counts),
                retrieved / np.minimum(k, positive_counts + self.negative_counts),
                retrieved / positive_counts,
                self.sum_over_positives(self.compute_precisions(positives_above)) / positive_counts,
                self.sum_over_positives(tie_gains / tie_sizes) / gains[ideal_stops],
            ]
        )
        is_defined = (positive_counts > 0) & np.isfinite(query_metrics)
        sums = np.where(is_defined, query_metrics, 0).sum(axis=-1)
        auc, precision, recall, average_precision, ndcg = sums / is_defined.sum(axis=-1)
        total = positive_counts.sum(axis=-1)
        mrr = (self.positives / ranks).sum(axis=-1) / total
        hits = (self.positives * is_hit).sum(axis=-1) / total
        return np.array([auc, precision, recall, average_precision, mrr, hits, ndcg]).T


def _tabulate_dcg(max_position: float) -> tuple[np.ndarray, np.ndarray]:
    """Return 0, 1, … up to `max_position`, and the DCG of that many positives at the top."""
    positions = np.arange(math.ceil(max_position) + 1)
    gains = np.zeros(len(positions))
    np.cumsum(1 / np.log2(positions[1:] + 1), out=gains[1:])
    return positions, gains


def check_metric_name(metric: str) -> MetricName:
    if metric not in METRIC_NAMES:
        raise ValueError(f"metric must be one of {', '.join(METRIC_NAMES)}, not {metric!r}")
    return metric
