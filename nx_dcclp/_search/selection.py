"""Select the top k of scored pairs, in the order that `_kernels/heap.py` defines."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._data.pairs import find_run_offsets
from .._kernels.heap import (
    MAX_PAIR_KEY,
    MIN_TIE_KEY,
    Heap,
    ScoredPairs,
    compute_tie_key,
    encode_pair,
    write_top_pairs,
)

STEPS_PER_RESULT = 50  # the work of inserting one pair into a heap and removing it


class Threshold(NamedTuple):
    """The keys that a pair must beat to enter a ranking."""

    tie_key: float = MIN_TIE_KEY
    pair_key: int = MAX_PAIR_KEY

    @classmethod
    def from_last_pair(cls, ranking: ScoredPairs) -> Threshold:
        tie_key = compute_tie_key(ranking.scores[-1])
        return cls(float(tie_key), int(encode_pair(ranking.x[-1], ranking.y[-1])))

    def is_at_least(self, other: Threshold) -> bool:
        """Return whether this threshold ranks no lower than `other`."""
        return (self.tie_key, -self.pair_key) >= (other.tie_key, -other.pair_key)


def concatenate_pairs(parts: Iterable[ScoredPairs]) -> ScoredPairs:
    return ScoredPairs(*map(np.concatenate, zip(ScoredPairs.empty(0), *parts)))


def select_top_k(
    pairs: ScoredPairs, k: int, per_node: bool = False, min_tie_key: float = MIN_TIE_KEY
) -> ScoredPairs:
    """Return the top `k` pairs, best first. By default, only positive scores are ranked.

    With `per_node`, `pairs` is grouped, and the result has the top `k` of each group.
    """
    pair_count = len(pairs.x)
    if pair_count == 0:
        return ScoredPairs.empty(0)
    pairs = ScoredPairs(
        np.ascontiguousarray(pairs.x, np.uint32),
        np.ascontiguousarray(pairs.y, np.uint32),
        np.ascontiguousarray(pairs.scores, float),
    )
    group_count = len(find_run_offsets(pairs.x)) - 1 if per_node else 1
    out = ScoredPairs.empty(min(pair_count, k * group_count))
    heap = Heap.allocate(min(k, pair_count))
    work = 5 * pair_count + STEPS_PER_RESULT * len(out.x)
    count = write_top_pairs(pairs, per_node, min_tie_key, heap, out, work=work)
    return out.select(slice(count))


class TopKMerger:
    """Merges the rankings of blocks, each sorted and at most `k` long, into one top `k`."""

    def __init__(self, k: int, min_tie_key: float = MIN_TIE_KEY) -> None:
        self._k = k
        self._min_tie_key = min_tie_key
        self._rankings: list[ScoredPairs] = []
        self._unmerged_count = 0

    def add(self, ranking: ScoredPairs) -> None:
        if len(ranking.x):
            self._rankings.append(ranking)
            self._unmerged_count += len(ranking.x)
        if 8 * self._unmerged_count >= self._k:  # a merge costs O(k), so amortize it
            self.merge()

    def merge(self) -> ScoredPairs:
        """Return the top `k` of all pairs added so far."""
        if len(self._rankings) > 1:
            pairs = concatenate_pairs(self._rankings)
            self._rankings = [select_top_k(pairs, self._k, min_tie_key=self._min_tie_key)]
        self._unmerged_count = 0
        return self._rankings[0] if self._rankings else ScoredPairs.empty(0)

    def get_threshold(self) -> Threshold:
        """Return a threshold that every further member of the top `k` must beat."""
        if self._rankings and len(self._rankings[0].x) == self._k:
            return Threshold.from_last_pair(self._rankings[0])
        return Threshold(self._min_tie_key)
