"""`compare` on one graph, its jackknife, and the correction for multiple comparisons."""

import math
import pickle

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks.false_positives import measure_false_positive_rates
from nx_dcclp import Edges, evaluate, split_edges
from nx_dcclp._evaluation import jackknife, split_evaluator
from nx_dcclp._evaluation.histogram import ScoreBins, merge_summaries, summarize_block
from nx_dcclp._evaluation.ranking import METRIC_NAMES
from nx_dcclp._evaluation.significance import apply_holm_correction
from nx_dcclp._kernels.heap import ScoredPairs
from tests.evaluation.support import KARATE, LES_MISERABLES, build_table_index


def score_by_oracle(G, ebunch):
    return [(u, v, KARATE.has_edge(u, v)) for u, v in ebunch]


def score_as_zero(G, ebunch):
    return [(u, v, 0) for u, v in ebunch]


def test_interval_equals_a_jackknife_that_evaluates_each_subgraph(monkeypatch):
    monkeypatch.setattr(jackknife, "_MAX_BATCH_CELLS", 100)
    train, test = split_edges(KARATE, 0.5, seed=0)
    tables = np.random.default_rng(0).integers(40, size=(2, 34, 34))  # with ties
    indices = dict(zip("ab", map(build_table_index, tables)))
    options = {"test_edges": test, "k": 30, "include_isolated": True}
    replicates = []
    for node in KARATE:  # each is a group, since there are fewer than GROUP_COUNT
        others = set(KARATE) - {node}
        a, b = evaluate(train, indices, sources=others, targets=others, **options).values()
        replicates.append([a.get_metric(name) - b.get_metric(name) for name in METRIC_NAMES])

    result = evaluate(train, indices, **options)
    for name, standard_error in zip(METRIC_NAMES, np.sqrt(33 * np.var(replicates, axis=0))):
        difference = result["a"].get_metric(name) - result["b"].get_metric(name)
        expected = stats.t(len(set().union(*test)) - 1, difference, standard_error)
        actual = result.compare("a", "b", name, confidence=0.8)
        assert actual.interval == approx(expected.interval(0.8))
        assert actual.p_value == approx(2 * min(expected.cdf(0), expected.sf(0)))
        assert actual.significant == (actual.p_value < 0.2) and not actual.sampled


def test_interval_is_independent_of_the_blocks(monkeypatch, set_thresholds):
    def compute_interval():
        result = evaluate(LES_MISERABLES, ["ra", "pa"], runs=2, k=10, seed=0)
        return result.compare("ra", "pa", "average_precision").interval

    monkeypatch.setattr(split_evaluator, "_EXTRA_JACKKNIFE_NEGATIVES", 30)
    expected = compute_interval()
    set_thresholds(min_threaded_work=1, max_block_pairs=200)
    assert compute_interval() == expected


def test_top_negatives_of_blocks_omit_those_below_a_large_tie():
    sources = np.zeros(3, np.uint32)
    bins = ScoreBins.from_positives(sources[:1], np.ones(1), np.zeros(1, np.int64))
    blocks = [ScoredPairs(sources, sources, np.array(s, float)) for s in ([9, 5, 5], [3, 1, 1])]
    _, top = merge_summaries(bins, 2, [summarize_block(bins, 2, block) for block in blocks])
    assert top.scores.tolist() == [9]


def test_node_groups_are_the_same_in_every_time_window():
    """Each window numbers its nodes in order of appearance, so this order must not matter."""
    rows = np.array([(0, v, 0) for v in range(1, 30)] + [(u, u + 1, u) for u in range(1, 29)])
    rows[:29] = rows[:29][::-1]
    result = evaluate(Edges(rows[::-1], time=2), "cn", runs=2)
    node_order = list(Edges(rows[::-1], time=2).to_networkx())
    groups = dict(zip(node_order, jackknife.assign_node_groups(30)))
    for run, first_test_source in zip(result["cn"]._runs, (17, 23)):
        expected = {groups[node] for node in range(first_test_source, first_test_source + 7)}
        assert set(run.node_groups[np.append(*run.positives)]) == expected


@pytest.mark.parametrize("protocol", ["random", "time", "negatives per edge"])
def test_false_positive_rate_is_within_the_level(protocol):
    assert measure_false_positive_rates(KARATE, protocol, "node", trial_count=3).max() <= 0.07


@pytest.mark.parametrize(
    "options", [{}, {"runs": 1}, {"fold_count": 5}, {"per_node": True}, {"test_fraction": 0.3}]
)
def test_real_difference_is_detected(options):
    result = evaluate(LES_MISERABLES, ["ra", "pa"], seed=0, **options)
    assert result.compare("ra", "pa", "average_precision").interval[0] > 0


def test_variance_between_runs_widens_the_interval():
    signs = iter([1, -1] * 2)

    def score_with_alternating_sign(G, ebunch):
        sign = next(signs)
        return [(u, v, sign * score) for u, v, score in score_by_oracle(G, ebunch)]

    result = evaluate(
        KARATE, {"a": score_with_alternating_sign, "b": score_as_zero}, runs=3, seed=0
    )
    assert not result.compare("a", "b").significant


def test_few_sources_limit_the_degrees_of_freedom():
    result = evaluate(KARATE, ["ra", "pa"], sources=[0, 2, 33], seed=0)
    wide, narrow = (np.ptp(result.compare("ra", "pa", confidence=c).interval) for c in (0.9, 0.5))
    assert wide / narrow == approx(stats.t(2).ppf(0.95) / stats.t(2).ppf(0.75))


def test_only_source_is_not_omitted():
    result = evaluate(KARATE, ["ra", "pa"], sources=[0], per_node=True, seed=0)
    assert 0 < result.compare("ra", "pa").p_value < 1


def test_swapping_the_indices_changes_only_the_sign():
    result = evaluate(LES_MISERABLES, ["ra", "pa"], seed=0)
    forward = result.compare("ra", "pa")
    backward = result.compare("pa", "ra")
    low, high = forward.interval
    assert backward.interval == (-high, -low) and backward.p_value == forward.p_value
    assert "ra is better" in repr(forward) and "ra is better" in repr(backward)
    assert f"[{low:+.4f}, {high:+.4f}]" in repr(forward)
    assert pickle.loads(pickle.dumps(forward)) == forward
    assert pickle.loads(pickle.dumps(result)).compare("ra", "pa") == forward


def test_identical_indices_show_no_difference():
    result = evaluate(KARATE, {"a": "ra", "b": nx.resource_allocation_index}, seed=0)
    comparison = result.compare("a", "b")
    assert (comparison.difference, comparison.interval, comparison.p_value) == (0, (0, 0), 1)
    assert not comparison.significant and "no difference is shown" in repr(comparison)


@pytest.mark.parametrize(
    ("test_count", "interval", "p_value"),
    [(2, (-math.inf, math.inf), 0.5), (6, (0.5, 0.5), 1 / 32)],
)
def test_constant_difference_gets_a_sign_test_over_distinct_edges(test_count, interval, p_value):
    train, test = split_edges(KARATE, test_count / 78, keep_connected=True, seed=0)
    result = evaluate(train, {"a": score_by_oracle, "b": score_as_zero}, test_edges=test, runs=3)
    comparison = result.compare("a", "b")
    assert (comparison.interval, comparison.p_value) == (interval, p_value)
    assert "sign test" in repr(comparison)


def test_estimates_are_marked_and_nan_is_rejected():
    G = nx.barabasi_albert_graph(300, 3, seed=0)
    result = evaluate(G, {"a": "ra", "b": nx.jaccard_coefficient}, runs=3, max_pairs=500, seed=0)
    comparison = result.compare("a", "b")
    assert comparison.sampled and f"~{comparison.difference:+.4f}" in repr(comparison)
    sampling_error = math.hypot(result["a"].auc.standard_error, result["b"].auc.standard_error)
    assert np.ptp(comparison.interval) > 4 * sampling_error
    with pytest.raises(ValueError, match=r"precision@100 of 'b' is NaN.*max_pairs"):
        result.compare("a", "b", "precision")


def test_one_test_edge_is_rejected():
    with pytest.raises(ValueError, match="2 distinct test edges"):
        evaluate(KARATE, ["ra", "pa"], test_edges=[(0, 9)], runs=3).compare("ra", "pa")


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        ([0.04, 0.01, 0.02], [True, True, True]),
        ([0.04, 0.01, 0.03], [False, True, False]),
        ([0.02, 0.02, 0.02], [False, False, False]),
        ([], []),
    ],
)
def test_holm_correction(p_values, expected):
    assert apply_holm_correction(p_values, 0.95) == expected


@pytest.mark.parametrize("G", [KARATE, {"one": KARATE, "two": LES_MISERABLES}])
@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (("ra", "cn"), {}, "no index is labeled 'cn': choose from 'ra', 'pa'"),
        ((["ra"], "pa"), {}, "no index is labeled"),
        (("ra", "ra"), {}, "two different"),
        (("ra", "pa"), {"metric": "shortlist"}, "metric must be one of auc"),
        (("ra", "pa"), {"confidence": 95}, "confidence"),
        (("ra", "pa"), {"confidence": math.nan}, "confidence"),
    ],
)
def test_invalid_arguments(G, labels, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(G, ["ra", "pa"], runs=1, seed=0).compare(*labels, **options)
