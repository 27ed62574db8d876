"""Nodes with few edges, and nodes with only features or a similarity."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from nx_dcclp import Edges, Predictor
from tests.learned.support import compute_log_odds, make_group_similarity

GROUP_COUNT = 6


@pytest.fixture(autouse=True)
def reduce_splits(set_thresholds):
    set_thresholds(max_split_count=8, max_training_steps=300)


def make_clustered_rows(row_count=1200):
    """Return edges among the nodes 0 to 119, whose groups are their remainders.

    The group of an edge's target is the one after that of its source.
    """
    rng = np.random.default_rng(0)
    sources = rng.integers(120, size=row_count)
    targets = (sources + 1) % GROUP_COUNT + GROUP_COUNT * rng.integers(20, size=row_count)
    return pd.DataFrame({"source": sources, "target": targets})


def make_node_data(source):
    """Return an option of `Edges` that reveals the groups of the nodes 0 to 125."""
    nodes = np.arange(126)
    groups = nodes % GROUP_COUNT
    rng = np.random.default_rng(0)
    if source == "similarity":
        return "similarity", make_group_similarity(nodes, groups)
    columns = {
        "category": {"town": [f"town {group}" for group in groups]},
        "number": {"age": groups + rng.random(126) / 2},
        "vector": {f"word {i}": (groups == i % 6) * (rng.random(126) < 0.7) * 1 for i in range(30)},
    }[source]
    return "features", pd.DataFrame({"node": nodes, **columns})


def compute_group_precision(links, offsets):
    """Return the fraction of links whose endpoints' groups differ by one of `offsets`."""
    assert len(links) > 0
    return np.mean([(v - u) % GROUP_COUNT in offsets for u, v, _ in links])


@pytest.mark.parametrize("source", ["similarity", "category", "number", "vector"])
@pytest.mark.parametrize("kind", ["one-mode", "directed", "left", "right"])
def test_isolated_node_is_ranked_by_its_node_data(kind, source):
    option, data = make_node_data(source)
    options = {option: data, "directed": kind == "directed", "two_mode": False}
    if kind in ("left", "right"):
        options = {option: {"source" if kind == "left" else "target": data}, "two_mode": True}
    predictor = Predictor(Edges(make_clustered_rows(), **options))
    new_nodes = range(120, 126)
    if kind == "right":
        links = [link for node in new_nodes for link in predictor.top(3, targets=node)]
    else:
        links = predictor.top(3, sources=new_nodes, per_node=True)
    assert compute_group_precision(links, {1, 5} if kind == "one-mode" else {1}) > 0.8

    explanation = predictor.explain(*links[0][:2])
    assert sum(explanation.terms.values()) == pytest.approx(compute_log_odds(explanation.score))
    assert explanation.terms["similarity" if option == "similarity" else "node features"] > 0.3


@pytest.mark.parametrize("side", ["sources", "targets"])
def test_shortlist_serves_isolated_nodes(side, set_thresholds):
    set_thresholds(max_exact_pairs=0, shortlist_size_per_node=5)
    _, features = make_node_data("category")
    predictor = Predictor(Edges(make_clustered_rows(), directed=True, features=features))
    links = [link for node in range(120, 126) for link in predictor.top(2, **{side: node})]
    assert compute_group_precision(links, {1}) > 0.8


def test_many_isolated_nodes_do_not_lower_each_others_scores():
    def sum_scores(new_count):
        nodes = np.arange(120 + new_count)
        features = pd.DataFrame({"node": nodes, "town": [f"t{node % 6}" for node in nodes]})
        edges = Edges(make_clustered_rows(), two_mode=True, features={"source": features})
        return sum(score for *_, score in Predictor(edges).top(20, sources=120))

    assert sum_scores(600) == pytest.approx(sum_scores(1), rel=0.2)


def test_new_node_with_one_edge_gets_popular_items_of_its_group():
    rng = np.random.default_rng(0)
    popularity = np.tile(np.geomspace(0.9, 0.1, 30).repeat(4), (300, 1))
    is_own_group = np.equal.outer(np.arange(300) % 4, np.arange(120) % 4)
    rows = np.argwhere(rng.random((300, 120)) < popularity * np.where(is_own_group, 1, 0.3))
    predictor = Predictor(Edges(rows, two_mode=True))
    assert predictor.training_plan.max_sparse_degrees[0] == 4

    new_rows = np.column_stack([np.arange(300, 320), np.arange(40, 60)])
    newer = predictor.on(Edges(np.vstack([rows, new_rows]), two_mode=True))
    links = newer.top(3, sources=range(300, 320), per_node=True)
    probabilities = [popularity[0, v] * (1 if u % 4 == v % 4 else 0.3) for u, v, _ in links]
    assert np.mean(probabilities) > 0.55  # popularity alone gives 0.43


@pytest.mark.parametrize("value", [0, np.nan, 1e200])
@pytest.mark.parametrize("column_count", [2, 400])
def test_uninformative_features_do_no_harm(value, column_count, reduce_training):
    G = nx.ring_of_cliques(8, 6)
    G.remove_edge(2, 3)
    edges = Edges(G, features=np.full((48, column_count), value))
    assert Predictor(edges).top(1)[0][:2] == (2, 3)


@pytest.mark.parametrize("value", [0, 1, -1])
def test_constant_similarity_does_no_harm(value, reduce_training):
    G = nx.ring_of_cliques(8, 6)
    G.remove_edge(2, 3)
    edges = Edges(G, similarity=pd.DataFrame(np.full((40, 40), value)))
    assert Predictor(edges).top(1)[0][:2] == (2, 3)


def test_graph_without_a_fitted_column_is_rejected(reduce_training):
    _, features = make_node_data("number")
    predictor = Predictor(Edges(make_clustered_rows(), features=features))
    renamed = Edges(make_clustered_rows(), features=features.rename(columns={"age": "height"}))
    with pytest.raises(ValueError, match="feature 'rank/age"):
        predictor.on(renamed)
