"""Count negatives in the bins that the scores of the positives define.

`_kernels/histogram.py` describes the bins. A histogram is all that the metrics need of the
negatives, and the histograms of blocks add up.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._data.pairs import find_run_offsets, sort_unique
from .._kernels.heap import ScoredPairs, compute_tie_key
from .._kernels.histogram import count_scores_in_bins
from .._search.selection import concatenate_pairs
from .ranking import Ranking


class ScoreBins(NamedTuple):
    """The bins of all queries, by query and then by descending score.

    A pair's *query key* identifies its query. It is the pair's source, or its row of `test_edges`.

    Attributes
    ----------
    bin_edges : array of shape (threshold_count,)
        The negated tie keys of the thresholds.
    edge_offsets : array of shape (query_count + 1,)
    edge_queries, positives : arrays of shape (threshold_count,)
        The query of each threshold, and the number of positives at it.
    key_queries : array of shape (key_count,)
        The query of each query key, or -1.
    positive_thresholds : array of shape (positive_count,)
        The index of each positive's threshold.
    """

    bin_edges: np.ndarray
    edge_offsets: np.ndarray
    edge_queries: np.ndarray
    positives: np.ndarray
    key_queries: np.ndarray
    positive_thresholds: np.ndarray

    @classmethod
    def from_positives(
        cls, query_keys: np.ndarray, scores: np.ndarray, key_queries: np.ndarray
    ) -> ScoreBins:
        """Build the bins from arrays of shape (positive_count,). Each query needs a positive."""
        negated_keys = -compute_tie_key(scores)
        queries = key_queries[query_keys]
        order = np.lexsort((negated_keys, queries))
        offsets = find_run_offsets(negated_keys[order], queries[order])
        first = order[offsets[:-1]]
        positives = offsets[1:] - offsets[:-1]
        positive_thresholds = np.empty(len(scores), np.uint32)
        positive_thresholds[order] = np.arange(len(first)).repeat(positives)
        return cls(
            negated_keys[first],
            find_run_offsets(queries[first]),
            queries[first],
            positives,
            key_queries,
            positive_thresholds,
        )

    @property
    def query_count(self) -> int:
        return len(self.edge_offsets) - 1

    @property
    def bin_offsets(self) -> np.ndarray:
        """Where the bins of each query start, followed by bin_count."""
        return 2 * self.edge_offsets + np.arange(self.query_count + 1)

    @property
    def tie_bins(self) -> np.ndarray:
        """The bin of the ties with each threshold."""
        return 2 * np.arange(len(self.bin_edges)) + self.edge_queries + 1

    def count_block(self, query_keys: np.ndarray, scores: np.ndarray) -> tuple[slice, np.ndarray]:
        """Return the range of bins of these pairs' queries, and the histogram in that range."""
        if len(query_keys) == 0:
            return slice(0), np.zeros(0, np.int64)
        first_query = self.key_queries[query_keys.min()]
        stop_query = self.key_queries[query_keys.max()] + 1
        start = 2 * self.edge_offsets[first_query] + first_query
        stop = 2 * self.edge_offsets[stop_query] + stop_query
        counts = np.zeros(stop - start, np.int64)
        count_scores_in_bins(
            self.bin_edges,
            self.edge_offsets,
            self.key_queries,
            query_keys,
            scores,
            start,
            counts,
            work=20 * len(scores),
        )
        return slice(start, stop), counts

    def count_scores(self, query_keys: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return the histogram of some pairs, with shape (bin_count,)."""
        counts = self.allocate_histogram()
        if self.query_count == 1:
            scores = np.sort(scores)  # the kernel is fastest on runs that share a bin
        bin_range, block_counts = self.count_block(query_keys, scores)
        counts[bin_range] = block_counts
        return counts

    def allocate_histogram(self) -> np.ndarray:
        return np.zeros(2 * len(self.bin_edges) + self.query_count, np.int64)

    def sum_by_query(self, counts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(counts, self.bin_offsets[:-1])

    def build_ranking(self, counts: np.ndarray) -> Ranking:
        """Return the ranking whose negatives have the histogram `counts`."""
        preceding = counts.cumsum() - counts
        tie_bins = self.tie_bins
        above = preceding[tie_bins] - preceding[self.bin_offsets[self.edge_queries]]
        return Ranking(
            self.edge_offsets,
            -self.bin_edges,
            self.positives,
            above,
            counts[tie_bins],
            self.sum_by_query(counts),
        )


def number_queries(query_keys: np.ndarray, key_count: int) -> np.ndarray:
    """Return `ScoreBins.key_queries` with one query for each distinct value of `query_keys`."""
    distinct_keys = sort_unique(query_keys)
    key_queries = np.full(key_count, -1)
    key_queries[distinct_keys] = np.arange(len(distinct_keys))
    return key_queries


class BlockSummary(NamedTuple):
    """The result of `ScoreBins.count_block` for some negatives, and those above `cut`."""

    bin_range: slice
    counts: np.ndarray
    top: ScoredPairs
    cut: float


def summarize_block(
    bins: ScoreBins, top_count: int, block: ScoredPairs, query_keys: np.ndarray | None = None
) -> BlockSummary:
    """Count a block of negatives. If there is one query, also keep up to `top_count` of them.

    The default `query_keys` are the sources.
    """
    scores = block.scores
    cut = np.inf
    if bins.query_count == 1:
        scores = np.sort(scores)
        cut = _find_cut(scores, top_count)
    bin_range, counts = bins.count_block(block.x if query_keys is None else query_keys, scores)
    return BlockSummary(bin_range, counts, block.select(np.flatnonzero(block.scores > cut)), cut)


def merge_summaries(
    bins: ScoreBins, top_count: int, summaries: Iterable[BlockSummary]
) -> tuple[np.ndarray, ScoredPairs]:
    """Return the histogram and the top negatives that one block of all the pairs would have."""
    counts = bins.allocate_histogram()
    tops = []
    cut = -np.inf
    for summary in summaries:
        counts[summary.bin_range] += summary.counts
        tops.append(summary.top)
        cut = max(cut, summary.cut)
    if len(tops) == 1:
        return counts, tops[0]
    top = concatenate_pairs(tops)
    cut = max(cut, _find_cut(np.sort(top.scores), top_count))
    return counts, top.select(top.scores > cut)


def _find_cut(ascending_scores: np.ndarray, top_count: int) -> float:
    """Return the lowest cut that at most `top_count` scores exceed. It never divides a tie."""
    return ascending_scores[-top_count - 1] if len(ascending_scores) > top_count else -np.inf
