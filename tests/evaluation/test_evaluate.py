"""The indices, the options and the result of `evaluate`."""

import inspect
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import nx_dcclp
from nx_dcclp import Edges, Predictor, evaluate, learned_index, split_edges, tune_dcclp
from nx_dcclp._data.graph import Graph
from tests.evaluation.support import KARATE, LES_MISERABLES, list_means
from tests.support import load_network, needs_data

PATH = nx.path_graph(4)
CYCLE = nx.cycle_graph(6)


@pytest.fixture
def reduce_training(set_thresholds):
    set_thresholds(max_split_count=2, max_training_steps=5)


def test_function_and_name_give_equal_metrics():
    indices = {"name": "jaccard", "function": nx.jaccard_coefficient, "ra": ("ccn", {"epsilon": 0})}
    result = evaluate(KARATE, indices, runs=3, seed=0)
    assert list_means(result["name"]) == approx(list_means(result["function"]))
    assert result["ra"].auc.values == evaluate(KARATE, "ra", runs=3, seed=0)["ra"].auc.values


def test_function_receives_attributes_but_no_test_edges():
    def score_by_oracle(G, ebunch):
        assert G.nodes[0]["club"] == "Mr. Hi" and G.number_of_edges() == 70
        assert not any(G.has_edge(*pair) for pair in ebunch) and ebunch == sorted(ebunch)
        return [(v, u, np.inf if KARATE.has_edge(u, v) else -1) for u, v in reversed(ebunch)]

    assert evaluate(KARATE, [score_by_oracle], runs=2, seed=0)["score_by_oracle"].auc == 1


@given(seed=st.integers(0, 99))
def test_node_order_does_not_affect_metrics(seed):
    train, test = split_edges(KARATE, 0.3, seed=seed)
    shuffled = nx.empty_graph(np.random.default_rng(seed).permutation(34).tolist())
    shuffled.add_edges_from(train.edges)
    names = ["dcclp", "ra", "aa", "l3", "katz"]
    expected = evaluate(train, names, test_edges=test, k=10).to_records()
    assert evaluate(shuffled, names, test_edges=test, k=10).to_records() == expected


def test_sources_and_targets_restrict_the_ranked_pairs():
    G = nx.davis_southern_women_graph()
    nx.set_node_attributes(G, None, "bipartite")
    result = evaluate(G, ["cn", "l3"], seed=0, sources=G.graph["top"], targets=G.graph["bottom"])
    assert result["cn"].auc == 0.5 and result["l3"].auc > 0.7


@pytest.mark.parametrize(
    ("G", "options", "expected"),
    [
        (KARATE, {}, "dcclp dcclp_tuned learned ra aa l3"),
        (KARATE, {"test_fraction": 0.7}, "dcclp dcclp_tuned ra aa l3"),
        (nx.cycle_graph(5), {}, "dcclp ra aa l3"),
        (nx.gnm_random_graph(9, 25, seed=0, directed=True), {}, "ra aa l3 pagerank ease"),
        ({"directed": nx.DiGraph(CYCLE.edges), "cycle": CYCLE}, {}, "ra aa l3"),
    ],
)
def test_default_indices_are_those_that_apply(G, options, expected, reduce_training):
    assert evaluate(G, runs=1, seed=0, **options).labels == expected.split()


@pytest.mark.parametrize("statistic", [np.mean, np.std, np.var, np.round, lambda x: np.hstack([x])])
def test_numpy_treats_a_metric_as_a_float(statistic):
    auc = evaluate(KARATE, ["ra"], runs=2, seed=0)["ra"].auc
    assert statistic(auc) == statistic(float(auc)) and auc.std > 0


@pytest.mark.parametrize(
    "call",
    [
        lambda G, **options: evaluate(G, ["ra"], runs=2, seed=0, **options),
        lambda G, **options: evaluate(G, ["dcclp_tuned"], runs=1, seed=0, **options),
        lambda G, **options: evaluate(G, ["learned"], runs=1, seed=0, **options),
        lambda G, **options: evaluate(G, [("dcclp_tuned", options)], test_edges=[(0, 9)], seed=0),
        lambda G, **options: Predictor(G, "dcclp_tuned", **options),
        lambda G, **options: split_edges(Edges(G), seed=0, **options),
        tune_dcclp,
        learned_index,
    ],
)
def test_keep_connected_applies_to_every_split(call, monkeypatch, reduce_training):
    G = KARATE.copy()
    G.add_edges_from((node, -1 - node) for node in range(34))
    component_counts = []
    original = Graph.without_edges

    def record_components(graph, removed):
        train = original(graph, removed)
        component_counts.append(nx.number_connected_components(train.events.to_networkx()))
        return train

    monkeypatch.setattr(Graph, "without_edges", record_components)
    call(G, keep_connected=True)
    assert set(component_counts) == {1}
    call(G, keep_connected=False)
    assert max(component_counts) > 1


def test_result_prints_pickles_and_converts():
    result = evaluate(KARATE, {"<b>": "ra"}, runs=3, k=5, seed=0)
    auc = pickle.loads(pickle.dumps(result))["<b>"].auc
    assert (auc, auc.std) == approx((np.mean(auc.values), np.std(auc.values, ddof=1)))
    assert f"{auc:.4f} ± {auc.std:.4f}" in str(result) and "precision@5" in str(result)
    assert "&lt;b&gt;" in result._repr_html_()
    pytest.importorskip("pandas")
    assert result.to_pandas()["auc"].tolist() == list(auc.values)


def test_result_classes_are_exported():
    results = evaluate({"les": LES_MISERABLES}, ["ra", "pa"], runs=1, seed=0)
    result = results["les"]
    for value in results, result, result["ra"], result["ra"].auc, result.compare("ra", "pa"):
        assert getattr(nx_dcclp, type(value).__name__) is type(value)
    assert "fold_count" in inspect.signature(evaluate).parameters


@needs_data
def test_published_values_for_usair():
    index = {"dcclp": ("dcclp", {"alpha": 0.9798, "theta": 0.0013})}
    result = evaluate(load_network("usair"), index, runs=50, keep_connected=True, seed=0)["dcclp"]
    assert (result.auc, result.precision) == (approx(0.9703, abs=0.004), approx(0.6374, abs=0.02))


@pytest.mark.parametrize(
    ("G", "indices", "options", "message"),
    [
        (nx.complete_graph(5), ["ra"], {}, "no non-edges"),
        (nx.path_graph(2), ["ra"], {}, "too small"),
        (nx.path_graph(2).to_directed(), ["ra"], {}, "too small"),
        (nx.Graph(), ["ra"], {}, "too small"),
        (PATH, ["ra"], {"test_fraction": 1}, "test_fraction"),
        (PATH, ["ra"], {"test_edges": [(0, 2)], "test_fraction": 7}, "test_fraction"),
        (PATH, ["ra"], {"split": "time"}, "needs times"),
        (PATH, ["ra"], {"split": "later"}, "split must be"),
        (PATH, ["ra"], {"runs": 0}, "runs"),
        (PATH, ["ra"], {"sources": [0], "targets": [3]}, "no edge joins"),
        (PATH, [], {}, "empty"),
        (PATH, ["ra", "ra"], {}, "two indices"),
        (PATH, ["nope"], {}, "unknown index"),
        (PATH, [("dcclp_tuned", {"alpha": 1})], {}, "no parameter"),
        (PATH, [("dcclp", {"closeness": dict.fromkeys(PATH, 1)})], {}, "leak"),
        (CYCLE, [lambda G, pairs: [(*pair, np.nan) for pair in pairs]], {}, "NaN"),
        (CYCLE, [lambda G, pairs: [(*pair, "1") for pair in pairs]], {}, "not a number"),
        (CYCLE, [lambda G, pairs: [(*pairs[0], 1)]], {}, "exactly the pairs"),
        (CYCLE, [lambda G, pairs: [1.0] * len(pairs)], {}, "must yield"),
    ],
)
def test_invalid_arguments(G, indices, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(G, indices, seed=0, **options)
