"""Scores and top-k on graphs with directions, sides, weights and times."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nx_dcclp import Edges, Predictor, dcclp_index, evaluate, l3_index, top_links, tune_dcclp
from nx_dcclp._indices import ease
from nx_dcclp._registry import INDICES
from tests.indices.test_local import FORMULAS
from tests.kinds import DIRECTED, WEIGHTED, compute_dense_scores, graph_cases
from tests.support import compute_reference_scores, list_candidates, node_subsets, rank_pairs

SUPPORTED_KINDS_AND_INDICES = [("directed", index) for index in DIRECTED]
SUPPORTED_KINDS_AND_INDICES += [
    (kind, i) for kind in ("one-mode", "two-mode") for i in [*FORMULAS, "pagerank", "ease"]
]
half_examples = settings(max_examples=settings.default.max_examples // 2)


def list_ordered_pairs(G):
    return list(permutations(G, 2))


def compute_expected_scores(case, index, pairs):
    if index not in (*DIRECTED, *WEIGHTED):
        return compute_reference_scores(case.G, index, pairs)
    scores = compute_dense_scores(case.G, index, case.weighted)
    node_index = {u: i for i, u in enumerate(case.G)}
    return [scores[node_index[u], node_index[v]] for u, v in pairs]


@pytest.mark.parametrize(("kind", "index"), SUPPORTED_KINDS_AND_INDICES)
@half_examples
@given(data=st.data())
def test_scores_equal_the_definition(kind, index, data):
    case = data.draw(graph_cases(kind))
    predictor = Predictor(case.edges, index, **case.get_params(index))
    pairs = list_ordered_pairs(case.G)[:: 1 if index in (*DIRECTED, *WEIGHTED) else 7]
    actual = predictor.score(pairs)
    tolerance = 1e-10 if index == "pagerank" else 1e-13
    assert_allclose(actual, compute_expected_scores(case, index, pairs), 1e-11, tolerance)
    if kind != "directed":
        assert predictor.score([(v, u) for u, v in pairs]).tolist() == actual.tolist()
    for i in np.argsort(-actual)[:: 1 + len(pairs) // 3]:
        explanation = predictor.explain(*pairs[i])
        assert (
            explanation.score
            == actual[i]
            == pytest.approx(sum(explanation.terms.values()), abs=1e-14)
        )
        neighbor_term = explanation.terms.get(
            "similar neighbors", explanation.terms.get("common neighbors", 0)
        )
        assert sum(explanation.neighbors.values()) == pytest.approx(neighbor_term, abs=1e-14)


@pytest.mark.parametrize(("kind", "index"), SUPPORTED_KINDS_AND_INDICES)
@half_examples
@given(k=st.sampled_from([1, 2, 5, 20, 1000]), per_node=st.booleans(), data=st.data())
def test_top_equals_brute_force(kind, index, k, per_node, data, lower_size_thresholds):
    case = data.draw(graph_cases(kind))
    predictor = Predictor(case.edges, index, **case.get_params(index))
    for sources, targets in (
        (None, None),
        (data.draw(node_subsets(case.G)), data.draw(node_subsets(case.G))),
    ):
        pairs = list_candidates(case.G, sources, targets, per_node)
        expected = rank_pairs(case.G, pairs, predictor.score(pairs), k, per_node)
        try:
            actual = predictor.top(k, sources=sources, targets=targets, per_node=per_node)
        except ValueError as error:
            assert kind == "two-mode" and "two-mode graph" in str(error) and not expected
        else:
            assert actual == expected


@pytest.mark.parametrize(
    ("kind", "index"),
    [("directed", "ra"), ("directed", "aa"), ("one-mode", "cn"), ("one-mode", "dcclp")],
)
@half_examples
@given(k=st.sampled_from([1, 5, 30]), seed=st.integers(0, 999), per_node=st.booleans())
def test_top_k_is_exact_with_hubs_and_unequal_weights(
    kind, index, k, seed, per_node, lower_size_thresholds
):
    rng = np.random.default_rng(seed)
    base = nx.powerlaw_cluster_graph(70, 1 + seed % 3, 0.5, seed)
    G = nx.empty_graph(70, nx.DiGraph if kind == "directed" else nx.Graph)
    G.add_edges_from(edge[:: rng.choice([1, -1])] for edge in [*base.edges, *base.edges])
    nx.set_edge_attributes(G, dict(zip(G.edges, rng.choice([1, 1, 1, 40], G.size()))), "weight")
    predictor = Predictor(Edges(G, weight="weight"), index, n_jobs=1)
    pairs = list_candidates(G, per_node=per_node)
    assert predictor.top(k, per_node=per_node) == rank_pairs(
        G, pairs, predictor.score(pairs), k, per_node
    )


@pytest.mark.parametrize("index", ["cn", "lp", "katz"])
@given(case=graph_cases("directed"))
def test_reversing_all_arcs_transposes(index, case):
    pairs = list_ordered_pairs(case.G)
    reversed_scores = Predictor(case.G.reverse(), index).score([(v, u) for u, v in pairs])
    assert_allclose(reversed_scores, Predictor(case.G, index).score(pairs), 1e-13)


@pytest.mark.parametrize("index", WEIGHTED)
@given(case=graph_cases("one-mode", [True]), unit=st.sampled_from([0.1, 3, 1e-200, 1e200]))
def test_scores_are_invariant_under_weight_scaling(index, case, unit):
    G = case.G.copy()
    pairs = list_ordered_pairs(case.G)
    G.add_edge(*pairs[0], weight=1)
    plain = Predictor(G, index).score(pairs)
    weighted = Edges(G, weight="weight")
    assert Predictor(weighted, index, weighted=False).score(pairs).tolist() == plain.tolist()
    nx.set_edge_attributes(G, {(u, v): unit * w for u, v, w in G.edges(data="weight")}, "scaled")
    scaled = Predictor(Edges(G, weight="scaled"), index).score(pairs)
    assert_allclose(scaled, Predictor(weighted, index).score(pairs), 1e-12)
    nx.set_edge_attributes(G, unit, "weight")
    assert Predictor(Edges(G, weight="weight"), index).score(pairs).tolist() == plain.tolist()


@pytest.mark.parametrize("kind", ["directed", "one-mode"])
@half_examples
@given(alpha=st.sampled_from([0, 0.5, 0.85]), data=st.data())
def test_pagerank_agrees_with_networkx(kind, alpha, data):
    case = data.draw(graph_cases(kind))
    G = case.G
    weight = "weight" if case.weighted else None
    u = next(iter(case.G))
    ranks = {
        x: nx.pagerank(G, alpha, {x: 1}, 1000, 1e-14, weight=weight)
        for x in (G if kind == "one-mode" else [u])
    }
    others = [v for v in G if v != u]
    expected = [ranks[u][v] + (0 if G.is_directed() else ranks[v][u]) for v in others]
    actual = Predictor(case.edges, "pagerank", alpha=alpha).score([(u, v) for v in others])
    assert np.abs(actual - expected).sum() < 1e-8


@pytest.mark.parametrize("n", [40, 700])
def test_katz_beta_limit_is_exact_on_a_directed_graph(n):
    G = nx.gnp_random_graph(n, 4 / n, seed=1, directed=True)
    A = nx.to_numpy_array(G)
    bound = 1 / np.linalg.eigvals(A).real.max()
    exact = np.linalg.inv(np.eye(n) - 0.99 * bound * A)[0, 1:]
    actual = Predictor(G, "katz", beta=0.99 * bound).score([(0, v) for v in range(1, n)])
    assert_allclose(actual, exact, 1e-10, 1e-14)
    with pytest.raises(ValueError, match=f"1/λmax = {bound:.6g}"):
        Predictor(G, "katz", beta=1.01 * bound)


def test_katz_takes_any_beta_without_cycles_until_it_overflows():
    assert Predictor(nx.path_graph(4, nx.DiGraph), "katz", beta=2).score(
        [(0, 3), (3, 0)]
    ).tolist() == [8, 0]
    with pytest.raises(ValueError, match="lower beta"):
        Predictor(nx.path_graph(400, nx.DiGraph), "katz", beta=10).score([(0, 399)])


def test_scores_equal_closed_form_values():
    arcs = nx.DiGraph([("u", "a"), ("b", "a"), ("b", "v"), ("a", "v"), ("a", "b")])
    assert Predictor(arcs, "ra").score([("u", "v"), ("v", "u")]).tolist() == [0.5, 0]
    assert Predictor(arcs, "l3").score([("u", "v")]) == pytest.approx([1 / 2])
    weighted = Edges([("x", "z", 1), ("z", "y", 2), ("z", "w", 2), ("w", "z", 1)], weight=2)
    assert Predictor(weighted, "cn").score([("x", "y"), ("y", "w")]) == pytest.approx([0.75, 1.25])


PURCHASES = Edges([(1, 1), (1, 2), (2, 1), (2, 3), (3, 2)], two_mode=True)


def test_pair_is_left_then_right_if_sides_share_labels():
    predictor = Predictor(PURCHASES, "lp", epsilon=1)
    assert predictor.top(9) == [(1, 3, 1.0), (2, 2, 1.0), (3, 1, 1.0)]
    assert predictor.score([(2, 2), (3, 3), (3, 1)]).tolist() == [1, 0, 1]
    assert predictor.top(9, sources=3) == predictor.top(9, targets=[1]) == [(3, 1, 1.0)]
    assert [link[:2] for link in l3_index(PURCHASES)] == [(1, 3), (2, 2), (3, 1), (3, 3)]
    with pytest.raises(nx.NodeNotFound, match="9"):
        Predictor(Edges([(1, 1), (2, 9)], two_mode=True), "l3").score([(9, 1)])


def test_function_receives_the_nodes_of_to_networkx():
    result = evaluate(PURCHASES, ["pa", nx.preferential_attachment], test_edges=[(2, 2)], k=2)
    assert result["pa"].auc == result["preferential_attachment"].auc == 1


def test_declared_sides_are_respected_unless_both_kinds_of_node_are_named():
    G = nx.davis_southern_women_graph()
    women = G.graph["top"]
    events = G.graph["bottom"]
    for index in "dcclp", "l3", "pagerank", "ease", "learned", "dcclp_tuned":
        assert {(u in women, v in events) for u, v, _ in top_links(G, 50, index)} == {(True, True)}
    within = top_links(G, 5, "ra", sources=women, targets=women)
    assert within == top_links(Edges(G, two_mode=False), 5, "ra", sources=women) != []
    assert len(list(dcclp_index(G))) == len(list(nx.non_edges(G)))
    assert tune_dcclp(G, seed=0) == tune_dcclp(G, seed=0, sources=women, targets=events)


@pytest.mark.parametrize("index", ["cn", "aa", "ra", "jaccard", "cclp", "tpsr2", "cn2d", "ccnc"])
@pytest.mark.parametrize("call", [lambda G, i: top_links(G, 1, i), lambda G, i: evaluate(G, [i])])
def test_index_that_is_zero_between_partitions_is_rejected(index, call):
    with pytest.raises(ValueError, match='"l3", "ease" or "learned"'):
        call(nx.davis_southern_women_graph(), index)


@pytest.mark.parametrize("index", sorted(set(INDICES) - {*DIRECTED, "learned"}))
@pytest.mark.parametrize("call", [Predictor, lambda G, i: evaluate(G, [i])])
def test_undirected_index_rejects_directed_graph(index, call):
    with pytest.raises(nx.NetworkXNotImplemented, match="directed=False"):
        call(nx.path_graph(9, nx.DiGraph), index)


def test_index_functions_use_directions_only_through_edges_wrapper():
    G = nx.DiGraph([(0, 1), (2, 1), (2, 3)])
    assert [link[:2] for link in l3_index(Edges(G)) if link[2]] == [(0, 3)]
    assert len(list(l3_index(Edges(G)))) == 9
    with pytest.raises(nx.NetworkXNotImplemented, match=r"Edges\(G\)"):
        l3_index(G)


@pytest.mark.parametrize("initial_factor", [0.05, 300])
def test_ease_finds_a_good_penalty_from_a_poor_initial_value(initial_factor, monkeypatch):
    monkeypatch.setattr(ease, "INITIAL_PENALTY_FACTOR", initial_factor)
    G = nx.random_geometric_graph(150, 0.2, seed=0)
    initial_penalty = initial_factor * 2 * G.size() / len(G)
    result = evaluate(
        G, {"chosen": "ease", "initial": ("ease", {"penalty": initial_penalty})}, runs=2, seed=0
    )
    assert result["chosen"].average_precision > result["initial"].average_precision + 0.02


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Predictor(nx.path_graph(ease.MAX_COLUMNS + 1), "ease"), "limit is 20,000"),
        (lambda: Predictor(nx.path_graph(3), "ease", penalty=0), "above 0"),
        (lambda: Predictor(nx.path_graph(3), "ease", penalty=1e-30), "too small"),
        (lambda: Predictor(nx.path_graph(3), "pagerank", alpha=1), "alpha"),
        (lambda: Predictor(Edges([(0, 1, 1e-200), (1, 2, 1)], weight=2), "ra"), "logarithms"),
        (
            lambda: top_links(nx.complete_bipartite_graph(2, 2), 1, "l3", sources=0, targets=1),
            "within one side",
        ),
    ],
)
def test_invalid_input_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
