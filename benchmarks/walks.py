"""`pagerank` against igraph and networkx, and `ease` against a few lines of NumPy."""

from functools import partial

import igraph
import networkx as nx
import numpy as np

from nx_dcclp import Predictor, top_links

from .timing import Peer, compare_with_peers, measure_job, print_comparison_heading

K = 10
SOURCE_COUNT = 128
NETWORKX_SOURCE_COUNT = 2  # its time for these is extrapolated to SOURCE_COUNT
DAMPING = 0.85
EASE_PENALTY = 100


def _select_top_scores(scores):
    """Return the K highest positive scores of each row, in descending order and zero-padded."""
    top_scores = np.take_along_axis(scores, np.argpartition(scores, -K, axis=1)[:, -K:], axis=1)
    return np.sort(top_scores.clip(0), axis=1)[:, ::-1]


def _group_scores(links, sources):
    """Return the scores of a per-node top-k as a zero-padded array of shape (len(sources), K)."""
    rows = {source: [] for source in sources}
    for source, _, score in links:
        rows[source].append(score)
    return np.array([row + [0] * (K - len(row)) for row in rows.values()])


def _direct_edges_randomly(G):
    """Give each edge a random direction, or both directions with probability 1/3."""
    rng = np.random.default_rng(0)
    digraph = nx.empty_graph(G, nx.DiGraph)
    for (u, v), direction in zip(G.edges, rng.integers(3, size=G.size())):
        digraph.add_edges_from([[(u, v)], [(v, u)], [(u, v), (v, u)]][direction])
    return digraph


def _measure_pagerank_peers(G, igraph_graph, sources):
    """Return the peers, whose results have a row of PageRanks for each of the first sources."""
    # networkx stops once an iteration changes the values by len(G) × tol, leaving errors of 1e-8.
    tolerance = 1e-8 * (1 - DAMPING) / DAMPING / len(G)

    def run_networkx():
        return [
            list(nx.pagerank(G, DAMPING, {source: 1}, max_iter=1000, tol=tolerance).values())
            for source in sources[:NETWORKX_SOURCE_COUNT]
        ]

    def run_igraph():
        return [igraph_graph.personalized_pagerank(reset_vertices=source) for source in sources]

    sample = measure_job(run_networkx)
    extrapolated = sample._replace(seconds=sample.seconds * len(sources) / NETWORKX_SOURCE_COUNT)
    return {"igraph": Peer(measure_job(run_igraph), 4), "networkx": Peer(extrapolated, 100)}


def _compare_pagerank(name, G):
    igraph_graph = igraph.Graph(len(G), list(G.edges), G.is_directed())
    sources = np.sort(np.random.default_rng(0).choice(len(G), SOURCE_COUNT, replace=False)).tolist()
    clamped_degree = np.maximum(igraph_graph.degree(), 1)
    is_target = np.arange(len(G)) != np.array(sources)[:, None]

    def convert_to_scores(pageranks):
        """If G is undirected, the PageRank of x from y is that of y from x, times k_x / k_y."""
        pageranks = np.array(pageranks)
        if G.is_directed():
            return pageranks
        return pageranks * (1 + clamped_degree[sources[: len(pageranks)], None] / clamped_degree)

    def are_top_scores_close(links, pageranks):
        scores = convert_to_scores(pageranks)
        for row, source in zip(scores, sources):
            row[[source, *G[source]]] = 0
        actual = _group_scores(links, sources)[: len(scores)]
        return np.allclose(actual, _select_top_scores(scores), rtol=0, atol=1e-7)

    def are_all_scores_close(scores, pageranks):
        expected = convert_to_scores(pageranks)[is_target[: len(pageranks)]]
        return np.allclose(scores[: len(expected)], expected, rtol=0, atol=1e-7)

    peers = _measure_pagerank_peers(G, igraph_graph, sources)
    compare_with_peers(
        f"PageRank, best {K} for {SOURCE_COUNT} sources, {name}",
        partial(top_links, G, K, "pagerank", sources=sources, per_node=True),
        peers,
        are_top_scores_close,
    )
    pairs = np.argwhere(is_target)
    pairs[:, 0] = np.take(sources, pairs[:, 0])
    compare_with_peers(
        f"PageRank, all scores of {SOURCE_COUNT} sources, {name}",
        lambda: Predictor(G, "pagerank").score(pairs),
        peers,
        are_all_scores_close,
    )


def time_pagerank(networks):
    print_comparison_heading()
    for name in "facebook", "email-enron", "power":
        _compare_pagerank(name, networks.load(name).G)
    for name in "pb", "pgp":
        digraph = _direct_edges_randomly(networks.load(name).G)
        _compare_pagerank(f"{name} with random directions", digraph)


def _compute_numpy_ease(A, is_one_mode):
    """Return the top EASE scores of each row of the dense adjacency or biadjacency matrix `A`."""
    P = np.linalg.inv(A.T @ A + EASE_PENALTY * np.eye(A.shape[1]))
    scores = A @ (np.eye(len(P)) - P / np.diag(P))
    if is_one_mode:
        scores = (scores + scores.T) / 2
        np.fill_diagonal(scores, 0)
    scores[A > 0] = 0
    return _select_top_scores(scores)


def _build_rating_graph(user_count, item_count, rating_count):
    """Return a heavy-tailed two-mode graph without isolated nodes, and its biadjacency matrix."""
    rng = np.random.default_rng(0)

    def sample_nodes(node_count):
        weights = np.arange(1, node_count + 1) ** -0.6
        return rng.choice(node_count, rating_count, p=weights / weights.sum())

    A = np.zeros((user_count, item_count))
    A[sample_nodes(user_count), sample_nodes(item_count)] = 1
    A[np.arange(user_count), np.arange(user_count) % item_count] = 1
    G = nx.Graph()
    G.add_nodes_from(range(user_count), bipartite=0)
    G.add_nodes_from(range(user_count, user_count + item_count), bipartite=1)
    G.add_edges_from((np.argwhere(A) + np.array([0, user_count])).tolist())
    return G, A


def _are_ease_scores_close(links, expected):
    return np.allclose(_group_scores(links, range(len(expected))), expected, rtol=0, atol=1e-9)


def time_ease(networks):
    print_comparison_heading()
    facebook = networks.load("facebook")
    for name, (G, A) in {
        "facebook": (facebook.G, facebook.dense_adjacency),
        "6,000 users and 2,000 items": _build_rating_graph(6000, 2000, 150_000),
    }.items():
        compare_with_peers(
            f"EASE, best {K} per node, {name}",
            partial(top_links, G, K, "ease", penalty=EASE_PENALTY, per_node=True),
            {"NumPy": Peer(partial(_compute_numpy_ease, A, is_one_mode=len(A) == len(G)), 2)},
            _are_ease_scores_close,
        )


PARTS = {"pagerank": time_pagerank, "ease": time_ease}
