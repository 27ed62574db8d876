"""The ranking order of scored pairs, and a bounded min-heap that keeps the top k.

Pairs rank by descending *tie key*, which is the rounded score, and then by ascending *pair key*,
which is the order of the nodes. Top-k, its pruning bounds and the metrics all use this one rule.
"""

from typing import NamedTuple, Self

import numpy as np

from .jit import Kernel, jit_inline

# The initial threshold, which every pair with a positive score beats.
MIN_TIE_KEY = float(np.finfo(float).smallest_subnormal)
MIN_SIGNED_TIE_KEY = -1e301  # the same for an index whose negative scores are ranked too
MAX_PAIR_KEY = 2**63 - 1


class ScoredPairs(NamedTuple):
    """Arrays of shape (pair_count,): the uint32 endpoints and the float64 scores."""

    x: np.ndarray
    y: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size))

    def select(self, selection: np.ndarray | slice) -> ScoredPairs:
        return ScoredPairs(self.x[selection], self.y[selection], self.scores[selection])


class Heap(NamedTuple):
    """A binary heap of at most k pairs, whose root at index 1 is the worst of them.

    Index 0 holds the *threshold*: the tie key and pair key that a new pair must beat. Once the
    heap is full, those are the keys of the root.

    Attributes
    ----------
    scores : float64 array of shape (k + 1,)
    pair_keys : int64 array of shape (k + 1,)
    size : int64 array of shape (1,)
    """

    scores: np.ndarray
    pair_keys: np.ndarray
    size: np.ndarray

    @classmethod
    def allocate(cls, k: int) -> Self:
        """Return an uninitialized heap. Call `reset_heap` before its first use."""
        return cls(np.empty(k + 1), np.empty(k + 1, np.int64), np.empty(1, np.int64))


@jit_inline
def compute_tie_key[Score: (float, np.ndarray)](score: Score) -> Score:
    """Round to 39 significant bits, about 12 digits. Scores with equal keys are tied.

    This is the high half of Veltkamp's split. Rounding in binary keeps the simple fractions that
    graph scores consist of away from the boundaries between keys.
    """
    scaled = score * 16385.0  # 2**14 + 1
    return scaled - (scaled - score)


@jit_inline
def encode_pair(x: int, y: int) -> int:
    """Return the pair key, an int64 that sorts as (x, y) does."""
    return np.int64(x) << 32 | np.int64(y)  # type: ignore[return-value]


@jit_inline
def reset_heap(heap: Heap, threshold: float, threshold_pair_key: int) -> None:
    """Empty the heap, and set the tie key and the pair key that a pair must beat."""
    heap.scores[0] = threshold
    heap.pair_keys[0] = threshold_pair_key
    heap.size[0] = 0


@jit_inline
def get_threshold(heap: Heap) -> float:
    """Return the tie key that a new pair must reach."""
    return heap.scores[0]


@jit_inline
def _ranks_below(score: float, pair_key: int, other_score: float, other_pair_key: int) -> bool:
    tie_key = compute_tie_key(score)
    other_tie_key = compute_tie_key(other_score)
    return (tie_key < other_tie_key) | ((tie_key == other_tie_key) & (pair_key > other_pair_key))


@jit_inline
def _sift_down(heap: Heap, size: int, score: float, pair_key: int) -> None:
    """Replace the root of a heap of `size` pairs with the given pair."""
    scores = heap.scores
    keys = heap.pair_keys
    index = 1
    while 2 * index <= size:
        child = 2 * index
        sibling = min(child + 1, size)
        child += int(_ranks_below(scores[sibling], keys[sibling], scores[child], keys[child]))
        if _ranks_below(score, pair_key, scores[child], keys[child]):
            break
        scores[index] = scores[child]
        keys[index] = keys[child]
        index = child
    scores[index] = score
    keys[index] = pair_key


@jit_inline
def push_bounded(heap: Heap, score: float, pair_key: int) -> None:
    """Insert a pair if it beats the threshold. A full heap drops its worst pair."""
    scores = heap.scores
    keys = heap.pair_keys
    if _ranks_below(score, pair_key, scores[0], keys[0]):
        return
    capacity = len(scores) - 1
    if heap.size[0] == capacity:
        _sift_down(heap, capacity, score, pair_key)
    else:
        heap.size[0] += 1
        index = heap.size[0]
        while index > 1 and _ranks_below(score, pair_key, scores[index >> 1], keys[index >> 1]):
            scores[index] = scores[index >> 1]
            keys[index] = keys[index >> 1]
            index >>= 1
        scores[index] = score
        keys[index] = pair_key
    if heap.size[0] == capacity:
        scores[0] = compute_tie_key(scores[1])
        keys[0] = keys[1]


@jit_inline
def pop_all_sorted(heap: Heap, out: ScoredPairs, start: int) -> int:
    """Write the pairs to `out` from index `start`, best first, and return the next free index."""
    for size in range(heap.size[0], 0, -1):
        index = start + size - 1
        out.x[index] = heap.pair_keys[1] >> 32
        out.y[index] = heap.pair_keys[1] & 0xFFFFFFFF
        out.scores[index] = heap.scores[1]
        _sift_down(heap, size - 1, heap.scores[size], heap.pair_keys[size])
    return start + heap.size[0]


@Kernel
def write_top_pairs(
    pairs: ScoredPairs, per_node: bool, min_tie_key: float, heap: Heap, out: ScoredPairs
) -> int:
    """Write the top pairs that reach `min_tie_key` to `out`, best first, and return their number.

    With `per_node`, `pairs` is grouped by x, and the top pairs of each group are written.
    """
    count = 0
    reset_heap(heap, min_tie_key, MAX_PAIR_KEY)
    for i in range(len(pairs.x)):
        if compute_tie_key(pairs.scores[i]) >= get_threshold(heap):
            push_bounded(heap, pairs.scores[i], encode_pair(pairs.x[i], pairs.y[i]))
        if i + 1 == len(pairs.x) or (per_node and pairs.x[i + 1] != pairs.x[i]):
            count = pop_all_sorted(heap, out, count)
            reset_heap(heap, min_tie_key, MAX_PAIR_KEY)
    return count
