"""Paths of two and three steps on the undirected graph, and the clustering of each endpoint.

In a *normalized path sum*, each path is divided by the degrees of its inner nodes. Over 2-paths,
that is the resource allocation index.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._data.statistics import GraphStatistics, Strengths
from ..._kernels.csr import CSR
from ..._kernels.products import WeightedCSR
from ..._search.path_scorer import build_formula
from ..context import FeatureContext
from ..generators import ProductGenerator, truncate_rows
from ..negative_samplers import FeatureValues, NegativeSampler
from ..products import PairBatch, Product, attach_values, build_path_sum
from .family import (
    COMMON_NEIGHBORS,
    THREE_PATHS,
    Feature,
    FeatureFamily,
    GeneratorFactories,
    PairValues,
    Role,
    Term,
)

_CLUSTERING = Term.with_default_notes("clustering")
_PRIOR_COUNT = 20
_PATH_SUM_NAMES = {2: "resource_allocation", 3: "three_path_sum"}
_TWO_PATH_NAMES = (
    "log_common_neighbors",
    "resource_allocation",
    "log_resource_allocation",
    "jaccard",
    "hub_promoted",
)


class PathFeatures(FeatureFamily):
    name = "paths"
    role = Role.PRIMARY

    def __init__(self, context: FeatureContext) -> None:
        stats = context.undirected
        inverse_degree = 1 / stats.clamped_degree
        self._degree = stats.degree
        self._arc_count = stats.adjacency.arc_count
        self._mean_degree = context.mean_degree
        self._l3 = build_three_path_sum(context, np.sqrt(inverse_degree))
        self._three_path_sum = build_three_path_sum(context, inverse_degree)
        self._two_path_sums: tuple[Product, Product] | None = None
        self.node_values = {}
        self._conditional = _fit_conditional(context) if context.is_two_mode else None
        if not context.is_two_mode:
            ones = np.ones(stats.node_count)
            self._two_path_sums = (
                build_two_path_sum(context, ones),
                build_two_path_sum(context, inverse_degree),
            )
            self.node_values["clustering"] = context.array_cache.get_array(
                "clustering", 1, lambda: stats.clustering, stats.node_count
            )

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        features = [
            Feature("log_l3", THREE_PATHS),
            Feature("log_three_path_lift", THREE_PATHS),
            Feature("three_path_sum", None),
        ]
        if context.is_two_mode:
            features.append(Feature("conditional_log_odds", THREE_PATHS, True))
        else:
            features += [Feature(name, COMMON_NEIGHBORS) for name in _TWO_PATH_NAMES]
            features.append(Feature("clustering", _CLUSTERING, True))
        return features

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        """The last steps of a source either follow its 3-walks, or scan all edges in order."""
        stats = context.undirected
        three_walk_counts = stats.out.sum_over_neighbors(stats.two_walk_counts)
        if context.graph.is_right_node is not None:
            three_walk_counts = three_walk_counts[~context.graph.is_right_node]
        edge_count = stats.graph.edge_count
        following_cost = 5 * np.minimum(three_walk_counts, edge_count).sum()
        scanning_cost = 1.5 * len(three_walk_counts) * edge_count
        return min(following_cost, scanning_cost) + PathFeatures.estimate_split_cost(context, 0)

    @classmethod
    def estimate_split_cost(cls, context: FeatureContext, positive_count: float) -> float:
        return 6 * float(context.undirected.two_walk_counts.sum())

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        x_degree = self._degree.take(batch.x)
        y_degree = self._degree.take(batch.y)
        path_sum = self._three_path_sum.evaluate(batch)
        # The lift of a path sum tends to 1 as a random walk mixes.
        lift = path_sum * self._arc_count / np.maximum(x_degree * y_degree, 1)
        yield "three_path_sum", path_sum
        yield "log_three_path_lift", np.log(lift + 0.1)
        yield "log_l3", np.log(self._l3.evaluate(batch) * np.sqrt(self._mean_degree) + 1)
        if self._conditional is not None:
            of_x = self._conditional.compute_log_odds(path_sum, batch.x, y_degree)
            of_y = self._conditional.compute_log_odds(path_sum, batch.y, x_degree)
            yield "conditional_log_odds", (of_x, of_y)
        if self._two_path_sums is not None:
            count, path_sum = (product.evaluate(batch) for product in self._two_path_sums)
            yield "log_common_neighbors", np.log(count + 1)
            yield "resource_allocation", path_sum  # which alone orders the top of some graphs
            yield "log_resource_allocation", np.log(path_sum + 0.1 / self._mean_degree)
            yield "jaccard", count / np.maximum(x_degree + y_degree - count, 1)
            yield "hub_promoted", count / np.maximum(np.minimum(x_degree, y_degree), 1)

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        return 8 * context.undirected.two_walk_counts[sources]

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        rows = context.undirected.out
        if context.is_two_mode:
            yield _build_walk_sampler(rows, 3, 2 * draw_count, rng)
        else:
            yield _build_walk_sampler(rows, 2, draw_count, rng)
            yield _build_walk_sampler(rows, 3, draw_count, rng)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        return list_path_generators(context)


class ConditionalProbability(NamedTuple):
    """The probability that a node is linked to y, given that it shares a neighbor with x.

    This is the 3-path sum, normalized, and shrunk toward the popularity of y as if each neighbor
    of x had _PRIOR_COUNT more average neighbors. It ranks well for a node with very few edges.
    It equals ``path_sum * path_sum_factors[x] + k_y * degree_factors[x]``.
    """

    path_sum_factors: np.ndarray
    degree_factors: np.ndarray

    def compute_log_odds(
        self, path_sum: np.ndarray, x: np.ndarray, y_degree: np.ndarray
    ) -> np.ndarray:
        probability = path_sum * self.path_sum_factors.take(x)
        probability += (y_degree + 0.5) * self.degree_factors.take(x)
        # The margin keeps the log-odds of a certain link finite.
        return np.log(probability / (1.02 - np.minimum(probability, 1)))


def _fit_conditional(context: FeatureContext) -> ConditionalProbability:
    stats = context.stats
    assert stats.graph.is_right_node is not None
    sides = stats.graph.is_right_node.view(np.uint8)
    side_sizes = np.bincount(sides, stats.degree > 0)[sides]
    inverse_degree = 1 / stats.clamped_degree
    # The path sum from x to a node that all nodes of its side link to, and that of the prior.
    max_path_sums = stats.out.sum_over_neighbors(
        inverse_degree * stats.out.sum_over_neighbors(inverse_degree)
    )
    prior_counts = _PRIOR_COUNT * stats.out.sum_over_neighbors(inverse_degree) + (stats.degree == 0)
    prior_path_sums = prior_counts * side_sizes / stats.graph.edge_count
    path_sum_factors = 1 / (max_path_sums + prior_path_sums)
    return ConditionalProbability(path_sum_factors, prior_path_sums * path_sum_factors / side_sizes)


def build_two_path_sum(
    context: FeatureContext, node_weights: np.ndarray, strengths: Strengths | None = None
) -> Product:
    """Return the sum of the middle node's weight over the undirected 2-paths."""
    stats = context.undirected
    formula = build_formula(stats, node_weights, strengths=strengths)
    return build_path_sum(context, stats.adjacency, formula)


def build_three_path_sum(
    context: FeatureContext, node_weights: np.ndarray, strengths: Strengths | None = None
) -> Product:
    """Return the sum of the product of the inner nodes' weights over the undirected 3-paths."""
    stats = context.undirected
    formula = build_formula(
        stats,
        three_path_coefficient=1.0,
        inner_weights=(node_weights, node_weights),
        strengths=strengths,
    )
    return build_path_sum(context, stats.adjacency, formula)


def _build_walk_sampler(
    rows: CSR, step_count: int, draw_count: int, rng: np.random.Generator
) -> NegativeSampler:
    """Draw the endpoints of random walks. A start is drawn in proportion to its degree."""
    starts = nodes = rows.indices[rng.integers(len(rows.indices), size=draw_count)]
    for _ in range(step_count):
        offsets = (rng.random(draw_count) * rows.degree[nodes]).astype(np.int64)
        nodes = rows.indices[rows.indptr[nodes] + offsets]

    def compute_expected_counts(x: np.ndarray, y: np.ndarray, values: FeatureValues) -> np.ndarray:
        return values[_PATH_SUM_NAMES[step_count]] * (draw_count / len(rows.indices))

    return NegativeSampler((starts, nodes), compute_expected_counts)


def list_path_generators(context: FeatureContext) -> GeneratorFactories:
    factories = {"l3": partial(_build_l3_generator, context.stats)}
    if not context.is_two_mode:
        degrees = context.undirected.get_strengths(weighted=False)
        factories["resource_allocation"] = partial(build_path_sum_generator, context, degrees)
    return factories


def build_path_sum_generator(context: FeatureContext, strengths: Strengths) -> ProductGenerator:
    """Return a generator by the undirected 2-path sum, with the weights of `strengths`."""
    rows = context.undirected.out
    weights = np.ones(len(rows.indices)) if strengths.weights is None else strengths.weights.out
    first = attach_values(rows, weights / strengths.clamped_strength[rows.indices])
    return ProductGenerator(context.stats, (first, truncate_rows(rows, weights, rows.degree)))


def _build_l3_generator(stats: GraphStatistics) -> ProductGenerator:
    """Return a generator by the L3 index, whose directed paths are x → a ← b → y."""

    def list_matrices(out: CSR, into: CSR) -> tuple[WeightedCSR, ...]:
        first = attach_values(out, into.degree[out.indices] ** -0.5)
        second = truncate_rows(into, out.degree[into.indices] ** -0.5, out.degree)
        return first, second, truncate_rows(out, np.ones(len(out.indices)), into.degree)

    out, into = stats.adjacency
    backward = list_matrices(into, out) if stats.graph.directed else None
    return ProductGenerator(stats, list_matrices(out, into), backward)
