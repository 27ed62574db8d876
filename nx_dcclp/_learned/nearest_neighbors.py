"""The most similar nodes of each node: exact on a small graph, and by hashing on a large one."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from .._parallel import raise_if_cancelled

_MAX_NEIGHBOR_COUNT = 32
_MIN_NEIGHBOR_COUNT = 12
_MAX_ENTRIES = 2**20  # in the lists of all nodes, unless that is less than the minimum for each
_MAX_EXACT_COMPARISONS = 2**25
_ORDER_COUNT = 2  # above that, the nodes are compared within the buckets of this many orders
_MIN_BUCKET_SIZE = 64
_HASH_BITS = 24
_MAX_CHUNK_ENTRIES = 2**20  # similarities in memory at a time
_DECIMALS = 5  # so that equal similarities tie despite rounding errors


class NeighborLists(NamedTuple):
    """Arrays of shape (n, neighbor_count), by descending similarity. 0 marks an unused entry."""

    nodes: np.ndarray  # uint32
    similarities: np.ndarray  # float32

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        count = np.clip(_MAX_ENTRIES // node_count, _MIN_NEIGHBOR_COUNT, _MAX_NEIGHBOR_COUNT)
        shape = node_count, count
        return cls(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))

    def validate(self) -> Self:
        """Check lists that may come from a file, because kernels index by them."""
        nodes, similarities = self
        is_valid = nodes.dtype == np.uint32 and nodes.shape == similarities.shape
        if not is_valid or (nodes >= len(nodes)).any():
            raise ValueError("its lists of similar nodes are invalid")
        return self


def select_nearest(
    similarities: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: NeighborLists
) -> None:
    """Merge a matrix of the similarities of nodes `rows` to nodes `columns` into `out`."""
    count = out.nodes.shape[1]
    if len(columns) > count + 1:
        positions = np.argpartition(similarities, -count - 1)[:, -count - 1 :]
    else:
        positions = np.broadcast_to(np.arange(len(columns)), similarities.shape)
    nodes = np.hstack([out.nodes[rows], columns[positions].astype(np.uint32)])
    new_values = np.take_along_axis(similarities, positions, 1).round(_DECIMALS)
    values = np.hstack([out.similarities[rows], np.clip(new_values, 0, 1)])
    values[nodes == rows[:, None]] = 0

    # Non-negative floats sort as their bits do. Sort by node to drop duplicates, and then by value.
    keys = np.sort(nodes.astype(np.int64) << 32 | abs(values).view(np.uint32))
    keys[:, :-1][keys[:, :-1] >> 32 == keys[:, 1:] >> 32] = 0
    keys = np.sort((keys & 0xFFFFFFFF) << 32 | keys >> 32)[:, : -count - 1 : -1]
    out.nodes[rows] = keys.astype(np.uint32)
    out.similarities[rows] = (keys >> 32).astype(np.uint32).view(np.float32)


def find_nearest_neighbors(
    vectors: np.ndarray, nodes: np.ndarray, is_eligible: np.ndarray, out: NeighborLists
) -> None:
    """Write to `out`, for each of `nodes`, the eligible ones with the highest dot products.

    If there are too many pairs, the nodes are sorted by the signs of random projections, which
    brings similar vectors together, and are compared only within buckets of consecutive nodes.
    """
    if len(nodes) * is_eligible[nodes].sum() <= _MAX_EXACT_COMPARISONS:
        _compare_bucket(vectors, nodes, is_eligible, out)
        return
    rng = np.random.default_rng(0)
    bucket_size = max(_MAX_EXACT_COMPARISONS // (_ORDER_COUNT * len(nodes)), _MIN_BUCKET_SIZE)
    for _ in range(_ORDER_COUNT):
        projections = rng.standard_normal((_HASH_BITS, vectors.shape[1]), np.float32) @ vectors.T
        keys = [projections[0, nodes], *(projections[1:, nodes] > 0)]
        ordered = nodes[np.lexsort(keys)]
        # Each bucket has `bucket_size` eligible nodes, and the last one has the remainder too.
        starts = np.flatnonzero(is_eligible[ordered])[bucket_size : 1 - bucket_size : bucket_size]
        for start, stop in pairwise([0, *starts.tolist(), len(nodes)]):
            _compare_bucket(vectors, ordered[start:stop], is_eligible, out)


def _compare_bucket(
    vectors: np.ndarray, nodes: np.ndarray, is_eligible: np.ndarray, out: NeighborLists
) -> None:
    columns = nodes[is_eligible[nodes]]
    if len(columns) == 0:
        return
    column_vectors = vectors[columns].T
    chunk_size = max(_MAX_CHUNK_ENTRIES // len(columns), 1)
    for start in range(0, len(nodes), chunk_size):
        raise_if_cancelled()
        rows = nodes[start : start + chunk_size]
        select_nearest(vectors[rows] @ column_vectors, rows, columns, out)
