"""Which pairs of a split are ranked, and against which others."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._data.pairs import Pairs, sort_unique
from .._splitting.given import PerEdgeNegatives, SharedNegatives
from .._splitting.plan import Negatives, NonEdgeFold
from .._splitting.task import NO_NEGATIVES, Split
from .histogram import ScoreBins, number_queries

SAMPLE_SIZE = 500_000  # of the negatives, if there are too many to score
SAMPLE_SIZE_PER_QUERY = 20  # if that gives more


class KeyedPairs(NamedTuple):
    """Arrays of shape (pair_count,): pairs, and their query keys as in `ScoreBins`."""

    x: np.ndarray
    y: np.ndarray
    query_keys: np.ndarray

    def select(self, mask: np.ndarray) -> KeyedPairs:
        return KeyedPairs(self.x[mask], self.y[mask], self.query_keys[mask])


class Queries:
    """The positives of a split and their negatives, grouped into queries.

    With `per_node`, an undirected pair is in the query of each endpoint that is a source and has a
    test edge. With given negatives, a query that has none is dropped.

    Attributes
    ----------
    candidates, non_edges : Candidates
        The pairs of the queries, and those of them that are not test edges.
    given_negatives : KeyedPairs or None
        They replace `non_edges`.
    fold : NonEdgeFold or None
        If given, only the `non_edges` in it are negatives.
    non_edge_count : int
        Of `given_negatives`, or else of `non_edges` in all folds.
    test_edge_count : int
    left_out : dict
        As in `Split`.
    """

    def __init__(
        self, split: Split, negatives: Negatives, per_node: bool, max_pairs: int, seed: int
    ) -> None:
        self.graph = split.task.graph
        self.per_node = per_node and not isinstance(negatives, PerEdgeNegatives)
        self.candidates = split.candidates
        self.fold = negatives if isinstance(negatives, NonEdgeFold) else None
        self.given_negatives: KeyedPairs | None = None
        self.test_edge_count = len(split.test[0])
        self.left_out = split.left_out
        self._max_pairs = max_pairs
        self._seed = seed

        key_count = self.graph.node_count
        if isinstance(negatives, PerEdgeNegatives):
            key_count = self.test_edge_count = len(negatives.positives[0])
            rows = np.arange(key_count, dtype=np.uint32)
            self.positives = KeyedPairs(*negatives.positives, rows)
            self.given_negatives = KeyedPairs(*negatives.pairs, negatives.rows)
        else:
            self.positives = self._assign_to_sources(*split.test)
            if isinstance(negatives, SharedNegatives):
                self.given_negatives = self._assign_to_sources(*negatives.pairs)
        if self.per_node or isinstance(negatives, PerEdgeNegatives):
            self._drop_queries_without_given_negatives()
            self._key_queries = number_queries(self.positives.query_keys, key_count)
        else:
            self._key_queries = np.zeros(key_count, np.int64)

        if self.per_node:
            self.candidates = self.candidates.to_per_node().with_rows(sort_unique(self.positives.x))
        self.non_edges = self.candidates.excluding(*split.test)
        if self.given_negatives is None:
            self.non_edge_count = self.non_edges.count(self.graph.out)
        else:
            self.non_edge_count = len(self.given_negatives.x)
        if self.non_edge_count == 0:
            raise ValueError("there are no non-edges to rank the test edges against")

    @property
    def fold_count(self) -> int:
        return 1 if self.fold is None else self.fold.folds.fold_count

    def build_bins(self, positive_scores: np.ndarray) -> ScoreBins:
        return ScoreBins.from_positives(
            self.positives.query_keys, positive_scores, self._key_queries
        )

    def list_negatives(self) -> KeyedPairs:
        """Return all negatives, for a caller who knows that they are few."""
        if self.given_negatives is not None:
            return self.given_negatives
        if self.fold is not None:
            return self._fold_negatives
        x, y = self.non_edges.list_pairs(self.graph.out)
        return KeyedPairs(x, y, x)

    @cached_property
    def negative_sample(self) -> KeyedPairs:
        """A uniform sample of the negatives, with replacement, which all indices share."""
        size = min(max(SAMPLE_SIZE, SAMPLE_SIZE_PER_QUERY * len(self.sizes)), self._max_pairs)
        rng = np.random.default_rng(self._seed)
        draws: list[Pairs] = []
        for _ in range(self.fold_count):
            pairs = self.non_edges.sample(self.graph, size, rng)
            draws.append(pairs if self.fold is None else self.fold.select_pairs(*pairs))
        return _concatenate(draws)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of negatives in each query. For a fold, it is the expected number."""
        if self.per_node:
            counts = self.non_edges.count_by_row(self.graph.out)
        else:
            counts = np.array([self.non_edge_count])
        return counts if self.fold is None else counts / self.fold_count

    @cached_property
    def _fold_negatives(self) -> KeyedPairs:
        assert self.fold is not None
        chunks = self.non_edges.iter_pair_chunks(self.graph.out)
        negatives = _concatenate([self.fold.select_pairs(*chunk) for chunk in chunks])
        if len(negatives.x) == 0:
            raise ValueError(
                f"one of the {self.fold_count} folds has no non-edges to rank its test edges "
                "against: lower fold_count"
            )
        return negatives

    def _assign_to_sources(self, x: np.ndarray, y: np.ndarray) -> KeyedPairs:
        """Key pairs by their source. With `per_node`, list each once for each of its sources."""
        if not self.per_node:
            return KeyedPairs(x, y, x)
        if not self.graph.directed:
            x, y = np.append(x, y), np.append(y, x)
        return KeyedPairs(x, y, x).select(self.candidates.is_source_and_target(x, y))

    def _drop_queries_without_given_negatives(self) -> None:
        """Keep the queries that have both classes, and count the test edges that are in none."""
        if (negatives := self.given_negatives) is None:
            return
        positives = self.positives.select(np.isin(self.positives.query_keys, negatives.query_keys))
        self.positives = positives
        self.given_negatives = negatives.select(np.isin(negatives.query_keys, positives.query_keys))
        kept_count = len(positives.x)
        if self.per_node:
            kept_count = len(sort_unique(self.graph.encode_edges(positives.x, positives.y)))
        if kept_count < self.test_edge_count:
            self.left_out = self.left_out | {NO_NEGATIVES: self.test_edge_count - kept_count}
            self.test_edge_count = kept_count


def _concatenate(parts: list[Pairs]) -> KeyedPairs:
    x, y = map(np.concatenate, zip(*parts))
    return KeyedPairs(x, y, x)
