"""The result of `evaluate` for a mapping of graphs."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import numpy as np
lazy from scipy.stats import rankdata

from .comparison import Comparison, check_label, select_compared_metrics
from .export import ReportTable, format_metric_cells
from .exportable import ExportableResult, Record, RowPValues, TableOptions, iter_caveats
from .metric import EQUALITY_DECIMALS, Metric, average_metrics, format_metric_name
from .ranking import MetricName, check_metric_name
from .report import Evaluation
from .significance import estimate_mean_difference


class Evaluations(ExportableResult[Evaluation]):
    """A mapping from each graph's name to its `Evaluation`, which prints as one table of AUC."""

    def __init__(self, evaluations: dict[Hashable, Evaluation]) -> None:
        super().__init__(evaluations)
        self._first = next(iter(evaluations.values()))

    @property
    def labels(self) -> list[Hashable]:
        return self._first.labels

    def mean(self, metric: str = "auc") -> dict[Hashable, Metric]:
        """Return each index's mean over the graphs, whose own means are its ``.values``.

        A graph where the metric of any index is NaN is omitted for all of them.
        """
        rows = self._select_complete_rows(metric).values()
        if not rows:
            return dict.fromkeys(self.labels, Metric([math.nan], True, math.nan))
        return {label: average_metrics([row[label] for row in rows]) for label in self.labels}

    def mean_rank(self, metric: str = "auc") -> dict[Hashable, Metric]:
        """Return each index's mean rank over the same graphs as `mean`.

        The best on a graph has rank 1, and indices that tie share the mean of their ranks.
        If any value is an estimate, all the ranks are ``.sampled``, with no standard error.
        """
        means = self.mean(metric)
        values = np.round([mean.values for mean in means.values()], EQUALITY_DECIMALS)
        is_sampled = any(mean.sampled for mean in means.values())
        return {
            label: Metric(ranks, is_sampled, math.nan if is_sampled else 0.0)
            for label, ranks in zip(means, rankdata(-values, axis=0).tolist())
        }

    def compare(
        self, a: Hashable, b: Hashable, metric: str = "auc", *, confidence: float = 0.95
    ) -> Comparison:
        """Test whether two indices differ on graphs like these, by a paired t test over graphs.

        Each graph gives one difference, so the graphs should be independent of each other. For
        a single one, use ``result[name].compare``, which has the same parameters.
        """
        metric = check_metric_name(metric)
        if len(self) < 2:
            raise ValueError("one graph has no variance over graphs: use result[name].compare")
        for label in a, b:
            check_label(label, self.labels)
        heading = format_metric_name(metric, self._first.k)
        rows = []
        for name, evaluation in self.items():
            with add_graph_context(name):
                rows.append(select_compared_metrics(evaluation.get_metrics(metric), a, b, heading))
        means = {label: average_metrics([row[label] for row in rows]) for label in (a, b)}
        difference = estimate_mean_difference(means[a].values, means[b].values)
        method = f"paired t test over {len(self)} graphs"
        return Comparison.from_difference(
            means, difference, confidence, metric=metric, heading=heading, method=method
        )

    def to_records(self) -> list[Record]:
        """Return the records of every graph, each with its name under "graph"."""
        return [
            {"graph": name, **record}
            for name, evaluation in self.items()
            for record in evaluation.to_records()
        ]

    def _select_complete_rows(self, metric: str) -> dict[Hashable, dict[Hashable, Metric]]:
        """Return the metric by graph and label, for the graphs on which none is NaN."""
        rows = {name: evaluation.get_metrics(metric) for name, evaluation in self.items()}
        return {name: row for name, row in rows.items() if not any(map(math.isnan, row.values()))}

    def _list_rows_and_notes(self) -> tuple[list[list[str]], list[str]]:
        return self._build_table(TableOptions()).to_text()

    def _build_table(self, options: TableOptions) -> ReportTable:
        metric = options.metric or "auc"
        k = self._first.k
        rows = [
            [str(name), *evaluation._format_cells(metric, options)]
            for name, evaluation in self.items()
        ]
        ranks = list(self.mean_rank(metric).values())
        summary_rows = [
            ["mean", *format_metric_cells(list(self.mean(metric).values()), options.digits)],
            ["mean rank", *format_metric_cells(ranks, 2, is_lower_better=True)],
        ]
        caveats = list(iter_caveats(list(self.values()), [metric], k))
        complete_rows = self._select_complete_rows(metric)
        if incomplete_names := [str(name) for name in self if name not in complete_rows]:
            caveats.append(f"the means and ranks leave out {', '.join(incomplete_names)}")
        header = [format_metric_name(metric, k), *map(str, self.labels)]
        method_notes = list(self._iter_method_notes(options.std))
        return ReportTable(header, rows, method_notes, caveats, summary_rows)

    def _compute_p_values(self, metric: MetricName | None, baseline: Hashable) -> list[RowPValues]:
        rows = []
        for name, evaluation in self.items():
            with add_graph_context(name):
                rows += evaluation._compute_p_values(metric or "auc", baseline)
        return rows

    def _iter_method_notes(self, std: bool) -> Iterator[str]:
        """Yield how the graphs were split, with their names if that differs."""
        names_by_note: dict[str, list[str]] = {}
        for name, evaluation in self.items():
            names_by_note.setdefault(evaluation._describe_runs(std), []).append(str(name))
        for note, names in names_by_note.items():
            yield note if len(names_by_note) == 1 else f"on {', '.join(names)}: {note}"
        for name, evaluation in self.items():
            if evaluation.left_out:
                yield f"on {name}: {evaluation._describe_left_out()}"


@contextmanager
def add_graph_context(name: Hashable) -> Iterator[None]:
    """Add the name of a graph to any exception, and keep its type."""
    try:
        yield
    except Exception as error:
        if error.args == (str(error),):
            error.args = (f"graph {name!r}: {error}",)
        else:  # the arguments are data, such as the key of a KeyError or the errno of an OSError
            error.add_note(f"in graph {name!r}")
        raise
