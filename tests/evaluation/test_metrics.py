"""Every metric against its definition: overall and per node, exact and estimated."""

import importlib.util
import math
import sys
from itertools import groupby
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

from nx_dcclp import Edges, Predictor, evaluate, split_edges
from nx_dcclp._evaluation import index_result, split_evaluator
from nx_dcclp._evaluation.ranking import METRIC_NAMES, METRICS_AT_K
from nx_dcclp._kernels.heap import compute_tie_key
from tests.evaluation.support import build_table_index, list_means
from tests.kinds import graph_cases
from tests.support import SHARED, list_candidates, load_network, needs_data, node_subsets

sklearn_metrics = pytest.importorskip("sklearn.metrics")
KINDS = ["one-mode", "directed", "two-mode"]
halve_examples = settings(max_examples=settings.default.max_examples // 2)


def compute_reference_metrics(queries, k):
    """Return the METRIC_NAMES, given the positive and the negative scores of each query."""
    rows = []
    ranks = []
    for positive, negative in queries:
        scores = np.append(positive, negative)
        labels = [1] * len(positive) + [0] * len(negative)
        cutoff = min(k, len(scores))
        threshold = np.sort(scores)[-cutoff]
        tie_fraction = (cutoff - (scores > threshold).sum()) / (scores == threshold).sum()
        retrieved = (positive > threshold).sum() + tie_fraction * (positive == threshold).sum()
        auc = sklearn_metrics.roc_auc_score(labels, scores) if len(negative) else np.nan
        ndcg = sklearn_metrics.ndcg_score([labels], [scores], k=k) if len(scores) > 1 else 1
        average_precision = sklearn_metrics.average_precision_score(labels, scores)
        rows.append([auc, retrieved / cutoff, retrieved / len(positive), average_precision, ndcg])
        ranks += [1 + (negative > s).sum() + (negative == s).sum() / 2 for s in positive]
    *means, ndcg = np.nanmean(rows, axis=0)
    return [*means, np.mean(1 / np.array(ranks)), np.mean(np.array(ranks) <= k), ndcg]


def evaluate_scores(positive, negative, k=1):
    """Return the result of an index that gives these scores to the pairs of one query."""
    scores = {(0, v): score for v, score in enumerate([*positive, *negative], 1)}
    options = {"test_edges": list(scores)[: len(positive)], "include_isolated": True}
    G = nx.empty_graph(len(scores) + 1)
    return evaluate(G, {"table": build_table_index(scores)}, k=k, sources=0, **options)["table"]


def assert_curve_areas_equal_metrics(result):
    false_positive_rates, true_positive_rates = result.compute_roc_curve()
    assert np.trapezoid(true_positive_rates, false_positive_rates) == approx(result.auc)
    precisions, recalls = result.compute_precision_recall_curve()
    assert np.diff(recalls, prepend=0) @ precisions == approx(result.average_precision)


class Problem(NamedTuple):
    """A graph case, the options of `evaluate`, the ranked pairs, and which are test edges."""

    case: object
    options: dict
    pairs: list
    is_positive: np.ndarray


def draw_problem(kind, data):
    case = data.draw(graph_cases(kind))
    per_node = data.draw(st.booleans())
    sources = data.draw(node_subsets(case.G))
    pairs = list_candidates(case.G, sources, per_node=per_node)
    test = list_candidates(case.G, sources)[:: data.draw(st.sampled_from([3, 17]))]
    positives = {*test, *([] if kind == "directed" else [(v, u) for u, v in test])}
    query_sources = {u for u, v in pairs if (u, v) in positives}
    pairs = [(u, v) for u, v in pairs if u in query_sources or not per_node]
    assume(test and len(set(pairs) - positives) > 3)
    options = {"test_edges": test, "sources": sources, "per_node": per_node}
    is_positive = np.array([pair in positives for pair in pairs])
    return Problem(case, options | {"include_isolated": True}, pairs, is_positive)


def test_tied_pairs_count_at_their_expected_fraction():
    result = evaluate_scores([2], [2] * 5)
    assert (result.auc, result.precision) == (0.5, approx(1 / 6))


def test_summation_order_does_not_break_a_tie():
    assert evaluate_scores([0.1 + 0.2 + 0.3], [0.3 + 0.2 + 0.1]).auc == 0.5


@given(*[st.lists(st.integers(-3, 6), min_size=1, max_size=30)] * 2, st.integers(1, 9))
def test_metrics_of_signed_scores_equal_their_definitions(positive, negative, k):
    result = evaluate_scores(positive, negative, k)
    expected = compute_reference_metrics([(np.array(positive), np.array(negative))], k)
    assert list_means(result) == approx(expected)
    assert_curve_areas_equal_metrics(result)


@pytest.mark.parametrize("kind", KINDS)
@halve_examples
@given(
    index=st.sampled_from(["lp", "pa", "l3", "ease"]),
    k=st.sampled_from([1, 4, 10**4]),
    data=st.data(),
)
def test_metrics_of_indices_equal_their_definitions(kind, index, k, data, lower_size_thresholds):
    case, options, pairs, is_positive = draw_problem(kind, data)
    params = case.get_params(index)
    keys = compute_tie_key(Predictor(case.edges, index, **params).score(pairs))
    queries = []
    for _, rows in groupby(range(len(pairs)), lambda row: options["per_node"] and pairs[row][0]):
        rows = list(rows)
        queries.append((keys[rows][is_positive[rows]], keys[rows][~is_positive[rows]]))
    result = evaluate(case.edges, {index: (index, params)}, k=k, **options)[index]
    assert list_means(result) == approx(compute_reference_metrics(queries, k))
    assert_curve_areas_equal_metrics(result)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("index", ["lp", "pa", "l3", "katz", "dcclp", "cn"])
@halve_examples
@given(k=st.sampled_from([1, 2, 5, 40, 10**4]), data=st.data())
def test_metrics_at_k_are_exact_when_the_others_are_estimated(
    kind, index, k, data, lower_size_thresholds, monkeypatch
):
    if (kind, index) in [("directed", "dcclp"), ("two-mode", "cn")]:
        index = "pagerank"
    top_count = data.draw(st.sampled_from([0, 3, 1000]))
    monkeypatch.setattr(split_evaluator, "MAX_TOP_NEGATIVES", top_count)
    monkeypatch.setattr(split_evaluator, "MAX_TOP_NEGATIVES_PER_NODE", top_count)
    # Only the exact evaluation has the budget to search for histograms.
    monkeypatch.setattr(split_evaluator, "HISTOGRAM_WORK_PER_PAIR", 0.01)
    case, options, *_ = draw_problem(kind, data)
    exact = evaluate(case.edges, index, k=k, max_pairs=10**6, seed=0, **options)[index]
    estimate = evaluate(case.edges, index, k=k, max_pairs=3, seed=0, **options)[index]
    for name in METRIC_NAMES:
        assert not exact.get_metric(name).sampled
        assert estimate.get_metric(name).sampled == (name not in METRICS_AT_K)
    for name in METRICS_AT_K:
        assert estimate.get_metric(name) == approx(exact.get_metric(name))


@pytest.mark.parametrize("per_node", [False, True])
@pytest.mark.parametrize("index", ["dcclp", "cn", "pa", nx.resource_allocation_index])
def test_standard_error_covers_the_exact_value(index, per_node, monkeypatch):
    monkeypatch.setattr(index_result, "MAX_RELATIVE_ERROR", math.inf)
    monkeypatch.setattr(split_evaluator, "MAX_TOP_NEGATIVES", 50)
    monkeypatch.setattr(split_evaluator, "MAX_TOP_NEGATIVES_PER_NODE", 5)
    monkeypatch.setattr(split_evaluator, "HISTOGRAM_WORK_PER_PAIR", 0)
    train, test = split_edges(nx.powerlaw_cluster_graph(300, 3, 0.5, seed=0), seed=0)

    def evaluate_index(**options):
        result = evaluate(train, {"a": index}, test_edges=test, k=10, per_node=per_node, **options)
        return result["a"]

    exact = evaluate_index()
    estimates = [evaluate_index(max_pairs=2000, seed=seed) for seed in range(20)]
    for name in METRIC_NAMES:
        metrics = [estimate.get_metric(name) for estimate in estimates]
        errors = np.abs(np.array(metrics) - exact.get_metric(name)) - 1e-12
        limits = np.array([getattr(estimate, f"{name}_standard_error") for estimate in estimates])
        assert (errors <= 2 * limits).sum() >= 17 and (errors <= 4 * limits).all()
        is_sampled = callable(index) or name not in METRICS_AT_K
        assert all(metric.sampled == is_sampled for metric in metrics)
    assert 0 <= estimates[0].auc.standard_error < 0.02


def test_imprecise_estimate_is_nan_with_a_note():
    G = nx.powerlaw_cluster_graph(600, 3, 0.5, seed=0)
    result = evaluate(G, ["ra", nx.resource_allocation_index], runs=2, k=10, max_pairs=3000, seed=0)
    named, function = result.values()
    assert math.isnan(function.precision) and function.auc == approx(named.auc, abs=0.01)
    assert named.precision > 0 and result.to_records()[-1]["precision"] is None
    assert "n/a: too few" in str(result) and "standard errors ≤ AUC" in str(result)
    assert "~" not in str(evaluate(G, ["ra"], runs=1, seed=0))


@needs_data
def test_estimates_on_a_large_network():
    train, test = split_edges(load_network("email-enron"), seed=0)
    exact = evaluate(train, ["ra"], test_edges=test, max_pairs=10**9)["ra"]

    def score_by_backend(G, ebunch):
        return nx.resource_allocation_index(G, ebunch, backend="dcclp")

    named, function = evaluate(train, ["ra", score_by_backend], test_edges=test, seed=0).values()
    assert named.precision == exact.precision and math.isnan(function.precision)
    assert named.average_precision == approx(exact.average_precision, rel=0.01)
    for estimate in named.average_precision, function.average_precision:
        assert not abs(estimate - exact.average_precision) > 3 * estimate.standard_error


@pytest.fixture(scope="module")
def reference():
    """Provide an independent implementation of the splits and the metrics."""
    pytest.importorskip("pandas")
    spec = importlib.util.spec_from_file_location("reference", SHARED / "judge.py")
    module = sys.modules["reference"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def convert_to_edges(reference, network):
    G = reference.graph(network, nx.DiGraph if network.kind == "directed" else nx.Graph)
    if network.kind == "two-mode":
        nx.set_node_attributes(G, {u: int(u >= network.left) for u in G}, "bipartite")
    if network.kind == "weighted":
        G.add_weighted_edges_from(network.rows.itertuples(index=False))
    weight = "weight" if network.kind == "weighted" else None
    return Edges(G, weight=weight, features=network.features)


def compute_comparable_metrics(G, index, **options):
    """Return the four metrics of the reference implementation, with shape (run_count, 4)."""
    overall = evaluate(G, index, k=100, include_isolated=True, **options)[index]
    per_node = evaluate(G, index, k=10, per_node=True, include_isolated=True, **options)[index]
    metrics = overall.auc, overall.precision, per_node.mrr, per_node.hits
    return np.column_stack([metric.values for metric in metrics])


def run_reference(reference, predictor, train, test):
    return reference.metrics(train, test, lambda pairs: compute_tie_key(predictor.score(pairs)))


@needs_data
@pytest.mark.parametrize(
    ("name", "index"),
    [
        ("directed/celegans", "l3"),
        ("two-mode/gpcr", "lp"),
        ("weighted/usair", "ra"),
        ("attributes/cora", "cn"),
    ],
)
def test_metrics_equal_the_reference_implementation(name, index, reference):
    train, test = next(reference.splits(reference.read(SHARED / "networks" / f"{name}.csv.gz")))
    edges = convert_to_edges(reference, train)
    expected = run_reference(reference, Predictor(edges, index), train, test)
    assert compute_comparable_metrics(edges, index, test_edges=test)[0] == approx(expected)


@needs_data
@pytest.mark.parametrize("name", ["enron-employees", "collegemsg"])
def test_temporal_splits_equal_the_reference_implementation(name, reference):
    path = SHARED / "networks" / "timed" / f"{name}.csv.gz"
    expected = [
        run_reference(reference, Predictor(reference.graph(train), "ra"), train, test)
        for train, test in reference.splits(reference.read(path))
    ]
    actual = compute_comparable_metrics(Edges(path, time="time"), "ra")
    assert actual == approx(np.array(expected[::-1]))
