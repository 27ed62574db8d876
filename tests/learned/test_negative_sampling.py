"""The offsets of the examples undo their sampling, and truncation keeps what it promises."""

import networkx as nx
import numpy as np
import pytest

from nx_dcclp import Edges
from nx_dcclp._data.graph import Graph
from nx_dcclp._learned.cases import count_edges
from nx_dcclp._learned.negative_sampling import SamplingSettings, sample_examples
from nx_dcclp._learned.plan import build_plan
from nx_dcclp._learned.truncation import estimate_missing_count, list_groups, sample_truncation
from nx_dcclp._splitting.task import Task
from tests.learned.support import PURCHASES, build_context


def make_skewed_graph(rng, **options):
    G = Edges((rng.random((900, 2)) ** 2 * 150).astype(int), **options).to_networkx()
    return Graph.from_data(Edges(G, features=rng.normal(size=(len(G), 3))))


def estimate_negative_count(split, truncation, rng):
    """Return the mean number of non-edges that the negatives stand for."""
    context = build_context(split.task.graph)
    settings = SamplingSettings(build_plan(context, False).feature_names, 10**6, 10**6, 1, True)
    counts = []
    for _ in range(20):
        examples, _ = sample_examples(split, context, truncation, settings, rng)
        assert examples.is_positive.sum() <= len(split.test[0])
        counts.append(np.exp(examples.log_odds_offsets[~examples.is_positive]).sum())
    return np.mean(counts)


@pytest.mark.parametrize(
    ("options", "budget_factor"),
    [({}, 1), ({"directed": True}, 1), ({"two_mode": True}, 1), ({"two_mode": True}, 0)],
)
def test_offsets_undo_the_sampling(options, budget_factor, set_thresholds):
    set_thresholds(budget_factor=budget_factor)
    rng = np.random.default_rng(0)
    graph = make_skewed_graph(rng, **options)
    split = Task.from_graph(graph).hold_out_edges(150, rng)
    actual = estimate_negative_count(split, sample_truncation(graph, [], 0, rng), rng)
    assert actual == pytest.approx(split.negatives.count(split.task.graph.out), rel=0.03)


def test_cold_start_negatives_stand_for_the_pairs_of_truncated_nodes():
    rng = np.random.default_rng(0)
    graph = make_skewed_graph(rng)
    groups = list(list_groups(graph, [-1], np.ones(graph.node_count, bool), 0.1))
    truncation = sample_truncation(graph, groups, 0.2, rng)
    truncation.log_odds_offsets[:] = 0
    split = Task.from_graph(graph).hold_out_pairs(truncation.removed_edges)
    is_truncated = truncation.is_truncated
    x, y = split.negatives.list_pairs(split.task.graph.out)
    expected = (is_truncated[x] | is_truncated[y]).sum()
    assert estimate_negative_count(split, truncation, rng) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("data", [PURCHASES, nx.gnm_random_graph(200, 3000, 0, directed=True)])
def test_truncated_nodes_keep_their_degree_and_others_their_edges(data):
    graph = Graph.from_data(data)
    groups = list(list_groups(graph, [4, -1], np.zeros(graph.node_count, bool), 0.1))
    truncation = sample_truncation(graph, groups, 0.3, np.random.default_rng(0))
    x, y = truncation.removed_edges
    remaining = graph.without_edges(graph.build_pair_set(x, y))
    assert (truncation.is_truncated[x] | truncation.is_truncated[y]).all()
    assert set(count_edges(remaining)[truncation.is_truncated]) == {1, 2, 4}


def test_missing_count_matches_simulation():
    rng = np.random.default_rng(0)
    degrees = rng.integers(1, 8, 400_000)
    missing = rng.binomial(degrees, 0.3)
    for observed in 0, 2, 4:
        expected = missing[degrees - missing == observed].mean()
        assert estimate_missing_count(degrees, observed, 0.3) == pytest.approx(expected, rel=0.03)
