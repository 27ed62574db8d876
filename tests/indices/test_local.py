"""Properties of every index."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import nx_dcclp
from nx_dcclp import Predictor
from nx_dcclp._registry import INDICES
from tests.support import (
    compute_reference_scores,
    graphs,
    list_all_pairs,
    load_network,
    needs_data,
    structured_graphs,
)

FORMULAS = [name for name, index in INDICES.items() if not index.fit and name != "pagerank"]
FUNCTIONS = {name: f"{name}_index" for name in ("dcclp", "tpsr3", "cclp", "katz", "l3")}
FUNCTIONS["lp"] = "local_path_index"
alphas = st.floats(0, 1)
thetas = st.floats(0, 10)


def score_all_pairs(G, index="dcclp", **params):
    return Predictor(G, index, **params).score(list_all_pairs(G))


@pytest.mark.parametrize("index", FORMULAS)
@given(G=graphs())
def test_scores_equal_the_definition_and_are_bitwise_symmetric(index, G):
    pairs = list_all_pairs(G)
    actual = score_all_pairs(G, index)
    assert_allclose(actual, compute_reference_scores(G, index, pairs), 1e-12)
    assert (actual >= 0).all()
    reversed_scores = Predictor(G, index).score([(v, u) for u, v in reversed(pairs)])
    assert reversed_scores[::-1].tolist() == actual.tolist()


@pytest.mark.parametrize(
    ("index", "name"),
    [
        ("lp", "epsilon"),
        ("ccn", "epsilon"),
        ("cn2d", "beta"),
        ("tpsr3", "theta"),
        ("tpsr4", "theta"),
    ],
)
@given(G=graphs(), value=st.sampled_from([0, 0.3, 7]))
def test_scores_equal_the_definition_at_other_parameters(index, name, G, value):
    expected = compute_reference_scores(G, index, list_all_pairs(G), **{name: value})
    assert_allclose(score_all_pairs(G, index, **{name: value}), expected, 1e-12)
    if index in FUNCTIONS:
        links = getattr(nx_dcclp, FUNCTIONS[index])(G, list_all_pairs(G), value)
        assert_allclose([score for *_, score in links], expected, 1e-12)


@given(G=graphs(), alpha=alphas, theta=thetas, kind=st.sampled_from([None, "paper", "given"]))
def test_dcclp_equals_the_definition_at_any_parameters(G, alpha, theta, kind):
    closeness = {node: i % 3 / 2 for i, node in enumerate(G)} if kind == "given" else kind
    params = {"alpha": alpha, "theta": theta, "closeness": closeness}
    assert_allclose(
        score_all_pairs(G, **params),
        compute_reference_scores(G, "dcclp", list_all_pairs(G), **params),
        1e-12,
        1e-300,
    )


@pytest.mark.parametrize("index", FORMULAS)
@given(G=graphs(), data=st.data())
def test_scores_are_invariant_under_relabeling(index, G, data):
    H = nx.Graph()
    H.add_nodes_from(("new", node) for node in data.draw(st.permutations(list(G))))
    H.add_edges_from((("new", u), ("new", v)) for u, v in G.edges)
    renamed = [(("new", u), ("new", v)) for u, v in list_all_pairs(G)]
    assert_allclose(Predictor(H, index).score(renamed), score_all_pairs(G, index), 1e-12)


@given(G=graphs(), alpha=alphas, theta=thetas)
def test_dcclp_is_linear_in_theta(G, alpha, theta):
    at_0, at_1, actual = (score_all_pairs(G, alpha=alpha, theta=t) for t in (0, 1, theta))
    assert_allclose(actual, at_0 + theta * (at_1 - at_0), 1e-12, 1e-12)


@given(G=graphs(), theta=thetas)
def test_alpha_one_is_tpsr3_plus_the_closeness_term(G, theta):
    CC = nx.closeness_centrality(G)
    k = {z: len(set(G[z]) - {z}) for z in G}
    term = [sum(CC[z] / k[z] for z in nx.common_neighbors(G, *pair)) for pair in list_all_pairs(G)]
    assert_allclose(
        score_all_pairs(G, alpha=1, theta=theta),
        score_all_pairs(G, "tpsr3", theta=theta) + term,
        1e-12,
    )


@given(G=graphs(min_nodes=2))
def test_alpha_zero_is_preferential_attachment(G):
    assert_allclose(
        score_all_pairs(G, alpha=0, theta=0), score_all_pairs(G, "pa") / (len(G) - 1) ** 2, 1e-14
    )


@pytest.mark.parametrize("index", FUNCTIONS)
@given(G=graphs() | structured_graphs())
def test_every_call_gives_a_pair_the_same_bits(index, G, lower_size_thresholds):
    function = getattr(nx_dcclp, FUNCTIONS[index])
    predictor = Predictor(G, index)
    links = list(function(G))
    pairs = [pair for pair in list_all_pairs(G) if not G.has_edge(*pair)]
    assert links == [(*pair, s) for pair, s in zip(pairs, predictor.score(pairs).tolist())]
    assert all(type(link[2]) is float for link in links)
    assert list(function(G, pairs)) == list(function(G, iter(pairs))) == links
    assert set(predictor.top(len(G) ** 2)) == {link for link in links if link[2]}
    for u, v, score in links[:3]:
        assert Predictor(G, index).score([(v, u)])[0] == score


@pytest.mark.parametrize("index", ["tpsr3", "lp", "l3", "ccn"])
def test_single_pair_next_to_a_hub_has_the_bits_of_a_batch(index):
    G = nx.powerlaw_cluster_graph(150, 2, 0.5, seed=0)
    G.add_edges_from((0, node) for node in range(1, 150) if node % 7)
    pairs = list_all_pairs(G)
    predictor = Predictor(G, index)
    for pair, score in zip(pairs, predictor.score(pairs)):
        if G.has_edge(*pair) or sum(pair) % 23 == 0:
            assert predictor.score([pair])[0] == score


@pytest.mark.parametrize(
    "rename", [np.int64, lambda i: 3 * i + 1, lambda i: 10**6 * i, int.__neg__]
)
@given(G=structured_graphs())
def test_any_integer_labels_work_in_an_array(rename, G):
    H = nx.relabel_nodes(G, rename)
    with_string_labels = nx.relabel_nodes(G, str)
    actual = Predictor(H).score(np.array(list_all_pairs(H)))
    assert actual.tolist() == score_all_pairs(with_string_labels).tolist()


@pytest.mark.parametrize("index", FORMULAS)
@given(G=graphs(min_nodes=2), data=st.data())
def test_explanation_terms_sum_to_the_score(index, G, data):
    u, v = data.draw(st.permutations(list(G)))[:2]
    predictor = Predictor(G, index)
    explanation = predictor.explain(u, v)
    assert explanation.score == predictor.score([(u, v)])[0]
    assert sum(explanation.terms.values()) == pytest.approx(explanation.score, rel=1e-12)
    assert set(explanation.neighbors) == set(nx.common_neighbors(G, u, v))
    assert sum(explanation.neighbors.values()) == pytest.approx(
        explanation.terms.get("common neighbors", 0)
    )


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "dia"])
def test_a_sparse_matrix_scores_as_its_graph(kind):
    G = nx.karate_club_graph()
    G.add_edge(3, 3)
    matrix = nx.to_scipy_sparse_array(G, format=kind)
    assert Predictor(matrix).top(50) == Predictor(G).top(50)


def test_closeness_is_exact_over_several_bfs_batches():
    G = nx.disjoint_union_all(
        [nx.gnm_random_graph(600, 900, 1), nx.star_graph(300), nx.path_graph(2)]
    )
    assert nx.closeness_centrality(G, backend="dcclp") == nx.closeness_centrality(G)


@pytest.mark.parametrize("fraction", [0.1, 0.9, 0.99])
def test_katz_is_exact_up_to_the_bound(fraction):
    G = nx.karate_club_graph()
    A = nx.to_numpy_array(G, weight=None)
    beta = fraction / np.linalg.eigvalsh(A)[-1]
    exact = np.linalg.inv(np.eye(34) - beta * A)[np.triu_indices(34, 1)]
    assert_allclose(score_all_pairs(G, "katz", beta=beta), exact, 1e-12)


@pytest.mark.parametrize("length", [9, 40, 140])
def test_katz_is_relatively_accurate_at_any_distance(length):
    # On a path the score is a ratio of determinants, which follow a recurrence.
    beta = Fraction(1, 100)
    determinants = [1, 1]
    for _ in range(length):
        determinants.append(determinants[-1] - beta**2 * determinants[-2])
    exact = float(beta**length / determinants[-1])
    for G in nx.path_graph(length + 1), nx.Graph(reversed(list(nx.path_graph(length + 1).edges))):
        [(_, _, score)] = nx_dcclp.katz_index(G, [(0, length)])
        assert score == pytest.approx(exact, rel=1e-13, abs=0)


@needs_data
def test_katz_ranks_a_power_grid_as_the_inverse_does():
    G = load_network("power")
    test_edges = list(G.edges)[::10]
    G.remove_edges_from(test_edges)
    evaluation = nx_dcclp.evaluate(G, ["katz"], test_edges=test_edges, include_isolated=True)
    assert evaluation["katz"].auc == pytest.approx(0.671833, abs=1e-5)  # from SciPy's splu


def test_default_katz_beta_is_lowered_on_a_dense_graph():
    G = nx.complete_graph(101)  # λmax is 100
    default, given_beta = (Predictor(G, "katz", beta=b).score([(0, 1)]) for b in (None, 0.009))
    assert default == pytest.approx(given_beta, rel=1e-11)
