"""networkx's functions of the structure alone, with its signatures, values and errors."""

from collections.abc import Hashable, Iterable, Iterator, Mapping

import networkx as nx
import numpy as np

from .._data.distances import compute_closeness, compute_pair_distances
from .._data.labels import Link
from .._functions import bind_index
from .._iterators import Ebunch, iter_scored_links, normalize_ebunch
from .._kernels.paths import NO_PATHS
from .._search.path_scorer import PathScorer, build_formula
from .._snapshot import get_snapshot
from .query import WORKERS, PairQuery, bind_neighbor_sum, get_non_edge_order, iter_until_invalid


def resource_allocation_index(G: nx.Graph, ebunch: Ebunch = None) -> Iterator[Link]:
    query = PairQuery(G, ebunch)
    return query.iter_links(bind_neighbor_sum(query.stats, 1 / np.maximum(query.degree, 1)))


def adamic_adar_index(G: nx.Graph, ebunch: Ebunch = None) -> Iterator[Link]:
    query = PairQuery(G, ebunch)
    with np.errstate(divide="ignore"):
        weights = 1 / np.log(np.maximum(query.degree, 1))

    def check_scores(x: np.ndarray, y: np.ndarray, scores: np.ndarray) -> Iterable[float]:
        # A leaf is a common neighbor of (u, u), and networkx then divides by log 1.
        error = ZeroDivisionError("division by zero")
        return iter_until_invalid(scores, ~np.isfinite(scores), lambda _: error)

    return query.iter_links(bind_neighbor_sum(query.stats, weights), check_scores)


def jaccard_coefficient(G: nx.Graph, ebunch: Ebunch = None) -> Iterator[Link]:
    query = PairQuery(G, ebunch)
    has_loop = query.has_loop

    def divide_by_union(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> Iterable[float]:
        union_sizes = query.neighbor_counts[x] + query.neighbor_counts[y] - counts
        if has_loop.any():  # a loop adds its node to the union, unless the other endpoint has
            loop_counts = has_loop[x].astype(int) + (has_loop[y] & (x != y))
            union_sizes += loop_counts * ~query.stats.graph.has_edges(x, y)
        return (counts / np.maximum(union_sizes, 1)).data

    return query.iter_links(bind_neighbor_sum(query.stats), divide_by_union)


def preferential_attachment(G: nx.Graph, ebunch: Ebunch = None) -> Iterator[Link]:
    query = PairQuery(G, ebunch)
    degree = query.degree
    scorer = PathScorer(query.stats, build_formula(query.stats, two_path_term=NO_PATHS))
    return query.iter_links(scorer, lambda x, y, _: (degree[x] * degree[y]).data)


def common_neighbor_centrality(
    G: nx.Graph, ebunch: Ebunch = None, alpha: float = 0.8
) -> Iterator[Link]:
    query = PairQuery(G, ebunch, is_local=alpha == 1)
    stats = query.stats

    def add_proximity(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> Iterable[float]:
        if alpha == 1:
            scores = counts.astype(np.int64)
        else:
            distances = compute_pair_distances(stats.adjacency, WORKERS, x, y)
            with np.errstate(divide="ignore", invalid="ignore"):  # at the loops
                scores = float(alpha) * counts + float((1 - alpha) * stats.node_count) / distances
        error = nx.NetworkXAlgorithmError("Self loops are not supported")
        return iter_until_invalid(scores, x == y, lambda _: error)

    return query.iter_links(bind_neighbor_sum(stats), add_proximity)


def closeness_centrality(
    G: nx.Graph,
    u: Hashable = None,
    distance: None = None,
    wf_improved: bool = True,
    *,
    sp: None = None,
) -> dict[Hashable, float] | float:
    stats = get_snapshot(G).get_statistics(WORKERS)
    labels = stats.graph.labels
    nodes = labels.all_nodes if u is None else labels.sources.get_indices([u])
    distances = stats.distances
    distances.compute(nodes)
    scaling = "networkx" if wf_improved else "component"
    values = compute_closeness(
        distances.distance_sums[nodes], distances.reached_counts[nodes], stats.node_count, scaling
    ).tolist()
    return dict(zip(labels.all, values)) if u is None else values[0]


# networkx has the remaining functions once `upstream/` is applied to it.


def cclp_index(G: nx.Graph, ebunch: Ebunch = None) -> Iterator[Link]:
    return _score_with_index("cclp", G, ebunch)


def tpsr3_index(G: nx.Graph, ebunch: Ebunch = None, theta: float = 0.01) -> Iterator[Link]:
    return _score_with_index("tpsr3", G, ebunch, theta=theta)


def dcclp_index(
    G: nx.Graph,
    ebunch: Ebunch = None,
    alpha: float = 0.9,
    theta: float = 0.003,
    *,
    closeness: Mapping[Hashable, float] | None = None,
) -> Iterator[Link]:
    if closeness is not None and not isinstance(closeness, Mapping):
        raise ValueError(f"closeness must be None or a mapping, not {closeness!r}")
    return _score_with_index("dcclp", G, ebunch, alpha=alpha, theta=theta, closeness=closeness)


def katz_index(G: nx.Graph, ebunch: Ebunch = None, beta: float | None = None) -> Iterator[Link]:
    return _score_with_index("katz", G, ebunch, beta=beta)


def _score_with_index(name: str, G: nx.Graph, ebunch: Ebunch, **params: object) -> Iterator[Link]:
    ebunch = normalize_ebunch(ebunch)
    scorer = bind_index(name, G, ebunch, WORKERS, params)
    node_order = get_non_edge_order(G, scorer.graph.labels) if ebunch is None else None
    return iter_scored_links(scorer, ebunch, node_order=node_order)
