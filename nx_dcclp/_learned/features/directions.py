"""Directions: the reverse arc, paths by the directions of their arcs, and each node's balance."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..._data.graph import Graph, look_up_arcs
from ..._indices.local import bind_l3
from ..._kernels.csr import Adjacency
from ..._kernels.heap import ScoredPairs
from ..._search.path_scorer import build_formula
from ..context import FeatureContext
from ..generators import PrecomputedGenerator
from ..negative_samplers import FeatureValues, NegativeSampler
from ..products import PairBatch, build_path_sum
from .family import DEGREES, Feature, FeatureFamily, GeneratorFactories, PairValues, Term

_REVERSE_ARC = Term("the reverse link")
_PATH_DIRECTIONS = Term(
    "directions of the paths",
    "the arcs around them are directed as they are around other links",
    "the arcs around them are directed otherwise than around most links",
)
_RECIPROCITY = Term(
    "links returned",
    "how often {u} and {v} return links counts for it",
    "how often {u} and {v} return links counts against it",
)
_BALANCE = Term(
    "sent against received",
    "what {u} and {v} send, against what they receive, counts for it",
    "what {u} and {v} send, against what they receive, counts against it",
)
# The direction of each arc on the way from x to y: "out_in" is x → z ← y.
PATH_PATTERNS = "out_out", "in_in", "out_in", "in_out", "out_in_out", "in_out_in"


class DirectionFeatures(FeatureFamily):
    name = "directions"

    def __init__(self, context: FeatureContext) -> None:
        stats = context.stats
        graph = context.graph
        self._out = graph.out
        self._floor = 0.1 / context.mean_degree
        self._arc_weights = {
            weighting.name: weights for weighting, weights in context.edge_weights.items()
        }

        forward = graph.adjacency
        backward = Adjacency(forward.into, forward.out)
        by_total_degree = build_formula(stats, 1 / np.maximum(stats.degree + stats.in_degree, 1))
        build_reversing = partial(build_formula, stats, reverse_second_arc=True)
        l3 = bind_l3(stats).formula
        definitions = [
            (forward, by_total_degree),
            (backward, by_total_degree),
            (forward, build_reversing(1 / np.maximum(stats.in_degree, 1))),
            (backward, build_reversing(1 / stats.clamped_degree)),
            (forward, l3),
            (backward, l3.transpose()),
        ]
        self._path_sums = [build_path_sum(context, *definition) for definition in definitions]

        self._reciprocated_counts = counts = context.array_cache.get_array(
            "reciprocated arcs", 1, partial(_count_reciprocated_arcs, graph), graph.node_count
        )
        prior = counts.sum() / graph.edge_count
        self.node_values = {}
        for direction, degree in ("out", stats.degree), ("in", stats.in_degree):
            self.node_values[f"log_{direction}_degree"] = np.log(degree + 0.5)
            self.node_values[f"{direction}_reciprocity"] = (counts + prior) / (degree + 1)
        for name, weights in self._arc_weights.items():
            self.node_values[f"log_balance/{name}"] = context.array_cache.get_array(
                f"balance by {name}", 1, partial(_compute_balance, graph, weights), graph.node_count
            )

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        if not context.graph.directed:
            return []
        features = [Feature("has_reverse_arc", _REVERSE_ARC)]
        features += [
            Feature(f"log_path_sum/{pattern}", _PATH_DIRECTIONS) for pattern in PATH_PATTERNS
        ]
        for direction in "out", "in":
            features.append(Feature(f"log_{direction}_degree", DEGREES, True))
            features.append(Feature(f"{direction}_reciprocity", _RECIPROCITY, True))
        for weighting in context.weightings:
            features.append(Feature(f"log_reverse_weight/{weighting.name}", _REVERSE_ARC))
            features.append(Feature(f"log_balance/{weighting.name}", _BALANCE, True))
        return features

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        reverse_arcs = look_up_arcs(self._out, batch.y, batch.x)
        has_reverse_arc = reverse_arcs >= 0
        yield "has_reverse_arc", has_reverse_arc
        for name, weights in self._arc_weights.items():
            reverse_weights = weights.take(reverse_arcs) * has_reverse_arc
            yield f"log_reverse_weight/{name}", np.log1p(reverse_weights)
        for pattern, path_sum in zip(PATH_PATTERNS, self._path_sums):
            yield f"log_path_sum/{pattern}", np.log(path_sum.evaluate(batch) + self._floor)

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        return 4 * context.undirected.two_walk_counts[sources]

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        edge_count = context.graph.edge_count
        tails, heads = context.graph.list_edges()
        drawn = rng.integers(edge_count, size=draw_count)

        def compute_expected_counts(
            x: np.ndarray, y: np.ndarray, values: FeatureValues
        ) -> np.ndarray:
            return values["has_reverse_arc"] * (draw_count / edge_count)

        yield NegativeSampler((heads[drawn], tails[drawn]), compute_expected_counts)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        return {"reverse_arcs": partial(self._build_generator, context.graph)}

    def _build_generator(self, graph: Graph) -> PrecomputedGenerator:
        """Rank the reverse of each arc by the reciprocity of its endpoints, and by its weights."""
        x, y = graph.list_edges()
        out, into = graph.adjacency
        counts = self._reciprocated_counts + 0.5
        scores = counts[y] / (into.degree[y] + 1) * counts[x] / (out.degree[x] + 1)
        for weights in self._arc_weights.values():
            scores *= np.sqrt(weights)
        return PrecomputedGenerator(graph, ScoredPairs(y, x, scores))


def _count_reciprocated_arcs(graph: Graph) -> np.ndarray:
    x, y = graph.list_edges()
    return np.bincount(x, look_up_arcs(graph.adjacency.into, x, y) >= 0, graph.node_count)


def _compute_balance(graph: Graph, arc_weights: np.ndarray) -> np.ndarray:
    """Return the logarithm of each node's out-strength over its in-strength."""
    out_strength, in_strength = (
        np.bincount(endpoint, arc_weights, graph.node_count) for endpoint in graph.list_edges()
    )
    return np.log((out_strength + 0.05) / (in_strength + 0.05))
