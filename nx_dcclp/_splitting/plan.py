"""Turn the options of `evaluate` and `split_edges` into a sequence of splits."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._data.graph import Graph
from .._data.pairs import Pairs, sort_unique
from .._validation import check_flag, check_integer
from .folds import PairFolds
from .given import PerEdgeNegatives, SharedNegatives, read_test_data
from .holdout import check_test_fraction, list_test_windows
from .task import Endpoint, Seed, Split, SplitKind, Task

DEFAULT_TEST_FRACTION = 0.1
_DEFAULT_RANDOM_RUNS = 10
_DEFAULT_TEMPORAL_RUNS = 3
_MAX_DRAWS = 20  # of a random split, until it has a test edge whose endpoints are not isolated


class NonEdgeFold(NamedTuple):
    """The negatives of one split in cross-validation: the non-edges that hash to `fold`."""

    folds: PairFolds
    fold: int

    def select_pairs(self, x: np.ndarray, y: np.ndarray) -> Pairs:
        is_in_fold = self.folds.assign_folds(x, y) == self.fold
        return x[is_in_fold], y[is_in_fold]


# None stands for all the non-edges among the candidates.
type Negatives = SharedNegatives | PerEdgeNegatives | NonEdgeFold | None


class RunSeeds(NamedTuple):
    """Independent seeds, so that the splits do not depend on the indices that are evaluated."""

    split: int
    sample: int
    fit: int


@dataclass(frozen=True, kw_only=True)
class SplitOptions:
    """The options of `evaluate` that choose the splits. They are validated on construction."""

    runs: int | None = None
    test_fraction: float = DEFAULT_TEST_FRACTION
    keep_connected: bool = False
    split: SplitKind | None = None
    fold_count: int | None = None
    include_isolated: bool | None = None
    test_edges: object = None
    test_non_edges: object = None
    sources: object = None
    targets: object = None

    def __post_init__(self) -> None:
        check_test_fraction(self.test_fraction)
        if self.runs is not None:
            check_integer("runs", self.runs, 1)
        if self.fold_count is not None:
            check_integer("fold_count", self.fold_count, 2)
            if self.split == "time":
                raise ValueError('fold_count cannot be combined with split="time": pass runs')
        if self.include_isolated is not None:
            check_flag("include_isolated", self.include_isolated)
        if self.test_non_edges is not None and self.test_edges is None:
            raise ValueError("test_non_edges needs the test_edges that they go with")
        if self.fold_count is not None or self.held_out_endpoint:
            option = "fold_count" if self.fold_count else f'split="{self.split}"'
            if self.test_edges is not None:
                raise ValueError(f"{option} cannot be combined with test_edges")
            if self.keep_connected:
                raise ValueError(f"{option} cannot be combined with keep_connected")

    @property
    def held_out_endpoint(self) -> Endpoint | None:
        """The endpoint whose nodes are held out whole, if any."""
        return self.split if self.split == "source" or self.split == "target" else None

    @property
    def includes_isolated(self) -> bool:
        """`include_isolated`, whose default is True for the protocols that papers prescribe."""
        if self.include_isolated is not None:
            return bool(self.include_isolated)
        return self.test_non_edges is not None or bool(self.fold_count or self.held_out_endpoint)


class SplitPlan(ABC):
    """The splits of one graph, which can be made in any order and on any thread.

    Attributes
    ----------
    run_count : int
        The number of splits.
    fold_count : int
        This many consecutive runs partition the data, and must be given the same seed.
    description : str
        For a report. It is empty for random edges.
    """

    run_count: int
    fold_count = 1
    description = ""

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def make_split(self, run: int, seed: int) -> Split:
        """Return the split of a run, before `Split.apply_isolation_rule`."""

    def get_negatives(self, run: int, seed: int) -> Negatives:
        """Return the negatives of a run."""
        return None

    def draw_seeds(self, seed: Seed) -> list[RunSeeds]:
        """Return the seeds of each run. The folds of one partition share the seed of the split."""
        shape = self.run_count, len(RunSeeds._fields)
        seeds = np.random.default_rng(seed).integers(2**63, size=shape)
        seeds[:, 0] = seeds[:: self.fold_count, 0].repeat(self.fold_count)
        return [RunSeeds(*row) for row in seeds.tolist()]


def plan_splits(graph: Graph, options: SplitOptions) -> SplitPlan:
    """Check `options` against the graph, and return the plan that they select."""
    task = Task.from_graph(
        graph,
        options.sources,
        options.targets,
        options.keep_connected,
        options.split or ("random" if options.fold_count else None),
        options.includes_isolated,
    )
    if options.test_edges is not None:
        return GivenSplit(task, options)
    if options.held_out_endpoint:
        return NodeSplits(task, options, options.held_out_endpoint)
    if options.fold_count:
        return EdgeFolds(task, options.fold_count, options.runs or 1)
    return TemporalSplits(task, options) if task.is_temporal else RandomSplits(task, options)


class GivenSplit(SplitPlan):
    """The user's test edges, in every run."""

    def __init__(self, task: Task, options: SplitOptions) -> None:
        super().__init__(task)
        self.run_count = options.runs or 1
        self._split, self.negatives = read_test_data(
            task, options.test_edges, options.test_non_edges
        )
        if isinstance(self.negatives, SharedNegatives):
            self.description = "against the given non-edges"
        elif isinstance(self.negatives, PerEdgeNegatives):
            self.description = "each against its own non-edges"

    def make_split(self, run: int, seed: int) -> Split:
        return self._split

    def get_negatives(self, run: int, seed: int) -> Negatives:
        return self.negatives


class TemporalSplits(SplitPlan):
    """The last windows of time, earliest first."""

    description = "split by time"

    def __init__(self, task: Task, options: SplitOptions) -> None:
        super().__init__(task)
        self.run_count = options.runs or _DEFAULT_TEMPORAL_RUNS
        self._windows = list_test_windows(task.graph, options.test_fraction, self.run_count)

    def make_split(self, run: int, seed: int) -> Split:
        return self.task.split_at_window(self._windows[run])


class RandomSplits(SplitPlan):
    """Independent random samples of the edges."""

    def __init__(self, task: Task, options: SplitOptions) -> None:
        super().__init__(task)
        self.run_count = options.runs or _DEFAULT_RANDOM_RUNS
        self._size = task.sampler.get_sample_size(options.test_fraction)

    def make_split(self, run: int, seed: int) -> Split:
        rng = np.random.default_rng(seed)
        for _ in range(_MAX_DRAWS):
            split = self.task.hold_out_edges(self._size, rng)
            has_any_edge = split.task.graph.has_any_edge
            x, y = split.test
            if self.task.include_isolated or (has_any_edge[x] & has_any_edge[y]).any():
                break
        return split


class EdgeFolds(SplitPlan):
    """Cross-validation over pairs: the edges and the non-edges are both partitioned."""

    def __init__(self, task: Task, fold_count: int, repeat_count: int) -> None:
        super().__init__(task)
        self.fold_count = fold_count
        self.run_count = fold_count * repeat_count
        self.description = f"by {fold_count}-fold cross-validation"
        _check_fold_count(fold_count, task.sampler.eligible_unit_count, "edges")

    def make_split(self, run: int, seed: int) -> Split:
        rng = np.random.default_rng(seed)
        edges = self.task.sampler.sample_fold(run % self.fold_count, self.fold_count, rng)
        return self.task.hold_out_pairs(edges)

    def get_negatives(self, run: int, seed: int) -> Negatives:
        return NonEdgeFold(PairFolds(self.task.graph, seed, self.fold_count), run % self.fold_count)


class NodeSplits(SplitPlan):
    """Random samples or folds of those sources, or targets, that have an eligible edge."""

    def __init__(self, task: Task, options: SplitOptions, endpoint: Endpoint) -> None:
        super().__init__(task)
        self._endpoint = endpoint
        sources, targets = task.graph.out.list_arcs(task.graph.labels.all_nodes)
        is_eligible = task.candidates.is_source_and_target(sources, targets)
        nodes = sources if endpoint == "source" else targets
        self._nodes = sort_unique(nodes[is_eligible]).astype(np.uint32)
        if len(self._nodes) == 0:
            raise ValueError("no edge joins a source to a target, so none can be held out")
        self._size = max(1, round(options.test_fraction * len(self._nodes)))
        self.run_count = options.runs or _DEFAULT_RANDOM_RUNS
        self.description = f"holding out whole {endpoint}s"
        if options.fold_count:
            _check_fold_count(options.fold_count, len(self._nodes), f"{endpoint}s")
            self.fold_count = options.fold_count
            self.run_count = self.fold_count * (options.runs or 1)
            self.description += f" in {self.fold_count} folds"

    def make_split(self, run: int, seed: int) -> Split:
        shuffled = np.random.default_rng(seed).permutation(self._nodes)
        if self.fold_count > 1:
            nodes = shuffled[run % self.fold_count :: self.fold_count]
        else:
            nodes = shuffled[: self._size]
        return self.task.hold_out_nodes(np.sort(nodes), self._endpoint)


def _check_fold_count(fold_count: int, available_count: int, unit_name: str) -> None:
    if fold_count > available_count:
        raise ValueError(
            f"fold_count={fold_count} exceeds the {available_count} eligible {unit_name}"
        )
