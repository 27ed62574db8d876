"""Evaluate indices on one split: exactly, or by `estimation` if there are too many negatives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from .._data.graph import Graph
from .._data.pairs import encode_pairs, find_run_offsets, is_in_sorted
from .._indices.definition import Params
from .._kernels.heap import ScoredPairs, compute_tie_key
from .._search.ranking import (
    count_ties,
    estimate_histogram_work,
    find_top_k,
    search_rank_histograms,
)
from .._search.scorer import Scorer, ShortlistScorer, map_candidate_blocks
from .._search.selection import concatenate_pairs
from .estimation import SamplingError, StratifiedHistogram
from .histogram import ScoreBins, merge_summaries, summarize_block
from .jackknife import RankedPairs
from .queries import KeyedPairs, Queries
from .ranking import METRIC_NAMES, METRICS_AT_K, Cutoff, MetricName, Ranking

# Beyond the first k, up to this many top negatives are counted exactly when the rest are sampled.
MAX_TOP_NEGATIVES = 100_000
MAX_TOP_NEGATIVES_PER_NODE = 200
_MAX_TOTAL_TOP_NEGATIVES = 4_000_000  # of all sources together
HISTOGRAM_WORK_PER_PAIR = 100  # the budget of `search_rank_histograms`, for each of `max_pairs`
_FUNCTION_COST_FACTOR = 10  # a user's function scores at most `max_pairs` divided by this
_EXTRA_JACKKNIFE_NEGATIVES = 1000  # the jackknife resamples the top 2 k + this many negatives

type PairScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class SplitResult:
    """The result of one index on one split.

    Attributes
    ----------
    metrics : dict
    ranked_pairs : RankedPairs
    errors : dict
        Of the metrics that are estimates.
    is_shortlist : bool
        Whether the metrics at k are those of a reranked shortlist.
    """

    metrics: dict[MetricName, float]
    ranked_pairs: RankedPairs
    errors: dict[MetricName, SamplingError] = field(default_factory=dict)
    is_shortlist: bool = False
    returns_probabilities: bool = False
    params: Params = field(default_factory=dict)


@dataclass(frozen=True)
class SplitEvaluator:
    """Ranks the pairs of `queries` by the scores of an index.

    Attributes
    ----------
    test_graph : Graph
        As in `Split`.
    max_pairs : int
        As for `evaluate`.
    seed : int
        For the bootstrap.
    node_groups : array of shape (n,)
        For the jackknife.
    """

    queries: Queries
    test_graph: Graph
    cutoff: Cutoff
    max_pairs: int
    seed: int
    node_groups: np.ndarray

    def evaluate_function(self, score_pairs: PairScorer) -> SplitResult:
        """Evaluate a user's function, which is called once."""
        max_non_edges = self.max_pairs // _FUNCTION_COST_FACTOR * self.queries.fold_count
        return self._evaluate_listed_pairs(score_pairs, min(max_non_edges, self.max_pairs))

    def evaluate_scorer(self, scorer: Scorer) -> SplitResult:
        """Evaluate a built-in index or a `PathIndex`, by the cheapest method that applies."""
        queries = self.queries
        if queries.given_negatives is not None or queries.fold is not None:
            return self._evaluate_listed_pairs(scorer.score, self.max_pairs)
        non_edges = queries.non_edges
        histogram_budget = HISTOGRAM_WORK_PER_PAIR * self.max_pairs
        can_search = estimate_histogram_work(scorer, non_edges) <= histogram_budget
        # A top-k search omits negative scores, so it could not find the top negatives among them.
        if can_search or queries.non_edge_count <= self.max_pairs or scorer.has_negative_scores:
            scorer.get_model(queries.candidates.rows)  # prepares all sources in one batch
            bins = queries.build_bins(self._score_positives(scorer))
            if can_search:
                counts = search_rank_histograms(
                    scorer, non_edges, bins.bin_edges, bins.edge_offsets
                )
                top = concatenate_pairs([])
            else:
                summarize = partial(summarize_block, bins, self._jackknife_negative_count)
                summaries = map_candidate_blocks(scorer, non_edges, summarize)
                counts, top = merge_summaries(bins, self._jackknife_negative_count, summaries)
            return self._build_result(bins, bins.build_ranking(counts), top)

        scorer.check_candidate_count(queries.candidates)
        bins = queries.build_bins(self._score_positives(scorer))
        if isinstance(scorer, ShortlistScorer) and scorer.needs_shortlist(queries.candidates):
            return self._evaluate_shortlist(scorer, bins)
        return self._evaluate_with_top_search(scorer, bins)

    @property
    def _jackknife_negative_count(self) -> int:
        return 2 * self.cutoff.k + _EXTRA_JACKKNIFE_NEGATIVES

    def _score_positives(self, scorer: Scorer) -> np.ndarray:
        return scorer.score(self.queries.positives.x, self.queries.positives.y)

    def _compute_metrics(self, ranking: Ranking) -> dict[MetricName, float]:
        return dict(zip(METRIC_NAMES, ranking.compute_metrics(self.cutoff).tolist()))

    def _build_result(self, bins: ScoreBins, ranking: Ranking, top: ScoredPairs) -> SplitResult:
        x, y, _ = self.queries.positives
        ranked_pairs = RankedPairs(
            ranking, self.cutoff, (x, y), bins.positive_thresholds, top, self.node_groups
        )
        return SplitResult(self._compute_metrics(ranking), ranked_pairs)

    def _build_estimate(
        self, histogram: StratifiedHistogram, top: ScoredPairs | None = None
    ) -> SplitResult:
        """If the `top` negatives were counted exactly, the metrics at k are not estimates."""
        bins = histogram.bins
        errors = histogram.estimate_errors(self.cutoff, np.random.default_rng(self.seed))
        if top is None:
            top = concatenate_pairs([])
        else:
            errors = {name: error for name, error in errors.items() if name not in METRICS_AT_K}
            top = summarize_block(bins, self._jackknife_negative_count, top).top
        return replace(self._build_result(bins, histogram.build_ranking(), top), errors=errors)

    def _evaluate_listed_pairs(self, score_pairs: PairScorer, max_non_edges: int) -> SplitResult:
        """Score the positives and the negatives, or a sample of those, in one call."""
        queries = self.queries
        is_exact = queries.given_negatives is not None or queries.non_edge_count <= max_non_edges
        positives = queries.positives
        negatives = queries.list_negatives() if is_exact else queries.negative_sample
        scores = score_pairs(
            np.append(positives.x, negatives.x), np.append(positives.y, negatives.y)
        )
        bins = queries.build_bins(scores[: len(positives.x)])
        block = ScoredPairs(negatives.x, negatives.y, scores[len(positives.x) :])
        top_count = self._jackknife_negative_count
        summary = summarize_block(bins, top_count, block, negatives.query_keys)
        counts, top = merge_summaries(bins, top_count, [summary])
        if is_exact:
            return self._build_result(bins, bins.build_ranking(counts), top)
        return self._build_estimate(
            StratifiedHistogram(
                bins, bins.allocate_histogram(), counts, queries.sizes, bins.bin_offsets[:-1]
            )
        )

    def _is_listed(self, pairs: KeyedPairs, listed: ScoredPairs) -> np.ndarray:
        """Flag the `pairs` that are among the `listed` ones of the same query."""
        encode = encode_pairs if self.queries.per_node else self.queries.graph.encode_edges
        return is_in_sorted(np.sort(encode(listed.x, listed.y)), encode(pairs.x, pairs.y))

    def _stratify(self, scorer: Scorer, bins: ScoreBins, top: ScoredPairs) -> StratifiedHistogram:
        """Count the `top` negatives exactly, and the sampled negatives that are not among them."""
        sample = self.queries.negative_sample
        sample = sample.select(~self._is_listed(sample, top))
        exact_counts = bins.count_scores(top.x, top.scores)
        sample_counts = bins.count_scores(sample.x, scorer.score(sample.x, sample.y))
        remaining_counts = self.queries.sizes - bins.sum_by_query(exact_counts)
        return StratifiedHistogram(
            bins, exact_counts, sample_counts, remaining_counts, bins.bin_offsets[:-1]
        )

    def _evaluate_with_top_search(self, scorer: Scorer, bins: ScoreBins) -> SplitResult:
        """Estimate the ranking, with enough exact negatives for exact metrics at k."""
        queries = self.queries
        k = self.cutoff.k
        if queries.per_node:
            extra = min(MAX_TOP_NEGATIVES_PER_NODE, _MAX_TOTAL_TOP_NEGATIVES // bins.query_count)
        else:
            extra = min(MAX_TOP_NEGATIVES, 5 * len(queries.positives.x))
        top_count = min(k + extra, int(queries.sizes.max()))
        top = find_top_k(scorer, queries.non_edges, top_count)
        _, exact_counts, sample_counts, remaining_counts, _ = self._stratify(scorer, bins, top)

        # No remaining negative scores above its query's cut, which is 0 if the list is not full.
        offsets = find_run_offsets(bins.key_queries[top.x])
        last_indices = offsets[1:][np.diff(offsets) == top_count] - 1
        cuts = np.zeros(bins.query_count)
        cuts[bins.key_queries[top.x[last_indices]]] = compute_tie_key(top.scores[last_indices])
        rows = queries.candidates.rows[: bins.query_count]
        cut_bins = np.flatnonzero(bins.count_scores(rows, cuts))

        # A cut's bin leaves the sample once all its negatives are counted. At a cut of 0, they are
        # all the remaining ones. If a positive in it ties for the top k, a search counts them.
        is_complete = cuts == 0
        totals = exact_counts[cut_bins] + remaining_counts
        bins_within_k = bins.tie_bins[bins.build_ranking(exact_counts).negatives_above < k]
        is_searched = np.isin(cut_bins, bins_within_k) & ~is_complete
        if is_searched.any():
            non_edges = queries.non_edges
            if queries.per_node:
                non_edges = non_edges.with_rows(rows[is_searched])
            tie_counts = count_ties(scorer, non_edges, cuts[is_searched])
            totals[is_searched] = np.maximum(tie_counts, exact_counts[cut_bins[is_searched]])
        is_complete |= is_searched
        complete_bins = cut_bins[is_complete]
        remaining_counts[is_complete] -= totals[is_complete] - exact_counts[complete_bins]
        exact_counts[complete_bins] = totals[is_complete]
        sample_counts[complete_bins] = 0
        histogram = StratifiedHistogram(
            bins, exact_counts, sample_counts, remaining_counts, cut_bins + is_searched
        )
        return self._build_estimate(histogram, top)

    def _evaluate_shortlist(self, scorer: ShortlistScorer, bins: ScoreBins) -> SplitResult:
        """Take the metrics at k from the shortlist, which is all that `top_links` can return."""
        queries = self.queries
        k = self.cutoff.k
        shortlist = concatenate_pairs(scorer.iter_shortlist(queries.candidates, k))
        top = shortlist.select(~self.test_graph.has_edges(shortlist.x, shortlist.y))
        result = self._build_estimate(self._stratify(scorer, bins, top), top)

        # A positive that is not shortlisted gets the lowest score, and k more negatives above it.
        is_shortlisted = self._is_listed(queries.positives, shortlist)
        bins = queries.build_bins(np.where(is_shortlisted, self._score_positives(scorer), -1))
        ranking = bins.build_ranking(bins.count_scores(top.x, top.scores))
        ranking = ranking._replace(
            negatives_above=ranking.negatives_above + k * (ranking.thresholds < 0),
            negative_counts=queries.sizes,
        )
        shortlist_metrics = self._compute_metrics(ranking)
        metrics = result.metrics | {name: shortlist_metrics[name] for name in METRICS_AT_K}
        return replace(result, metrics=metrics, is_shortlist=True)
