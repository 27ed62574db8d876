"""Exact top-k for a path formula by branch and bound, without listing the candidates.

The algorithm
-------------
The *threshold* is the k-th best pair found so far. Candidates are searched one source x at a time.
Each source has an upper bound on its scores, and sources are searched by descending bound until
none can reach the threshold. Most of the graph is then never traversed. `_kernels/search.py`
explains how one source is searched.

The invariant
-------------
Anything that is pruned has a bound whose tie key is below the threshold, and the threshold only
increases. A pruned pair can therefore neither beat the final k-th pair nor tie with it. A bound is
summed in another order than the score that it bounds, so it is multiplied by BOUND_SAFETY_FACTOR.

The bounds
----------
The bound of a source is the sum of one bound for each term, over all targets y of that source:

- 2-paths: every neighbor of x is a common neighbor, through its heaviest arc.
- 3-paths x-a-b-y: from a, they continue through no more nodes b than a has neighbors, nor than y
  has. For the largest hubs a, the maximum over all y is computed exactly.
- The degree product: y is the target of highest degree.

The last two are tight because an unordered pair belongs to its endpoint of higher degree. The
targets of x are then the nodes after it in `SortedTargets`, so a maximum over them is a suffix
maximum.

The cost
--------
`SortedTargets` is cached for later queries with the same targets. A query that costs less than one
pass over the graph is searched without the bounds of sources and without the index of hubs.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._config import thresholds
from .._kernels.bounds import BOUND_SAFETY_FACTOR, SortedTargets
from .._kernels.csr import Adjacency
from .._kernels.expansion import SearchWorkspace
from .._kernels.heap import MAX_PAIR_KEY, MIN_TIE_KEY, Heap, ScoredPairs, compute_tie_key
from .._kernels.histogram import count_candidates_in_bins
from .._kernels.paths import COUNT_OVER_UNION, COUNT_PLUS_SCALED_SUM, PathFormula
from .._kernels.query import Query
from .._kernels.search import search_sources
from .._parallel import Workers
from .selection import STEPS_PER_RESULT, Threshold, TopKMerger, concatenate_pairs
from .targets import compute_suffix_max
from .workspace import call_with_workspace

_INITIAL_THRESHOLDS = np.array([MIN_TIE_KEY])
_STEPS_PER_SOURCE = 200  # of setting up and cleaning up, in the interpreter

# What all blocks of a search share. The integer is k, or 0 to count ties.
type _SharedArguments = tuple[PathFormula, SortedTargets, Query, int]


class _SearchBlock(NamedTuple):
    """Sources for one call of `search_sources`, with its threshold arguments."""

    sources: np.ndarray
    work: float
    thresholds: np.ndarray = _INITIAL_THRESHOLDS
    threshold_pair_key: int = MAX_PAIR_KEY


class _HistogramBlock(NamedTuple):
    """Sources for one call of `count_candidates_in_bins`, with their bin edges."""

    sources: np.ndarray
    work: float
    bin_edges: np.ndarray
    edge_offsets: np.ndarray


def is_worth_bounding(adjacency: Adjacency, source_work: np.ndarray) -> bool:
    """Return whether a query costs more than the passes over the graph that compute its bounds."""
    if len(source_work) < 2:
        return False
    return source_work.sum() > max(thresholds.min_bounded_work, adjacency.arc_count)


class PrunedSearch(NamedTuple):
    """One query. `source_work` is the work of each of ``query.sources``, without pruning."""

    adjacency: Adjacency
    targets: SortedTargets
    query: Query
    workers: Workers
    source_work: np.ndarray

    def find_top_k(
        self, formula: PathFormula, k: int, min_tie_key: float = MIN_TIE_KEY
    ) -> ScoredPairs:
        """Return the top `k` of all sources, or of each. Keys below `min_tie_key` may be lost."""
        sources = self.query.sources
        shared = formula, self.targets, self.query, k
        if len(sources) == 1:
            block = _SearchBlock(sources, self.source_work[0] + STEPS_PER_RESULT * k)
            return _search_block(self.adjacency, shared, block)

        if self.query.per_node:
            work = self.source_work + STEPS_PER_RESULT * k
            slices = self.workers.split_into_blocks(work)
            blocks = [_SearchBlock(sources[block], work[block].sum()) for block in slices]
            return concatenate_pairs(self._search_blocks(self.workers, shared, blocks, work))

        merger = TopKMerger(k, min_tie_key)
        for ranking in self._search_by_descending_bound(shared, merger.get_threshold):
            merger.add(ranking)
        return merger.merge()

    def count_ties(self, formula: PathFormula, tie_keys: np.ndarray) -> np.ndarray:
        """See `ranking.count_ties`."""
        shared = formula, self.targets, self.query, 0
        if self.query.per_node:
            work = self.source_work
            blocks = [
                _SearchBlock(self.query.sources[block], work[block].sum(), tie_keys[block])
                for block in self.workers.split_into_blocks(work)
            ]
            results = self._search_blocks(self.workers, shared, blocks, work)
        else:
            results = self._search_by_descending_bound(shared, lambda: Threshold(tie_keys[0]))
        counts = concatenate_pairs(results).scores.astype(np.int64)
        return counts if self.query.per_node else counts.sum(keepdims=True)

    def compute_rank_histograms(
        self, formula: PathFormula, bin_edges: np.ndarray, edge_offsets: np.ndarray
    ) -> np.ndarray:
        """See `ranking.search_rank_histograms`."""
        work = self.source_work + STEPS_PER_RESULT * np.diff(edge_offsets)
        blocks = []
        for block in self.workers.split_into_blocks(work):
            offsets = edge_offsets[block.start : block.stop + 1]
            edges = bin_edges[offsets[0] : offsets[-1]]
            sources = self.query.sources[block]
            blocks.append(_HistogramBlock(sources, work[block].sum(), edges, offsets - offsets[0]))
        shared = formula, self.targets, self.query
        histograms = self.workers.map_blocks(
            _count_block, self.adjacency, shared, blocks, work.sum(), "ranks"
        )
        return np.concatenate(list(histograms))

    def _search_blocks(
        self,
        workers: Workers,
        shared: _SharedArguments,
        blocks: Iterable[_SearchBlock],
        work: np.ndarray,
    ) -> Iterator[ScoredPairs]:
        return workers.map_blocks(
            _search_block, self.adjacency, shared, blocks, work.sum(), "top links"
        )

    def _search_by_descending_bound(
        self, shared: _SharedArguments, get_threshold: Callable[[], Threshold]
    ) -> Iterator[ScoredPairs]:
        """Yield the results of blocks of sources, until no source can reach the threshold."""
        formula, _, _, k = shared
        workers = self.workers
        if not search_sources.is_compiled and self.source_work.sum() < thresholds.max_block_work:
            # The blocks may be interpreted. Threads would then share the GIL, and only start
            # blocks that the threshold of an earlier block prunes.
            workers = replace(workers, n_jobs=1)
        blocks = self._iter_unpruned_blocks(workers, formula, k, get_threshold)
        return self._search_blocks(workers, shared, blocks, self.source_work)

    def _iter_unpruned_blocks(
        self,
        workers: Workers,
        formula: PathFormula,
        k: int,
        get_threshold: Callable[[], Threshold],
    ) -> Iterator[_SearchBlock]:
        """Yield the sources that can reach the current threshold, by descending bound."""
        sources = self.query.sources
        work = self.source_work
        heap_work = STEPS_PER_RESULT * k
        if not is_worth_bounding(self.adjacency, work):
            yield _SearchBlock(sources, work.sum() + heap_work, np.array([get_threshold().tie_key]))
            return

        bounds = compute_tie_key(self._bound_sources(formula)[sources] * BOUND_SAFETY_FACTOR)
        order = np.argsort(-bounds, kind="stable")
        sources = sources[order]
        bounds = bounds[order]
        work = work[order]
        # Early blocks are up to 32 times smaller, because they raise the threshold for all others.
        cumulative_work = np.cumsum(work)
        shrinkage = (cumulative_work[-1] / (16 * cumulative_work)).clip(1, 32)
        for block in workers.split_into_blocks(work * shrinkage, setup_work=10 * k):
            tie_key, pair_key = get_threshold()
            unpruned = bounds[block] >= tie_key
            if not unpruned.any():
                return
            block_work = work[block][unpruned].sum() + heap_work
            yield _SearchBlock(sources[block][unpruned], block_work, np.array([tie_key]), pair_key)

    def _bound_sources(self, formula: PathFormula) -> np.ndarray:
        """Return an upper bound on the scores of each node as a source, of shape (n,)."""
        out, into = self.adjacency
        if self.query.has_equal_node_sets:
            first_positions = self.targets.positions + 1
        else:
            first_positions = np.zeros(out.node_count, int)

        def compute_max_over_targets(node_values: np.ndarray) -> np.ndarray:
            maxima = compute_suffix_max(node_values[self.targets.nodes])
            return np.append(maxima, 0)[first_positions]

        bounds = _bound_two_path_term(self.adjacency, formula)
        if formula.degree_coefficient > 0:
            max_strength = compute_max_over_targets(formula.in_strength)
            bounds += formula.degree_coefficient * formula.out_strength * max_strength
        if formula.three_path_coefficient > 0:
            caps = compute_max_over_targets(into.sum_over_neighbors(formula.second_node_weights))
            bounds += formula.three_path_coefficient * out.sum_capped_over_neighbors(
                self.targets.max_path_sum, formula.first_node_weights, caps
            )
        return bounds


def _bound_two_path_term(adjacency: Adjacency, formula: PathFormula) -> np.ndarray:
    """Return an upper bound on the 2-path term of each node as a source, of shape (n,)."""
    out = adjacency.out
    weights = formula.neighbor_weights
    if formula.two_path_term >= COUNT_OVER_UNION:
        return np.minimum(out.degree, 1)
    if formula.out_weights is not None:
        max_arc_weights = np.zeros(out.node_count)
        tails = out.repeat_per_arc(np.arange(out.node_count))
        np.maximum.at(max_arc_weights, tails, formula.out_weights)
        first_arc_sums = out.sum_over_arcs(formula.out_weights * weights[out.indices])
        return (first_arc_sums + out.sum_over_neighbors(weights * max_arc_weights)) / 2
    sums = out.sum_over_neighbors(weights)
    if formula.two_path_term == COUNT_PLUS_SCALED_SUM:
        return out.degree + sums / np.maximum(out.degree, 1)
    return sums


def _add_scan_work(work: float, sources: np.ndarray, targets: SortedTargets) -> float:
    """Return the worst-case work of a kernel call, in which each source scans all targets."""
    return work + len(sources) * (_STEPS_PER_SOURCE + len(targets.nodes))


def _search_block(
    adjacency: Adjacency, shared: _SharedArguments, block: _SearchBlock
) -> ScoredPairs:
    """Return the top pairs of a block or, if k is 0, each source's count of ties as a score."""
    formula, targets, query, k = shared
    sources, work, tie_keys, pair_key = block
    if k == 0:
        out = ScoredPairs.empty(len(sources))
    else:
        out = ScoredPairs.empty(k * len(sources) if query.per_node else k)
    args = adjacency, formula, targets, query, sources, tie_keys, pair_key, Heap.allocate(k), out
    work = _add_scan_work(work, sources, targets)
    count = call_with_workspace(
        search_sources, SearchWorkspace, adjacency.out, args, work, formula.signature_key
    )
    return out if count == len(out.x) else out.select(slice(count))


def _count_block(
    adjacency: Adjacency, shared: tuple[PathFormula, SortedTargets, Query], block: _HistogramBlock
) -> np.ndarray:
    """Return the concatenated rank histograms of the sources of a block."""
    formula, targets, query = shared
    counts = np.empty(2 * len(block.bin_edges) + len(block.sources), np.int64)
    args = (
        adjacency,
        formula,
        targets.nodes,
        targets.positions,
        query.excluded_pair_keys,
        block.sources,
        block.bin_edges,
        block.edge_offsets,
        np.empty(adjacency.node_count, np.uint32),
        counts,
    )
    work = _add_scan_work(block.work, block.sources, targets)
    call_with_workspace(count_candidates_in_bins, SearchWorkspace, adjacency.out, args, work)
    return counts
