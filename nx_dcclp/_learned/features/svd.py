"""Latent factors of a large two-mode graph, by a randomized truncated SVD.

With each edge divided by the square roots of the degrees of its endpoints, the biadjacency matrix N
is about N V Vᵀ for a few columns V. The vector of a right node is its row of V over the square root
of its degree, and that of a left node is the mean of its neighbors' vectors. Their dot product is
then the *lift* of the pair: how much more likely a link is than the two degrees would make it.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from ..._data.statistics import GraphStatistics
from ..._kernels.csr import CSR
from ..._kernels.heap import Heap, ScoredPairs
from ..._kernels.retrieval import (
    UNROLLED_COLUMNS,
    CandidateFilter,
    SortedColumns,
    TileWorkspace,
    retrieve_by_inner_product,
)
from ..._kernels.simd import LANES, allocate_vectors
from ..._parallel import Workers, raise_if_cancelled
from ..._search.selection import concatenate_pairs, select_top_k
from ..._splitting.candidates import Candidates
from ..context import FeatureContext
from ..generators import RetrievalGenerator
from ..negative_samplers import NegativeSampler, build_endpoint_sampler
from ..products import NodeVectors, PairBatch
from .family import (
    SIMILAR_LINKS,
    Feature,
    FeatureFamily,
    GeneratorFactories,
    PairValues,
    Role,
    list_weighted_features,
)

RANKS = 16, 32, 64  # the network learns how many factors matter
# Times the mean degree, this is added to each degree, so that low-degree nodes do not dominate.
DEGREE_REGULARIZATION = 0.3
ITERATION_COUNT = 5
_PRODUCTS_PER_ITERATION = 2  # with NᵀN, between two orthogonalizations
_MIN_RELATIVE_EIGENVALUE = 1e-10  # a direction below this is rounding noise
_MAX_RETRIEVED_COLUMNS = 2**15  # the generator considers only the targets with the longest vectors
_EXTRA_CANDIDATES_PER_SOURCE = 10


class SvdFeatures(FeatureFamily):
    name = "svd"
    role = Role.SUBSTITUTE

    def __init__(self, context: FeatureContext) -> None:
        self.node_values = {}
        names = [weighting.name for weighting in context.weightings]
        shapes = [(context.graph.node_count, RANKS[-1])] * (1 + len(names))
        factors, *weighted_factors = context.array_cache.get_arrays(
            f"latent factors {names}", 1, partial(_compute_factors, context), *shapes
        )
        self._factors = factors
        parts = [factors[:, start:stop] for start, stop in pairwise([0, *RANKS])]
        self._parts = list(map(NodeVectors.from_matrix, parts))
        squared_norms = np.cumsum([np.einsum("ij,ij->i", part, part) for part in parts], 0, float)
        self._inverse_norms = 1 / np.sqrt(squared_norms + 1e-9)
        self._weighted_factors = dict(zip(names, map(NodeVectors.from_matrix, weighted_factors)))

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        if not context.is_two_mode:
            return []
        features = [
            Feature(f"{prefix}/{rank}", SIMILAR_LINKS)
            for rank in RANKS
            for prefix in ("log_svd_lift", "svd_cosine")
        ]
        return features + list_weighted_features("log_svd_lift", context.weightings)

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        graph = context.graph
        return 8 * RANKS[-1] * (graph.edge_count + 4 * graph.node_count)

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        lifts = np.zeros(len(batch.x))
        for rank, part, inverse_norms in zip(RANKS, self._parts, self._inverse_norms):
            lifts += part.dot(batch.x, part, batch.y)
            yield f"log_svd_lift/{rank}", _take_logarithm(lifts)
            yield (
                f"svd_cosine/{rank}",
                lifts * inverse_norms.take(batch.x) * inverse_norms.take(batch.y),
            )
        for name, factors in self._weighted_factors.items():
            yield f"log_svd_lift/{name}", _take_logarithm(factors.dot(batch.x, factors, batch.y))

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        degree = context.stats.degree
        yield build_endpoint_sampler(context.graph, degree, degree, draw_count, rng)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        norms = 1 / self._inverse_norms[-1]
        return {"svd": partial(InnerProductGenerator, context.stats, self._factors, norms)}


def _take_logarithm(lifts: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(lifts, 0) + 0.3)


def _compute_factors(context: FeatureContext) -> list[np.ndarray]:
    """Return the plain vectors, then those whose means are weighted by each weighting."""
    stats = context.stats
    graph = context.graph
    assert graph.is_right_node is not None
    left, right = (nodes[stats.degree[nodes] > 0] for nodes in graph.labels.nodes_by_side)
    row_scales, column_scales = (
        (stats.degree[nodes] + DEGREE_REGULARIZATION * graph.edge_count / len(nodes)) ** -0.5
        for nodes in (left, right)
    )
    matrix = stats.out.to_scipy(np.float32)[left][:, right]
    row_lengths = np.diff(matrix.indptr)
    matrix.data[:] = row_scales.repeat(row_lengths) * column_scales[matrix.indices]
    scales = (np.sqrt(graph.edge_count) * column_scales).astype(np.float32)
    right_factors = _compute_singular_vectors(matrix, stats.workers) * scales[:, None]

    is_from_left = ~stats.out.repeat_per_arc(graph.is_right_node)
    results = []
    for weights, strength, _ in [stats.get_strengths(False), *context.strengths.values()]:
        arc_weights = 1 if weights is None else weights.out[is_from_left]
        matrix.data[:] = arc_weights / strength[left].repeat(row_lengths)
        factors = np.zeros((graph.node_count, RANKS[-1]), np.float32)
        factors[left] = matrix @ right_factors
        factors[right] = right_factors
        results.append(factors)
    return results


def _compute_singular_vectors(matrix: csr_array, workers: Workers) -> np.ndarray:
    """Return the leading right singular vectors as columns, and zeros beyond the rank."""

    def multiply(columns: np.ndarray) -> np.ndarray:
        for _ in range(_PRODUCTS_PER_ITERATION):
            raise_if_cancelled()
            columns = matrix.T @ (matrix @ columns)
        return columns

    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], RANKS[-1]), np.float32)
    for _ in range(ITERATION_COUNT):
        halves = workers.map_locally(multiply, np.hsplit(basis, 2), matrix.nnz * RANKS[-1])
        basis = _orthonormalize(np.hstack(list(halves), dtype=float))
    return basis


def _orthonormalize(basis: np.ndarray) -> np.ndarray:
    """Return the principal axes of the columns. After the products, that is by singular value."""
    eigenvalues, axes = np.linalg.eigh(basis.T @ basis)
    is_significant = eigenvalues > _MIN_RELATIVE_EIGENVALUE * eigenvalues[-1]
    scales = np.where(is_significant, eigenvalues, np.inf) ** -0.5
    return (basis @ (axes * scales))[:, ::-1].astype(np.float32)


class InnerProductRetriever(NamedTuple):
    """Ranks pairs by their lift times the two degrees, which is proportional to a probability.

    `columns` holds the targets on the left side, and those on the right.
    """

    factors: np.ndarray
    is_right_node: np.ndarray
    columns: list[SortedColumns]
    row_count: int  # of the whole query

    def retrieve(
        self,
        graph_rows: CSR,
        sources: np.ndarray,
        candidate_filter: CandidateFilter,
        size: int,
        per_node: bool,
    ) -> ScoredPairs:
        row_size = size
        if not per_node:  # a source can have four times its share of the list
            row_size = min(size, _EXTRA_CANDIDATES_PER_SOURCE + 4 * size // self.row_count)
        heaps = Heap(*(np.tile(array, (LANES, 1)) for array in Heap.allocate(row_size)))
        row_counts = self.factors.shape[1], UNROLLED_COLUMNS, 2
        vectors, products, bounds = (allocate_vectors(count, "float32") for count in row_counts)
        tile = TileWorkspace(vectors, products, bounds, heaps)
        rankings = []
        for is_right, columns in enumerate(self.columns):
            rows = sources[self.is_right_node[sources] != is_right]
            if len(rows):
                out = ScoredPairs.empty(len(rows) * row_size)
                args = tile, self.factors, columns, candidate_filter, rows, out
                count = retrieve_by_inner_product(*args, work=len(rows) * columns.vectors.size)
                rankings.append(out.select(slice(count)))
        x, y, scores = concatenate_pairs(rankings)
        pairs = ScoredPairs(x, y, scores * graph_rows.degree.take(x))
        return pairs if per_node else select_top_k(pairs, size)

    def select_sources(self, sources: np.ndarray, size: int) -> np.ndarray:
        return sources

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        return np.full(len(sources), 1e4)


class InnerProductGenerator(RetrievalGenerator):
    def __init__(self, stats: GraphStatistics, factors: np.ndarray, norms: np.ndarray) -> None:
        super().__init__(stats)
        assert stats.graph.is_right_node is not None
        self._is_right_node = stats.graph.is_right_node
        self._factors = factors
        self._norms = norms

    def get_retriever(self, candidates: Candidates, is_reversed: bool) -> InnerProductRetriever:
        targets = candidates.columns
        sides = self.stats.graph.labels.nodes_by_side
        if any(targets is side for side in sides):
            columns = [
                whole if targets is side else self._sort_columns(side[:0])
                for side, whole in zip(sides, self._whole_sides)
            ]
        else:
            is_right = self._is_right_node[targets]
            columns = [
                self._sort_columns(targets[~is_right]),
                self._sort_columns(targets[is_right]),
            ]
        row_count = len(candidates.rows)
        return InnerProductRetriever(self._factors, self._is_right_node, columns, row_count)

    @cached_property
    def _whole_sides(self) -> list[SortedColumns]:
        return list(map(self._sort_columns, self.stats.graph.labels.nodes_by_side))

    def _sort_columns(self, nodes: np.ndarray) -> SortedColumns:
        degree = self.stats.degree[nodes]
        norms = degree * self._norms[nodes]
        order = np.argsort(-norms, kind="stable")[:_MAX_RETRIEVED_COLUMNS]
        column_count = len(order)
        order = np.resize(order, column_count + -column_count % UNROLLED_COLUMNS)
        vectors = self._factors[nodes[order]] * degree[order, None].astype(np.float32)
        vectors[column_count:] = 0
        return SortedColumns(vectors, norms[order], nodes[order])
