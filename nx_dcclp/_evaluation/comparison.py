"""The result of `compare`."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from .._formatting import Tabular
from .._validation import check_integer
from .export import ReportTable, format_metric_cells
from .metric import Metric
from .significance import PairedDifference, check_confidence

_MIN_PRINTED_P_VALUE = 1e-4


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """The paired difference of two indices, which prints as a table and a conclusion.

    Attributes
    ----------
    a, b : label
        The two indices.
    metric : str
        What was compared.
    difference : float
        The mean of `a` minus that of `b`, so it is positive if `a` is better.
    interval : tuple of float
        The confidence interval of the difference.
    confidence : float
        The level of the interval.
    p_value : float
        The two-sided p-value, for the hypothesis that the two are equally good.
    significant : bool
        Whether the interval excludes 0.
    sampled : bool
        Whether the metric of either index was estimated from a sample of the non-edges.
    """

    a: Hashable
    b: Hashable
    metric: str
    difference: float
    interval: tuple[float, float]
    confidence: float
    p_value: float
    sampled: bool
    _means: tuple[Metric, ...]
    _heading: str
    _method: str = field(compare=False)

    @classmethod
    def from_difference(
        cls,
        means: Mapping[Hashable, Metric],
        difference: PairedDifference,
        confidence: float,
        *,
        metric: str,
        heading: str,
        method: str,
    ) -> Comparison:
        """Test the `difference` between the two `means`. `method` describes its t test."""
        confidence = check_confidence(confidence)
        if difference.is_constant:
            method = "sign test, because the difference does not vary"
        a, b = means
        return cls(
            a,
            b,
            metric,
            difference.mean,
            difference.compute_interval(confidence),
            confidence,
            difference.compute_p_value(),
            any(mean.sampled for mean in means.values()),
            tuple(means.values()),
            heading,
            method,
        )

    @property
    def significant(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0

    def to_latex(self, *, digits: int = 4) -> str:
        """Return the table as a LaTeX ``tabular``, with the higher mean in bold."""
        return self._build_table(digits).to_latex()

    def to_markdown(self, *, digits: int = 4) -> str:
        """Return the table in Markdown, with the higher mean in bold."""
        return self._build_table(digits).to_markdown()

    def _list_rows_and_notes(self) -> tuple[list[list[str]], list[str]]:
        return self._build_table(4).to_text()

    def _build_table(self, digits: int) -> ReportTable:
        digits = check_integer("digits", digits, 0)
        level = f"{100 * self.confidence:g}%"
        low, high = self.interval
        is_tiny = self.p_value < _MIN_PRINTED_P_VALUE
        statistics = [
            f"{self.difference:+.{digits}f}",
            f"[{low:+.{digits}f}, {high:+.{digits}f}]",
            f"<{_MIN_PRINTED_P_VALUE}" if is_tiny else f"{self.p_value:.4f}",
        ]
        caveats = []
        if self.sampled:
            statistics = [f"~{text}" for text in statistics]
            caveats.append("~ estimated from sampled non-edges")
        better = self.a if self.difference > 0 else self.b
        conclusion = f"{better} is better" if self.significant else "no difference is shown"
        return ReportTable(
            ["metric", str(self.a), str(self.b), "difference", f"{level} interval", "p"],
            [[self._heading, *format_metric_cells(self._means, digits), *statistics]],
            [f"at {level} confidence, {conclusion}", self._method],
            caveats,
        )


def check_label(label: Hashable, labels: Iterable[Hashable]) -> None:
    known = list(labels)  # a list also accepts an unhashable argument
    if label not in known:
        raise ValueError(
            f"no index is labeled {label!r}: choose from {', '.join(map(repr, known))}"
        )


def select_compared_metrics(
    metrics: Mapping[Hashable, Metric], a: Hashable, b: Hashable, heading: str
) -> dict[Hashable, Metric]:
    """Return the metrics of `a` and `b`, or raise `ValueError` if they cannot be compared."""
    for label in a, b:
        check_label(label, metrics)
        if math.isnan(metrics[label]):
            raise ValueError(
                f"the {heading} of {label!r} is NaN, because the sample of non-edges was too small "
                "to estimate it: raise max_pairs, or compare another metric"
            )
    if a == b:
        raise ValueError(f"name two different indices, not {a!r} twice")
    return {a: metrics[a], b: metrics[b]}
