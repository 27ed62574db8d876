"""The structure of a networkx graph and its scorers, which repeated calls on that graph reuse."""

from collections.abc import Callable, Hashable
from contextlib import suppress

import networkx as nx
import numpy as np

from ._data.edges import to_edge_arrays
from ._data.graph import Graph
from ._data.graph_cache import get_structural_value
from ._data.statistics import GraphStatistics
from ._parallel import Workers
from ._search.scorer import Scorer

_MAX_CACHED_SCORERS = 8  # each holds a few arrays of shape (n,)


class Snapshot:
    """The nodes and edges of an undirected networkx graph, without any attribute.

    Threads may share an instance, because each cache is replaced and never modified.

    Attributes
    ----------
    graph : Graph
    has_loop : bool array of shape (n,)
    """

    def __init__(self, G: nx.Graph) -> None:
        edges = to_edge_arrays(G, two_mode=False)
        self.graph = Graph(edges)
        self.has_loop = np.zeros(self.graph.node_count, bool)
        self.has_loop[edges.x[edges.x == edges.y]] = True
        self._stats = GraphStatistics(self.graph, Workers())
        self._scorers: dict[Hashable, Scorer] = {}

    def get_statistics(self, workers: Workers) -> GraphStatistics:
        stats = self._stats
        if stats.workers != workers:
            stats = GraphStatistics(self.graph, workers)
            if workers.client is None:  # the graph must not keep a cluster alive
                self._stats = stats
        return stats

    def get_scorer(self, bind: Callable[..., Scorer], workers: Workers, **params: object) -> Scorer:
        """Return ``bind(stats, **params)``. It is cached if all parameters are scalars."""
        # With their types, because a valid parameter may equal an invalid one, as True equals 1.
        key = bind, workers, *params.items(), *map(type, params.values())
        with suppress(KeyError, TypeError):
            return self._scorers[key]
        scorer = bind(self.get_statistics(workers), **params)
        if workers.client is None and all(map(_is_scalar, params.values())):
            recent = list(self._scorers.items())[1 - _MAX_CACHED_SCORERS :]
            self._scorers = dict([*recent, (key, scorer)])
        return scorer


def get_snapshot(G: nx.Graph) -> Snapshot:
    """Return a snapshot of the current `G`, from its cache if possible."""
    return get_structural_value(G, Snapshot)


def _is_scalar(value: object) -> bool:
    return value is None or isinstance(value, str | int | float | np.generic)
