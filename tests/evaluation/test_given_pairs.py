"""`test_edges` and `test_non_edges`, against the formulas of the Open Graph Benchmark."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from nx_dcclp import evaluate, split_edges
from tests.evaluation.support import KARATE, build_table_index, list_means

PATH = nx.path_graph(6)
SCORE_LISTS = st.lists(st.integers(0, 5), min_size=1, max_size=9)


@given(positive=SCORE_LISTS, negative=SCORE_LISTS, k=st.integers(1, 10))
def test_hit_must_exceed_the_kth_shared_negative(positive, negative, k):
    scores = {(0, v): score for v, score in enumerate(positive + negative, 1)}
    pairs = list(scores)
    given = {"test_edges": pairs[: len(positive)], "test_non_edges": pairs[len(positive) :]}
    result = evaluate(nx.empty_graph(30), {"table": build_table_index(scores)}, k=k, **given)
    kth_negative = sorted(negative)[-k] if len(negative) >= k else -1
    assert result["table"].hits == approx(np.mean(np.array(positive) > kth_negative))
    signs = np.sign(np.subtract.outer(positive, negative))
    assert result["table"].auc == approx((1 + signs.mean()) / 2)
    assert f"hits@{k}" in str(result)


@given(seed=st.integers(0, 999), k=st.integers(1, 6), per_node=st.booleans(), nested=st.booleans())
def test_per_edge_negatives_give_ogb_mrr_and_hits(seed, k, per_node, nested):
    rng = np.random.default_rng(seed)
    scores = rng.integers(3, size=(12, 12))  # with many ties
    # Rows share sources, repeat edges and negatives, and list each other's test edges.
    sources = rng.integers(3, size=(8, 1))
    offsets = np.column_stack([np.zeros(8, int), rng.integers(1, 9, (8, 5))])
    targets = 3 + (rng.integers(9, size=(8, 1)) + offsets) % 9
    pairs = np.stack(np.broadcast_arrays(sources, targets), axis=-1)
    result = evaluate(
        nx.empty_graph(12),
        {"table": build_table_index(scores)},
        test_edges=pairs[:, 0],
        test_non_edges=pairs[:, 1:].tolist() if nested else pairs[:, 1:],
        k=k,
        per_node=per_node,
    )
    positive, negative = np.split(scores[sources, targets], [1], axis=1)
    ranks = ((negative > positive).sum(axis=1) + (negative >= positive).sum(axis=1)) / 2 + 1
    assert result["table"].mrr == approx(np.mean(1 / ranks))
    assert result["table"].hits == approx(np.mean(ranks <= k))
    assert (result.test_edges, result.left_out) == (8, {})


def test_left_out_row_loses_its_negatives():
    test_edges = [(0, 1), (9, 0), (0, 3), (1, 3), (1, 4)]
    negatives = [[(0, 5)], [(9, 2)], [(0, 2), (0, 5)], [(1, 5)], []]
    result = evaluate(PATH, "cn", test_edges=test_edges, test_non_edges=negatives)
    assert result["cn"].mrr == approx((1 / 2.5 + 1) / 2)
    assert result.left_out == {"already linked": 1, "with a new node": 1, "without negatives": 1}


def test_tuple_labels_are_not_mistaken_for_per_edge_negatives():
    G = nx.relabel_nodes(PATH, lambda node: (0, node))
    test_edges = [((0, 0), (0, 2))]
    negatives = [((0, 0), (0, 3)), ((0, 1), (0, 3))]
    shared = evaluate(G, "cn", test_edges=test_edges, test_non_edges=negatives)
    per_edge = evaluate(G, "cn", test_edges=test_edges, test_non_edges=[negatives])
    assert list_means(shared["cn"]) == list_means(per_edge["cn"])
    assert "its own" in str(per_edge) and "its own" not in str(shared)


def test_shared_negatives_are_ranked_per_node_from_both_endpoints():
    given = {"test_edges": [(1, 4)], "test_non_edges": [(3, 1), (4, 0), (2, 5)]}
    # From 1 the edge ranks below (1, 3), and from 4 above (4, 0).
    assert evaluate(PATH, "lp", per_node=True, **given)["lp"].mrr == (1 / 2 + 1) / 2


def test_endpoint_without_given_negatives_is_not_a_query():
    given = {"test_edges": [(0, 5), (1, 4)], "test_non_edges": [(0, 2)]}
    result = evaluate(PATH, "cn", per_node=True, k=1, **given)
    assert (result["cn"].mrr, result["cn"].hits) == (0.5, 0)
    assert (result.test_edges, result.left_out) == (1, {"without negatives": 1})


def test_rows_that_cannot_be_predicted_are_counted_once():
    test_edges = [(0, 2), (2, 0), (1, 0), (0, 1), (3, "new"), (7, 8), (8, 7)]
    result = evaluate(nx.path_graph(4), "cn", test_edges=test_edges, k=1, runs=2)
    assert result.left_out == {"already linked": 1, "with a new node": 2, "repeated": 1}
    assert (result.test_edges, result["cn"].auc, result["cn"].recall) == (1, 0.75, 0.5)
    assert "1 already linked, 2 with a new node" in str(result)


def test_each_run_on_given_edges_fits_with_its_own_seed():
    train, test = split_edges(KARATE, seed=0)
    tuned = ("dcclp_tuned", {"population": 5, "maxiter": 1})
    result = evaluate(train, {"cn": "cn", "tuned": tuned}, test_edges=test, runs=2, seed=0)
    assert len(result["cn"].auc.values) == 2 and result["cn"].auc.std == 0
    assert result["tuned"].params[0] != result["tuned"].params[1]
    with pytest.warns(UserWarning, match="test_fraction is not used"):
        evaluate(train, "cn", test_edges=test, test_fraction=0.5)


@pytest.mark.parametrize(
    ("test_edges", "test_non_edges", "message"),
    [
        ([(1, 0)], None, "no test edges .* 1 already linked"),
        ([(0, 9), (9, 0)], None, "no test edges .* 1 with a new node"),
        ([], None, "no test edges"),
        (None, [(0, 2)], "needs the test_edges"),
        ([(0, 2)], [(2, 0)], "is a test edge"),
        ([(0, 2)], [(1, 0)], "is an edge of"),
        ([(0, 2)], [], "no non-edges"),
        ([(0, 2)], [[(2, 0)]], "test edge of its own row"),
        ([(0, 2)], [[(1, 0)]], "is an edge of"),
        ([(0, 2)], [[(0, 3)], [(0, 4)]], r"shape must be \(1, c, 2\)"),
        ([(0, 2)], np.zeros((1, 2, 3), int), r"shape \(m, c, 2\)"),
        ([(0, 2)], np.zeros((1, 0, 2), int), "no non-edges"),
    ],
)
def test_invalid_given_pairs(test_edges, test_non_edges, message):
    with pytest.raises(ValueError, match=message):
        evaluate(PATH, "ra", test_edges=test_edges, test_non_edges=test_non_edges)
