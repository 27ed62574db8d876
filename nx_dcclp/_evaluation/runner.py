"""Fit and evaluate every index on every split of one graph."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import NamedTuple

import networkx as nx
import numpy as np

from .._data.statistics import GraphStatistics
from .._indices.custom import FunctionModel, LinkPredictor, PathIndex
from .._indices.definition import Params
from .._parallel import Workers
from .._registry import check_candidates, get_definition, select_compared_indices
from .._splitting.given import SharedNegatives
from .._splitting.holdout import copy_without_edges
from .._splitting.plan import GivenSplit, RunSeeds, SplitPlan
from .._splitting.task import Split
from .entries import Entry
from .index_result import IndexResult
from .jackknife import (
    GROUP_COUNT,
    SamplingUnits,
    assign_node_groups,
    count_units,
    list_sampling_units,
)
from .queries import Queries
from .ranking import Cutoff
from .report import Evaluation, SplitSummary
from .split_evaluator import SplitEvaluator, SplitResult

_MAX_PARALLEL_RUN_EDGES = 100_000  # up to this, each thread takes whole runs


class EvaluationSettings(NamedTuple):
    """The validated options of `evaluate` that do not affect the splits."""

    k: int
    per_node: bool
    max_pairs: int
    workers: Workers


class RunResult(NamedTuple):
    """The result of each index on one split."""

    results: list[SplitResult]
    test_edge_count: int
    left_out: dict[str, int]
    units: SamplingUnits


@dataclass(frozen=True)
class Runner:
    """The evaluation of one graph. `data` is the graph as the user passed it."""

    data: object
    plan: SplitPlan
    seeds: list[RunSeeds]
    settings: EvaluationSettings

    def select_default_indices(self) -> list[str]:
        """Return the default indices that can be fitted on every training graph."""
        graph = self.plan.task.graph
        min_edge_count = min(
            self.plan.make_split(run, seeds.split).task.graph.edge_count
            for run, seeds in enumerate(self.seeds)
        )
        # The half keeps rounding from taking the product with `edge_count` below a limit.
        return select_compared_indices(graph, (min_edge_count + 0.5) / max(graph.edge_count, 1))

    def evaluate_entries(self, entries: Mapping[Hashable, Entry], title: str) -> Evaluation:
        """Run all splits. `title` labels the progress bar."""
        plan = self.plan
        graph = plan.task.graph
        workers = self.settings.workers
        # A user's function need not be thread-safe, so it stays on the calling thread.
        are_runs_parallel = (
            plan.run_count >= workers.thread_count
            and workers.client is None
            and graph.edge_count <= _MAX_PARALLEL_RUN_EDGES
            and not any(map(callable, entries.values()))
        )
        outer = workers if are_runs_parallel else replace(workers, n_jobs=1)
        inner = Workers(1) if are_runs_parallel else workers
        work = plan.run_count * len(entries) * graph.node_count * graph.edge_count / 5
        evaluate_run = partial(self._evaluate_run, entries, inner)
        pending = outer.map_locally(evaluate_run, range(plan.run_count), work)
        runs = list(outer.track_progress(pending, title, plan.run_count))

        left_out = Counter[str]()
        for run in runs[:1] if isinstance(plan, GivenSplit) else runs:
            left_out.update(run.left_out)
        summary = SplitSummary(
            description=plan.description,
            test_edge_counts=[run.test_edge_count for run in runs],
            left_out=dict(left_out),
            has_given_negatives=isinstance(plan, GivenSplit) and plan.negatives is not None,
            group_count=min(graph.node_count, GROUP_COUNT),
            unit_count=count_units([run.units for run in runs]),
        )
        results = map(IndexResult.from_runs, zip(*(run.results for run in runs)))
        return Evaluation(
            dict(zip(entries, results)), summary, self.settings.k, self.settings.per_node
        )

    @cached_property
    def _node_groups(self) -> np.ndarray:
        return assign_node_groups(self.plan.task.graph.node_count)

    def _evaluate_run(
        self, entries: Mapping[Hashable, Entry], workers: Workers, run: int
    ) -> RunResult:
        k, per_node, max_pairs, _ = self.settings
        seeds = self.seeds[run]
        split = self.plan.make_split(run, seeds.split).apply_isolation_rule().require_test_edges()
        negatives = self.plan.get_negatives(run, seeds.split)
        queries = Queries(split, negatives, per_node, max_pairs, seeds.sample)
        node_groups = self._node_groups
        if split.original_nodes is not None:
            node_groups = node_groups[split.original_nodes]
        cutoff = Cutoff(k, is_strict=isinstance(negatives, SharedNegatives))
        evaluator = SplitEvaluator(
            queries, split.test_graph, cutoff, max_pairs, seeds.sample, node_groups
        )
        stats = GraphStatistics(split.task.graph, workers)
        results = [
            self._evaluate_function(entry, label, split, evaluator)
            if callable(entry)
            else _evaluate_index(*entry, split, evaluator, stats, seeds.fit)
            for label, entry in entries.items()
        ]
        units = list_sampling_units(split, queries.positives.x, queries.positives.y)
        return RunResult(results, queries.test_edge_count, queries.left_out, units)

    def _evaluate_function(
        self, predict: LinkPredictor, label: Hashable, split: Split, evaluator: SplitEvaluator
    ) -> SplitResult:
        """Give the function its own copy of the training graph, with any attributes."""
        graph = split.task.graph
        if isinstance(self.data, nx.Graph):
            G = copy_without_edges(self.data, graph, split.removed_edges)
        else:
            G = graph.events.to_networkx()
        model = FunctionModel(predict, label, graph, G)
        return evaluator.evaluate_function(partial(model.score, graph.adjacency))


def _evaluate_index(
    index: str | PathIndex,
    params: Params,
    split: Split,
    evaluator: SplitEvaluator,
    stats: GraphStatistics,
    seed: int,
) -> SplitResult:
    """Fit an index on the training graph of `stats`, and evaluate it."""
    definition = get_definition(index)
    if definition.fit is not None:
        params = {"keep_connected": split.task.keep_connected, "seed": seed} | params
    if "missing_fraction" in definition.parameters:
        odds = split.growth_rate * evaluator.queries.fold_count  # a fold has fewer negatives
        params = {"missing_fraction": odds / (1 + odds)} | params
    fitted = definition.fit_params(stats, split.task, params)
    scorer = definition.bind(stats, **fitted)
    check_candidates(index, scorer, evaluator.queries.candidates)
    is_scalar = all(value is None or isinstance(value, Real | str) for value in fitted.values())
    return replace(
        evaluator.evaluate_scorer(scorer),
        params=fitted if is_scalar else params,
        returns_probabilities=definition.returns_probabilities,
    )
