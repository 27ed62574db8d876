"""The index functions: known values, the conventions of networkx, and errors for invalid input."""

import copy
import operator
import pickle
import tracemalloc
from functools import partial

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from scipy import sparse

from nx_dcclp import (
    Predictor,
    cclp_index,
    dcclp_index,
    katz_index,
    top_links,
    tpsr3_index,
)

PARAMS = {"alpha": 0.5, "theta": 0.01}
dcclp = partial(dcclp_index, **PARAMS)
top = partial(top_links, **PARAMS)
P3 = nx.path_graph(3)
P4 = nx.path_graph(4)


def score_pair(function, G, u, v, **params):
    [(first, second, score)] = function(G, [(u, v)], **params)
    assert (first, second) == (u, v)
    return score


def test_one_shot_ebunch():
    assert list(dcclp(P3, zip([0], [2]))) == [(0, 2, 0.625)]


def test_every_term_active():
    G = nx.diamond_graph()
    assert score_pair(cclp_index, G, 0, 3) == approx(4 / 3)
    assert score_pair(tpsr3_index, G, 0, 3) == approx(1.131111)
    assert score_pair(dcclp, G, 0, 3, alpha=0.8) == approx(1.531111)


def test_paths_are_not_walks():
    assert score_pair(dcclp, P4, 1, 2) == approx(2 / 9)


def test_no_common_neighbor():
    assert score_pair(tpsr3_index, P4, 0, 3) == 0.01


def test_loops_and_weights_are_ignored():
    assert score_pair(dcclp, nx.Graph([(0, 1), (1, 2), (1, 1)]), 0, 2) == 0.625
    assert (
        score_pair(dcclp, nx.Graph([(0, 1, {"weight": 5}), (1, 2, {"weight": 0})]), 0, 2) == 0.625
    )


@pytest.mark.filterwarnings("error")
def test_isolated_node():
    G = nx.Graph({0: [1], 1: [2], 3: []})
    assert (score_pair(dcclp, G, 0, 3), score_pair(dcclp, G, 0, 2)) == (0, approx(17 / 36))


@pytest.mark.parametrize("G", [nx.Graph(), nx.empty_graph(1), nx.complete_graph(5)])
def test_graphs_without_non_edges(G):
    assert list(dcclp(G)) == list(katz_index(G)) == top(G, 5) == top(G, 5, per_node=True) == []


def test_disconnected_graph():
    G = nx.Graph([(0, 1), (1, 2), (3, 4)])
    assert (score_pair(dcclp, G, 1, 3), score_pair(dcclp, G, 0, 2)) == (0.0625, 0.40625)
    assert score_pair(dcclp, G, 0, 2, closeness="paper") == 0.78125


@pytest.mark.parametrize("path", [[10, 7, 3], ["a", (0, 1), 5], [0.0, True, 2]])
def test_labels_are_preserved(path):
    G = nx.path_graph(path)
    assert repr(list(dcclp(G))) == repr(top(G, 9)) == repr([(path[0], path[2], 0.625)])


def test_mutation_during_iteration():
    G = nx.path_graph(5)
    scores = {}
    for u, v, scores[u, v] in tpsr3_index(G):
        G.add_edge(u, v)
    assert scores[0, 4] == 0


def test_one_pair_searches_from_its_common_neighbors_only():
    G = nx.circulant_graph(2000, [1, 2])
    for index, expected_sources in (("dcclp", [1, 2]), ("tpsr3", []), ("cclp", [])):
        predictor = Predictor(G, index)
        predictor.score([(0, 3)])
        assert (
            np.flatnonzero(predictor._model.scorer.stats.distances.is_known).tolist()
            == expected_sources
        )


def test_distant_pairs_are_candidates():
    G = nx.disjoint_union(nx.star_graph(3), nx.star_graph(3))
    assert top(G, 1, alpha=0.01) == [(0, 4, approx(0.18184, abs=1e-5))]


def test_candidates_are_not_held_in_memory():
    G = nx.star_graph(20_000)
    top(nx.karate_club_graph(), 1)  # compiling is not the job's memory
    tracemalloc.start()
    links = top(G, 10, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [link[:2] for link in links] == [(1, v) for v in range(2, 12)]
    assert peak < 30e6


def test_no_padding():
    expected = [(0, 2, approx(0.54861, abs=1e-5)), (0, 3, approx(0.06556, abs=1e-5))]
    assert top(P4, 5, sources=[0], per_node=True) == top(P4, 5, sources=0) == expected


def test_two_mode_graph():
    G = nx.path_graph(["u1", "i1", "u2", "i2"])
    links = top(G, 5, sources=["u1", "u2"], targets=["i1", "i2"])
    assert [link[:2] for link in links] == [("u1", "i2")]


def test_input_is_not_modified():
    G = nx.karate_club_graph()
    matrix = sparse.coo_array(([1, 1, 0, 1, 1], ([0, 0, 2, 1, 1], [1, 1, 0, 0, 0])), (3, 3))
    before = copy.deepcopy((G, matrix))
    top(G, 5), list(dcclp(G)), top(matrix, 5)
    assert nx.utils.graphs_equal(G, before[0])
    assert matrix.data.tolist() == before[1].data.tolist()


def test_view_follows_its_parent():
    G = nx.path_graph(5)
    view = G.subgraph([0, 1, 2])
    assert score_pair(dcclp, view, 0, 2) == 0.625
    G.remove_edge(0, 1)
    assert score_pair(dcclp, view, 0, 2) == 0


@pytest.mark.parametrize(
    "is_listed", [operator.lt, operator.gt, lambda u, v: (u < v) == (u + v) % 4 // 2]
)
@pytest.mark.parametrize("n", [3, 4, 20_000])
def test_view_that_lists_each_edge_at_one_endpoint(n, is_listed):
    G = nx.path_graph(n)
    view = nx.subgraph_view(G, filter_edge=is_listed)
    assert top_links(view, 1, "ra") == [(0, 2, 0.5)]
    assert list(dcclp(view, [(0, 2)])) == list(dcclp(G, [(0, 2)]))


def test_only_the_pattern_of_a_matrix_counts():
    assert top_links(sparse.csr_array([[0, 1, 0], [2, 0, 1], [0, 1, 0]]), 1) == top_links(P3, 1)


def test_predictor_is_picklable():
    predictor = Predictor(nx.karate_club_graph())
    assert pickle.loads(pickle.dumps(predictor)).top(5) == predictor.top(5)


def test_labels_stay_text_in_a_notebook():
    html = Predictor(nx.path_graph(["<b>", "<i>", "c"])).explain("<b>", "c")._repr_html_()
    assert "&lt;i&gt;" in html and "<i>" not in html and "<b>" not in html


def make_corrupt_matrix():
    matrix = sparse.csc_array(np.ones((2, 2)))
    matrix.indices[0] = 99
    return matrix


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: dcclp(nx.DiGraph(P3)), nx.NetworkXNotImplemented, "directed"),
        (lambda: dcclp(nx.MultiGraph(P3)), nx.NetworkXNotImplemented, "multigraph"),
        (lambda: dcclp(3), TypeError, "networkx graph"),
        (lambda: dcclp(P3, [(0, 9)]), nx.NodeNotFound, "9"),
        (lambda: dcclp(P3, [(0, [1])]), nx.NodeNotFound, r"\[1\]"),
        (lambda: dcclp(P3, np.array([[0, -1]])), nx.NodeNotFound, "-1"),
        (lambda: dcclp(P3, np.array([[0, 2**32 + 1]])), nx.NodeNotFound, "4294967297"),
        (lambda: dcclp(P3, [(0, 2**64 - 1)]), nx.NodeNotFound, "18446744073709551615"),
        (lambda: dcclp(nx.path_graph([5, 0, 2]), np.array([[0, 3]])), nx.NodeNotFound, "3"),
        (lambda: dcclp(P3, np.array([[0, 1.5]])), nx.NodeNotFound, "1.5"),
        (lambda: dcclp(P3, [(1, 1)]), nx.NetworkXAlgorithmError, "Self loops"),
        (lambda: dcclp(P3, [(0, 1, 2)]), ValueError, "pair"),
        (lambda: dcclp(P3, (0, 2)), ValueError, "pair"),
        (lambda: dcclp(P3, np.zeros((2, 3), int)), ValueError, "shape"),
        (lambda: dcclp(P3, 3), TypeError, "iterable"),
        (lambda: list(dcclp(P3, iter([(0, 9)]))), nx.NodeNotFound, "9"),
        (lambda: dcclp(P3, alpha=1.1), ValueError, "alpha"),
        (lambda: dcclp(P3, alpha="0.5"), ValueError, "alpha"),
        (lambda: dcclp(P3, theta=-1), ValueError, "theta"),
        (lambda: dcclp(P3, theta=np.inf), ValueError, "theta"),
        (lambda: dcclp(P3, theta=np.nan), ValueError, "theta"),
        (lambda: dcclp(P3, closeness="other"), ValueError, "closeness"),
        (lambda: dcclp(P3, closeness={0: 1}), ValueError, "no value for node 1"),
        (lambda: dcclp(P3, closeness={0: 1, 1: -1, 2: 1}), ValueError, "node 1"),
        (lambda: dcclp(P3, n_jobs=0), ValueError, "n_jobs"),
        (lambda: katz_index(nx.cycle_graph(5), beta=0.5), ValueError, "1/λmax = 0.5"),
        (lambda: katz_index(nx.cycle_graph(5), beta=0.4999999), ValueError, "so close"),
        (lambda: katz_index(nx.empty_graph(50_001)), ValueError, "50,000"),
        (lambda: Predictor(P3, "nope"), ValueError, "unknown index 'nope'.*dcclp"),
        (lambda: Predictor(P3, "ra", alpha=1), ValueError, "no parameter 'alpha'"),
        (lambda: Predictor(sparse.csr_array([[0, 1], [0, 0]])), ValueError, "symmetric"),
        (lambda: Predictor(sparse.csr_array([[np.nan]])), ValueError, "NaN"),
        (lambda: Predictor(make_corrupt_matrix()), ValueError, "ind"),
        (lambda: top(P4, 2, sources=np.arange(4) == 3), ValueError, "mask"),
        (lambda: top(P4, 2, targets=[False, True, True, False]), ValueError, "mask"),
        (lambda: dcclp(P3, np.array([[False, True]])), ValueError, "mask"),
        (lambda: dcclp(P3, np.ma.masked_equal([[0, 2]], 2)), ValueError, "masked"),
        (lambda: dcclp(P3, weighted="weight"), ValueError, "True or False"),
        (lambda: top(P3, -1), ValueError, "k must"),
        (lambda: top(P3, 1.5), ValueError, "k must"),
        (lambda: top(P3, 1, sources=[7]), nx.NodeNotFound, "7"),
        (lambda: top(P3, 1, targets="ab"), nx.NodeNotFound, "'ab'"),
        (lambda: top(sparse.csr_array((10**6, 10**6)), 10**12), MemoryError, "stream"),
    ],
)
def test_invalid_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
