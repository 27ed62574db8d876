"""Each family of features against its definition on dense matrices."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from nx_dcclp import Edges
from nx_dcclp._data.graph import Graph
from nx_dcclp._learned import nearest_neighbors
from nx_dcclp._learned.extractor import FeatureExtractor, list_columns
from nx_dcclp._learned.features import ease, item_knn, similar_nodes, svd, walks
from nx_dcclp._learned.weightings import Ages
from tests.kinds import RICH_GRAPH_OPTIONS, graph_cases
from tests.learned.support import (
    PURCHASES,
    build_context,
    compute_named_features,
    list_non_edges,
    make_group_similarity,
)

few_examples = settings(max_examples=15)


def compute_case_features(case, family_name):
    """Return a family's features for all non-edges, the adjacency matrix, and those pairs."""
    assume(case.G.size())
    context = build_context(case.edges)
    x, y = list_non_edges(context.graph)
    assume(len(x))
    features = compute_named_features(context, x, y, family_name)
    return features, nx.to_numpy_array(case.G, weight=None), x, y


def assert_close(actual, expected):
    assert_allclose(actual, expected, 1e-5, 1e-6)  # training features are float32


def compute_floor(undirected):
    return 0.1 * undirected.any(axis=1).sum() / undirected.sum()


@pytest.mark.parametrize("kind", ["one-mode", "directed", "two-mode"])
@few_examples
@given(data=st.data())
def test_walks_are_powers_of_transition_matrix(kind, data, solver, lower_size_thresholds):
    features, A, x, y = compute_case_features(data.draw(graph_cases(kind)), "walks")
    A = np.maximum(A, A.T)
    degree = np.maximum(A.sum(axis=1), 1)
    for walk in walks.TWO_MODE_WALKS if kind == "two-mode" else walks.ONE_MODE_WALKS:
        powers = (np.linalg.matrix_power(A / degree[:, None], length) for length in walk.lengths)
        lifts = sum(powers) / (degree / A.sum())
        assert_close(features[walk.name], np.log(lifts[x, y] + walk.floor))


@few_examples
@given(case=graph_cases("one-mode") | graph_cases("directed"))
def test_path_features_match_networkx(case, solver):
    features, A, x, y = compute_case_features(case, "paths")
    A = np.maximum(A, A.T)
    G = nx.from_numpy_array(A)
    pairs = list(zip(x.tolist(), y.tolist()))
    for name, index in [
        ("resource_allocation", nx.resource_allocation_index),
        ("jaccard", nx.jaccard_coefficient),
    ]:
        assert_close(features[name], [score for *_, score in index(G, pairs)])
    steps = A / np.maximum(A.sum(axis=1), 1)
    assert_close(features["three_path_sum"], (steps @ steps @ A)[x, y])


@few_examples
@given(case=graph_cases("two-mode"))
def test_conditional_probability_is_smoothed_cooccurrence(case, solver):
    features, A, x, y = compute_case_features(case, "paths")
    degree = A.sum(axis=1)
    is_right = np.array([side for _, side in case.G.nodes(data="bipartite")], bool)
    left_count = np.count_nonzero(degree[~is_right])
    inverse = 1 / np.maximum(degree, 1)
    path_sums = A * inverse @ A * inverse
    prior = (20 * A @ inverse + (degree == 0)) * left_count / degree[is_right].sum()
    popularity = (degree + 0.5) / left_count
    expected = ((path_sums @ A)[x, y] + prior[x] * popularity[y]) / (path_sums.sum(axis=1) + prior)[
        x
    ]
    expected = np.log(expected / (1.02 - np.minimum(expected, 1)))
    assert_close(features["conditional_log_odds[left]"], expected)


@few_examples
@given(case=graph_cases("directed"))
def test_directed_paths_follow_their_patterns(case, solver):
    features, A, x, y = compute_case_features(case, "directions")
    out = np.maximum(A.sum(axis=1), 1)
    into = np.maximum(A.sum(axis=0), 1)
    along = A / np.maximum(A.sum(axis=0) + A.sum(axis=1), 1) @ A
    zigzag = (A / np.sqrt(into)) @ (A.T / np.sqrt(out)) @ A
    expected = {
        "out_out": along,
        "in_in": along.T,
        "out_in": A / into @ A.T,
        "in_out": A.T / out @ A,
        "out_in_out": zigzag,
    }
    floor = compute_floor(np.maximum(A, A.T))
    for pattern, path_sums in expected.items():
        assert_close(features[f"log_path_sum/{pattern}"], np.log(path_sums[x, y] + floor))
    assert features["has_reverse_arc"].tolist() == A[y, x].tolist()


@few_examples
@given(case=graph_cases("one-mode", [True]))
def test_weighted_path_sum_multiplies_weights_along_path(case, solver):
    features, A, x, y = compute_case_features(case, "weighted_paths")
    W = nx.to_numpy_array(case.G)
    W = (np.log1p(W / np.median(W[W > 0])) + 1e-3) * A
    W /= W[W > 0].mean()
    path_sums = W / np.maximum(W.sum(axis=0), 1e-99) @ W
    assert_close(features["log_path_sum/2/log_weight"], np.log(path_sums[x, y] + compute_floor(A)))


@given(case=graph_cases("directed") | graph_cases("one-mode"))
def test_age_is_fraction_of_later_edges(case):
    graph = Graph.from_data(case.edges)
    assume(graph.timed and graph.edge_count)
    first = graph.first_times
    ages = Ages(graph)
    for actual, times in (ages.event_ages, graph.events.times), (ages.edge_ages, first):
        expected = [np.mean(first > time) + np.mean(first == time) / 2 for time in times]
        assert_allclose(actual, expected, 1e-9, 1e-12)


def compute_ease(A, penalty):
    inverse = np.linalg.inv(A.T @ A + penalty * np.eye(len(A)))
    scores = -A @ inverse / inverse.diagonal()
    return scores / np.sqrt(abs(scores) + 0.01)


@few_examples
@given(case=graph_cases("two-mode"))
def test_one_inverse_gives_ease_from_both_sides(case, solver):
    features, A, x, y = compute_case_features(case, "ease")
    is_right = np.array([side for _, side in case.G.nodes(data="bipartite")], bool)
    smaller = A[is_right if 2 * is_right.sum() <= len(A) else ~is_right]
    for setting in ease.TWO_MODE_SETTINGS:
        expected = compute_ease(A, setting.penalty * smaller.sum() / smaller.any(axis=1).sum())
        assert_allclose(features[f"{setting.name}[right]"], expected[x, y], atol=1e-4)
        assert_allclose(features[f"{setting.name}[left]"], expected[y, x], atol=1e-4)


@few_examples
@given(case=graph_cases("directed"))
def test_ease_with_loops_regresses_rows_and_columns(case, solver):
    features, A, x, y = compute_case_features(case, "ease")
    has_edge = (A + A.T).any(axis=1)
    penalty = max(A.sum() / has_edge.sum(), 1)
    looped = A + np.diag(has_edge)
    assert_allclose(
        features["ease/1+loops[target]"], compute_ease(looped, penalty)[x, y], atol=1e-4
    )
    by_row = compute_ease(looped.T, penalty)[y, x]
    assert_allclose(features["ease/1+loops[source]"], by_row, atol=1e-4)


@pytest.mark.parametrize("options", RICH_GRAPH_OPTIONS)
def test_features_do_not_depend_on_start_node(options, set_thresholds):
    set_thresholds(max_dense_node_count=0)
    context = build_context(Edges(**options))
    graph = context.graph
    extractor = FeatureExtractor(context, list(list_columns(context)))
    x, y = list_non_edges(graph)
    by_x = x.argsort()
    by_y = y.argsort()
    from_x = extractor.model.score(graph.adjacency, x[by_x], y[by_x])
    reversed_model = extractor.model._replace(is_reversed=True)
    from_y = reversed_model.score(graph.adjacency, y[by_y], x[by_y])
    assert_close(from_y[:, by_y.argsort()], from_x[:, by_x.argsort()])


def compute_purchase_features(family_name):
    """Return a family's features, the biadjacency matrix, and a mask of its non-edges."""
    context = build_context(PURCHASES)
    left, right = context.graph.labels.nodes_by_side
    A = context.graph.out.to_dense()[np.ix_(left, right)]
    rows, columns = np.nonzero(A == 0)
    return compute_named_features(context, left[rows], right[columns], family_name), A, A == 0


def test_lifts_match_truncated_svd(monkeypatch):
    monkeypatch.setattr(svd, "ITERATION_COUNT", 100)
    features, A, is_non_edge = compute_purchase_features("svd")
    row_scales, column_scales = (
        (degree + svd.DEGREE_REGULARIZATION * degree.mean()) ** -0.5
        for degree in (A.sum(axis=1), A.sum(axis=0))
    )
    V = np.linalg.svd(row_scales[:, None] * A * column_scales).Vh.T * column_scales[:, None]
    for rank in svd.RANKS:
        lifts = A.sum() * (A / A.sum(axis=1, keepdims=True)) @ V[:, :rank] @ V[:, :rank].T
        actual = np.exp(features[f"log_svd_lift/{rank}"]) - 0.3
        assert np.abs(actual - np.maximum(lifts, 0)[is_non_edge]).mean() < 0.03 * actual.mean()


@pytest.mark.parametrize("neighbor_count", [7, 150])
def test_item_knn_keeps_most_probable_transitions(neighbor_count, monkeypatch):
    monkeypatch.setattr(item_knn, "NEIGHBOR_COUNT", neighbor_count)
    features, A, is_non_edge = compute_purchase_features("item_knn")
    walks = (A.T / A.sum(axis=1)) @ A * (1 - np.eye(A.shape[1]))
    context = build_context(PURCHASES)
    right = context.graph.labels.nodes_by_side[1]
    rows = item_knn._find_item_neighbors(context.stats)
    kept = sparse.csr_array(rows[::-1], 2 * context.graph.out.degree.shape)[right][
        :, right
    ].toarray()
    kept_walks = walks * (kept > 0)
    assert_close(np.sort(kept_walks)[:, -neighbor_count:], np.sort(walks)[:, -neighbor_count:])
    assert_close(kept, kept_walks / kept_walks.sum(axis=1, keepdims=True))
    assert_close(features["item_knn_path_sum"], (A @ kept)[is_non_edge])


@pytest.mark.parametrize("directed", [False, True])
def test_similar_node_features_match_their_definitions(directed):
    G = nx.gnm_random_graph(25, 60, seed=0, directed=directed)
    G.add_nodes_from(range(25, 30))
    points = np.random.default_rng(0).normal(size=(30, 3))
    given = make_group_similarity(range(30), np.zeros(30))
    given[:] = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 8)
    context = build_context(Edges(G, similarity=given))
    x, y = list_non_edges(context.graph)
    features = compute_named_features(context, x, y, "similar_nodes")

    S = given.to_numpy()
    A = nx.to_numpy_array(G)
    means = np.zeros((30, 30))
    ridge = np.zeros((30, 30))
    for node in range(30):
        others = np.setdiff1d(np.flatnonzero((A + A.T).any(axis=1)), node)
        others = others[np.argsort(-S[node, others])]
        weights = 0.8 ** np.arange(len(others))
        means[node, others] = weights / weights.sum() * S[node, others]
        kernel = S[np.ix_(others, others)] + similar_nodes.RIDGE_PENALTY * np.eye(len(others))
        ridge[node, others] = np.linalg.solve(kernel, S[node, others])
    for name, weights in ("neighbor_mean/0.8", means), ("ridge", ridge):
        expected = np.array([(weights @ A)[x, y], (A @ weights.T)[x, y]])
        expected /= np.sqrt(abs(expected) + 0.01)
        suffixes = ("source", "target") if directed else ("min", "max")
        actual = [features[f"similarity/{name}[{suffix}]"] for suffix in suffixes]
        assert_allclose(actual, expected if directed else np.sort(expected, axis=0), atol=1e-3)


def test_tied_neighbors_share_a_rank():
    similarities = np.array([[0.9, 0.9, 0.5, 0.5, 0.2]])
    is_used = np.array([[True, True, False, True, True]])
    assert similar_nodes._rank_with_ties(similarities, is_used).tolist() == [[0, 0, 2, 2, 3]]


@pytest.mark.parametrize("max_comparisons", [0, 10**7])
def test_nearest_neighbor_is_the_eligible_near_duplicate(max_comparisons, monkeypatch):
    monkeypatch.setattr(nearest_neighbors, "_MAX_EXACT_COMPARISONS", max_comparisons)
    rng = np.random.default_rng(0)
    vectors = np.tile(rng.normal(size=(400, 30)), (3, 1)) + 0.05 * rng.normal(size=(1200, 30))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    lists = nearest_neighbors.NeighborLists.allocate(1200)
    nearest_neighbors.find_nearest_neighbors(vectors, np.arange(1200), np.arange(1200) < 400, lists)
    assert np.mean(lists.nodes[400:, 0] == np.arange(800) % 400) > 0.99
    for node, (neighbors, similarities) in enumerate(zip(*lists)):
        used = neighbors[similarities > 0].tolist()
        assert len(set(used)) == len(used) and node not in used and max(used) < 400
