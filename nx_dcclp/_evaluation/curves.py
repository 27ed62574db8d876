"""The ROC, precision-recall and calibration curves of a ranking."""

from typing import NamedTuple

import numpy as np

from .._data.pairs import find_run_offsets
from .ranking import Ranking


class RocCurve(NamedTuple):
    """The vertices of a polyline from (0, 0) to (1, 1), whose area is the AUC."""

    false_positive_rates: np.ndarray
    true_positive_rates: np.ndarray


class PrecisionRecallCurve(NamedTuple):
    """A step function whose area is the average precision. A precision holds up to its recall."""

    precisions: np.ndarray
    recalls: np.ndarray


class CalibrationCurve(NamedTuple):
    """Arrays of shape (bin_count,), by descending score. The pairs include the positives."""

    mean_scores: np.ndarray
    positive_counts: np.ndarray
    pair_counts: np.ndarray


def compute_roc_curve(ranking: Ranking) -> RocCurve:
    """Return the mean curve of the queries that have negatives.

    A tie is a diagonal segment. With several queries it is a step at the midpoint, of equal area.
    """
    negative_counts = ranking.repeat_per_threshold(ranking.negative_counts)
    kept = np.flatnonzero(negative_counts)
    starts = ranking.negatives_above[kept] / negative_counts[kept]
    stops = starts + ranking.negatives_tied[kept] / negative_counts[kept]
    if ranking.query_count > 1:
        starts = stops = (starts + stops) / 2
    order = np.argsort(starts + stops, kind="stable")
    positive_counts = ranking.repeat_per_threshold(ranking.sum_over_positives(1))
    increments = (ranking.positives / positive_counts)[kept][order]
    heights = increments.cumsum()
    x = np.column_stack([starts[order], stops[order]]).ravel()
    y = np.column_stack([heights - increments, heights]).ravel() / heights[-1]
    return RocCurve(np.concatenate([[0], x, [1]]), np.concatenate([[0], y, [1]]))


def compute_precision_recall_curve(ranking: Ranking) -> PrecisionRecallCurve:
    """Return the mean curve of the queries."""
    positives_above = ranking.count_positives_above()
    precisions = ranking.compute_precisions(positives_above)
    start_recalls = positives_above / ranking.repeat_per_threshold(ranking.sum_over_positives(1))
    increments = precisions - np.where(positives_above > 0, np.roll(precisions, 1), 0)
    recalls, step_indices = np.unique(start_recalls, return_inverse=True)
    mean_precisions = np.bincount(step_indices, increments).cumsum() / ranking.query_count
    return PrecisionRecallCurve(mean_precisions, np.append(recalls[1:], 1))


def compute_calibration_curve(ranking: Ranking, bin_count: int) -> CalibrationCurve:
    """Divide a ranking with one query into at most `bin_count` bins of equally many positives.

    A negative between two thresholds is assigned their geometric mean as its score.
    """
    thresholds = ranking.thresholds
    previous_ties = np.append(0, ranking.negatives_tied[:-1])
    between_counts = np.diff(ranking.negatives_above, prepend=0) - previous_ties
    between_scores = np.sqrt(thresholds * np.append(thresholds[0], thresholds[:-1]))
    tie_sizes = ranking.positives + ranking.negatives_tied
    bins = ranking.count_positives_above() * bin_count // ranking.positives.sum()
    starts = find_run_offsets(bins)[:-1]
    score_sums = np.add.reduceat(tie_sizes * thresholds + between_counts * between_scores, starts)
    pair_counts = np.add.reduceat(tie_sizes + between_counts, starts)
    positive_counts = np.add.reduceat(ranking.positives, starts)
    return CalibrationCurve(score_sums / pair_counts, positive_counts, pair_counts)
