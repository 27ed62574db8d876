"""The user's `features` and `similarity`, encoded once for all training splits.

Either becomes a `SimilaritySpace`, so that one feature family serves both.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from .._data.edge_arrays import NodeFeatures, Schema
from .._data.graph import Graph
from .._data.statistics import GraphStatistics
from .._kernels.simd import LANES
from .._search.targets import invert_index_map
from .nearest_neighbors import NeighborLists, find_nearest_neighbors, select_nearest
from .weightings import compute_quantile_ranks

MAX_RANKED_COLUMNS = 8  # up to this many numeric columns are compared by rank, and not as a vector
_MAX_DIMENSION = 256
_MAX_VECTOR_ENTRIES = 2**25  # of all nodes together
# A small graph keeps up to this many columns for its cosines, if those of all pairs cost this much.
_MAX_UNREDUCED_DIMENSION = 2048
_MAX_COSINE_WORK = 2**34
_RANK_FREQUENCIES = np.pi * np.array([1, 2, 4])
NO_GROUP = -1


class EncodedAttributes(NamedTuple):
    """The features of the nodes.

    Attributes
    ----------
    vectors : float32 array of shape (n, dimension)
        The numeric columns as unit vectors, or zero.
    ranks : array of shape (n, numeric_count), or (n, 0) above MAX_RANKED_COLUMNS
        Quantile ranks, with NaN for a missing value.
    categories : int32 array of shape (n, categorical_count)
    """

    vectors: np.ndarray
    ranks: np.ndarray
    categories: np.ndarray


class SimilaritySpace(NamedTuple):
    """One measure of the similarity of nodes.

    Attributes
    ----------
    vectors : float32 array of shape (n, dimension)
        The dot product of two nodes of one group approximates their similarity, which is at most 1.
    groups : array of shape (n,)
        Only nodes of one group are comparable. A node without data has NO_GROUP.
    nearest : NeighborLists
        The most similar nodes that have an edge in the whole graph.
    """

    vectors: np.ndarray
    groups: np.ndarray
    nearest: NeighborLists

    def select_nodes(self, nodes: np.ndarray) -> SimilaritySpace:
        new_indices = invert_index_map(nodes, len(self.groups))[self.nearest.nodes[nodes]]
        similarities = self.nearest.similarities[nodes] * (new_indices >= 0)
        nearest = NeighborLists(np.maximum(new_indices, 0).astype(np.uint32), similarities)
        return SimilaritySpace(self.vectors[nodes], self.groups[nodes], nearest)


class NodeData(NamedTuple):
    """All encoded node data. The keys of `spaces` are "features" and "similarity", if given."""

    attributes: EncodedAttributes | None
    spaces: dict[str, SimilaritySpace]
    schema: Schema

    @classmethod
    def from_graph(cls, stats: GraphStatistics) -> NodeData:
        graph = stats.graph
        attributes = None
        builders = {"similarity": partial(_build_given_space, graph)} if graph.similarity else {}
        if graph.features is not None:
            attributes = _encode_attributes(graph.features, stats)
            builders["features"] = partial(_build_feature_space, graph, attributes)
        spaces = {}
        for name, build in builders.items():
            shapes = [(graph.node_count, -1), (graph.node_count,), *[(graph.node_count, -1)] * 2]
            vectors, groups, *nearest = stats.array_cache.get_arrays(
                f"{name} space", 1, build, *shapes
            )
            spaces[name] = SimilaritySpace(vectors, groups, NeighborLists(*nearest).validate())
        return cls(attributes, spaces, graph.schema)

    def select_nodes(self, nodes: np.ndarray) -> NodeData:
        """Return the data of a graph of only `nodes`, which are renumbered from 0."""
        attributes = self.attributes
        if attributes is not None:
            attributes = EncodedAttributes(*(table[nodes] for table in attributes))
        spaces = {name: space.select_nodes(nodes) for name, space in self.spaces.items()}
        return NodeData(attributes, spaces, self.schema)


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.where(norms > 0, norms, 1)[:, None]


def _encode_attributes(features: NodeFeatures, stats: GraphStatistics) -> EncodedAttributes:
    numbers = features.numbers.astype(float)
    node_count, column_count = numbers.shape
    if column_count > MAX_RANKED_COLUMNS:
        vectors = stats.array_cache.get_array(
            "attribute vectors", 1, partial(_compute_lsa_vectors, numbers), node_count, -1
        )
        return EncodedAttributes(vectors, np.empty((node_count, 0)), features.categories)
    ranks = np.full((node_count, column_count), np.nan)
    by_column = numbers.tocsc()
    for column in range(column_count):
        entries = slice(*by_column.indptr[column : column + 2])
        ranks[by_column.indices[entries], column] = compute_quantile_ranks(by_column.data[entries])
    vectors = normalize_rows(np.nan_to_num(ranks - 0.5)).astype(np.float32)
    return EncodedAttributes(vectors, ranks, features.categories)


def _compute_lsa_vectors(numbers: sparse.csr_array) -> np.ndarray:
    """Weight the columns as tf-idf does, and project them onto their leading singular vectors."""
    node_count, column_count = numbers.shape
    if not numbers.data.any():
        return np.zeros((node_count, 1), np.float32)
    numbers = numbers / abs(numbers).max()
    frequencies = np.bincount(numbers.indices, numbers.data != 0, column_count)
    numbers = numbers.multiply(1 + np.log((1 + node_count) / (1 + frequencies))).tocsr()
    norms = np.sqrt(numbers.multiply(numbers).sum(axis=1))
    numbers = numbers.multiply(1 / np.where(norms > 0, norms, 1)[:, None]).tocsr()
    numbers = numbers[:, np.flatnonzero(frequencies)]
    max_unreduced_dimension = min(
        _MAX_COSINE_WORK // node_count**2,
        _MAX_VECTOR_ENTRIES // node_count,
        _MAX_UNREDUCED_DIMENSION,
    )
    if numbers.shape[1] <= max_unreduced_dimension:
        return numbers.toarray().astype(np.float32)
    return normalize_rows(_reduce_dimension(numbers))


def _get_max_dimension(shape: tuple[int, int]) -> int:
    return min(_MAX_DIMENSION, max(2 * LANES, _MAX_VECTOR_ENTRIES // max(shape)))


def _find_leading_subspace(matrix: sparse.csr_array | np.ndarray) -> np.ndarray:
    """Return an orthonormal basis for about the leading right singular vectors, as columns."""
    dimension = _get_max_dimension(matrix.shape)
    if matrix.shape[1] <= dimension:
        return np.eye(matrix.shape[1], dtype=np.float32)
    noise = np.random.default_rng(0).standard_normal((matrix.shape[1], dimension), np.float32)
    basis = noise
    for _ in range(2):
        # The noise keeps the basis well defined even if the rank of the matrix is lower.
        basis = np.linalg.qr(matrix.T @ (matrix @ basis) + 1e-3 * noise).Q
    return basis


def _reduce_dimension(matrix: sparse.csr_array) -> np.ndarray:
    """Return dense float32 rows that have about the same dot products."""
    matrix = matrix.astype(np.float32)
    return matrix @ _find_leading_subspace(matrix)


def _iter_feature_blocks(attributes: EncodedAttributes) -> Iterator[sparse.csr_array]:
    """Yield matrices whose rows have a norm of 1, or 0 if missing. Each counts equally."""
    if attributes.ranks.size == 0 and attributes.vectors.size:
        yield sparse.csr_array(attributes.vectors)
    for ranks in attributes.ranks.T:
        # The dot product of two such rows decreases with the difference of their ranks.
        angles = ranks[:, None] * _RANK_FREQUENCIES
        waves = np.nan_to_num(np.hstack([np.cos(angles), np.sin(angles)]))
        yield sparse.csr_array(normalize_rows(waves))
    for codes in attributes.categories.T:
        nodes = np.flatnonzero(codes >= 0)
        shape = len(codes), codes.max(initial=0) + 1
        yield sparse.csr_array((np.ones(len(nodes)), (nodes, codes[nodes])), shape)


def _build_feature_space(graph: Graph, attributes: EncodedAttributes) -> list[np.ndarray]:
    """Return the arrays of a space with the cosine similarity of all features, within each side."""
    no_columns = sparse.csr_array((graph.node_count, 1))
    matrix = sparse.hstack([no_columns, *_iter_feature_blocks(attributes)], format="csr")
    vectors = normalize_rows(_reduce_dimension(matrix))
    sides = 0 if graph.is_right_node is None else graph.is_right_node
    groups = np.where(vectors.any(axis=1), sides, NO_GROUP).astype(np.int32)
    nearest = NeighborLists.allocate(graph.node_count)
    has_edge = graph.has_any_edge
    for group in 0, 1:
        find_nearest_neighbors(vectors, np.flatnonzero(groups == group), has_edge, nearest)
    return [vectors, groups, *nearest]


def _build_given_space(graph: Graph) -> list[np.ndarray]:
    """Return the arrays of a space in which each of the user's matrices is a group."""
    embeddings = []
    groups = np.full(graph.node_count, NO_GROUP, np.int32)
    nearest = NeighborLists.allocate(graph.node_count)
    has_edge = graph.has_any_edge
    for group, (nodes, given) in enumerate(graph.similarity):
        matrix = (given / (abs(given).max(initial=0) or 1)).astype(np.float32)
        matrix = (matrix + matrix.T) / 2
        np.fill_diagonal(matrix, 1)
        groups[nodes] = group
        select_nearest(matrix[:, has_edge[nodes]], nodes, nodes[has_edge[nodes]], nearest)
        basis = _find_leading_subspace(matrix)
        eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ matrix @ basis)
        embeddings.append(basis @ (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))))
    dimension = max(embedding.shape[1] for embedding in embeddings)
    vectors = np.zeros((graph.node_count, dimension), np.float32)
    for (nodes, _), embedding in zip(graph.similarity, embeddings):
        vectors[nodes, : embedding.shape[1]] = embedding
    return [vectors, groups, *nearest]
