"""Queries over all candidates, for any `Scorer`: top-k lists, tie counts and rank histograms.

A `PathScorer` answers them by a pruned search. For any other scorer, every candidate is scored.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from .._config import thresholds
from .._data.pairs import find_run_offsets
from .._kernels.heap import MIN_SIGNED_TIE_KEY, MIN_TIE_KEY, ScoredPairs, compute_tie_key
from .._splitting.candidates import Candidates
from .path_scorer import PathScorer
from .scorer import Scorer, ShortlistScorer, map_candidate_blocks
from .selection import TopKMerger, concatenate_pairs, select_top_k


def find_top_k(scorer: Scorer, candidates: Candidates, k: int) -> ScoredPairs:
    """Return the top `k` candidates, or those of each source if `per_node`.

    The pairs are (source, target), best first, with canonical scores. Those are positive, unless
    the scorer `ranks_negative_scores` and gives one to a candidate.
    """
    top = None
    if isinstance(scorer, PathScorer):
        top = scorer.search_top_k(candidates, k)
    elif isinstance(scorer, ShortlistScorer) and scorer.needs_shortlist(candidates):
        batches = scorer.iter_shortlist(candidates, k)
        return concatenate_pairs(select_top_k(batch, k, candidates.per_node) for batch in batches)
    if top is None:
        top = _find_top_k_exhaustively(scorer, candidates, k)
    if scorer.depends_on_start_node:
        top = select_top_k(top._replace(scores=scorer.score(top.x, top.y)), k, candidates.per_node)
    return top


def is_top_k_exact(scorer: Scorer, candidates: Candidates) -> bool:
    """Return whether `find_top_k` considers every candidate."""
    return not (isinstance(scorer, ShortlistScorer) and scorer.needs_shortlist(candidates))


def iter_candidate_scores(scorer: Scorer, candidates: Candidates) -> Iterator[ScoredPairs]:
    """Yield all candidates in order, with canonical scores.

    They are scored in batches, and no thread runs while the caller consumes a batch.
    """
    batch_indices = np.cumsum(candidates.get_max_row_sizes()) // thresholds.iterator_batch_pairs
    for start, stop in pairwise(find_run_offsets(batch_indices)):
        blocks = list(map_candidate_blocks(scorer, candidates, _keep_block, slice(start, stop)))
        if scorer.depends_on_start_node:
            batch = concatenate_pairs(blocks)
            is_swapped = scorer.is_swapped(batch.x, batch.y)
            batch.scores[is_swapped] = scorer.score(batch.x[is_swapped], batch.y[is_swapped])
            blocks = [batch]
        yield from blocks


def count_ties(scorer: Scorer, candidates: Candidates, tie_keys: np.ndarray) -> np.ndarray:
    """Count the candidates that have a given tie key.

    `tie_keys` and the result have shape (1,), or (source_count,) if `per_node`.
    """
    if isinstance(scorer, PathScorer):
        formula = scorer.get_model(candidates.rows).formula
        return scorer.prepare_search(candidates).count_ties(formula, tie_keys)
    node_tie_keys = np.zeros(scorer.graph.node_count)
    node_tie_keys[candidates.rows] = tie_keys
    counts = np.zeros(scorer.graph.node_count, np.int64)
    reduce = partial(_count_ties_in_block, node_tie_keys)
    for sources, block_counts in map_candidate_blocks(scorer, candidates, reduce):
        counts[sources] += block_counts
    return counts[candidates.rows] if candidates.per_node else counts.sum(keepdims=True)


def search_rank_histograms(
    scorer: Scorer,
    candidates: Candidates,
    bin_edges: np.ndarray,
    edge_offsets: np.ndarray,
) -> np.ndarray:
    """Return each source's histogram, as in `_kernels/histogram.py`, without listing candidates.

    This requires a finite `estimate_histogram_work`.
    """
    assert isinstance(scorer, PathScorer)
    formula = scorer.get_model(candidates.rows).formula
    search = scorer.prepare_search(candidates)
    return search.compute_rank_histograms(formula, bin_edges, edge_offsets)


def estimate_histogram_work(scorer: Scorer, candidates: Candidates) -> float:
    """Return the work of `search_rank_histograms`, or infinity where it is not supported."""
    if isinstance(scorer, PathScorer) and candidates.per_node and candidates.is_right_node is None:
        return scorer.estimate_work(candidates.rows, all_targets=True).per_source.sum()
    return np.inf


def _find_top_k_exhaustively(scorer: Scorer, candidates: Candidates, k: int) -> ScoredPairs:
    """Score every candidate, keeping only the top `k` of each block."""
    scorer.check_candidate_count(candidates)
    min_tie_key = MIN_SIGNED_TIE_KEY if scorer.ranks_negative_scores else MIN_TIE_KEY
    rank_block = partial(_rank_block, candidates, k, min_tie_key)
    merger = TopKMerger(k, min_tie_key)
    rankings = []
    has_negative_score = False
    for ranking, is_any_negative in map_candidate_blocks(scorer, candidates, rank_block):
        has_negative_score |= is_any_negative
        if candidates.per_node:
            rankings.append(ranking)
        else:
            merger.add(ranking)
    top = concatenate_pairs(rankings) if candidates.per_node else merger.merge()
    if scorer.ranks_negative_scores and not has_negative_score:
        return top.select(top.scores > 0)  # 0 is the lowest score, so it is no prediction
    return top


def _keep_block(block: ScoredPairs) -> ScoredPairs:
    return block


def _rank_block(
    candidates: Candidates, k: int, min_tie_key: float, block: ScoredPairs
) -> tuple[ScoredPairs, bool]:
    """Return the top `k` of a block of (row, column) pairs, as (source, target), and whether the
    block has a negative score that can be ranked."""
    pairs = ScoredPairs(*candidates.canonicalize_pairs(block.x, block.y), block.scores)
    is_any_negative = min_tie_key < 0 and bool((block.scores < 0).any())
    return select_top_k(pairs, k, candidates.per_node, min_tie_key), is_any_negative


def _count_ties_in_block(
    node_tie_keys: np.ndarray, block: ScoredPairs
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sources that have ties with their entry of `node_tie_keys`, and how many."""
    is_tied = compute_tie_key(block.scores) == node_tie_keys[block.x]
    return np.unique(block.x[is_tied], return_counts=True)
