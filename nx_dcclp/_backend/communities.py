"""networkx's predictors that read the community of each node, with its values and errors.

The common neighbors that are in the community of both endpoints are exactly the common neighbors
in the subgraph of the edges within communities. So all three are sums that the kernels compute.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator

import networkx as nx
import numpy as np

from .._data.graph import Graph
from .._data.labels import Link
from .._data.statistics import GraphStatistics
from .._iterators import Ebunch
from .._search.attribution import list_two_paths
from .query import WORKERS, PairQuery, bind_neighbor_sum, iter_until_invalid

_MISSING = -1  # the code of a node that lacks the attribute
_UNEQUAL = -2  # the code of a value that differs even from itself, such as NaN


def cn_soundarajan_hopcroft(
    G: nx.Graph, ebunch: Ebunch = None, community: Hashable = "community"
) -> Iterator[Link]:
    def add_counts(counts: np.ndarray, within_counts: np.ndarray) -> np.ndarray:
        return (counts + within_counts).astype(np.int64)

    return _iter_community_links(G, PairQuery(G, ebunch), community, 1.0, add_counts)


def ra_index_soundarajan_hopcroft(
    G: nx.Graph, ebunch: Ebunch = None, community: Hashable = "community"
) -> Iterator[Link]:
    query = PairQuery(G, ebunch)
    weights = 1 / np.maximum(query.degree, 1)
    return _iter_community_links(G, query, community, weights, lambda _, within_sums: within_sums)


def within_inter_cluster(
    G: nx.Graph, ebunch: Ebunch = None, delta: float = 0.001, community: Hashable = "community"
) -> Iterator[Link]:
    if delta <= 0:
        raise nx.NetworkXAlgorithmError("Delta must be greater than zero")

    def divide_counts(counts: np.ndarray, within_counts: np.ndarray) -> np.ndarray:
        return within_counts / (counts - within_counts + float(delta))

    return _iter_community_links(G, PairQuery(G, ebunch), community, 1.0, divide_counts)


def _iter_community_links(
    G: nx.Graph,
    query: PairQuery,
    attribute: Hashable,
    weights: np.ndarray | float,
    combine: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Iterator[Link]:
    """Score pairs as `combine` of two arrays: the number of their common neighbors, and the sum of
    `weights` over those that share the community of both endpoints."""
    partition = _Partition(G, query.stats, attribute)
    within_scorer = bind_neighbor_sum(partition.build_within_statistics(), weights)

    def compute_scores(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> Iterable[float]:
        positions = np.flatnonzero(counts > 0)
        positions = positions[partition.is_same_community(x[positions], y[positions])]
        within_sums = np.zeros(len(x))
        within_sums[positions] = query.score_subset(within_scorer, x[positions], y[positions])
        return partition.check_pairs(x, y, combine(counts, within_sums))

    return query.iter_links(bind_neighbor_sum(query.stats), compute_scores)


class _Partition:
    """The communities of the nodes of `stats`, which are read from `G` on every call."""

    def __init__(self, G: nx.Graph, stats: GraphStatistics, attribute: Hashable) -> None:
        self._stats = stats
        self._codes = _encode_communities(
            map(G.nodes.__getitem__, stats.graph.labels.all), attribute
        )
        self._is_missing = self._codes == _MISSING

    def build_within_statistics(self) -> GraphStatistics:
        """Return the statistics of the subgraph of the edges within communities."""
        graph = self._stats.graph
        edges = graph.events
        within_edges = edges.select_rows(self.is_same_community(edges.x, edges.y))
        return GraphStatistics(Graph(within_edges, graph.labels), WORKERS)

    def check_pairs(self, x: np.ndarray, y: np.ndarray, scores: np.ndarray) -> Iterable[float]:
        """Yield `scores` up to the first pair for which networkx reads a missing attribute.

        It reads those of the endpoints and, if they are equal, those of the common neighbors.
        """
        is_missing = self._is_missing
        if not is_missing.any():
            return scores.data
        has_missing_neighbor = bind_neighbor_sum(self._stats, is_missing).score(x, y) > 0
        is_invalid = has_missing_neighbor & self.is_same_community(x, y)

        def make_error(position: int) -> Exception:
            u = int(x[position])
            v = int(y[position])
            common_neighbors = list_two_paths(self._stats.adjacency, u, v).inner_nodes[:, 0]
            node = next(node for node in (u, v, *common_neighbors.tolist()) if is_missing[node])
            label = self._stats.graph.labels.all[node]
            return nx.NetworkXAlgorithmError(f"No community information available for Node {label}")

        return iter_until_invalid(scores, is_invalid | is_missing[x] | is_missing[y], make_error)

    def is_same_community(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        codes = self._codes.take(x)
        return (codes == self._codes.take(y)) & (codes >= 0)


def _encode_communities(nodes: Iterable[dict[Hashable, object]], attribute: Hashable) -> np.ndarray:
    """Return one code for each node, which is non-negative and shared where the values are equal.

    A value need not be hashable: networkx's LFR generator stores the set of the members.
    """
    codes = []
    codes_by_identity: dict[int, int] = {}  # so that a shared container is compared once
    hashable_codes: dict[Hashable, int] = {}
    unhashable_codes: list[tuple[object, int]] = []

    def find_code(value: object, new_code: int) -> int:
        if value != value:
            return _UNEQUAL
        try:
            key = frozenset(value) if isinstance(value, set) else value
            return hashable_codes.setdefault(key, new_code)
        except TypeError:
            for other, code in unhashable_codes:
                if other == value:
                    return code
            unhashable_codes.append((value, new_code))
            return new_code

    for node, attributes in enumerate(nodes):
        if attribute not in attributes:
            codes.append(_MISSING)
            continue
        value = attributes[attribute]
        if id(value) not in codes_by_identity:
            codes_by_identity[id(value)] = find_code(value, node)
        codes.append(codes_by_identity[id(value)])
    return np.array(codes, np.int32)
