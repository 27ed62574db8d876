"""Learn from a graph's own edges: hold some out, and tell them from its non-edges.

The network gives z, the log-odds that a non-edge is a missing link, if DEFAULT_MISSING_FRACTION of
all links are missing. Those missing links are among the non-edges that it trains on, and they look
just like the held-out edges. So even a certain pair is held out only about as often as it is
missing, and its odds of being a positive are not exp(z) but σ(z) × held out / missing: the data is
*positive-unlabeled*. Fitting exp(z) would flatten the top of the list at one half. The edges of a
later window of time, and those of a truncated node, need no such correction.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from .._blas import limit_blas_threads
from .._config import thresholds
from .._data.graph import Graph
from .._data.statistics import GraphStatistics
from .._indices.definition import Params
from .._parallel import Workers
from .._splitting.candidates import Candidates
from .._splitting.holdout import Window, list_sliding_windows
from .._splitting.task import VALIDATION_FRACTION, Split, Task
from .._validation import check_flag, check_number
from .canonical_order import build_renumbered_graph, sort_nodes_by_structure
from .cases import Case, classify_nodes
from .context import FeatureContext
from .mlp import MLP, TrainingSet, blend_models, train_mlp
from .negative_sampling import SamplingSettings, sample_examples
from .node_data import NO_GROUP
from .plan import TrainingPlan, build_plan
from .truncation import Group, list_groups, sample_truncation

MIN_EDGE_COUNT = 30
DEFAULT_MISSING_FRACTION = 0.1
# A penalty is divided by the number of distinct positives. It is higher where those are correlated,
# as within one window of time or among similar nodes, and so say less than their number suggests.
_PENALTY = 0.4
_NODE_LEVEL_PENALTY = 2.0  # for truncated nodes, and with node data
_TEMPORAL_PENALTY = 10.0
# The fraction of the edges that truncation removes.
_TRUNCATED_FRACTION = 0.15  # in each of several cold-start splits
_SINGLE_TRUNCATED_FRACTION = 0.25  # in the only one, which needs more nodes
_SHARED_TRUNCATED_FRACTION = 0.03  # in a split that also holds out random edges
_MIN_COLD_START_POSITIVES = 10  # with fewer, the case is left to the network of LINKED
_TEMPORAL_SHARE = 0.85  # of the log-odds; the rest comes from the random splits
_WINDOW_STEP = 0.05  # as a fraction of the edges
_MAX_SIDE_BY_SIDE_EDGES = 200_000


def accepts_size(graph: Graph, edge_fraction: float) -> bool:
    """Return whether that fraction of the edges, and the non-edges, are enough to train on."""
    non_edge_count = Candidates.from_query(graph).count(graph.out)
    return min(graph.edge_count * edge_fraction, non_edge_count) >= MIN_EDGE_COUNT


def fit_learned(
    stats: GraphStatistics,
    task: Task,
    missing_fraction: float = DEFAULT_MISSING_FRACTION,
    weighted: bool = True,
    seed: int = 0,
) -> Params:
    """Return the keyword arguments of `LearnedScorer`."""
    if not 0 < check_number("missing_fraction", missing_fraction, 1) < 1:
        raise ValueError("missing_fraction must lie strictly between 0 and 1")
    if stats.graph.edge_count < MIN_EDGE_COUNT:
        raise ValueError(
            f'the graph is too small for index="learned", which requires at least {MIN_EDGE_COUNT} '
            f'edges: it has {stats.graph.edge_count}. Use dcclp_index or "pagerank", which need no '
            "training."
        )
    context = FeatureContext(stats, check_flag("weighted", weighted))
    plan = build_plan(context, task.is_temporal)
    with limit_blas_threads(1):
        trainer = Trainer(context, task, plan)
        networks = trainer.train(np.random.default_rng(seed))
    for network in networks.values():
        network.linear_weights[-1] += np.log(
            _compute_odds(float(missing_fraction)) / _compute_odds(DEFAULT_MISSING_FRACTION)
        )
    return {
        "plan": asdict(trainer.plan),
        "networks": {case.name: network._asdict() for case, network in networks.items()},
        "weighted": bool(weighted),
        "seed": seed,
    }


def _compute_odds(fraction: float) -> float:
    return fraction / (1 - fraction)


def _count_positives(parts: Sequence[TrainingSet]) -> int:
    return sum(int(part.is_positive.sum()) for part in parts)


class SplitJob(NamedTuple):
    """Whether a split holds out random edges, and the arguments of its `sample_truncation`."""

    holds_out_edges: bool
    groups: list[Group]
    truncated_fraction: float


class Trainer:
    """Makes the splits of `plan`, and trains a network for each case.

    Attributes
    ----------
    plan : TrainingPlan
        After `train`, it has the numbers of splits and windows that were used.
    """

    def __init__(self, context: FeatureContext, task: Task, plan: TrainingPlan) -> None:
        self.plan = plan
        self._context = context
        self._node_data = context.node_data
        graph = context.graph
        nodes = all_nodes = np.arange(graph.node_count)
        if plan.split_count + plan.window_count > 1:  # one split is large, and so its fit is stable
            nodes = sort_nodes_by_structure(graph)
        if self._node_data.spaces:  # the links of an isolated node are then unknown, not absent
            nodes = nodes[graph.has_any_edge[nodes]]
        if not np.array_equal(nodes, all_nodes):
            graph = build_renumbered_graph(graph, nodes)
            self._node_data = self._node_data.select_nodes(nodes)
        self._task = replace(task, graph=graph).with_all_nodes()

    def train(self, rng: np.random.Generator) -> dict[Case, MLP]:
        """Return the network of each case that has examples."""
        plan = self.plan
        graph = self._task.graph
        windows = []
        if plan.window_count:
            windows = list_sliding_windows(
                graph, VALIDATION_FRACTION, plan.window_count, _WINDOW_STEP
            )
        results = self._map(self._sample_window, windows, rng, "windows of time")
        temporal = [result for result in results if result is not None]
        temporal_count = _count_positives(temporal)

        split_count = plan.split_count
        if 4 * temporal_count < thresholds.target_positive_count:  # too few to rely on
            split_count = max(split_count, 1)
        jobs = self._list_split_jobs(split_count)
        splits = self._map(self._sample_random_split, jobs, rng, "splits")
        self.plan = replace(
            plan,
            split_count=split_count,
            cold_start_split_count=len(jobs) - split_count,
            window_count=len(temporal),
        )

        networks = {}
        for case in Case:
            is_node_level = case is not Case.LINKED or bool(self._node_data.spaces)
            penalty = _NODE_LEVEL_PENALTY if is_node_level else _PENALTY
            parts = [split[case] for split in splits if case in split]
            if case is not Case.LINKED and _count_positives(parts) < _MIN_COLD_START_POSITIVES:
                continue
            if network := self._train_network(parts, penalty, rng):
                networks[case] = network
        if later := self._train_network(temporal, _TEMPORAL_PENALTY, rng):
            share = _TEMPORAL_SHARE * temporal_count / (temporal_count + MIN_EDGE_COUNT)
            if Case.LINKED in networks:
                later = blend_models([later, networks[Case.LINKED]], [share, 1 - share])
            networks[Case.LINKED] = later
        if Case.LINKED not in networks:
            raise ValueError(
                'the graph has too few non-edges for index="learned"; dcclp_index needs no training'
            )
        return networks

    def _map[Job, Result](
        self,
        function: Callable[[Job, Workers, np.random.Generator], Result],
        jobs: Sequence[Job],
        rng: np.random.Generator,
        label: str,
    ) -> list[Result]:
        """Give each thread whole splits if they are many and small, or else share each split."""
        workers = self._context.workers
        is_side_by_side = (
            len(jobs) >= workers.thread_count
            and workers.client is None
            and not self._context.is_small  # whose operations are too short to release the GIL
            and self._task.graph.edge_count <= _MAX_SIDE_BY_SIDE_EDGES
        )
        outer, inner = (workers, Workers(1)) if is_side_by_side else (Workers(1), workers)
        seeded_jobs = zip(jobs, rng.spawn(len(jobs)))
        results = outer.map_locally(
            lambda job: function(job[0], inner, job[1]), seeded_jobs, np.inf
        )
        return list(workers.track_progress(results, label, len(jobs)))

    def _list_split_jobs(self, split_count: int) -> list[SplitJob]:
        plan = self.plan
        graph = self._task.graph
        has_data = np.zeros(graph.node_count, bool)
        for space in self._node_data.spaces.values():
            has_data |= space.groups != NO_GROUP
        groups = list(
            list_groups(graph, plan.max_sparse_degrees, has_data, DEFAULT_MISSING_FRACTION)
        )
        if plan.cold_start_split_count == 0:
            return [SplitJob(True, groups, _SHARED_TRUNCATED_FRACTION)] * split_count
        jobs = [SplitJob(True, [], 0)] * split_count
        if groups:
            count = plan.cold_start_split_count
            fraction = _TRUNCATED_FRACTION if count > 1 else _SINGLE_TRUNCATED_FRACTION
            jobs += [SplitJob(False, groups, fraction)] * count
        return jobs

    def _sample_random_split(
        self, job: SplitJob, workers: Workers, rng: np.random.Generator
    ) -> dict[Case, TrainingSet]:
        task = self._task
        plan = self.plan
        truncation = sample_truncation(task.graph, job.groups, job.truncated_fraction, rng)
        x, y = truncation.removed_edges
        held_out_count = plan.held_out_edge_count
        max_truncated_count = thresholds.target_positive_count // max(
            plan.cold_start_split_count, 1
        )
        if job.holds_out_edges:
            random_x, random_y = task.sampler.sample(held_out_count, rng, allow_fewer=True)
            held_out_count = len(random_x)
            max_truncated_count = held_out_count // 4
            is_kept = ~(truncation.is_truncated[random_x] | truncation.is_truncated[random_y])
            x = np.append(x, random_x[is_kept])
            y = np.append(y, random_y[is_kept])
        if not 0 < len(x) < task.graph.edge_count:
            return {}
        split = task.hold_out_pairs((x, y))
        missing_count = _compute_odds(DEFAULT_MISSING_FRACTION) * task.graph.edge_count
        settings = SamplingSettings(
            plan.feature_names,
            held_out_count,
            max_truncated_count,
            missing_count / held_out_count,
            True,
        )
        context = self._build_context(split, workers)
        examples, (x, y) = sample_examples(split, context, truncation, settings, rng)
        available = [case for case in Case if self._node_data.spaces or case <= Case.SPARSE]
        node_cases = classify_nodes(context.graph, plan.max_sparse_degrees, available)
        cases = np.maximum(node_cases.take(x), node_cases.take(y))
        return {case: examples.select(mask) for case in Case if (mask := cases == case).any()}

    def _sample_window(
        self, window: Window, workers: Workers, rng: np.random.Generator
    ) -> TrainingSet | None:
        split = self._task.split_at_window(window)
        if not split.has_both_classes:
            return None
        settings = SamplingSettings(
            self.plan.feature_names,
            thresholds.target_positive_count // max(self.plan.window_count, 2),
            0,
            _compute_odds(DEFAULT_MISSING_FRACTION) / split.growth_rate,
            False,
        )
        context = self._build_context(split, workers)
        no_truncation = sample_truncation(context.graph, [], 0, rng)
        return sample_examples(split, context, no_truncation, settings, rng)[0]

    def _build_context(self, split: Split, workers: Workers) -> FeatureContext:
        node_data = self._node_data
        if split.original_nodes is not None:
            node_data = node_data.select_nodes(split.original_nodes)
        stats = GraphStatistics(split.task.graph, workers)
        return FeatureContext(stats, self._context.weighted, node_data)

    def _train_network(
        self, parts: list[TrainingSet], penalty: float, rng: np.random.Generator
    ) -> MLP | None:
        """Return None unless there are positives and negatives."""
        positive_count = _count_positives(parts)
        if not 0 < positive_count < sum(len(part.is_positive) for part in parts):
            return None
        distinct_count = min(positive_count, self._task.graph.edge_count)
        return train_mlp(parts, penalty / distinct_count, rng)
