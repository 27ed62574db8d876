"""Splits of graphs with directions, sides, weights and times, and that nothing leaks."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nx_dcclp import Edges, Predictor, evaluate, split_edges, tune_dcclp
from nx_dcclp._data.graph import Graph
from nx_dcclp._evaluation.split_evaluator import SplitEvaluator
from nx_dcclp._splitting.task import Task
from tests.kinds import graph_cases

# Ten edges. From time 8 on: a duplicate, an edge with a new node, a self-loop and a test edge.
EVENTS = [(0, 1, 1), (1, 2, 2), (2, 3, 3), (3, 4, 4), (4, 5, 5), (0, 2, 6), (1, 3, 6), (2, 4, 7)]
EVENTS += [(1, 0, 8), (5, 6, 8), (3, 3, 9), (0, 3, 9), (3, 0, 10)]


def read_events(rows, **options):
    return Edges(rows, columns=(0, 1), time=2, **options)


def make_random_events(seed):
    """Return rows of (source, target, time, weight)."""
    rng = np.random.default_rng(seed)
    endpoints = rng.integers(40, size=(300, 2))
    return np.column_stack([endpoints, rng.permutation(300), rng.integers(1, 9, 300)])


@pytest.mark.parametrize("kind", ["one-mode", "directed", "two-mode"])
@given(keep_connected=st.booleans(), seed=st.integers(0, 99), data=st.data())
def test_random_split_removes_exactly_the_test_edges(kind, keep_connected, seed, data):
    edges = data.draw(graph_cases(kind)).edges
    G = edges.to_networkx()
    component_count = nx.number_connected_components(G.to_undirected())
    test_count = max(1, round(0.2 * G.size()))
    removable_count = G.size() - len(G) + component_count
    assume(not Graph.from_data(edges).is_symmetric_digraph)
    assume(G.size() > 1 and (not keep_connected or removable_count >= test_count))

    train, test = split_edges(edges, 0.2, keep_connected=keep_connected, split="random", seed=seed)
    assert len(test) == test_count
    assert all(G.has_edge(*pair) for pair in test)
    G.remove_edges_from(test)
    assert nx.utils.graphs_equal(train.to_networkx(), G)
    if keep_connected:
        assert nx.number_connected_components(G.to_undirected()) == component_count
    if kind == "two-mode":
        assert all(G.nodes[u]["bipartite"] == 0 for u, _ in test)


@pytest.mark.parametrize("graph_class", [nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_training_graph_has_the_class_of_the_input(graph_class):
    G = graph_class(list(nx.complete_graph(5, nx.DiGraph).edges)[1:] * 2)
    train, [(u, v)] = split_edges(G, 0.01, seed=0)
    assert type(train) is graph_class and not train.has_edge(u, v)
    assert train.has_edge(v, u) == G.is_directed()
    assert train.size() == G.size() - G.number_of_edges(u, v)


def test_temporal_split():
    train, test = split_edges(read_events(EVENTS[::-1]), 0.2)
    assert nx.utils.graphs_equal(train.to_networkx(), read_events(EVENTS[:8]).to_networkx())
    assert list(map(set, test)) == [{0, 3}]
    result = evaluate(read_events(EVENTS), ["cn"], runs=1, test_fraction=0.2)
    assert result.left_out == {"already linked": 1, "with a new node": 1}
    assert result["cn"].auc == evaluate(train, ["cn"], test_edges=test)["cn"].auc == 1 - 0.5 / 6
    assert "split by time" in str(result)


def test_reverse_arc_is_a_new_edge():
    _, test = split_edges(read_events(EVENTS, directed=True), 1 / 3)
    assert sorted(test) == [(0, 3), (1, 0), (3, 0)]


def test_edges_tied_at_a_boundary_go_to_the_later_window():
    train, test = split_edges(read_events(EVENTS), 0.4)  # between the two edges of time 6
    assert (train.to_networkx().size(), len(test)) == (5, 4)


def test_default_run_counts():
    edges = read_events(make_random_events(0))
    assert (evaluate(edges, "ra").runs, evaluate(edges, "ra", split="random").runs) == (3, 10)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([(u, v, 1 + (time > 3)) for u, v, time in EVENTS], {}, "too coarse"),
        ([(u, v, 1) for u, v, _ in EVENTS], {"runs": 1}, "too coarse"),
        (EVENTS, {"runs": 10}, "none to train on"),
        (EVENTS, {"keep_connected": True}, "no meaning in a split by time"),
        (EVENTS[:5], {"runs": 1}, "no test edges can be predicted: 1 with a new node"),
    ],
)
def test_invalid_temporal_split(rows, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(read_events(rows), ["ra"], **options)


def record_training_scores(rows, index, split, monkeypatch):
    """Return the test edges of one run of `evaluate`, and the score of each of its candidates."""
    runs = []
    evaluate_scorer = SplitEvaluator.evaluate_scorer

    def record_run(evaluator, scorer):
        get_label_pairs = scorer.graph.labels.get_label_pairs
        x, y = evaluator.queries.candidates.list_pairs(scorer.graph.out)
        scores = dict(zip(get_label_pairs(x, y), scorer.score(x, y).tolist()))
        runs.append((get_label_pairs(*evaluator.queries.positives[:2]), scores))
        return evaluate_scorer(evaluator, scorer)

    with monkeypatch.context() as patch:
        patch.setattr(SplitEvaluator, "evaluate_scorer", record_run)
        evaluate(read_events(rows, weight=3), [index], runs=1, seed=0, split=split)
    return runs[0]


@pytest.mark.parametrize("index", ["ra", "dcclp", "dcclp_tuned", "pagerank", "ease", "learned"])
@pytest.mark.parametrize("split", ["time", "random"])
def test_events_of_a_test_edge_do_not_affect_training(index, split, monkeypatch):
    rows = make_random_events(1)
    expected = record_training_scores(rows, index, split, monkeypatch)
    test_edges, _ = expected
    u, v = test_edges[0]
    if split == "time":  # the window keeps its start only if its first edge is unchanged
        edges = read_events(rows).to_networkx().edges
        assert edges[u, v]["time"] > min(edges[pair]["time"] for pair in test_edges)

    is_test_event = np.isin(rows[:, :2], [u, v]).all(axis=1) & (rows[:, 0] != rows[:, 1])
    rows[is_test_event, 2:] = 299, 1000  # another time in the last window, and another weight
    later_events = [[v, u, 400, 7], [u, v, 500, 1]]
    rows = np.vstack([later_events, rows] if split == "time" else [rows, later_events])
    assert record_training_scores(rows, index, split, monkeypatch) == expected

    if index not in ("ease", "learned"):  # as a control, training events do affect the scores
        rows[len(rows) // 2 :, 3] += 5
        assert record_training_scores(rows, index, split, monkeypatch) != expected


def test_tuning_on_a_timed_graph_holds_out_the_latest_edges(monkeypatch):
    monkeypatch.setattr(Task, "hold_out_edges", None)
    rows = make_random_events(2)
    edges = read_events(rows, weight=3)
    tuned = tune_dcclp(edges, seed=0)
    rows[:, 2] = 1000 * rows[:, 2] - 7
    assert tune_dcclp(read_events(rows, weight=3), seed=0) == tuned
    assert Predictor(edges, "dcclp_tuned", seed=0).top(5) == Predictor(edges, **tuned.params).top(5)
