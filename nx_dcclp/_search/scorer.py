"""The interface that an index implements, and the evaluation of pairs in parallel blocks.

A `Scorer` provides a model, a work estimate and an explanation. Top-k lists and rank histograms are
functions over that interface, in `ranking`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from .._config import thresholds
from .._data.pairs import Pairs, find_run_offsets
from .._data.statistics import GraphStatistics
from .._kernels.csr import Adjacency
from .._kernels.heap import ScoredPairs
from .._kernels.pairs import group_pairs, orient_pairs
from .._splitting.candidates import Candidates
from .attribution import Attribution

_SORT_STEPS_PER_PAIR = 16  # of a comparison sort; a counting sort takes one for each node


class PairModel(Protocol):
    """The picklable part of an index, which is all that a block of work needs."""

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score grouped pairs, starting from `x`. The last axis has length pair_count."""


class WorkEstimate(NamedTuple):
    """The work of scoring the pairs of some sources.

    Attributes
    ----------
    per_source : array of shape (source_count,)
    per_pair : float
        The additional work of each pair.
    source_batch_size : int
        The model processes this many sources at once, so a block holds a multiple of it.
    """

    per_source: np.ndarray
    per_pair: float = 30
    source_batch_size: int = 1


class PairFunction(ABC):
    """A function of pairs of nodes of one graph."""

    def __init__(self, stats: GraphStatistics) -> None:
        self.stats = stats
        self.graph = stats.graph
        self.adjacency = stats.adjacency
        self.workers = stats.workers

    @abstractmethod
    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> PairModel:
        """Return a model that is exact for these pairs or, without `y`, for all pairs of `x`."""

    @abstractmethod
    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        """Estimate the work of scoring a few targets, or all targets, of each source."""


class Scorer(PairFunction):
    """An index with fixed parameters on one graph.

    Floating-point sums depend on their order, so a model may give (x, y) and (y, x) different last
    bits. Each pair therefore has a canonical *start node*, from which `score` computes it.
    """

    depends_on_start_node = False  # the model's bits can differ between the two endpoints
    has_negative_scores = False
    ranks_negative_scores = False

    @abstractmethod
    def explain(self, x: int, y: int) -> Attribution:
        """Decompose the score of one pair."""

    def can_rank(self, crosses_partition: bool) -> bool:
        """Return whether a two-mode pair between the partitions, or within one, can be nonzero."""
        return True

    def check_candidate_count(self, candidates: Candidates) -> None:
        """Raise `ValueError` if scoring all `candidates` exceeds a limit of this index."""

    def score(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the canonical scores of pairs in any order. Every query reports these bits."""
        return score_unordered_pairs(self, x, y, self.start_priority)

    @cached_property
    def start_priority(self) -> np.ndarray:
        """Shape (n,). An undirected pair starts from the higher priority, then the lower node."""
        if not self.depends_on_start_node:
            return self.stats.degree  # one traversal from a hub serves all its pairs
        if self.graph.is_right_node is None:
            return np.zeros(self.graph.node_count)
        return 1.0 - self.graph.is_right_node

    def is_swapped(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Flag the pairs whose start node is `y`."""
        if self.graph.directed:
            return np.zeros(len(x), bool)
        x_priority = self.start_priority[x]
        y_priority = self.start_priority[y]
        return (y_priority > x_priority) | ((y_priority == x_priority) & (y < x))


class ShortlistScorer(Scorer):
    """A scorer that approximates a large top-k query by reranking a shortlist."""

    @abstractmethod
    def needs_shortlist(self, candidates: Candidates) -> bool:
        """Return whether there are too many `candidates` to score them all."""

    @abstractmethod
    def iter_shortlist(self, candidates: Candidates, k: int) -> Iterator[ScoredPairs]:
        """Yield the shortlisted pairs with their scores, a batch of sources at a time."""


def score_unordered_pairs(
    scorer: Scorer, x: np.ndarray, y: np.ndarray, start_priority: np.ndarray
) -> np.ndarray:
    """Orient and group pairs, apply the model, and return the scores in the original order.

    `start_priority` is as in `Scorer`, and is ignored on a directed graph.
    """
    pair_count = len(x)
    if pair_count == 0:
        return np.empty(0)
    x = np.ascontiguousarray(x, np.uint32)
    y = np.ascontiguousarray(y, np.uint32)
    if scorer.graph.directed:
        sources = x
        targets = y
    else:
        sources = np.empty(pair_count, np.uint32)
        targets = np.empty(pair_count, np.uint32)
        orient_pairs(x, y, start_priority, sources, targets, work=2 * pair_count)
    if pair_count == 1:
        return apply_model(scorer, sources, targets)

    node_count = scorer.graph.node_count
    if _SORT_STEPS_PER_PAIR * pair_count < node_count:
        order = np.argsort(sources)
        scores = np.empty(pair_count)
        scores[order] = apply_model(scorer, sources[order], targets[order])
        return scores
    grouped = np.empty_like(sources), np.empty_like(targets)
    offsets = np.zeros(node_count, np.int64)
    positions = np.empty(pair_count, np.int64)
    group_pairs(sources, targets, offsets, *grouped, positions, work=2 * pair_count + node_count)
    return apply_model(scorer, *grouped).take(positions)


def apply_model(function: PairFunction, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Apply the model to grouped pairs, in parallel blocks."""
    if len(x) <= thresholds.max_unscheduled_pairs:
        return function.get_model(x, y).score(function.adjacency, x, y)
    offsets = find_run_offsets(x)
    sources = x[offsets[:-1]]
    pair_counts = offsets[1:] - offsets[:-1]
    estimate = function.estimate_work(sources, all_targets=False)
    pair_work = estimate.per_pair + function.adjacency.out.degree[sources]
    work = estimate.per_source + pair_work * pair_counts

    blocks = []
    for block in _split_sources(function, work, pair_counts, estimate.source_batch_size):
        pairs = slice(offsets[block.start], offsets[block.stop])
        blocks.append((x[pairs], y[pairs]))
    results = function.workers.map_blocks(
        _score_block, function.adjacency, function.get_model(x, y), blocks, work.sum(), "scores"
    )
    return np.concatenate(list(results), axis=-1)


def map_candidate_blocks[Result](
    scorer: Scorer,
    candidates: Candidates,
    reduce: Callable[[ScoredPairs], Result],
    row_range: slice = slice(None),
) -> Iterator[Result]:
    """Score all candidates of ``candidates.rows[row_range]``, and yield `reduce` of each block.

    `reduce` runs on the workers and must be picklable. It receives grouped pairs as (row, column),
    scored from the row, which need not be their start node.
    """
    sources = candidates.rows[row_range]
    # Listing the candidates of a row also costs one byte for each column.
    pair_counts = candidates.get_max_row_sizes()[row_range] + len(candidates.columns) / 16
    estimate = scorer.estimate_work(sources, all_targets=True)
    work = estimate.per_source + estimate.per_pair * pair_counts
    slices = _split_sources(scorer, work, pair_counts, estimate.source_batch_size)
    blocks = [sources[block] for block in slices]
    shared = scorer.get_model(sources), candidates, reduce
    return scorer.workers.map_blocks(
        _reduce_candidate_block, scorer.adjacency, shared, blocks, work.sum(), "all pairs"
    )


def _split_sources(
    function: PairFunction, work: np.ndarray, pair_counts: np.ndarray, batch_size: int
) -> list[slice]:
    """Partition sources into blocks of whole batches. The arrays have shape (source_count,)."""
    batch_starts = np.arange(0, len(work), batch_size)
    batch_work = np.add.reduceat(work, batch_starts)
    batch_pair_counts = np.add.reduceat(pair_counts, batch_starts)
    blocks = function.workers.split_into_blocks(
        batch_work, function.graph.node_count, batch_pair_counts
    )
    return [
        slice(batch_size * block.start, min(batch_size * block.stop, len(work))) for block in blocks
    ]


def _score_block(adjacency: Adjacency, model: PairModel, pairs: Pairs) -> np.ndarray:
    return model.score(adjacency, *pairs)


def _reduce_candidate_block[Result](
    adjacency: Adjacency,
    shared: tuple[PairModel, Candidates, Callable[[ScoredPairs], Result]],
    sources: np.ndarray,
) -> Result:
    """On a worker: list, score and reduce the candidates of `sources`."""
    model, candidates, reduce = shared
    x, y = candidates.list_row_pairs(adjacency.out, sources)
    return reduce(ScoredPairs(x, y, model.score(adjacency, x, y)))
