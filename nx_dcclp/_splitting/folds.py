"""Assign pairs to folds by a hash, so that an edge can be scored on the graph without it."""

from functools import cached_property

import numpy as np

from .._data.graph import Graph
from .._data.pairs import encode_pairs, hash_integers

FOLD_COUNT = 10


class PairFolds:
    """A partition of all pairs of a graph. A pair's fold depends on only its nodes and `seed`."""

    def __init__(self, graph: Graph, seed: int, fold_count: int = FOLD_COUNT) -> None:
        self.fold_count = fold_count
        self._graph = graph
        self._salt = np.random.default_rng(seed).integers(2**64, dtype=np.uint64)

    def assign_folds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the fold of each pair, from 0 to `fold_count` - 1.

        An arc shares its fold with its reverse if that would reveal it.
        """
        if self._graph.is_symmetric_digraph:
            keys = encode_pairs(np.minimum(x, y), np.maximum(x, y))
        else:
            keys = self._graph.encode_edges(x, y)
        hashes = hash_integers(keys.view(np.uint64) ^ self._salt)
        return ((hashes >> 32) % self.fold_count).astype(np.min_scalar_type(self.fold_count))

    def build_graph_without(self, fold: int) -> Graph:
        """Return the graph without the edges of one fold."""
        x, y = self._graph.list_edges()
        is_removed = self._edge_folds == fold
        return self._graph.without_edges(self._graph.build_pair_set(x[is_removed], y[is_removed]))

    @cached_property
    def _edge_folds(self) -> np.ndarray:
        return self.assign_folds(*self._graph.list_edges())
