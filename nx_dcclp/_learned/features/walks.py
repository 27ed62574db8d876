"""Random walks of 4 to 16 steps on the undirected graph.

A feature is the *lift* of a walk: its probability of going from x to y, divided by that of a walk
that has mixed. It is the same from either endpoint.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._indices.walks import WalkState, iter_source_batches, list_pair_lanes
from ..._kernels.csr import CSR
from ..._kernels.simd import LANES
from ..context import FeatureContext
from ..products import PairBatch
from .family import Feature, FeatureFamily, PairValues, Role, Term

_LONGER_WALKS = Term.with_default_notes("longer walks")
_COST_PER_ARC = 1.2  # of all steps from one source, which shares each pass with LANES - 1 others
_START_NODES_PER_POSITIVE = 4


class Walk(NamedTuple):
    """The sum of the lifts of these ascending `lengths`. `floor` is added before the logarithm."""

    lengths: tuple[int, ...]
    floor: float

    @property
    def name(self) -> str:
        return f"log_walk_lift/{'+'.join(map(str, self.lengths))}"


ONE_MODE_WALKS = Walk((4,), 0.1), Walk((5,), 0.1), Walk((7, 8), 0.01), Walk((15, 16), 0.01)
TWO_MODE_WALKS = Walk((5,), 0.1), Walk((7,), 0.01), Walk((11,), 0.01)


class WalkFeatures(FeatureFamily):
    name = "walks"
    role = Role.OPTIONAL
    is_global = True

    def __init__(self, context: FeatureContext) -> None:
        self.node_values = {}
        self._walks = _list_walks(context)
        self._rows = rows = context.undirected.out
        self._inverse_degree = 1 / context.undirected.clamped_degree
        self._is_right_node = is_right = context.graph.is_right_node
        self._tables = self._compute_tables() if context.is_small else None
        # On a two-mode graph, a step arrives at only one side.
        self._rows_by_side: list[CSR] = []
        if is_right is not None and not context.is_small:
            for mask in ~is_right, is_right:
                indices = rows.indices[rows.repeat_per_arc(mask)]
                self._rows_by_side.append(CSR.from_degrees(np.diff(rows.indptr) * mask, indices))

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        return [Feature(walk.name, _LONGER_WALKS) for walk in _list_walks(context)]

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        graph = context.graph
        sources = graph.labels.nodes_by_side[0] if context.is_two_mode else graph.labels.all_nodes
        return len(sources) * _estimate_walk_work(context)

    @classmethod
    def estimate_split_cost(cls, context: FeatureContext, positive_count: float) -> float:
        start_count = _START_NODES_PER_POSITIVE * positive_count
        return min(cls.estimate_cost(context), start_count * _estimate_walk_work(context))

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        if self._tables is None:
            sums = self._sum_walks(batch.start, batch.end)
        else:
            sums = self._tables[:, batch.start, batch.end]
        sums *= len(self._rows.indices) * self._inverse_degree.take(batch.start)
        for walk, lifts in zip(self._walks, sums):
            yield walk.name, np.log(lifts + walk.floor)

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        return np.full(len(sources), 0 if context.is_small else _estimate_walk_work(context))

    def _compute_tables(self) -> np.ndarray:
        """Return what `_sum_walks` gives for all pairs, with shape (walk_count, n, n)."""
        powers = {1: self._rows.to_dense() * self._inverse_degree}

        def get_power(length: int) -> np.ndarray:
            if length not in powers:
                part = max(known for known in powers if known < length)
                part = max(part, length // 2)
                powers[length] = get_power(part) @ get_power(length - part)
            return powers[length]

        return np.array([sum(map(get_power, walk.lengths)) for walk in self._walks])

    def _sum_walks(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return (A D⁻¹)^length at grouped pairs, with shape (walk_count, pair_count)."""
        sums = np.zeros((len(self._walks), len(start)))
        for sources, pair_offsets in iter_source_batches(start):
            pairs, lanes = list_pair_lanes(pair_offsets)
            entries = end[pairs].astype(np.int64) * LANES + lanes
            state = WalkState(self._rows.node_count, sources)
            rows_by_parity = self._get_rows_by_parity(sources)
            step = 0
            for walk, walk_sums in zip(self._walks, sums):
                for length in walk.lengths:
                    while step < length:
                        step += 1
                        state.advance(rows_by_parity[step % 2], self._inverse_degree)
                    walk_sums[pairs] += state.weights.take(entries)
        return sums

    def _get_rows_by_parity(self, sources: np.ndarray) -> list[CSR]:
        """Return the rows that the even steps from `sources` arrive at, and those of the odd."""
        if self._is_right_node is not None:
            is_right = self._is_right_node[sources]
            if is_right.all() or not is_right.any():
                return self._rows_by_side[::-1] if is_right[0] else self._rows_by_side
        return [self._rows, self._rows]


def _list_walks(context: FeatureContext) -> tuple[Walk, ...]:
    return TWO_MODE_WALKS if context.is_two_mode else ONE_MODE_WALKS


def _estimate_walk_work(context: FeatureContext) -> float:
    """Return the work of all steps from one source."""
    return _COST_PER_ARC * (context.undirected.adjacency.arc_count + context.graph.node_count)
