"""Path formulas in which the weight of a common neighbor depends on its closeness centrality.

Closeness costs one breadth-first search for each node, which dominates a naive implementation of
DCCLP. Here it is computed only for the common neighbors of the pairs that are scored exactly.
"""

from collections.abc import Callable, Hashable, Mapping

import numpy as np

from .._config import thresholds
from .._data.distances import compute_closeness
from .._data.statistics import GraphStatistics
from .._kernels.heap import MIN_TIE_KEY, ScoredPairs, compute_tie_key
from .._kernels.pairs import CommonNeighborWorkspace, list_common_neighbors
from .._kernels.paths import PathFormula
from .._splitting.candidates import Candidates
from .._validation import check_number
from .path_scorer import PathModel, PathScorer
from .selection import Threshold, select_top_k
from .workspace import call_with_workspace

_SHORTLIST_GROWTH = 8

# The `closeness` parameter: None for networkx's definition, "paper", or a value for each node.
type Closeness = str | Mapping[Hashable, float] | None
# Maps the closeness of all nodes to their neighbor weights. It must be non-decreasing.
type WeightFunction = Callable[[np.ndarray], np.ndarray]


def build_closeness_scorer(
    stats: GraphStatistics,
    formula: PathFormula,
    compute_weights: WeightFunction,
    closeness: Closeness,
) -> PathScorer:
    """Return a scorer of `formula` with ``compute_weights(closeness)`` as its neighbor weights."""
    if isinstance(closeness, Mapping):
        values = _read_closeness_mapping(stats, closeness)
        return PathScorer(stats, formula._replace(neighbor_weights=compute_weights(values)))
    if closeness is not None and not (isinstance(closeness, str) and closeness == "paper"):
        raise ValueError(
            f'closeness must be None, "paper" or a mapping from node to value, not {closeness!r}'
        )
    formula = formula._replace(neighbor_weights=compute_weights(np.ones(stats.node_count)))
    if not formula.neighbor_weights.any():  # as for alpha = 0, where closeness is irrelevant
        return PathScorer(stats, formula)
    return ClosenessScorer(stats, formula, compute_weights, closeness or "networkx")


def _read_closeness_mapping(
    stats: GraphStatistics, closeness: Mapping[Hashable, float]
) -> np.ndarray:
    """Validate the user's values, and return them in the order of the nodes."""
    values = []
    for node in stats.graph.labels.disambiguated.all:
        if node not in closeness:
            raise ValueError(f"closeness has no value for node {node!r}")
        values.append(check_number(f"the closeness of node {node!r}", closeness[node]))
    return np.array(values)


class ClosenessScorer(PathScorer):
    """A `PathScorer` that computes closeness on demand. `scaling` is as for `compute_closeness`.

    The neighbor weights of `formula` are placeholders: each model has its own.
    """

    def __init__(
        self,
        stats: GraphStatistics,
        formula: PathFormula,
        compute_weights: WeightFunction,
        scaling: str,
    ) -> None:
        super().__init__(stats, formula)
        self._compute_weights = compute_weights
        self._scaling = scaling
        self._distances = stats.distances
        # One tuple, so that another thread never sees a model with the wrong `Distances.version`.
        self._versioned_model: tuple[object, PathModel] = (None, self._model)

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> PathModel:
        """Compute the closeness that these pairs need, and return an up-to-date model."""
        distances = self._distances
        distances.compute(self._list_unknown_neighbors(x, y))
        version = distances.version
        model_version, model = self._versioned_model
        if model_version is not version:
            model = PathModel(
                self._build_formula(distances.distance_sums, distances.reached_counts)
            )
            self._versioned_model = version, model
        return model

    def search_top_k(self, candidates: Candidates, k: int) -> ScoredPairs | None:
        """Shortlist with upper bounds on closeness, until exact scores confirm the top `k`.

        No pair outside the shortlist can score above the bound of its last pair. So the top `k` of
        the shortlist are the top `k` of all, once the k-th exact score ranks no lower than that.
        """
        if candidates.per_node or self._is_closeness_cheap(candidates.rows):
            return super().search_top_k(candidates, k)
        search = self.prepare_search(candidates)
        shortlist_size = 2 * k + thresholds.extra_shortlist_size
        min_tie_key = MIN_TIE_KEY
        while True:
            shortlist = search.find_top_k(self._build_upper_bound(), shortlist_size, min_tie_key)
            # The exact scores of the first k pairs rule out those whose bounds are lower.
            first_scores = self.score(shortlist.x[:k], shortlist.y[:k])
            cutoff = compute_tie_key(first_scores).min(initial=np.inf)
            contenders = shortlist.select(compute_tie_key(shortlist.scores) >= cutoff)
            scores = self.score(contenders.x, contenders.y)
            top = select_top_k(contenders._replace(scores=scores), k)
            if len(shortlist.x) < shortlist_size:
                return top
            threshold = Threshold.from_last_pair(top)
            if threshold.is_at_least(Threshold.from_last_pair(shortlist)):
                return top
            shortlist_size *= _SHORTLIST_GROWTH
            min_tie_key = max(threshold.tie_key, MIN_TIE_KEY)

    def _build_formula(self, distance_sums: np.ndarray, reached_counts: np.ndarray) -> PathFormula:
        """Return the formula for the closeness that follows from these arrays of shape (n,)."""
        closeness = compute_closeness(
            distance_sums, reached_counts, self.graph.node_count, self._scaling
        )
        return self.formula._replace(neighbor_weights=self._compute_weights(closeness))

    def _build_upper_bound(self) -> PathFormula:
        """Return the formula with exact closeness where it is known, and a bound elsewhere."""
        distances = self._distances
        is_known = distances.is_known.copy()  # first, as another thread may be adding sums
        min_distance_sums, reached_counts = distances.bounds
        distance_sums = np.where(is_known, distances.distance_sums, min_distance_sums)
        return self._build_formula(distance_sums, reached_counts)

    def _list_unknown_neighbors(self, x: np.ndarray, y: np.ndarray | None = None) -> np.ndarray:
        """List the common neighbors of unknown closeness, of the pairs or of any pair of `x`."""
        csr = self.adjacency.out
        is_known = self._distances.is_known
        if y is None:
            neighbors = np.arange(len(x)) if len(x) == csr.node_count else csr.list_arcs(x)[1]
            neighbors = neighbors[~is_known[neighbors] & (csr.degree[neighbors] > 1)]
            return np.flatnonzero(np.bincount(neighbors)) if len(neighbors) else neighbors
        work = int(csr.degree[y].sum() + csr.degree[x].sum())
        nodes = np.empty(min(work, csr.node_count), np.uint32)
        x = np.ascontiguousarray(x, np.uint32)
        y = np.ascontiguousarray(y, np.uint32)
        args = csr, x, y, is_known, nodes
        count = call_with_workspace(
            list_common_neighbors, CommonNeighborWorkspace, csr, args, work, signature_key="fixed"
        )
        return nodes[:count]

    def _is_closeness_cheap(self, sources: np.ndarray) -> bool:
        """Return whether all neighbors of `sources` take little work, or one batch of searches."""
        work = self._distances.estimate_work(len(self._list_unknown_neighbors(sources)))
        single_batch_work = self._distances.estimate_work(1)
        return work < thresholds.min_bounded_closeness_work or work <= single_batch_work
