"""The scorer of a `PathFormula`: sums over 2-paths and 3-paths, and the product of the degrees."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._config import thresholds
from .._data.statistics import GraphStatistics, Strengths
from .._kernels.bounds import SortedTargets
from .._kernels.csr import Adjacency
from .._kernels.heap import ScoredPairs
from .._kernels.pairs import PairWorkspace, score_pairs
from .._kernels.paths import (
    COUNT_OVER_UNION,
    COUNT_PLUS_SCALED_SUM,
    NO_PATHS,
    WEIGHTED_SUM,
    PathFormula,
    combine_arc_weights,
    get_second_arcs,
)
from .._kernels.query import Query
from .._splitting.candidates import Candidates
from .attribution import (
    Attribution,
    PathArrays,
    list_three_paths,
    list_two_paths,
    make_canonical_pair,
    select_strongest_paths,
)
from .scorer import Scorer, WorkEstimate, score_unordered_pairs
from .targets import build_sorted_targets
from .top_k import PrunedSearch, is_worth_bounding
from .workspace import call_with_workspace

# With fewer candidates than this for each node, scoring all is faster than sorting the targets.
_MIN_SEARCHED_CANDIDATES_PER_NODE = 0.01
# If the sources and targets differ in number by this factor, the search starts from the fewer.
_DECISIVE_SIZE_RATIO = 1000
_MAX_CACHED_TARGET_SETS = 4  # all nodes or each side, with and without the index of hubs
_NO_PARTITION = np.empty(0, bool)


def build_formula(
    stats: GraphStatistics,
    neighbor_weights: np.ndarray | float = 0.0,
    *,
    two_path_term: int = WEIGHTED_SUM,
    three_path_coefficient: float = 0.0,
    inner_weights: tuple[np.ndarray, np.ndarray] | None = None,
    counts_walks: bool = False,
    reverse_second_arc: bool = False,
    degree_coefficient: float = 0.0,
    strengths: Strengths | None = None,
) -> PathFormula:
    """Return a `PathFormula` for the graph of `stats`, with defaults for the unused terms.

    `inner_weights` is the pair of `first_node_weights` and `second_node_weights`, and all ones by
    default. `strengths` provides the arc weights and the weighted degrees, if any.
    """
    has_inner_weights = inner_weights is not None and three_path_coefficient > 0
    if inner_weights is None or not has_inner_weights:
        ones = np.ones(stats.node_count)
        inner_weights = ones, ones
    degrees = stats.get_strengths(weighted=False)
    strengths = strengths or degrees
    out_weights, in_weights = strengths.weights or (None, None)
    # The strengths also order the targets. Without a degree term, plain degrees prune better.
    endpoint_sizes = strengths if degree_coefficient > 0 else degrees
    return PathFormula(
        neighbor_weights=np.zeros(stats.node_count) + neighbor_weights,
        two_path_term=two_path_term,
        three_path_coefficient=float(three_path_coefficient),
        first_node_weights=inner_weights[0],
        second_node_weights=inner_weights[1],
        has_inner_weights=has_inner_weights,
        counts_walks=counts_walks,
        reverse_second_arc=reverse_second_arc and stats.graph.directed,
        degree_coefficient=float(degree_coefficient),
        out_strength=endpoint_sizes.out_strength,
        in_strength=endpoint_sizes.in_strength,
        out_weights=out_weights,
        in_weights=in_weights,
    )


class PathModel(NamedTuple):
    """The `PairModel` of a path formula."""

    formula: PathFormula

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        out = adjacency.out
        formula = self.formula
        scores = np.empty(len(x))
        x = np.ascontiguousarray(x, np.uint32)
        y = np.ascontiguousarray(y, np.uint32)
        args = adjacency, formula, x, y, scores
        work = 10 * len(x) + len(out.indices) * min(len(x), len(out.degree))
        call_with_workspace(score_pairs, PairWorkspace, out, args, work, formula.signature_key)
        return scores


class _CachedTargets(NamedTuple):
    nodes: np.ndarray
    has_hub_index: bool
    sorted_targets: SortedTargets


class PathScorer(Scorer):
    """Scores pairs by `formula`, and finds the top k by a pruned search.

    `adjacency` replaces that of the graph, and is passed only to walk against the arc directions.
    """

    def __init__(
        self, stats: GraphStatistics, formula: PathFormula, adjacency: Adjacency | None = None
    ) -> None:
        super().__init__(stats)
        self.formula = formula
        self.adjacency = adjacency or stats.adjacency
        self.depends_on_start_node = formula.has_inner_weights
        self._model = PathModel(formula)
        self._cached_targets: list[_CachedTargets] = []
        self._max_source_work = np.array([self.adjacency.arc_count])

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> PathModel:
        return self._model

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        has_three_paths = self.formula.three_path_coefficient > 0
        if self.formula.two_path_term == NO_PATHS or not (all_targets or has_three_paths):
            return WorkEstimate(10 + 3 * self.adjacency.out.degree[sources])
        work = 10 + 3 * self._two_path_counts[sources]
        if all_targets and has_three_paths:
            work += self._third_arc_counts[sources]
        return WorkEstimate(work)

    def can_rank(self, crosses_partition: bool) -> bool:
        if self.formula.degree_coefficient > 0:
            return True
        if crosses_partition:
            return self.formula.three_path_coefficient > 0
        return self._has_two_path_term

    @cached_property
    def start_priority(self) -> np.ndarray:
        """Start from a hub: one traversal serves all its pairs, instead of one for each pair."""
        degree = self.adjacency.into.degree
        if not self.depends_on_start_node:
            return degree
        return np.where(degree > thresholds.min_start_degree, degree, super().start_priority)

    def is_swapped(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """On a directed graph, a pair starts from `y` if that is a hub with more arcs than `x`."""
        if not self.graph.directed:
            return super().is_swapped(x, y)
        out, into = self.adjacency
        return into.degree[y] > np.maximum(out.degree[x], thresholds.min_start_degree)

    def score(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score each pair from its start node. From the head of an arc, walk against the arcs."""
        priority = self.start_priority
        if not self.graph.directed or not (swapped := self.is_swapped(x, y)).any():
            return score_unordered_pairs(self, x, y, priority)
        scores = np.empty(len(x))
        scores[~swapped] = score_unordered_pairs(self, x[~swapped], y[~swapped], priority)
        scores[swapped] = score_unordered_pairs(self._transposed, y[swapped], x[swapped], priority)
        return scores

    def search_top_k(self, candidates: Candidates, k: int) -> ScoredPairs | None:
        """Return the top `k` by a pruned search, or None if scoring all candidates is faster."""
        sources = candidates.rows
        targets = candidates.columns
        if len(sources) * len(targets) <= _MIN_SEARCHED_CANDIDATES_PER_NODE * self.graph.node_count:
            return None
        can_transpose = candidates.directed and not candidates.per_node
        if can_transpose and self._is_faster_transposed(sources, targets):
            search = self._transposed.prepare_search(candidates.transpose())
            return search.find_top_k(self._transposed.formula, k)
        return self.prepare_search(candidates).find_top_k(self.get_model(sources).formula, k)

    def prepare_search(self, candidates: Candidates) -> PrunedSearch:
        """Return the search of `candidates`, whose rows become its sources."""
        query = Query(
            candidates.rows,
            candidates.per_node,
            candidates.is_unordered,
            candidates.has_equal_node_sets,
            candidates.is_transposed,
            _NO_PARTITION if candidates.is_right_node is None else candidates.is_right_node,
            candidates.excluded_pair_keys,
        )
        if len(query.sources) == 1:  # a better estimate would need a pass over the graph
            work = self._max_source_work
        else:
            work = self.estimate_work(query.sources, all_targets=True).per_source
        index_hubs = is_worth_bounding(self.adjacency, work)
        targets = self._get_sorted_targets(candidates.columns, index_hubs)
        return PrunedSearch(self.adjacency, targets, query, self.workers, work)

    def explain(self, x: int, y: int) -> Attribution:
        """Evaluate each term on its own, and attribute the path terms to their paths."""
        pair = make_canonical_pair(self.graph, x, y)
        formula = self.get_model(*pair).formula
        terms = {
            name: float(PathModel(term).score(self.adjacency, *pair)[0])
            for name, term in self._split_into_terms(formula).items()
        }
        two_paths = list_two_paths(self.adjacency, x, y)
        common_neighbors = two_paths.inner_nodes[:, 0]
        contributions = self._attribute_two_paths(formula, two_paths, x, y, terms)
        path_groups = [(two_paths.inner_nodes, contributions)]
        if formula.three_path_coefficient > 0:
            inner = list_three_paths(self.adjacency, x, y, formula.reverse_second_arc).inner_nodes
            weights = formula.three_path_coefficient * formula.first_node_weights[inner[:, 0]]
            path_groups.append((inner, weights * formula.second_node_weights[inner[:, 1]]))
        paths = select_strongest_paths(x, y, *path_groups)
        return Attribution(terms, common_neighbors, contributions, paths)

    @cached_property
    def _has_two_path_term(self) -> bool:
        formula = self.formula
        return formula.two_path_term > WEIGHTED_SUM or bool(formula.neighbor_weights.any())

    @cached_property
    def _two_path_counts(self) -> np.ndarray:
        """The number of 2-walks from each node."""
        second_arcs = get_second_arcs(self.adjacency, self.formula)
        return self.adjacency.out.sum_over_neighbors(second_arcs.degree)

    @cached_property
    def _third_arc_counts(self) -> np.ndarray:
        """A bound on the number of distinct last arcs of the 3-walks from each node."""
        out = self.adjacency.out
        second_arcs = get_second_arcs(self.adjacency, self.formula)
        if second_arcs is out:
            continuation_counts = self._two_path_counts
        else:
            continuation_counts = second_arcs.sum_over_neighbors(out.degree)
        return np.minimum(out.sum_over_neighbors(continuation_counts), len(out.indices))

    @cached_property
    def _transposed(self) -> PathScorer:
        """The scorer that gives (y, x) the score of (x, y), by walking against the arcs."""
        out, into = self.adjacency
        return PathScorer(self.stats, self.formula.transpose(), Adjacency(into, out))

    def _is_faster_transposed(self, sources: np.ndarray, targets: np.ndarray) -> bool:
        """Where many nodes follow a few, the walks against the arcs branch far less."""
        fewer, more = sorted([len(sources), len(targets)])
        if more > _DECISIVE_SIZE_RATIO * fewer:
            return len(targets) < len(sources)
        forward = self.estimate_work(sources, all_targets=False)
        backward = self._transposed.estimate_work(targets, all_targets=False)
        return backward.per_source.sum() < forward.per_source.sum()

    def _get_sorted_targets(self, nodes: np.ndarray, index_hubs: bool) -> SortedTargets:
        """Return the `SortedTargets` of `nodes`, from a small cache if possible."""
        for cached in self._cached_targets:
            if (cached.has_hub_index or not index_hubs) and _are_equal(cached.nodes, nodes):
                return cached.sorted_targets
        targets = build_sorted_targets(
            self.adjacency, self.formula, nodes, self._has_two_path_term, index_hubs
        )
        # The list is replaced, not modified, because other threads may be iterating over it.
        entries = [_CachedTargets(nodes, index_hubs, targets), *self._cached_targets]
        self._cached_targets = entries[:_MAX_CACHED_TARGET_SETS]
        return targets

    def _split_into_terms(self, formula: PathFormula) -> dict[str, PathFormula]:
        """Return one formula for each term that is in use, by its name in an explanation."""
        zero = formula._replace(
            neighbor_weights=np.zeros(self.graph.node_count),
            two_path_term=WEIGHTED_SUM,
            three_path_coefficient=0.0,
            degree_coefficient=0.0,
        )
        terms = {}
        if self._has_two_path_term:
            terms["common neighbors"] = zero._replace(
                neighbor_weights=formula.neighbor_weights,
                two_path_term=formula.two_path_term,
                first_node_weights=np.ones(self.graph.node_count),
            )
        if formula.three_path_coefficient > 0:
            name = "3-walks" if formula.counts_walks else "3-paths"
            terms[name] = zero._replace(three_path_coefficient=formula.three_path_coefficient)
        if formula.degree_coefficient > 0:
            terms["degree product"] = zero._replace(degree_coefficient=formula.degree_coefficient)
        return terms

    def _attribute_two_paths(
        self, formula: PathFormula, paths: PathArrays, x: int, y: int, terms: dict[str, float]
    ) -> np.ndarray:
        """Return the contribution of each of the 2-paths to ``terms["common neighbors"]``."""
        weights = formula.neighbor_weights[paths.inner_nodes[:, 0]]
        if formula.two_path_term >= COUNT_OVER_UNION:
            return np.full(len(weights), terms["common neighbors"] / max(len(weights), 1))
        if formula.two_path_term == COUNT_PLUS_SCALED_SUM:
            return 1 + weights / self.stats.clamped_degree[[x, y]].max()
        if formula.out_weights is None or formula.in_weights is None:
            return weights
        first_weights = formula.out_weights[paths.leading_arcs[:, 0]]
        second_weights = formula.in_weights[paths.last_arcs]
        return weights * combine_arc_weights(formula, first_weights, second_weights)


def _are_equal(nodes: np.ndarray, other_nodes: np.ndarray) -> bool:
    """Compare arrays. The first elements distinguish the sides of a two-mode graph in O(1)."""
    if nodes is other_nodes:
        return True
    return np.array_equal(nodes[:1], other_nodes[:1]) and np.array_equal(nodes, other_nodes)
