"""The 3-paths of a large two-mode graph that matter most, at a cost that hubs do not raise.

A path x-a-b-y from the left goes to a right node a, and on to a right node y that shares a neighbor
with it. Each a keeps only the few y that a random walk of two steps is most likely to reach. They
capture the niches that are too many and too small for `svd`.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..._data.statistics import GraphStatistics
from ..._kernels.products import WeightedCSR
from ..._search.selection import concatenate_pairs
from ..context import FeatureContext
from ..generators import ProductGenerator, ProductRetriever, build_empty_filter
from ..negative_samplers import FeatureValues, NegativeSampler
from ..products import PairBatch, SparseMatrix, SparseProduct, attach_values
from .family import (
    THREE_PATHS,
    Feature,
    FeatureFamily,
    GeneratorFactories,
    PairValues,
    Role,
    list_weighted_features,
)

NEIGHBOR_COUNT = 48  # for each right node, at most
_MAX_WALKS_PER_NODE = 20_000  # to find them; a hub uses only a sample of its edges
_MAX_LEFT_DEGREE = 5_000  # a left node with more edges says little about any two of them


class ItemKnnFeatures(FeatureFamily):
    name = "item_knn"
    role = Role.SUBSTITUTE

    def __init__(self, context: FeatureContext) -> None:
        self.node_values = {}
        stats = context.stats
        arrays = context.array_cache.get_arrays(
            "item neighbors",
            1,
            partial(_find_item_neighbors, stats),
            *[(stats.node_count + 1,), (-1,), (-1,)],
        )
        self._transitions = SparseMatrix.from_rows(WeightedCSR(*arrays))
        self._lift_factors = stats.adjacency.arc_count / stats.clamped_degree
        named_strengths = {"unweighted": stats.get_strengths(weighted=False)}
        named_strengths |= {each.name: strengths for each, strengths in context.strengths.items()}
        self._path_sums = {}
        for name, strengths in named_strengths.items():
            weights = None if strengths.weights is None else strengths.weights.out
            edges = SparseMatrix.from_adjacency(stats.adjacency, weights)
            product = SparseProduct(edges, self._transitions, stats.out)
            self._path_sums[name] = product, strengths.clamped_strength

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        if not context.is_two_mode:
            return []
        features = [
            Feature("item_knn_path_sum", None),
            Feature("log_item_knn_path_sum", THREE_PATHS),
            Feature("log_item_knn_lift/unweighted", THREE_PATHS),
        ]
        return features + list_weighted_features("log_item_knn_lift", context.weightings)

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        return 16 * NEIGHBOR_COUNT * context.graph.edge_count

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        lift_factors = self._lift_factors.take(batch.y)
        for name, (product, strength) in self._path_sums.items():
            path_sum = product.evaluate(batch)
            lift = path_sum * lift_factors / strength.take(batch.x)
            yield f"log_item_knn_lift/{name}", np.log(lift + 1)
            if name == "unweighted":
                yield "item_knn_path_sum", path_sum
                yield "log_item_knn_path_sum", np.log(path_sum + 0.003)

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        return 2 * NEIGHBOR_COUNT * len(self._path_sums) * context.stats.degree[sources]

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        """Draw an edge, and go on from its right node to one of that node's neighbors, if any."""
        draw_count *= 2
        edge_count = context.graph.edge_count
        indptr, indices, probabilities = self._transitions.rows
        edges = rng.integers(edge_count, size=draw_count)
        left, right = (endpoint[edges] for endpoint in context.graph.list_edges())
        has_neighbors = indptr[right + 1] > indptr[right]
        starts = indptr[right][has_neighbors]
        stops = indptr[right + 1][has_neighbors]
        cumulative = np.append(0, np.cumsum(probabilities, dtype=float))
        entries = cumulative.searchsorted(rng.uniform(cumulative[starts], cumulative[stops])) - 1

        def compute_expected_counts(
            x: np.ndarray, y: np.ndarray, values: FeatureValues
        ) -> np.ndarray:
            assert context.graph.is_right_node is not None
            is_from_left = ~context.graph.is_right_node[x]
            return values["item_knn_path_sum"] * is_from_left * (draw_count / edge_count)

        pairs = left[has_neighbors], indices[np.clip(entries, starts, stops - 1)]
        yield NegativeSampler(pairs, compute_expected_counts)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        """Each of the two products is zero in the rows of the other side."""
        edges = self._path_sums["unweighted"][0].first.rows
        build = partial(ProductGenerator, context.stats)
        return {
            "item_knn/left": partial(build, (edges, self._transitions.rows)),
            "item_knn/right": partial(build, (self._transitions.columns, edges)),
        }


def _find_item_neighbors(stats: GraphStatistics) -> WeightedCSR:
    """Return the probabilities of a step from each right node to its neighbors. They sum to 1."""
    out = stats.out
    right = stats.graph.labels.nodes_by_side[1]
    is_informative = stats.degree <= _MAX_LEFT_DEGREE
    walk_counts = out.sum_over_neighbors(stats.degree * is_informative)[right] + 1
    sampling_rates = np.zeros(stats.node_count, np.float32)
    sampling_rates[right] = _MAX_WALKS_PER_NODE / walk_counts
    uniform_samples = np.random.default_rng(0).random(len(out.indices), np.float32)
    is_sampled = uniform_samples < out.repeat_per_arc(sampling_rates)
    arcs = np.flatnonzero(is_sampled & is_informative[out.indices])
    ones = np.ones(len(arcs), np.float32)
    first = WeightedCSR(arcs.searchsorted(out.indptr), out.indices[arcs], ones)
    second = attach_values(out, out.repeat_per_arc(1 / stats.clamped_degree))

    retrieve = partial(
        ProductRetriever((first, second)).retrieve,
        out,
        candidate_filter=build_empty_filter(out),
        size=NEIGHBOR_COUNT,
        per_node=True,
    )
    work = 3 * np.minimum(walk_counts, _MAX_WALKS_PER_NODE)
    blocks = stats.workers.split_into_blocks(work, 0, np.full(len(right), NEIGHBOR_COUNT))
    x, y, path_sums = concatenate_pairs(
        stats.workers.map_locally(retrieve, (right[block] for block in blocks), work.sum())
    )
    indptr = x.searchsorted(np.arange(stats.node_count + 1, dtype=np.uint32))
    return WeightedCSR(indptr, y, (path_sums / np.bincount(x, path_sums)[x]).astype(np.float32))
