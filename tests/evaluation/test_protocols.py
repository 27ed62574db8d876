"""Which pairs `evaluate` ranks: isolated nodes, symmetric digraphs, folds and held-out nodes."""

from itertools import chain

import networkx as nx
import numpy as np
import pytest
from pytest import approx

from nx_dcclp import Edges, evaluate, split_edges, tune_dcclp
from nx_dcclp._data.graph import Graph
from nx_dcclp._data.statistics import GraphStatistics
from nx_dcclp._parallel import Workers
from nx_dcclp._splitting.task import Task
from nx_dcclp._splitting.validation import iter_validation_sets
from tests.evaluation.support import EVENT_LOG, KARATE, RecordingIndex, list_means, to_edge_set

SPARSE = nx.Graph(nx.gnm_random_graph(130, 80, seed=0).edges)  # it has no isolated node
DAVIS = nx.davis_southern_women_graph()
DIGRAPH = nx.gnm_random_graph(20, 90, seed=0, directed=True)


def record_calls(G, **options):
    """Return the evaluation, and the training graph and the ranked pairs of each run."""
    index = RecordingIndex()
    return evaluate(G, {"recorder": index}, **{"seed": 0} | options), index.calls


def flag_isolated_endpoints(G, ebunch):
    return [(u, v, 0 in (G.degree[u], G.degree[v])) for u, v in ebunch]


def test_pairs_of_isolated_nodes_are_not_ranked():
    result, calls = record_calls(SPARSE, runs=3)
    left_out_count = 0
    for train, pairs in calls:
        assert set(train) == set(SPARSE) and train.size() == 72
        linked = train.subgraph(node for node, degree in train.degree if degree)
        assert to_edge_set(pairs) == to_edge_set(nx.non_edges(linked))
        left_out_count += 8 - sum(SPARSE.has_edge(*pair) for pair in pairs)
    assert left_out_count > 0
    assert result.left_out == {"with an isolated node": left_out_count}


def test_isolated_nodes_reveal_test_edges_only_if_included():
    def compute_auc(**options):
        return evaluate(SPARSE, {"leak": flag_isolated_endpoints}, seed=0, **options)["leak"].auc

    assert compute_auc() == 0.5
    assert compute_auc(include_isolated=True) > 0.6
    assert compute_auc(fold_count=10) > 0.6
    assert compute_auc(fold_count=10, include_isolated=False) == 0.5


def test_node_with_only_incoming_arcs_is_not_isolated():
    G = nx.DiGraph([(0, 1), (2, 3), (0, 3)])
    assert evaluate(G, "pa", test_edges=[(1, 3)]).left_out == {}


def test_isolation_rule_applies_to_given_test_edges():
    G = nx.path_graph(5)
    G.add_node(5)
    test_edges = [(0, 2), (0, 5)]
    assert evaluate(G, "cn", test_edges=test_edges).left_out == {"with an isolated node": 1}
    assert evaluate(G, "cn", test_edges=test_edges, include_isolated=True).test_edges == 2
    given = {"test_edges": test_edges, "test_non_edges": [(0, 3), (1, 5)]}
    assert evaluate(G, "cn", **given).test_edges == 2
    _, [(_, pairs)] = record_calls(G, include_isolated=False, **given)
    assert pairs == [(0, 2), (0, 3)]


def test_split_without_usable_test_edges_is_drawn_again():
    G = nx.complete_graph(4)
    G.add_edges_from((0, leaf) for leaf in range(4, 10))
    assert evaluate(G, "cn", runs=20, seed=0).runs == 20
    with pytest.raises(ValueError, match="include_isolated=True"):
        evaluate(nx.star_graph(9), "cn", seed=0)


@pytest.mark.parametrize("include_isolated", [False, True])
def test_validation_sets_follow_the_isolation_rule(include_isolated):
    graph = Graph.from_data(SPARSE)
    task = Task.from_graph(graph, include_isolated=include_isolated)
    stats = GraphStatistics(graph, Workers())
    sets = iter_validation_sets(stats, task, 3, 3000, np.random.default_rng(0))
    are_linked = [stats.graph.has_any_edge[np.append(*pairs)].all() for stats, pairs, _ in sets]
    assert all(are_linked) != include_isolated


def test_tuning_takes_include_isolated_and_accepts_a_star():
    options = {"population": 5, "maxiter": 1}
    default = tune_dcclp(SPARSE, **options)
    assert tune_dcclp(SPARSE, include_isolated=True, **options).auc < default.auc - 0.1
    assert 0 <= tune_dcclp(nx.star_graph(9), **options).auc <= 1


@pytest.mark.parametrize(
    "options",
    [{}, {"keep_connected": True}, {"sources": range(10)}, {"fold_count": 3}, {"split": "source"}],
)
def test_symmetric_digraph_loses_both_arcs(options):
    G = KARATE.to_directed()
    _, calls = record_calls(G, runs=2, **options)
    for train, _ in calls:
        assert train.size() < G.size() and nx.reciprocity(train) == 1


@pytest.mark.parametrize("index", ["ease", "learned"])
def test_inner_splits_of_a_symmetric_digraph_lose_both_arcs(index, monkeypatch, set_thresholds):
    set_thresholds(max_split_count=2, max_training_steps=5)
    are_symmetric = []
    original = Graph.without_edges

    def record_symmetry(graph, removed):
        train = original(graph, removed)
        are_symmetric.append(train.is_symmetric_digraph)
        return train

    monkeypatch.setattr(Graph, "without_edges", record_symmetry)
    evaluate(KARATE.to_directed(), index, runs=1, seed=0)
    assert len(are_symmetric) > 1 and all(are_symmetric)


def test_test_fraction_of_a_symmetric_digraph_counts_arcs():
    _, test = split_edges(KARATE.to_directed(), seed=0)
    assert len(test) == 16 and set(test) == {(v, u) for u, v in test}


@pytest.mark.parametrize("G", [KARATE, DIGRAPH])
def test_folds_partition_edges_and_non_edges(G):
    result, calls = record_calls(G, fold_count=4, runs=2)
    assert result.runs == 8 and "4-fold" in str(result)
    all_pairs = sorted(nx.complete_graph(len(G), type(G)).edges)
    for repetition in calls[:4], calls[4:]:
        assert sorted(chain.from_iterable(pairs for _, pairs in repetition)) == all_pairs
        sizes = [G.size() - train.size() for train, _ in repetition]
        assert sum(sizes) == G.size() and np.ptp(sizes) <= 1
    assert calls[0][1] != calls[4][1]


@pytest.mark.parametrize("per_node", [False, True])
@pytest.mark.parametrize("options", [{"fold_count": 3}, {"split": "target", "runs": 2}])
def test_name_and_function_rank_the_same_pairs(options, per_node):
    indices = {"name": "jaccard", "function": nx.jaccard_coefficient}
    result = evaluate(KARATE, indices, k=5, per_node=per_node, seed=0, **options)
    assert list_means(result["name"]) == approx(list_means(result["function"]))


def test_fold_with_too_many_non_edges_is_estimated():
    G = nx.barabasi_albert_graph(200, 3, seed=0)
    exact = evaluate(G, "pa", fold_count=4, seed=0)["pa"]
    estimate = evaluate(G, "pa", fold_count=4, max_pairs=10_000, seed=0)["pa"]
    assert estimate.auc.sampled and estimate.auc == approx(exact.auc, abs=0.01)
    assert estimate.average_precision == approx(exact.average_precision, rel=0.2)


def test_folds_ignore_times():
    assert evaluate(EVENT_LOG, "ra", fold_count=4, seed=0).runs == 4


@pytest.mark.parametrize(("split", "side"), [("source", "top"), ("target", "bottom")])
@pytest.mark.parametrize("include_isolated", [None, False])
def test_node_folds_partition_one_side(split, side, include_isolated):
    _, calls = record_calls(DAVIS, split=split, fold_count=7, include_isolated=include_isolated)
    nodes = set(DAVIS.graph[side])
    held_out_nodes = []
    for train, pairs in calls:
        held_out = {node for node in nodes if train.degree[node] == 0}
        others = {node for node in set(DAVIS) - nodes if train.degree[node]}
        assert train.size() == DAVIS.size() - DAVIS.subgraph(held_out | others).size()
        assert to_edge_set(pairs) == {frozenset((u, v)) for u in held_out for v in others}
        held_out_nodes += held_out
    assert sorted(held_out_nodes) == sorted(nodes)


@pytest.mark.parametrize(("split", "endpoint"), [("source", 0), ("target", 1)])
def test_node_of_a_digraph_loses_arcs_of_both_directions(split, endpoint):
    _, [(train, pairs)] = record_calls(DIGRAPH, split=split, runs=1)
    held_out = {pair[endpoint] for pair in pairs}
    assert len(held_out) == 2 and len(pairs) == 2 * 19
    assert set(train.edges) == {edge for edge in DIGRAPH.edges if held_out.isdisjoint(edge)}


@pytest.mark.parametrize("G", [SPARSE, DAVIS, DIGRAPH, KARATE.to_directed()])
@pytest.mark.parametrize("split", ["random", "source", "target"])
def test_split_edges_is_the_first_split_of_evaluate(G, split):
    _, [(expected, _), _] = record_calls(G, split=split, runs=2, seed=4)
    train, test = split_edges(G, split=split, seed=4)
    assert nx.utils.graphs_equal(train, expected)
    assert train.size() + len(test) == G.size()
    assert split_edges(Edges(G), split=split, seed=4)[1] == test


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fold_count": 1}, "fold_count must be"),
        ({"fold_count": 79}, "exceeds the 78 eligible edges"),
        ({"fold_count": 35, "split": "source"}, "exceeds the 34 eligible sources"),
        ({"fold_count": 3, "split": "time"}, "cannot be combined"),
        ({"fold_count": 3, "keep_connected": True}, "cannot be combined with keep_connected"),
        ({"split": "source", "test_edges": [(0, 9)]}, "cannot be combined with test_edges"),
        ({"split": "source", "sources": [0], "targets": [9]}, "no edge joins"),
        ({"split": "source", "test_fraction": 0.99}, "no edge to train on"),
        ({"fold_count": 2, "sources": [0], "targets": [1, 2, 9]}, "has no non-edges"),
        ({"include_isolated": "no"}, "include_isolated must be"),
    ],
)
def test_invalid_protocol(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(KARATE, "ra", seed=0, **options)


def test_unused_test_fraction_warns():
    with pytest.warns(UserWarning, match="because fold_count is given"):
        evaluate(KARATE, "ra", fold_count=2, test_fraction=0.5, seed=0)
