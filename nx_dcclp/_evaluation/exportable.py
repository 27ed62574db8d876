"""What the results for one graph and for several have in common: exports, and their notes."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._formatting import Tabular
from .._validation import check_flag, check_integer, import_extra
from .comparison import check_label
from .export import SIGNIFICANCE_MARK, DataFrame, ReportTable
from .index_result import IndexResult
from .metric import format_metric_name
from .ranking import METRIC_NAMES, METRICS_AT_K, MetricName, check_metric_name
from .significance import apply_holm_correction, check_confidence

type Record = dict[str, Hashable]
# For one row of a table: the p-value of each index against the baseline, or None if untested.
type RowPValues = list[float | None]


class TableOptions(NamedTuple):
    """The validated arguments of `ExportableResult.to_latex` that choose and format the values."""

    metric: MetricName | None = None
    digits: int = 4
    std: bool = False


class ExportableResult[Value](Tabular, Mapping[Hashable, Value]):
    """A mapping that exports as records and as a table with a column for each index."""

    def __init__(self, results: dict[Hashable, Value]) -> None:
        self._results = results

    def __getitem__(self, key: Hashable) -> Value:
        return self._results[key]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    @abstractmethod
    def labels(self) -> list[Hashable]:
        """The labels of the indices."""

    @abstractmethod
    def to_records(self) -> list[Record]:
        """Return a dict for each index and run."""

    @abstractmethod
    def _build_table(self, options: TableOptions) -> ReportTable: ...

    @abstractmethod
    def _compute_p_values(self, metric: MetricName | None, baseline: Hashable) -> list[RowPValues]:
        """Return the p-values for each of the `rows` of `_build_table`."""

    def to_pandas(self) -> DataFrame:
        """Return `to_records` as a DataFrame. This needs the "pandas" extra."""
        frame = import_extra("pandas", "pandas").DataFrame(self.to_records())
        return frame.astype({name: float for name in METRIC_NAMES if name in frame})

    def to_latex(
        self,
        metric: str | None = None,
        *,
        digits: int = 4,
        std: bool = False,
        baseline: Hashable = None,
        confidence: float = 0.95,
    ) -> str:
        """Return a LaTeX ``tabular`` for the booktabs package. This needs the "pandas" extra.

        Each index has a column, and the best of each row is in bold, with any that print alike.

        Parameters
        ----------
        metric : str, optional
            The one to show. By default one graph has a row for each metric that it prints, and
            several graphs show "auc".
        digits : int, default 4
            The number of decimals.
        std : bool, default False
            Whether to add the standard deviation over the runs.
        baseline : label, optional
            Mark with † the values that differ significantly from this index's on the same graph,
            by `compare` with Holm's correction for all the tests in the table.
        confidence : float, default 0.95
            The probability that no mark in the table is a false positive is at least this.
        """
        return self._build_export(metric, digits, std, baseline, confidence).to_latex()

    def to_markdown(
        self,
        metric: str | None = None,
        *,
        digits: int = 4,
        std: bool = False,
        baseline: Hashable = None,
        confidence: float = 0.95,
    ) -> str:
        """Return the table of `to_latex` in Markdown. This needs the "pandas" extra."""
        return self._build_export(metric, digits, std, baseline, confidence).to_markdown()

    def _build_export(
        self, metric: str | None, digits: int, std: bool, baseline: Hashable, confidence: float
    ) -> ReportTable:
        name = None if metric is None else check_metric_name(metric)
        confidence = check_confidence(confidence)
        options = TableOptions(name, check_integer("digits", digits, 0), check_flag("std", std))
        table = self._build_table(options)
        if baseline is None:
            return table
        check_label(baseline, self.labels)
        return _mark_significant(
            table, self._compute_p_values(name, baseline), baseline, confidence
        )


def _mark_significant(
    table: ReportTable, p_values: list[RowPValues], baseline: Hashable, confidence: float
) -> ReportTable:
    tests = {
        (row, column): p_value
        for row, row_p_values in enumerate(p_values)
        for column, p_value in enumerate(row_p_values, 1)
        if p_value is not None
    }
    rows = [list(row) for row in table.rows]
    flags = apply_holm_correction(list(tests.values()), confidence)
    for (row, column), is_significant in zip(tests, flags):
        if is_significant:
            cell = rows[row][column]
            rows[row][column] = type(cell)(cell + SIGNIFICANCE_MARK)  # a bold cell stays bold
    note = (
        f"{SIGNIFICANCE_MARK} differs from {baseline} at {100 * confidence:g}% confidence, with "
        f"Holm's correction for {len(tests)} {'test' if len(tests) == 1 else 'tests'}"
    )
    return replace(table, rows=rows, caveats=[*table.caveats, note])


def iter_caveats(
    graph_results: Sequence[Mapping[Hashable, IndexResult]], names: Sequence[MetricName], k: int
) -> Iterator[str]:
    """Yield the notes that a table of these metrics needs, given the results on each graph."""
    results = [result for by_label in graph_results for result in by_label.values()]
    error_texts = []
    has_nan = False
    for name in names:
        metrics = [result.get_metric(name) for result in results]
        has_nan |= any(map(math.isnan, metrics))
        estimates = [metric for metric in metrics if metric.sampled and not math.isnan(metric)]
        if estimates:
            max_error = max(metric.standard_error for metric in estimates)
            error_texts.append(f"{format_metric_name(name, k)} {max_error:.2g}")
    if error_texts:
        yield f"~ estimated from sampled non-edges; standard errors ≤ {', '.join(error_texts)}"
    if has_nan:
        yield (
            "n/a: too few of the sampled non-edges rank near the top for an estimate; raise "
            "max_pairs, or pass fewer sources"
        )
    if set(METRICS_AT_K).isdisjoint(names):
        return
    for label in graph_results[0]:
        if count := sum(by_label[label].shortlist for by_label in graph_results):
            scope = f" on {count} of the graphs" if len(graph_results) > 1 else ""
            yield f"for {label}{scope}, the metrics at {k} are of its reranked shortlist"
