"""What is to be predicted on a graph. Evaluation, tuning and learning all split through this."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from .._data.graph import Graph
from .._data.labels import UNKNOWN
from .._data.pairs import Pairs, decode_pairs, renumber_by_appearance, sort_unique
from .._formatting import Placeholder, format_option
from .candidates import Candidates
from .holdout import HoldoutSampler, Window, add_reverse_arcs, list_sliding_windows

type Endpoint = Literal["source", "target"]
type SplitKind = Literal["random", "time", "source", "target"]
type Seed = int | np.random.Generator | None

VALIDATION_FRACTION = 0.1  # of the edges, which are held out while an index is fitted
VALIDATION_WINDOW_COUNT = 3

# The reasons why a later edge is not a test edge, as keys of `Split.left_out`.
KNOWN_EDGE = "already linked"
NEW_NODE = "with a new node"
NOT_ELIGIBLE = "outside the candidates"
ISOLATED_NODE = "with an isolated node"
DUPLICATE = "repeated"
NO_NEGATIVES = "without negatives"

_NO_PAIRS = np.empty(0, np.uint32), np.empty(0, np.uint32)


@dataclass(frozen=True)
class Task:
    """A graph, the pairs that are to be ranked, and how its edges are held out.

    The methods that split keep every candidate. Those who measure or tune on a split then apply
    `include_isolated`, by `Split.apply_isolation_rule`.
    """

    graph: Graph
    candidates: Candidates
    keep_connected: bool = False
    is_temporal: bool = False
    include_isolated: bool = False

    @classmethod
    def from_graph(
        cls,
        graph: Graph,
        sources: object = None,
        targets: object = None,
        keep_connected: bool = False,
        split: SplitKind | None = None,
        include_isolated: bool = False,
    ) -> Task:
        """Validate the options, which are those of `evaluate`."""
        if split not in (None, *get_args(SplitKind.__value__)):
            raise ValueError(f'split must be "random", "time", "source" or "target", not {split!r}')
        if split == "time" and not graph.timed:
            raise ValueError(
                "a split by time needs times: name them, as in "
                f"{format_option(time=Placeholder('COLUMN'))}"
            )
        candidates = Candidates.from_query(graph, sources, targets)
        is_temporal = graph.timed and split in (None, "time")
        task = cls(graph, candidates, is_temporal=is_temporal, include_isolated=include_isolated)
        return task.with_keep_connected(keep_connected)

    def with_keep_connected(self, keep_connected: bool) -> Task:
        if keep_connected and self.is_temporal:
            raise ValueError(
                "keep_connected has no meaning in a split by time: omit it, or pass "
                'split="random" where the call takes it'
            )
        return replace(self, keep_connected=bool(keep_connected))

    def with_all_nodes(self) -> Task:
        return replace(self, candidates=Candidates.from_query(self.graph))

    @cached_property
    def sampler(self) -> HoldoutSampler:
        return HoldoutSampler(self.graph, self.candidates, self.keep_connected)

    def hold_out_edges(
        self, size: int, rng: np.random.Generator, *, allow_fewer: bool = False
    ) -> Split:
        """Hold out random edges, with all their events."""
        return self.hold_out_pairs(self.sampler.sample(size, rng, allow_fewer=allow_fewer))

    def hold_out_pairs(self, test: Pairs) -> Split:
        """Hold out these distinct edges and, in a symmetric digraph, their reverses."""
        if self.graph.is_symmetric_digraph:
            return self._hold_out_eligible(add_reverse_arcs(*test), self.candidates)
        test_graph = self.graph.build_pair_set(*test)
        task = replace(self, graph=self.graph.without_edges(test_graph))
        return Split(task, self.candidates, test, test_graph, removed_edges=test)

    def hold_out_nodes(self, nodes: np.ndarray, endpoint: Endpoint) -> Split:
        """Remove every edge of the ascending `nodes`, and rank their pairs as that `endpoint`."""
        is_held_out = np.zeros(self.graph.node_count, bool)
        is_held_out[nodes] = True
        if endpoint == "source":
            candidates = self.candidates.with_endpoints(nodes, self.candidates.targets)
        else:
            candidates = self.candidates.with_endpoints(self.candidates.sources, nodes)
        x, y = self.graph.list_edges()
        is_removed = is_held_out[x] | is_held_out[y]
        if is_removed.all():
            raise ValueError(
                f'split="{endpoint}" leaves no edge to train on: every edge has one of the '
                f"{len(nodes):,} held-out nodes"
            )
        split = self._hold_out_eligible((x[is_removed], y[is_removed]), candidates)
        return replace(split, held_out_nodes=nodes)

    def _hold_out_eligible(self, removed: Pairs, candidates: Candidates) -> Split:
        """Remove edges, and test on those of them that are eligible for `candidates`."""
        graph = self.graph
        task = replace(self, graph=graph.without_edges(graph.build_pair_set(*removed)))
        is_eligible = candidates.is_eligible(*removed)
        test = removed[0][is_eligible], removed[1][is_eligible]
        return Split(task, candidates, test, graph.build_pair_set(*test), removed_edges=removed)

    def split_at_window(self, window: Window) -> Split:
        """Train on the events before a window of time, and test on the new edges within it."""
        start, end = window
        events = self.graph.events
        assert events.times is not None
        is_earlier = events.times < start
        is_within = ~is_earlier & (events.x != events.y)
        if end is not None:
            is_within &= events.times < end

        # Nodes are numbered by their first row, so that later rows cannot affect even their order.
        history = events.select_rows(is_earlier)
        nodes, _ = renumber_by_appearance(np.array([history.x, history.y]), self.graph.node_count)
        task = replace(
            self,
            graph=Graph(history.select_nodes(nodes)),
            candidates=self.candidates.restrict_to_nodes(nodes),
        )
        new_indices = np.full(self.graph.node_count, UNKNOWN, np.uint32)
        new_indices[nodes] = np.arange(len(nodes))
        keys = sort_unique(self.graph.encode_edges(events.x[is_within], events.y[is_within]))
        x, y = decode_pairs(keys)
        split = task.split_with_test_pairs(new_indices[x], new_indices[y])
        return replace(split, original_nodes=nodes)

    def iter_temporal_splits(self, count: int, step: float) -> Iterator[Split]:
        """Yield those of `count` sliding windows that have test edges, latest first."""
        for window in list_sliding_windows(self.graph, VALIDATION_FRACTION, count, step):
            split = self.split_at_window(window)
            if split.has_both_classes:
                yield split

    def iter_validation_splits(
        self, count: int, size: int, rng: np.random.Generator
    ) -> Iterator[Split]:
        """Yield the last windows of time or, if there are none, `count` random splits of `size`."""
        has_temporal_splits = False
        if self.is_temporal:
            for split in self.iter_temporal_splits(VALIDATION_WINDOW_COUNT, VALIDATION_FRACTION):
                has_temporal_splits = True
                yield split
        if not has_temporal_splits:
            for _ in range(count):
                yield self.hold_out_edges(size, rng, allow_fewer=True)

    def split_with_test_pairs(self, x: np.ndarray, y: np.ndarray) -> Split:
        """Test on those of the pairs that are candidates. An endpoint may be UNKNOWN."""
        is_known = (x != UNKNOWN) & (y != UNKNOWN)
        x, y = decode_pairs(sort_unique(self.graph.encode_edges(x[is_known], y[is_known])))
        is_edge = self.graph.has_edges(x, y)
        is_test = ~is_edge & (x != y) & self.candidates.is_eligible(x, y)
        masks = {KNOWN_EDGE: is_edge, NEW_NODE: ~is_known, NOT_ELIGIBLE: ~is_edge & ~is_test}
        left_out = {reason: int(mask.sum()) for reason, mask in masks.items() if mask.any()}
        test = x[is_test], y[is_test]
        return Split(self, self.candidates, test, self.graph.build_pair_set(*test), left_out)


@dataclass(frozen=True)
class Split:
    """A task on the training graph, and its test edges.

    Attributes
    ----------
    task : Task
        What an index is fitted on.
    candidates : Candidates
        The pairs that are ranked: those of `task`, or a subset.
    test : Pairs
        The test edges, which are distinct `candidates`.
    test_graph : Graph
        The same edges, for lookups.
    left_out : dict
        The number of later or held-out edges that are not test edges, by reason.
    original_nodes : array or None
        If the nodes were renumbered, the index of each in the whole graph.
    removed_edges : Pairs
        The edges that were held out at random, whether or not they are test edges.
    held_out_nodes : array
        The nodes whose edges were all held out on purpose.
    """

    task: Task
    candidates: Candidates
    test: Pairs
    test_graph: Graph
    left_out: dict[str, int] = field(default_factory=dict)
    original_nodes: np.ndarray | None = None
    removed_edges: Pairs = _NO_PAIRS
    held_out_nodes: np.ndarray = field(default_factory=lambda: _NO_PAIRS[0])

    @cached_property
    def negatives(self) -> Candidates:
        return self.candidates.excluding(*self.test)

    @property
    def has_both_classes(self) -> bool:
        """Whether there are test edges, and negatives to rank them against."""
        return len(self.test[0]) > 0 and self.negatives.count(self.task.graph.out) > 0

    @property
    def growth_rate(self) -> float:
        """The test edges and those with a new or isolated node, for each eligible training edge."""
        unpredictable = sum(self.left_out.get(reason, 0) for reason in (NEW_NODE, ISOLATED_NODE))
        return (len(self.test[0]) + unpredictable) / max(self.task.sampler.eligible_count, 1)

    def apply_isolation_rule(self) -> Split:
        """Unless `task.include_isolated`, drop the pairs of the nodes that have no training edge.

        If the data lists only nodes that have an edge, such a node must have a test edge, which an
        index could exploit. `held_out_nodes` stay.
        """
        graph = self.task.graph
        if self.task.include_isolated or graph.has_any_edge.all():
            return self
        is_kept = graph.has_any_edge.copy()
        is_kept[self.held_out_nodes] = True
        candidates = self.candidates.among_nodes(is_kept)
        x, y = self.test
        is_test = is_kept[x] & is_kept[y]
        if is_test.all():
            return replace(self, candidates=candidates)
        test = x[is_test], y[is_test]
        return replace(
            self,
            candidates=candidates,
            test=test,
            test_graph=graph.build_pair_set(*test),
            left_out=self.left_out | {ISOLATED_NODE: len(x) - len(test[0])},
        )

    def require_test_edges(self) -> Split:
        """Return this split, or raise `ValueError` if it has no test edges."""
        if len(self.test[0]) > 0:
            return self
        message = "no test edges can be predicted"
        if self.left_out:
            message += f": {format_left_out(self.left_out)}"
        if ISOLATED_NODE in self.left_out:
            message += ". To rank the pairs of isolated nodes, pass include_isolated=True."
        raise ValueError(message)


def format_left_out(left_out: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
