"""The result of `evaluate` for one graph."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from .._splitting.task import format_left_out
from .comparison import Comparison, select_compared_metrics
from .export import ReportTable, format_metric_cells
from .exportable import ExportableResult, Record, RowPValues, TableOptions, iter_caveats
from .index_result import IndexResult
from .jackknife import estimate_variance
from .metric import Metric, format_metric, format_metric_name
from .ranking import METRIC_NAMES, MetricName, check_metric_name
from .significance import PairedDifference, estimate_mean_difference


@dataclass(frozen=True, kw_only=True)
class SplitSummary:
    """What a report says about the splits, and what `compare` needs to know of them.

    Attributes
    ----------
    description : str
        As in `SplitPlan`.
    test_edge_counts : list of int
        For each run.
    group_count : int
        The groups of the jackknife that have nodes.
    unit_count : int
        From `count_units`.
    """

    description: str
    test_edge_counts: list[int]
    left_out: dict[str, int]
    has_given_negatives: bool
    group_count: int
    unit_count: int


class Evaluation(ExportableResult[IndexResult]):
    """A mapping from each label to its `IndexResult`, which prints as a table.

    Attributes
    ----------
    runs, k, test_edges : int
        The number of splits, the cutoff of the metrics at k, and the mean number of test edges.
    per_node : bool
        Whether each source's candidates were ranked separately.
    left_out : dict
        The number of held-out or later edges that were not ranked, over all splits, by reason.
    """

    def __init__(
        self, results: dict[Hashable, IndexResult], summary: SplitSummary, k: int, per_node: bool
    ) -> None:
        super().__init__(results)
        self._summary = summary
        self.k = k
        self.per_node = per_node
        self.runs = len(summary.test_edge_counts)
        self.test_edges = round(sum(summary.test_edge_counts) / self.runs)
        self.left_out = summary.left_out

    @property
    def labels(self) -> list[Hashable]:
        return list(self._results)

    def get_metrics(self, metric: str) -> dict[Hashable, Metric]:
        """Return one metric of every index, by label."""
        return {label: result.get_metric(metric) for label, result in self.items()}

    def compare(
        self, a: Hashable, b: Hashable, metric: str = "auc", *, confidence: float = 0.95
    ) -> Comparison:
        """Test whether two indices differ on this graph by more than chance.

        This is a t test whose standard error comes from a jackknife over groups of nodes. It
        applies to every kind of split, and to a single run.

        Parameters
        ----------
        a, b : label
            Two of the indices.
        metric : str, default "auc"
            Or "precision", "recall", "average_precision", "mrr", "hits" or "ndcg".
        confidence : float, default 0.95
            The level of the interval.

        Returns
        -------
        Comparison
            With ``.difference`` (`a` minus `b`), ``.interval``, ``.p_value`` and ``.significant``.

        Raises
        ------
        ValueError
            If a label or the metric is unknown, the metric is NaN, or there is only one test edge.

        Examples
        --------
        >>> import networkx as nx
        >>> from nx_dcclp import evaluate
        >>> result = evaluate(nx.les_miserables_graph(), ["ra", "pa"], seed=0)
        >>> result.compare("ra", "pa").significant
        True
        """
        name = check_metric_name(metric)
        heading = format_metric_name(name, self.k)
        means = select_compared_metrics(self.get_metrics(name), a, b, heading)
        if self._summary.unit_count < 2:
            raise ValueError("compare requires at least 2 distinct test edges, but there is only 1")
        method = f"t test by a jackknife over {self._summary.group_count} groups of nodes"
        difference = self._estimate_difference(a, b, name)
        return Comparison.from_difference(
            means, difference, confidence, metric=name, heading=heading, method=method
        )

    def _estimate_difference(self, a: Hashable, b: Hashable, name: MetricName) -> PairedDifference:
        summary = self._summary
        first = self[a].get_metric(name)
        second = self[b].get_metric(name)
        over_runs = estimate_mean_difference(first.values, second.values)
        replicates = self[a].compute_jackknife_replicates(name)
        replicates = replicates - self[b].compute_jackknife_replicates(name)
        # The jackknife keeps each fit fixed, so it misses randomness that shifts a whole run.
        variance = max(
            estimate_variance(replicates[: summary.group_count]), over_runs.standard_error**2
        )
        error = math.hypot(math.sqrt(variance), first.standard_error, second.standard_error)
        unit_count = min(summary.group_count, summary.unit_count)
        return PairedDifference(over_runs.mean, error, unit_count)

    def to_records(self) -> list[Record]:
        """Return a dict for each index and run, with the metrics of the table.

        "sampled" names those that are estimates. One that could not be estimated is None.
        """
        records: list[Record] = []
        for label, result in self.items():
            metrics = {name: result.get_metric(name) for name in self._list_metric_names()}
            sampled = " ".join(name for name, metric in metrics.items() if metric.sampled)
            for run in range(self.runs):
                values: Record = {
                    name: None if math.isnan(metric) else metric.values[run]
                    for name, metric in metrics.items()
                }
                records.append({"index": label, "run": run, **values, "sampled": sampled})
        return records

    def _describe_runs(self, std: bool, with_test_edges: bool = False) -> str:
        """Return the note that says how the values were obtained."""
        summary = self._summary
        text = "1 run"
        if self.runs > 1:
            text = f"mean{' ± standard deviation' if std else ''} over {self.runs} runs"
        if with_test_edges:
            text += ", each with " if self.runs > 1 else " with "
            if len(set(summary.test_edge_counts)) > 1:
                text += "about "
            text += f"{self.test_edges:,} test edges"
        if summary.description:
            text += f", {summary.description}"
        return f"{text}, ranked per node" if self.per_node else text

    def _describe_left_out(self) -> str:
        """Return the note for `left_out`, which must not be empty."""
        return f"test edges left out: {format_left_out(self.left_out)}"

    def _list_metric_names(self, metric: MetricName | None = None) -> tuple[MetricName, ...]:
        """Return `metric` or the defaults. Among all non-edges, MRR and hits are close to 0."""
        if metric is not None:
            return (metric,)
        if self.per_node or self._summary.has_given_negatives:
            return METRIC_NAMES
        return "auc", "precision", "recall", "average_precision"

    def _list_method_notes(self, std: bool) -> list[str]:
        notes = [self._describe_runs(std, with_test_edges=True)]
        if self.left_out:
            notes.append(self._describe_left_out())
        return notes

    def _list_rows_and_notes(self) -> tuple[list[list[str]], list[str]]:
        names = self._list_metric_names()
        rows = [["index", *(format_metric_name(name, self.k) for name in names)]]
        for label, result in self.items():
            cells = [format_metric(result.get_metric(name), 4, self.runs > 1) for name in names]
            rows.append([str(label), *cells])
        return rows, [*self._list_method_notes(True), *iter_caveats([self], names, self.k)]

    def _build_table(self, options: TableOptions) -> ReportTable:
        names = self._list_metric_names(options.metric)
        rows = [
            [format_metric_name(name, self.k), *self._format_cells(name, options)] for name in names
        ]
        caveats = list(iter_caveats([self], names, self.k))
        header = ["metric", *map(str, self)]
        return ReportTable(header, rows, self._list_method_notes(options.std), caveats)

    def _format_cells(self, metric: MetricName, options: TableOptions) -> list[str]:
        """Return a table cell for each index."""
        metrics = list(self.get_metrics(metric).values())
        return format_metric_cells(metrics, options.digits, options.std and self.runs > 1)

    def _compute_p_values(self, metric: MetricName | None, baseline: Hashable) -> list[RowPValues]:
        return [
            [self._compute_p_value(label, baseline, name) for label in self]
            for name in self._list_metric_names(metric)
        ]

    def _compute_p_value(
        self, label: Hashable, baseline: Hashable, name: MetricName
    ) -> float | None:
        metrics = self.get_metrics(name)
        if label == baseline or math.isnan(metrics[label] - metrics[baseline]):
            return None
        return self.compare(label, baseline, name).p_value
