"""The value of a metric, with its spread and its sampling error."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from .ranking import MetricName

EQUALITY_DECIMALS = 12  # values that agree to this many decimals differ only by rounding


class Metric(float):
    """A metric's mean over the runs, as a float that also has the details.

    It is NaN if a sample could not estimate it.

    Attributes
    ----------
    mean, std : float
        The mean and the sample standard deviation, which is 0 for one run.
    values : tuple of float
        The value in each run.
    sampled : bool
        Whether it was estimated from a sample of the non-edges.
    standard_error : float
        The error that sampling adds to the mean; 0 if it is exact.
    """

    def __new__(cls, values: Sequence[float], *_: object) -> Metric:
        return super().__new__(cls, math.fsum(values) / len(values))

    def __init__(
        self, values: Sequence[float], sampled: bool = False, standard_error: float = 0.0
    ) -> None:
        self.values = tuple(values)
        self.sampled = sampled
        self.standard_error = standard_error
        self.mean = float(self)
        self.std = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0

    def __reduce__(self) -> tuple[type[Metric], tuple[tuple[float, ...], bool, float]]:
        return Metric, (self.values, self.sampled, self.standard_error)

    def __array_function__(
        self,
        func: Callable[..., object],
        types: Collection[type],
        args: Sequence[object],
        kwargs: Mapping[str, object],
    ) -> object:
        """Act as a plain float in NumPy, which would otherwise call `mean` and `std` as methods."""
        keywords = {name: _convert_to_floats(value) for name, value in kwargs.items()}
        return func(*map(_convert_to_floats, args), **keywords)


def _convert_to_floats(value: object) -> object:
    if type(value) is list or type(value) is tuple:
        return type(value)(map(_convert_to_floats, value))
    return float(value) if isinstance(value, Metric) else value


def average_metrics(metrics: Sequence[Metric]) -> Metric:
    """Return the mean of independent metrics, whose own means become its `values`."""
    error = math.hypot(*(metric.standard_error for metric in metrics)) / len(metrics)
    is_sampled = any(metric.sampled for metric in metrics)
    return Metric([metric.mean for metric in metrics], is_sampled, error)


def format_metric(metric: Metric, digits: int, std: bool = False) -> str:
    """Return the text of a table cell. An estimate starts with "~"."""
    if math.isnan(metric):
        return "n/a"
    prefix = "~" if metric.sampled else ""
    suffix = f" ± {metric.std:.{digits}f}" if std else ""
    return f"{prefix}{metric.mean:.{digits}f}{suffix}"


def format_metric_name(metric: MetricName, k: int) -> str:
    """Return the heading of a metric in tables and plots."""
    return {
        "auc": "AUC",
        "precision": f"precision@{k}",
        "recall": f"recall@{k}",
        "average_precision": "avg precision",
        "mrr": "MRR",
        "hits": f"hits@{k}",
        "ndcg": f"NDCG@{k}",
    }[metric]
