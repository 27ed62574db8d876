"""Top-k with each way of skipping hubs, against a sort of all candidates."""

import networkx as nx
import numpy as np
import pytest

from nx_dcclp import Edges, PathIndex, Predictor
from nx_dcclp._kernels.heap import compute_tie_key

INDICES = {
    False: ["ra", "cn", "jaccard", "salton", "hpi", "cn2d", "pa", "lp", "l3", "dcclp", "own"],
    True: ["ra", "cn", "pa", "lp", "l3"],
}


def make_graph_with_hubs(n, directed, rng):
    """Each node links to a few of very unequal popularity. Weights take few values."""
    m = n * rng.choice([1, 2])
    endpoints = np.array([rng.integers(n, size=m), rng.zipf(rng.choice([1.3, 2]), m) % n])
    x, y = rng.permutation(n)[rng.permuted(endpoints, axis=0)].tolist()
    G = nx.empty_graph(n, nx.DiGraph if directed else nx.Graph)
    G.add_weighted_edges_from(zip(x, y, rng.choice([1, 1, 2, 9], m).tolist()))
    return G


def find_top_by_sorting(predictor, is_candidate, k, per_node):
    pairs = np.argwhere(is_candidate)
    scores = predictor.score(pairs)
    (x, y) = pairs[scores > 0].T
    scores = scores[scores > 0]
    groups = x * per_node
    order = np.lexsort((y, x, -compute_tie_key(scores), groups))
    order = order[np.arange(len(order)) - groups[order].searchsorted(groups[order]) < k]
    return list(zip(x[order].tolist(), y[order].tolist(), scores[order].tolist()))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("table_work", [0, 100])
def test_top_k_with_skipped_hubs_equals_a_sort(directed, table_work, set_thresholds):
    set_thresholds(hub_table_work_per_arc=table_work, min_large_hub_work=0.0, min_bounded_work=0)
    n = 250
    for seed in range(60 if directed else 200):
        rng = np.random.default_rng(seed)
        set_thresholds(min_hub_degree=rng.choice([1.0, 3.0, 20.0]))
        G = make_graph_with_hubs(n, directed, rng)
        index = str(rng.choice(INDICES[directed]))
        if index == "own":
            values = rng.choice([0, 0.5, 3], n)
            index = PathIndex(
                common=lambda s, v=values: v, via=lambda s, v=values: v[::-1], paths=1
            )
        predictor = Predictor(Edges(G, weight="weight" if seed % 2 else None), index, n_jobs=1)
        for per_node in False, True:
            is_source, is_target = rng.random((2, n)) < rng.choice([0.3, 0.8, 1], (2, 1))
            excluded = rng.integers(n, size=(seed % 3 * 2000, 2))
            k = int(rng.choice([1, 5, 90]))
            is_excluded = nx.to_numpy_array(G, weight=None) + np.eye(n)
            is_excluded[*excluded.T] = 1
            is_candidate = np.outer(is_source, is_target) & (
                is_excluded + is_excluded.T * (not directed) == 0
            )
            if not (directed or per_node):
                is_candidate &= ~np.tril(is_candidate.T)
            nodes = {"sources": np.flatnonzero(is_source), "targets": np.flatnonzero(is_target)}
            actual = predictor.top(k, **nodes, per_node=per_node, exclude=excluded)
            assert actual == find_top_by_sorting(predictor, is_candidate, k, per_node), seed


def test_degree_term_can_outrank_heavier_postings(set_thresholds):
    """The posting list has the heavier arcs first, although their heads have less strength."""
    set_thresholds(min_large_hub_work=0.0)
    links = [("hub", str(leaf), 5 if leaf < 3 else 4) for leaf in range(999)]
    links += [("hub", "x", 4), ("hub", "strong", 3), ("strong", "friend", 30)]
    predictor = Predictor(Edges(links, weight=2), "dcclp", alpha=0.01, theta=0)
    scores = predictor.score([("x", "strong"), ("x", "0"), ("x", "3")])
    assert scores[0] > scores[1] > scores[2]
    assert ("x", "strong", scores[0]) in predictor.top(1, per_node=True)
