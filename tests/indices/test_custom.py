"""A custom index: a `PathIndex`, or a function in the style of networkx."""

from math import fsum

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nx_dcclp import Edges, PathIndex, Predictor, evaluate, top_links
from nx_dcclp._indices import custom
from tests.support import (
    find_top_by_brute_force,
    graphs,
    list_all_pairs,
    node_subsets,
    structured_graphs,
)

KARATE = nx.karate_club_graph()
TPSR3 = PathIndex(common=lambda s: (1 + s.clustering) / s.degree, paths=0.01)


@st.composite
def path_index_arguments(draw, G):
    """Values for the nodes, many of them 0, and the weights of the other two terms."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    common, via = rng.choice([0, 0, 0.5, 1, 3], (2, len(G)))
    return {
        "common": draw(st.sampled_from([0, 2, lambda s: common])),
        "via": draw(st.sampled_from([1, 0, 0.5, lambda s: via])),
        "paths": draw(st.sampled_from([0, 0.125, 1])),
        "degrees": draw(st.sampled_from([0, 0, 1 / 64])),
    }


@given(G=graphs(), data=st.data())
def test_scores_equal_the_definition(G, data):
    arguments = data.draw(path_index_arguments(G))
    H = G.copy()
    H.remove_edges_from(list(nx.selfloop_edges(H)))
    common, via = (
        dict(zip(G, values(None) if callable(values) else [values] * len(G)))
        for values in (arguments["common"], arguments["via"])
    )

    def score(u, v):
        paths = list(nx.all_simple_paths(H, u, v, cutoff=3))
        return (
            fsum(common[p[1]] for p in paths if len(p) == 3)
            + arguments["paths"] * fsum(via[p[1]] * via[p[2]] for p in paths if len(p) == 4)
            + arguments["degrees"] * H.degree[u] * H.degree[v]
        )

    actual = Predictor(G, PathIndex(**arguments)).score(list_all_pairs(G))
    assert actual.tolist() == [score(*pair) for pair in list_all_pairs(G)]


@given(
    G=graphs() | structured_graphs(),
    k=st.sampled_from([1, 3, 20]),
    per_node=st.booleans(),
    data=st.data(),
)
def test_top_k_equals_brute_force(G, k, per_node, data, lower_size_thresholds):
    index = PathIndex(**data.draw(path_index_arguments(G)))
    for sources in None, data.draw(node_subsets(G)):
        options = {"sources": sources, "per_node": per_node}
        assert top_links(G, k, index, **options) == find_top_by_brute_force(G, k, index, **options)


def test_path_index_is_accepted_wherever_a_name_is():
    G = nx.union(KARATE, nx.empty_graph(["isolated"]))
    custom_predictor = Predictor(G, TPSR3)
    built_in = Predictor(G, "tpsr3")
    assert custom_predictor.top(50) == built_in.top(50) and custom_predictor.index is TPSR3
    assert custom_predictor.explain(0, 33).terms == built_in.explain(0, 33).terms
    assert custom_predictor.on(nx.path_graph(4)).top(9) == top_links(nx.path_graph(4), 9, "tpsr3")
    result = evaluate(G, [TPSR3, PathIndex(common=1), "tpsr3", "cn"], runs=2, seed=0)
    assert result["PathIndex(common=<lambda>, paths=0.01)"].auc == result["tpsr3"].auc
    assert result["PathIndex(common=1)"].auc == result["cn"].auc


def test_node_statistics_equal_networkx_and_are_copies():
    G = nx.union(KARATE, nx.path_graph("abc"))
    recorded_values = []

    def overwrite_statistics(s):
        for values in s.degree, s.clustering, s.closeness:
            recorded_values.append(values.tolist())
            values[:] = 99
        return 1 / s.degree

    assert top_links(G, 9, PathIndex(common=overwrite_statistics)) == top_links(G, 9, "ra")
    expected = dict(G.degree), nx.clustering(G), nx.closeness_centrality(G)
    assert_allclose(recorded_values, [list(values.values()) for values in expected])


def test_value_at_a_node_on_no_path_is_ignored():
    G = nx.disjoint_union_all([nx.path_graph(4), nx.star_graph(3), nx.empty_graph(1)])
    via = np.array([-1, 2, 3, np.nan, np.inf, -1, -1, -1, np.nan])
    index = PathIndex(common=lambda s: 1 / np.log2(s.degree), via=lambda s: via, paths=1)
    assert top_links(G, 3, index) == [(0, 3, 6), (0, 2, 1), (1, 3, 1)]


@pytest.mark.parametrize("field", ["common", "via"])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda s: 2.5 - s.degree, "is -13.5 at node 0"),
        (lambda s: np.where(s.degree == 17, np.nan, 1), "is nan at node 33"),
        (lambda s: 1 / s.clustering, "is inf at node 9"),
        (lambda s: s.degree * 1e60, "from 0 to 1e"),
        (lambda s: s.degree[1:], r"34 real numbers.*shape \(33,\)"),
        (lambda s: s.degree[:, None], r"shape \(34, 1\)"),
        (lambda s: s.degree * 1j, "complex"),
        (lambda s: None, "object"),
        (-1, "from 0"),
        ("degree", "from 0"),
    ],
)
def test_values_that_would_invalidate_the_bounds_are_rejected(field, values, message):
    with pytest.raises(ValueError, match=f"{field} must.*{message}"):
        Predictor(KARATE, PathIndex(paths=1, **{field: values}))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: PathIndex(paths=-1), ValueError, "paths"),
        (lambda: PathIndex(degrees=len), ValueError, "degrees"),
        (lambda: Predictor(KARATE, TPSR3, theta=1), ValueError, "no parameter 'theta'"),
        (lambda: Predictor(KARATE, TPSR3).save("never"), ValueError, "cannot be saved"),
        (lambda: Predictor(KARATE, nx.adamic_adar_index).save("never"), ValueError, "be saved"),
        (lambda: Predictor(KARATE.to_directed(), TPSR3), nx.NetworkXNotImplemented, "directed"),
        (
            lambda: top_links(nx.davis_southern_women_graph(), 1, PathIndex(common=1)),
            ValueError,
            "across the sides",
        ),
        (lambda: top_links(KARATE, 1, lambda G, pairs: []), ValueError, "exactly the pairs"),
        (
            lambda: top_links(nx.empty_graph(50_000), 1, nx.jaccard_coefficient),
            ValueError,
            f"limited to {custom.MAX_FUNCTION_PAIRS:,}",
        ),
    ],
)
def test_invalid_input_raises_descriptive_error(call, error, message):
    with pytest.raises(error, match=message):
        call()


@given(
    G=structured_graphs(), k=st.sampled_from([1, 5, 999]), per_node=st.booleans(), data=st.data()
)
def test_function_ranks_like_the_built_in_index(G, k, per_node, data, lower_size_thresholds):
    G.remove_edges_from(list(nx.selfloop_edges(G)))
    options = {"sources": data.draw(node_subsets(G)), "per_node": per_node}
    actual = top_links(G, k, nx.jaccard_coefficient, **options)
    assert actual == top_links(G, k, "jaccard", **options)


def test_function_receives_a_snapshot_with_attributes_and_its_parameters():
    G = KARATE.copy()
    pairs = [(0, 33), (1, 4)]
    predictor = Predictor(G, nx.cn_soundarajan_hopcroft, community="club")
    expected = [score for *_, score in nx.cn_soundarajan_hopcroft(G, pairs, "club")]
    G.clear()
    assert predictor.score(pairs).tolist() == predictor.on(KARATE).score(pairs).tolist() == expected
    assert predictor.explain(1, 4).terms == {"cn_soundarajan_hopcroft": expected[1]}
    entry = nx.cn_soundarajan_hopcroft, {"community": "club"}
    assert evaluate(KARATE, [entry], seed=0)["cn_soundarajan_hopcroft(community='club')"].auc > 0.6


def test_function_respects_directions_and_sides():
    def score_by_label(G, pairs):
        return ((u, v, 10 * u + v) for u, v in pairs)

    assert top_links(nx.DiGraph([(1, 2), (3, 2)]), 2, score_by_label) == [(3, 1, 31), (2, 3, 23)]
    shared = Edges([(1, 1), (1, 2), (2, 1)], two_mode=True)
    assert top_links(shared, 9, nx.preferential_attachment) == [(2, 2, 1)]


def test_function_is_called_in_blocks(set_thresholds):
    set_thresholds(max_block_pairs=1000)
    sizes = []

    def record_size(G, pairs):
        sizes.append(len(pairs))
        return nx.preferential_attachment(G, pairs)

    G = nx.barabasi_albert_graph(200, 2, seed=0)
    assert top_links(G, 5, record_size) == top_links(G, 5, "pa")
    assert sum(sizes) == len(list(nx.non_edges(G))) and max(sizes) < 1500
