"""The fitted networks as an index on one graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.statistics import GraphStatistics
from .._indices.definition import MissingFeatureError, OverBudgetError
from .._kernels.heap import ScoredPairs
from .._search.attribution import Attribution, make_canonical_pair
from .._search.scorer import PairModel, ShortlistScorer, WorkEstimate
from .._splitting.candidates import Candidates
from .._splitting.folds import PairFolds
from .attribution import attribute_pair, explain_same_side
from .cases import Case, classify_nodes
from .context import FeatureContext
from .extractor import FeatureExtractor, list_columns
from .mlp import MLP
from .plan import TrainingPlan, find_family_over_budget
from .products import PairBatch
from .shortlist import Shortlist

_MAX_EXPONENT = 700  # below the overflow of exp


@dataclass(frozen=True)
class Classifier:
    """The `Reduction` from features to probabilities, on one graph."""

    networks: dict[Case, MLP]
    node_cases: np.ndarray
    is_right_node: np.ndarray | None

    def __call__(self, features: np.ndarray, batch: PairBatch) -> np.ndarray:
        cases = self.classify_pairs(batch.x, batch.y)
        log_odds = np.empty(len(cases))
        for case, network in self.networks.items():
            positions = np.flatnonzero(cases == case)
            if len(positions) == len(cases):
                log_odds = network.compute_log_odds(features)
            elif len(positions):
                log_odds[positions] = network.compute_log_odds(features.take(positions, axis=1))
        probabilities = 1 / (1 + np.exp(np.minimum(-log_odds, _MAX_EXPONENT)))
        if self.is_right_node is not None:
            probabilities *= self.is_right_node.take(batch.x) != self.is_right_node.take(batch.y)
        return probabilities

    def classify_pairs(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.maximum(self.node_cases.take(x), self.node_cases.take(y))


class LearnedScorer(ShortlistScorer):
    """The parameters are those that `fit_learned` returns.

    Training never sees a pair that is an edge. An edge is therefore scored as if it were held out:
    on the graph without its fold.
    """

    def __init__(
        self,
        stats: GraphStatistics,
        plan: Mapping[str, Any],
        networks: Mapping[str, Mapping[str, np.ndarray]],
        weighted: bool,
        seed: int,
    ) -> None:
        super().__init__(stats)
        if stats.graph.edge_count == 0:
            raise ValueError('a fit of index="learned" requires a graph with edges')
        self.plan = TrainingPlan(**plan)
        self._networks = {Case[case]: MLP(**arrays) for case, arrays in networks.items()}
        for network in self._networks[Case.LINKED], *self._networks.values():
            network.check_shapes(len(self.plan.feature_names))
        context = FeatureContext(stats, weighted)
        _check_plan(context, self.plan.feature_names)
        self.extractor = self._build_extractor(context)
        self.shortlist = Shortlist(self.extractor)
        self._folds = PairFolds(stats.graph, seed)
        self._last_fold: tuple[int, FeatureExtractor] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last_fold": None}

    def can_rank(self, crosses_partition: bool) -> bool:
        return crosses_partition

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> PairModel:
        """The model is valid only for non-edges."""
        return self.extractor.model

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        return self.extractor.estimate_work(sources, all_targets)

    def score(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        is_edge = self.graph.has_edges(x, y)
        if not is_edge.any():
            return self.extractor.evaluate(x, y)
        scores = np.empty(len(x))
        scores[~is_edge] = self.extractor.evaluate(x[~is_edge], y[~is_edge])
        edges = np.flatnonzero(is_edge)
        folds = self._folds.assign_folds(x[edges], y[edges])
        for fold in np.unique(folds).tolist():
            rows = edges[folds == fold]
            scores[rows] = self._get_fold_extractor(fold).evaluate(x[rows], y[rows])
        return scores

    def needs_shortlist(self, candidates: Candidates) -> bool:
        return self.shortlist.is_needed(candidates)

    def iter_shortlist(self, candidates: Candidates, k: int) -> Iterator[ScoredPairs]:
        for x, y in self.shortlist.iter_pairs(candidates, k):
            yield ScoredPairs(x, y, self.extractor.evaluate(x, y))

    def explain(self, x: int, y: int) -> Attribution:
        is_right = self.graph.is_right_node
        if is_right is not None and is_right[x] == is_right[y]:
            return explain_same_side()
        pair = make_canonical_pair(self.graph, x, y)
        is_edge = bool(self.graph.has_edges(*pair)[0])
        extractor = self.extractor
        if is_edge:
            extractor = self._get_fold_extractor(int(self._folds.assign_folds(*pair)[0]))
        [case] = self._build_classifier(extractor.context).classify_pairs(*pair)
        return attribute_pair(extractor, self._networks[Case(case)], x, y, is_edge)

    def _build_classifier(self, context: FeatureContext) -> Classifier:
        graph = context.graph
        node_cases = classify_nodes(graph, self.plan.max_sparse_degrees, self._networks)
        return Classifier(self._networks, node_cases, graph.is_right_node)

    def _build_extractor(self, context: FeatureContext) -> FeatureExtractor:
        return FeatureExtractor(context, self.plan.feature_names, self._build_classifier(context))

    def _get_fold_extractor(self, fold: int) -> FeatureExtractor:
        """Return the extractor of the graph without `fold`. Only the latest is kept."""
        last = self._last_fold
        if last is None or last[0] != fold:
            last = self._last_fold = None  # release its tables before the next ones are built
            whole = self.extractor.context
            graph = self._folds.build_graph_without(fold)
            if graph.edge_count == 0:  # features need an edge, so a lone one cannot be held out
                return self.extractor
            stats = GraphStatistics(graph, self.workers)
            context = FeatureContext(stats, whole.weighted, whole.node_data)
            last = self._last_fold = fold, self._build_extractor(context)
        return last[1]


def _check_plan(context: FeatureContext, feature_names: Sequence[str]) -> None:
    """Raise an error unless the graph has those features, at an acceptable cost."""
    columns = list_columns(context)
    for name in feature_names:
        if name not in columns:
            raise MissingFeatureError(
                f"the model was fitted with the feature {name!r}, which this graph does not have"
            )
    if family := find_family_over_budget(context, {columns[name].family for name in feature_names}):
        raise OverBudgetError(
            f"the graph is too large for the feature family {family.name!r} of this fit"
        )
