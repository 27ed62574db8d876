"""Top-k against brute force, on graphs and parameters chosen to stress its bounds."""

from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nx_dcclp import Predictor, top_links
from nx_dcclp._data import distances
from nx_dcclp._kernels.heap import compute_tie_key
from nx_dcclp._search.ranking import count_ties
from nx_dcclp._splitting.candidates import Candidates
from tests.indices.test_local import FORMULAS
from tests.support import (
    SHARED,
    find_top_by_brute_force,
    graphs,
    list_all_pairs,
    list_candidates,
    load_network,
    needs_data,
    node_subsets,
    structured_graphs,
)

k_values = st.sampled_from([1, 2, 3, 5, 20, 1000])


def draw_query_options(G, data):
    sources = data.draw(node_subsets(G))
    targets = data.draw(node_subsets(G))
    return {"sources": sources, "targets": targets, "per_node": data.draw(st.booleans())}


@pytest.mark.parametrize("index", FORMULAS)
@given(G=graphs() | structured_graphs(), k=k_values, data=st.data())
def test_top_k_equals_brute_force(index, G, k, data, lower_size_thresholds):
    assert top_links(G, k, index) == find_top_by_brute_force(G, k, index)
    options = draw_query_options(G, data)
    assert top_links(G, k, index, **options) == find_top_by_brute_force(G, k, index, **options)


@settings(max_examples=5 * settings.default.max_examples)
@given(
    G=structured_graphs(),
    k=k_values,
    alpha=st.sampled_from([0, 1e-14, 1e-4, 0.01, 0.5, 1]),
    theta=st.sampled_from([0, 1e-14, 0.003, 1, 1e6]),
    closeness_kind=st.sampled_from([None, "paper", "given"]),
    data=st.data(),
)
def test_dcclp_top_k_equals_brute_force_at_extreme_parameters(
    G, k, alpha, theta, closeness_kind, data, lower_size_thresholds
):
    closeness = {node: node % 4 * 50 for node in G} if closeness_kind == "given" else closeness_kind
    options = {"alpha": alpha, "theta": theta, "closeness": closeness}
    options |= draw_query_options(G, data) if data.draw(st.booleans()) else {}
    assert top_links(G, k, **options) == find_top_by_brute_force(G, k, "dcclp", **options)


@pytest.mark.parametrize("index", ["dcclp", "l3", "pa"])
@given(k=st.integers(1, 4), seed=st.integers(0, 99), data=st.data())
def test_tied_leaves_of_a_hub_are_ranked_in_node_order(index, k, seed, data, lower_size_thresholds):
    rng = np.random.default_rng(seed)
    G = nx.empty_graph(rng.permutation(24).tolist())
    G.add_edges_from([(0, 1), *((leaf, leaf % 3) for leaf in range(3, 24))])
    options = draw_query_options(G, data)
    assert top_links(G, k, index, **options) == find_top_by_brute_force(G, k, index, **options)


@pytest.mark.parametrize("index", ["dcclp", "ra", "cn", "cclp", "jaccard", "hpi", "cn2d", "ccn"])
@settings(max_examples=settings.default.max_examples // 4)
@given(k=k_values, seed=st.integers(0, 999), data=st.data())
def test_skipping_hubs_loses_no_pair(index, k, seed, data, lower_size_thresholds):
    G = nx.powerlaw_cluster_graph(70, 1 + seed % 4, 0.5, seed)
    options = draw_query_options(G, data) if data.draw(st.booleans()) else {}
    options |= {"theta": 1e-5} if index == "dcclp" else {}
    actual = top_links(G, k, index, n_jobs=1, **options)
    assert actual == find_top_by_brute_force(G, k, index, **options)


@given(G=graphs() | structured_graphs())
def test_distance_sum_bounds_are_lower_bounds(G):
    min_distance_sums, reached = Predictor(G)._model.scorer.stats.distances.bounds
    lengths = [nx.shortest_path_length(G, node).values() for node in G]
    assert (min_distance_sums <= list(map(sum, lengths))).all()
    assert reached.tolist() == [len(node_lengths) - 1 for node_lengths in lengths]


@pytest.mark.parametrize("index", ["dcclp", "cn", "pa", "jaccard", "katz"])
@given(G=structured_graphs(), data=st.data())
def test_count_ties_equals_brute_force(index, G, data, lower_size_thresholds):
    node_sets = data.draw(node_subsets(G)), data.draw(node_subsets(G))
    per_node = data.draw(st.booleans())
    predictor = Predictor(G, index)
    pairs = list_candidates(G, *node_sets, per_node)
    scorer = predictor._model.scorer
    keys = compute_tie_key(predictor.score(pairs))
    candidates = Candidates.from_query(scorer.graph, *node_sets, per_node)
    assert candidates.count(scorer.graph.out) == len(keys)
    for key in keys[keys > 0][::37]:
        tied = [u for (u, _), other in zip(pairs, keys) if other == key]
        rows = scorer.graph.labels.get_labels(candidates.rows)
        expected = list(map(tied.count, rows)) if per_node else [len(tied)]
        assert count_ties(scorer, candidates, np.full(len(expected), key)).tolist() == expected


def test_ties_on_a_cycle_need_few_closeness_values(lower_size_thresholds):
    predictor = Predictor(nx.cycle_graph(300))
    assert predictor.top(3) == find_top_by_brute_force(nx.cycle_graph(300), 3, "dcclp")
    assert predictor._model.scorer.stats.distances.is_known.sum() < 20


def test_twin_nodes_share_one_bfs(lower_size_thresholds):
    G = nx.complete_bipartite_graph(2, 30)
    G.add_edges_from([(2, "a"), (3, "a"), ("a", "b"), (4, "b")])
    with patch.object(distances, "_run_bfs_batch", wraps=distances._run_bfs_batch) as run_batch:
        actual = nx.closeness_centrality(G, backend="dcclp")
    assert actual == pytest.approx(nx.closeness_centrality(G))
    assert sum(len(call.args[2]) for call in run_batch.call_args_list) == 6


def test_top_k_needs_few_closeness_values(lower_size_thresholds):
    predictor = Predictor(nx.barabasi_albert_graph(600, 3, seed=1))
    predictor.top(3)
    assert 0 < predictor._model.scorer.stats.distances.is_known.sum() < 100


@needs_data
@pytest.mark.parametrize("index", ["dcclp", "ra", "l3", "jaccard"])
def test_real_network_equals_brute_force(index, lower_size_thresholds):
    G = load_network("usair")
    assert top_links(G, 100, index) == find_top_by_brute_force(G, 100, index)
    assert top_links(G, 3, index, per_node=True) == find_top_by_brute_force(
        G, 3, index, per_node=True
    )


@needs_data
@pytest.mark.parametrize("path", sorted(SHARED.glob("networks/*/*.edges")), ids=lambda p: p.stem)
def test_top_k_of_each_real_network_is_sorted_and_matches_score(path):
    predictor = Predictor(path)
    links = predictor.top(100)
    scores = predictor.score([link[:2] for link in links])
    assert len(links) == 100
    assert scores.tolist() == [link[2] for link in links]
    assert (np.diff(compute_tie_key(scores)) <= 0).all()


@pytest.mark.parametrize("index", ["ra", "jaccard", "katz", "dcclp"])
@pytest.mark.parametrize("per_node", [False, True])
def test_pairs_with_zero_score_are_omitted(index, per_node):
    G = nx.Graph({0: [1], 1: [2], 3: []})
    pairs = [link[:2] for link in top_links(G, 9, index, per_node=per_node)]
    assert pairs == [(0, 2), (2, 0)][: 1 + per_node]


def test_result_can_be_shorter_than_k():
    assert top_links(nx.path_graph(4), 3, "ra") == [(0, 2, 0.5), (1, 3, 0.5)]


@given(G=structured_graphs(), data=st.data())
def test_bfs_runs_once_from_each_node_that_needs_it(G, data):
    """Those are the common neighbors, and a leaf's closeness follows from its neighbor's."""
    pairs = data.draw(st.lists(st.sampled_from(list_all_pairs(G)), max_size=5))
    predictor = Predictor(G)
    bfs_sources = []
    run_batch = distances._run_bfs_batch

    def record_sources(g, shared, sources):
        bfs_sources.extend(predictor._model.graph.labels.get_labels(sources))
        return run_batch(g, shared, sources)

    with patch.object(distances, "_run_bfs_batch", record_sources):
        predictor.score(pairs), predictor.score(pairs)
        assert sorted(bfs_sources) == sorted({z for p in pairs for z in nx.common_neighbors(G, *p)})
        predictor._model.scorer.stats.distances.compute(np.arange(len(G)))
    degree = {node: len(set(G[node]) - {node}) for node in G}
    leaves = {v for v in G if degree[v] < 2 and all(degree[u] > 1 for u in set(G[v]) - {v})}
    assert sorted(bfs_sources) == sorted(set(G) - leaves)
