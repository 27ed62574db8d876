"""The result of one index on all splits of one graph."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._indices.definition import Params
from .._validation import check_integer
from . import curves
from .jackknife import RankedPairs
from .metric import Metric
from .ranking import METRIC_NAMES, MetricName, check_metric_name
from .split_evaluator import SplitResult

MAX_RELATIVE_ERROR = 0.2  # an estimate with a larger standard error is reported as NaN


@dataclass(frozen=True)
class IndexResult:
    """The metrics of one index. ``auc_standard_error`` is ``auc.standard_error``, and so on.

    Attributes
    ----------
    auc, precision, recall, average_precision, mrr, hits, ndcg : Metric
        Precision, recall, hits and NDCG are at `k`.
    shortlist : bool
        Whether those four are of a reranked shortlist.
    params : tuple of dict
        The parameters in each run, with those that the index chose for itself.
    returns_probabilities : bool
        Whether the scores are probabilities.
    """

    auc: Metric
    precision: Metric
    recall: Metric
    average_precision: Metric
    mrr: Metric
    hits: Metric
    ndcg: Metric
    shortlist: bool
    params: tuple[Params, ...] = field(repr=False)
    returns_probabilities: bool = field(repr=False)
    _runs: tuple[RankedPairs, ...] = field(repr=False, compare=False)

    @classmethod
    def from_runs(cls, runs: Sequence[SplitResult]) -> IndexResult:
        return cls(
            **{name: _combine_runs(name, runs) for name in METRIC_NAMES},
            shortlist=any(run.is_shortlist for run in runs),
            params=tuple(run.params for run in runs),
            returns_probabilities=runs[0].returns_probabilities,
            _runs=tuple(run.ranked_pairs for run in runs),
        )

    def __getattr__(self, name: str) -> float:
        metric = name.removesuffix("_standard_error")
        if metric == name or metric not in METRIC_NAMES:
            raise AttributeError(f"'IndexResult' object has no attribute {name!r}")
        return self.get_metric(metric).standard_error

    def get_metric(self, metric: str) -> Metric:
        """Return the metric of that name, or raise `ValueError`."""
        return getattr(self, check_metric_name(metric))

    def compute_roc_curve(self, run: int = 0) -> curves.RocCurve:
        """Return the false and the true positive rates of one run."""
        return curves.compute_roc_curve(self._runs[run].ranking)

    def compute_precision_recall_curve(self, run: int = 0) -> curves.PrecisionRecallCurve:
        """Return the precisions and the recalls of one run."""
        return curves.compute_precision_recall_curve(self._runs[run].ranking)

    def compute_calibration_curve(
        self, run: int = 0, bin_count: int = 10
    ) -> curves.CalibrationCurve:
        """Return the mean score, the test edges and the pairs in bins of one run's ranking.

        Each bin has equally many test edges. Raise `ValueError` unless the scores are
        probabilities, and all pairs were ranked together.
        """
        ranking = self._runs[run].ranking
        if not self.returns_probabilities or ranking.query_count > 1:
            raise ValueError(
                'calibration requires an evaluation of "learned" that ranks all pairs together, '
                "not per node or per test edge"
            )
        return curves.compute_calibration_curve(ranking, check_integer("bin_count", bin_count, 1))

    def compute_jackknife_replicates(self, metric: MetricName) -> np.ndarray:
        """Return the metric's mean over the runs without each group of nodes, for `compare`."""
        return self._replicates[:, METRIC_NAMES.index(metric)]

    @cached_property
    def _replicates(self) -> np.ndarray:
        return np.mean([run.compute_replicates() for run in self._runs], axis=0)


def _combine_runs(name: MetricName, runs: Sequence[SplitResult]) -> Metric:
    values = [run.metrics[name] for run in runs]
    errors = [run.errors[name] for run in runs if name in run.errors]
    if not errors:
        return Metric(values)
    bootstrap_stds, biases = zip(*errors)
    standard_error = math.hypot(*bootstrap_stds, sum(biases)) / len(runs)
    if standard_error > MAX_RELATIVE_ERROR * np.mean(values):
        values = [math.nan] * len(runs)
    return Metric(values, True, standard_error)
