"""Predict the edges of a node from those of the nodes that are similar in the user's node data.

No feature of an endpoint reads that endpoint's own edges, so they also serve a node that has none.
For each `SimilaritySpace`, and for each endpoint, the adjacency rows of other nodes are combined:

- by weights that decay with the rank in similarity, at several rates;
- by the highest similarity of a node that is linked to the other endpoint;
- by leave-one-out ridge regression on the vectors of the space.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from ..._blas import limit_blas_threads
from ..._data.graph import Graph
from ..._kernels.heap import ScoredPairs
from ..._kernels.products import WeightedCSR
from ..._search.selection import concatenate_pairs
from ..._splitting.candidates import Candidates
from ..context import FeatureContext
from ..generators import CandidateGenerator, PrecomputedGenerator, ProductGenerator, truncate_rows
from ..nearest_neighbors import NeighborLists, find_nearest_neighbors
from ..negative_samplers import NegativeSampler, build_list_sampler
from ..node_data import NO_GROUP, SimilaritySpace
from ..products import NodeVectors, PairBatch, SparseMatrix, SparseProduct
from .family import (
    NODE_FEATURES,
    Feature,
    FeatureFamily,
    GeneratorFactories,
    PairValues,
    Term,
    compress_range,
)

RANK_DECAYS = 0.5, 0.8, 0.95
RIDGE_PENALTY = 1.0
_MAXIMUM_EXPONENT = 16  # the maximum is approximated by a norm of this order, which is a sparse sum
_LISTED_NEIGHBORS = 10  # of each node are candidates, and hard negatives
_SAMPLED_TARGETS = 50  # for each isolated node
_GIVEN_SIMILARITY = Term(
    "similarity",
    "nodes similar to one of {u} and {v} link to the other",
    "nodes similar to one of {u} and {v} seldom link to the other",
)


class SimilarNodeFeatures(FeatureFamily):
    name = "similar_nodes"

    def __init__(self, context: FeatureContext) -> None:
        spaces = context.node_data.spaces.items()
        self._neighbors = {name: NeighborRows(context, space.nearest) for name, space in spaces}
        self._regressions = {name: RidgeRows(context.graph, space) for name, space in spaces}
        self.node_values = {
            f"{space}/{name}": values
            for space, rows in self._neighbors.items()
            for name, values in rows.node_values.items()
        }

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        names = [f"neighbor_mean/{decay}" for decay in RANK_DECAYS]
        names += ["neighbor_maximum", "ridge", "top_similarity", "log_neighbor_degree"]
        features = []
        for space in context.node_data.spaces:
            term = NODE_FEATURES if space == "features" else _GIVEN_SIMILARITY
            features += [Feature(f"{space}/{name}", term, True) for name in names]
            features.append(Feature(f"{space}/pair_ridge", term))
            if not context.is_two_mode:
                features.append(Feature(f"{space}/dot_product", term))
        return features

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        graph = context.graph
        dimensions = np.array(
            [space.vectors.shape[1] for space in context.node_data.spaces.values()]
        )
        node_costs = 2000 + 0.15 * dimensions**2
        return float((graph.node_count * node_costs + graph.edge_count * (500 + dimensions)).sum())

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        for space, neighbors in self._neighbors.items():
            regression_values = self._regressions[space].compute_pair_values(batch)
            for name, values in chain(neighbors.compute_pair_values(batch), regression_values):
                yield f"{space}/{name}", values

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        degree = context.undirected.degree[sources]
        return 500 * len(self._neighbors) * (degree + context.mean_degree)

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        """Draw similar nodes, and the best candidates of isolated nodes, which no walk finds."""
        graph = context.graph
        isolated = np.flatnonzero(~graph.has_any_edge).astype(np.uint32)
        for name, space in context.node_data.spaces.items():
            if not context.is_two_mode:
                x, y, similarities = _list_similar_pairs(space.nearest)
                yield build_list_sampler(ScoredPairs(x, y, similarities**4), draw_count, rng)
            if len(isolated):
                query = Candidates(
                    graph.node_count, isolated, graph.labels.all_nodes, graph.directed, None, True
                )
                generator = self._neighbors[name].build_generator(context, is_by_target=False)
                top = generator.generate(query, _SAMPLED_TARGETS, _SAMPLED_TARGETS)
                yield build_list_sampler(top, draw_count, rng)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        factories: dict[str, Callable[[], CandidateGenerator]] = {}
        for name, rows in self._neighbors.items():
            factories[f"{name}/by_source"] = partial(rows.build_generator, context, False)
            factories[f"{name}/by_target"] = partial(rows.build_generator, context, True)
            if not context.is_two_mode:
                space = context.node_data.spaces[name]
                factories[f"{name}/pairs"] = partial(_build_pair_generator, context.graph, space)
        return factories


class NeighborRows:
    """The features that combine the adjacency rows of each node's nearest neighbors."""

    def __init__(self, context: FeatureContext, nearest: NeighborLists) -> None:
        graph = context.graph
        self._graph_rows = graph.out
        self._edges = SparseMatrix.from_adjacency(graph.adjacency)

        # A neighbor that a training split has left without edges has no row to contribute.
        nodes, similarities = nearest
        is_used = (similarities > 0) & graph.has_any_edge[nodes]
        ranks = _rank_with_ties(similarities, is_used)
        indptr = np.append(0, is_used.sum(axis=1).cumsum())

        def build_matrix(values: np.ndarray) -> SparseMatrix:
            return SparseMatrix.from_rows(WeightedCSR(indptr, nodes[is_used], values[is_used]))

        def compute_weights(decay: float) -> np.ndarray:
            weights = (decay ** np.arange(ranks.shape[1], dtype=np.float32))[ranks] * is_used
            return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)

        self._means = {
            decay: build_matrix(compute_weights(decay) * similarities) for decay in RANK_DECAYS
        }
        self._powers = build_matrix(similarities**_MAXIMUM_EXPONENT)
        log_degrees = np.log(context.undirected.clamped_degree)[nodes]
        self.node_values = {
            "top_similarity": (similarities * is_used).max(axis=1),
            "log_neighbor_degree": np.vecdot(compute_weights(RANK_DECAYS[1]), log_degrees),
        }

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        for decay, weights in self._means.items():
            of_x, of_y = self._combine_rows(weights, batch)
            yield f"neighbor_mean/{decay}", (compress_range(of_x), compress_range(of_y))
        of_x, of_y = self._combine_rows(self._powers, batch)
        yield "neighbor_maximum", (of_x ** (1 / _MAXIMUM_EXPONENT), of_y ** (1 / _MAXIMUM_EXPONENT))

    def _combine_rows(
        self, weights: SparseMatrix, batch: PairBatch
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (W A)[x, y] and (A Wᵀ)[x, y]."""
        return (
            SparseProduct(weights, self._edges, self._graph_rows).evaluate(batch),
            SparseProduct(self._edges, weights.transpose(), self._graph_rows).evaluate(batch),
        )

    def build_generator(self, context: FeatureContext, is_by_target: bool) -> ProductGenerator:
        """Return a generator by A Wᵀ if `is_by_target`, and else by W A."""
        weights = self._means[RANK_DECAYS[1]]
        out, into = context.graph.adjacency
        if is_by_target:
            backward = weights.rows, truncate_rows(into, np.ones(len(into.indices)), out.degree)
            return ProductGenerator(context.stats, (self._edges.rows, weights.columns), backward)
        forward = weights.rows, truncate_rows(out, np.ones(len(out.indices)), into.degree)
        return ProductGenerator(context.stats, forward, (self._edges.columns, weights.columns))


class RidgeRows:
    """The features that regress the adjacency rows on the vectors Φ of the linked nodes.

    Within each group, the prediction for (x, y) is z_x · Σ Φ[j] over the predecessors j of y, with
    z_x = (ΦᵀΦ + λI)⁻¹ Φ[x]. Because x is not one of them, leaving x out of the regression only
    divides that by 1 - z_x · Φ[x].
    """

    def __init__(self, graph: Graph, space: SimilaritySpace) -> None:
        vectors = space.vectors
        solutions = np.zeros_like(vectors)
        for group in np.setdiff1d(space.groups, NO_GROUP):
            is_member = space.groups == group
            linked = vectors[is_member & graph.has_any_edge]
            gram = linked.T @ linked + RIDGE_PENALTY * np.eye(vectors.shape[1], dtype=np.float32)
            solutions[is_member] = vectors[is_member] @ np.linalg.inv(gram)
        solutions /= (1 - np.vecdot(solutions, vectors) * graph.has_any_edge)[:, None]

        out, into = graph.adjacency
        out_sums = out.to_scipy(np.float32) @ vectors
        self._out_sums = self._in_sums = NodeVectors.from_matrix(out_sums)
        if graph.directed:
            self._in_sums = NodeVectors.from_matrix(into.to_scipy(np.float32) @ vectors)
        is_x = slice(None) if graph.is_right_node is None else ~graph.is_right_node
        self._solutions = NodeVectors.from_matrix(solutions)
        self._pair_solutions = NodeVectors.from_matrix(
            solutions @ (vectors[is_x].T @ out_sums[is_x])
        )
        self._vectors = NodeVectors.from_matrix(vectors) if graph.is_right_node is None else None

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        x, y = batch.x, batch.y
        of_x = self._solutions.dot(x, self._in_sums, y)
        of_y = self._out_sums.dot(x, self._solutions, y)
        yield "ridge", (compress_range(of_x), compress_range(of_y))
        # The regression on the vectors of both endpoints, which works if neither has an edge.
        yield "pair_ridge", compress_range(self._pair_solutions.dot(x, self._solutions, y))
        if self._vectors is not None:
            yield "dot_product", self._vectors.dot(x, self._vectors, y)


def _rank_with_ties(similarities: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """Count, in each descending row, the used entries that are higher than each entry."""
    counts_before = is_used.cumsum(axis=1, dtype=np.int8) - is_used
    counts_before[:, 1:] *= similarities[:, 1:] != similarities[:, :-1]
    return np.maximum.accumulate(counts_before, axis=1)


def _list_similar_pairs(nearest: NeighborLists) -> ScoredPairs:
    """Return each node with its first neighbors."""
    similarities = nearest.similarities[:, :_LISTED_NEIGHBORS]
    x, positions = similarities.nonzero()
    values = similarities[x, positions].astype(float)
    return ScoredPairs(x.astype(np.uint32), nearest.nodes[x, positions], values)


def _build_pair_generator(graph: Graph, space: SimilaritySpace) -> PrecomputedGenerator:
    """Generate similar pairs. ``space.nearest`` lacks the isolated neighbors, so find them too."""
    isolated = NeighborLists.allocate(graph.node_count)
    with limit_blas_threads(1):
        for group in np.setdiff1d(space.groups, NO_GROUP):
            nodes = np.flatnonzero((space.groups == group) & ~graph.has_any_edge)
            find_nearest_neighbors(space.vectors, nodes, ~graph.has_any_edge, isolated)
    x, y, similarities = concatenate_pairs(map(_list_similar_pairs, (space.nearest, isolated)))
    pairs = ScoredPairs(np.append(x, y), np.append(y, x), np.tile(similarities, 2))
    return PrecomputedGenerator(graph, pairs)
