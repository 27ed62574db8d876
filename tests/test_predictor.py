"""The node lists of `Predictor`, unknown nodes, misplaced options and bare paths."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from nx_dcclp import Edges, Predictor, evaluate, katz_index, top_links, tune_dcclp

KARATE = nx.karate_club_graph()
RATINGS = pd.DataFrame({"viewer": [1, 1, 2, 2, 3], "film": [1, 2, 2, 3, 3]})


def test_node_lists():
    predictor = Predictor(nx.path_graph("cab"), "ra")
    assert predictor.nodes == ["c", "a", "b"]
    with pytest.raises(AttributeError, match="two-mode"):
        _ = predictor.left_nodes

    predictor = Predictor(Edges(RATINGS[1:], two_mode=True), "l3")
    assert (predictor.left_nodes, predictor.right_nodes) == ([1, 2, 3], [2, 3])
    assert predictor.nodes == list(Edges(RATINGS[1:], two_mode=True).to_networkx())


@pytest.mark.parametrize("convert", [list, iter, np.array, pd.DataFrame])
def test_score_gives_nan_for_ignored_unknown_nodes(convert):
    predictor = Predictor(KARATE, "ra")
    pairs = [(0, 99), (0, 33), (98, 99), (99, 99), (2, 33)]
    first, last = predictor.score([(0, 33), (2, 33)])
    scores = predictor.score(convert(pairs), handle_unknown="ignore")
    np.testing.assert_array_equal(scores, [np.nan, first, np.nan, np.nan, last])
    with pytest.raises(nx.NodeNotFound, match="99"):
        predictor.score(convert(pairs))


def test_ignoring_unknown_nodes_does_not_allow_loops():
    with pytest.raises(nx.NetworkXAlgorithmError):
        Predictor(KARATE).score([(0, 99), (3, 3)], handle_unknown="ignore")


@pytest.mark.parametrize("data", [KARATE, Edges(RATINGS, two_mode=True)])
def test_top_omits_ignored_unknown_nodes(data):
    expected = top_links(data, 2, "l3", sources=[1], per_node=True)
    options = {"per_node": True, "handle_unknown": "ignore"}
    assert expected and top_links(data, 2, "l3", sources=["x", 1], **options) == expected
    assert top_links(data, 2, "l3", sources="x", **options) == []
    assert top_links(data, 2, "l3", targets=[99], **options) == []
    with pytest.raises(nx.NodeNotFound):
        top_links(data, 2, "l3", sources=["x", 1])


def test_invalid_handle_unknown():
    with pytest.raises(ValueError, match="handle_unknown"):
        Predictor(KARATE).top(1, handle_unknown="skip")


def test_exclude_ignores_unknown_nodes():
    predictor = Predictor(KARATE)
    best, *others = predictor.top(3)
    assert predictor.top(2, exclude=[("x", 0), best, (98, 99, 1.0)]) == others


@pytest.mark.parametrize("index", [None, "ra"])
@pytest.mark.parametrize("option", ["weight", "columns", "drop_missing"])
def test_read_option_of_an_index_is_rejected(index, option):
    with pytest.raises(ValueError, match=rf"Edges\(data, {option}="):
        Predictor(KARATE, index, **{option: "value"})


def test_function_may_have_a_parameter_named_like_a_read_option():
    def predict_constant(G, ebunch, weight):
        return [(u, v, weight) for u, v in ebunch]

    assert top_links(nx.path_graph(3), 1, predict_constant, weight=2) == [(0, 2, 2)]


@pytest.mark.parametrize("per_node", [False, True])
@pytest.mark.parametrize("offset", [0, 2, 50])
def test_top_ranks_all_scores_of_a_function_with_negative_scores(
    per_node, offset, lower_size_thresholds
):
    def predict_signed(G, ebunch):
        return [(u, v, (u * v) % 7 - offset) for u, v in ebunch]

    G = nx.cycle_graph(12)
    pairs = [(u, v) for u in G for v in nx.non_neighbors(G, u) if per_node or u < v]
    links = [link for link in predict_signed(G, pairs) if offset or link[2] > 0]
    links.sort(key=lambda link: (link[0] * per_node, -link[2], link[:2]))
    assert top_links(G, 999, predict_signed, per_node=per_node) == links
    assert top_links(G, 4, predict_signed, per_node=per_node)[:4] == links[:4]


@pytest.fixture
def digraph_path(tmp_path):
    nx.write_gml(nx.DiGraph(list(KARATE.edges)), tmp_path / "arcs.gml")
    return tmp_path / "arcs.gml"


@pytest.mark.parametrize("index", [None, "ra", "pagerank"])
def test_bare_path_keeps_its_directions(digraph_path, index):
    links = top_links(digraph_path, 20, index)
    assert links == top_links(Edges(digraph_path), 20, index)
    assert links != top_links(Edges(digraph_path, directed=False), 20, index)


def test_bare_path_is_undirected_for_an_index_without_directed_form(digraph_path):
    edges = Edges(digraph_path, directed=False)
    assert top_links(digraph_path, 5, "jaccard") == top_links(edges, 5, "jaccard")
    assert top_links(digraph_path, 5, alpha=0.5) == top_links(edges, 5, alpha=0.5)
    assert tune_dcclp(digraph_path, seed=0) == tune_dcclp(edges, seed=0)
    results = [evaluate(data, ["ra", "dcclp"], runs=1, seed=0) for data in (digraph_path, edges)]
    assert results[0]["ra"].auc == results[1]["ra"].auc
    assert list(katz_index(digraph_path)) != list(katz_index(edges))
    with pytest.raises(nx.NetworkXNotImplemented, match="directed=False"):
        top_links(Edges(digraph_path), 5, "jaccard")
