"""The learned index as users call it: accuracy, probabilities and reproducibility."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from nx_dcclp import Edges, Predictor, evaluate, learned_index, split_edges, top_links
from nx_dcclp._learned import mlp, training
from tests.kinds import RICH_GRAPH_OPTIONS, graph_cases, make_planted_graph
from tests.learned.support import LES_MISERABLES as G
from tests.learned.support import (
    PURCHASES,
    TIMED_PURCHASES,
    compute_log_odds,
    get_pairs,
    get_scores,
    make_purchase_rows,
)
from tests.support import (
    find_top_by_brute_force,
    list_all_pairs,
    load_network,
    needs_data,
    run_python,
)

TOLERANCE = 1e-9  # between calls, as the manual states
NODES = list(G)


@pytest.mark.parametrize("options", [{"data": G}, *RICH_GRAPH_OPTIONS])
def test_all_calls_agree_on_a_score(options, solver, reduce_training, lower_size_thresholds):
    edges = Edges(**options)
    predictor = Predictor(edges, "learned")
    links = list(learned_index(edges, n_jobs=1))
    assert predictor.score(get_pairs(links)) == approx(get_scores(links), rel=TOLERANCE)
    for u, v, score in links[::397]:
        assert predictor.score([(u, v)])[0] == approx(score, rel=TOLERANCE)
    best = predictor.top(9)
    assert get_scores(best) == approx(sorted(get_scores(links))[:-10:-1], rel=TOLERANCE)
    explanation = predictor.explain(*best[0][:2])
    assert sum(explanation.terms.values()) == approx(compute_log_odds(explanation.score))


def test_seed_defaults_to_zero(reduce_training):
    default = top_links(G, 5, "learned")
    assert default == top_links(G, 5, "learned", seed=0) != top_links(G, 5, "learned", seed=1)
    assert top_links(G, 5, "learned", seed=None) != top_links(G, 5, "learned", seed=None)


def test_another_process_with_other_threads_gives_the_same_bits():
    call = "top_links(nx.powerlaw_cluster_graph(500, 3, 0.5, 1), 9, 'learned', n_jobs={})"
    code = f"import networkx as nx; from nx_dcclp import top_links; print({call.format(1)})"
    printed = run_python(code, OPENBLAS_NUM_THREADS="1", PYTHONHASHSEED="7")
    assert printed.strip() == repr(eval(call.format(3)))


def test_latent_factors_do_not_depend_on_threads(
    reduce_training, lower_size_thresholds, set_thresholds
):
    set_thresholds(budget_factor=0, max_block_work=1e5, max_block_pairs=5000)
    assert top_links(TIMED_PURCHASES, 50, n_jobs=3) == top_links(TIMED_PURCHASES, 50, n_jobs=1)


def test_small_graph_needs_no_compiler():
    code = "import sys, networkx as nx, nx_dcclp\n"
    code += "nx_dcclp._config.thresholds.max_interpreted_seconds = 60\n"
    code += "nx_dcclp.top_links(nx.les_miserables_graph(), 5, 'learned')\n"
    code += "print('numba' in sys.modules, 'scipy.sparse' in sys.modules)"
    assert run_python(code).split() == ["False", "False"]


@pytest.mark.parametrize(
    "options", [{"two_mode": True}, {"directed": True}, {"two_mode": False, "weight": 2, "time": 3}]
)
def test_scores_do_not_depend_on_row_order(options, reduce_training):
    rows = make_purchase_rows(30, 25, row_count=200)
    rows[:, 3] //= 7
    rows = rows if "time" in options else rows[:, :2]
    expected = top_links(Edges(rows, **options), 5)
    shuffled = Edges(np.random.default_rng(0).permutation(rows), **options)
    assert Predictor(shuffled).score(expected) == approx(get_scores(expected), abs=1e-3)


@pytest.mark.parametrize(
    "query", [{}, {"per_node": True}, {"sources": NODES[::2], "targets": NODES[::3]}]
)
def test_top_is_exact_on_a_small_graph(query, reduce_training):
    actual = top_links(G, 7, "learned", **query)
    expected = find_top_by_brute_force(G, 7, "learned", **query)
    assert get_scores(actual) == approx(get_scores(expected), rel=TOLERANCE)
    assert [link[0] for link in actual[:3]] == [link[0] for link in expected[:3]]


def test_explanation_lists_common_neighbors_by_magnitude(reduce_training):
    predictor = Predictor(G, "learned")
    for u, v in [*get_pairs(predictor.top(600)[::40]), ("alone", "Valjean")]:
        explanation = predictor.explain(u, v)
        magnitudes = list(map(abs, explanation.neighbors.values()))
        assert set(explanation.neighbors) == set(nx.common_neighbors(G, u, v))
        assert magnitudes == sorted(magnitudes, reverse=True)


@pytest.mark.parametrize("budget_factor", [0, 1])
@pytest.mark.parametrize("data", [nx.gnm_random_graph(300, 1500, seed=0), PURCHASES])
def test_probabilities_sum_to_a_ninth_of_the_edges(data, budget_factor, set_thresholds):
    set_thresholds(budget_factor=budget_factor, max_split_count=8)
    predictor = Predictor(data, "learned")
    expected = predictor._model.graph.edge_count / 9
    assert sum(get_scores(predictor.top(10**6))) == approx(expected, rel=0.15)


def test_certain_links_score_near_one_and_others_near_zero():
    whole = nx.caveman_graph(30, 8)
    train, test = split_edges(whole, seed=0)
    links = top_links(train, 2 * len(test), "learned")
    assert np.mean([score for u, v, score in links if whole.has_edge(u, v)]) > 0.85
    assert sum(get_scores(links)) == approx(len(test), rel=0.15)


@needs_data
@pytest.mark.parametrize("name", ["jazz", "netscience"])
def test_top_probabilities_sum_to_the_hits_for_any_seed(name):
    whole = load_network(name)
    train, _ = split_edges(whole, seed=0)
    first, second = (top_links(train, 100, "learned", seed=seed) for seed in (0, 1))
    hit_count = sum(whole.has_edge(u, v) for u, v, _ in first)
    assert sum(get_scores(first)) == approx(hit_count, abs=8) and hit_count > 85
    assert len(set(get_pairs(first)) & set(get_pairs(second))) >= 80


def test_few_early_timestamps_do_not_collapse_probabilities(set_thresholds):
    set_thresholds(max_split_count=8)
    table = nx.to_pandas_edgelist(nx.planted_partition_graph(12, 10, 0.75, 0.02, seed=0))
    table = table.sample(frac=0.9, random_state=0)
    predictor = Predictor(Edges(table.assign(t=(np.arange(len(table)) >= 5) * 1), time="t"))
    assert predictor.training_plan.window_count == 0
    assert sum(get_scores(predictor.top(50))) > 10


def test_missing_fraction_scales_the_odds(reduce_training):
    default, half = (
        Predictor(G, "learned", missing_fraction=fraction).score(list_all_pairs(G)[::9])
        for fraction in (0.1, 0.5)
    )
    assert compute_log_odds(half) == approx(compute_log_odds(default) + np.log(9))


@pytest.mark.parametrize("fraction", [0, 1, -0.1, "0.1"])
def test_invalid_missing_fraction_is_rejected(fraction):
    with pytest.raises(ValueError, match="missing_fraction"):
        learned_index(G, missing_fraction=fraction)


@pytest.mark.parametrize("graph", [nx.Graph(), nx.path_graph(20), nx.complete_graph(12)])
def test_graph_with_too_few_edges_or_non_edges_is_rejected(graph):
    with pytest.raises(ValueError, match="dcclp_index"):
        learned_index(graph)


@pytest.mark.parametrize("mean_degree", [3, 10])
def test_random_graph_gives_chance_auc(mean_degree, reduce_training):
    graphs = [nx.gnm_random_graph(400, 200 * mean_degree, seed=seed) for seed in range(6)]
    aucs = [evaluate(graph, ["learned"], runs=1, seed=0)["learned"].auc for graph in graphs]
    assert np.mean(aucs) == approx(0.5, abs=0.04)


def test_random_times_and_weights_give_chance_auc(reduce_training):
    aucs = []
    for rng in np.random.default_rng(0).spawn(4):
        rows = np.hstack([rng.integers(300, size=(3000, 2)), rng.integers(1, 10**6, (3000, 2))])
        result = evaluate(Edges(rows, weight=2, time=3), "learned", runs=2, seed=0)
        aucs.append(result["learned"].auc)
    assert np.mean(aucs) == approx(0.5, abs=0.025)


def test_fit_does_not_depend_on_test_edges(reduce_training, monkeypatch):
    networks = []

    def record_network(*args):
        networks.append(mlp.train_mlp(*args))
        return networks[-1]._replace(linear_weights=networks[-1].linear_weights.copy())

    monkeypatch.setattr(training, "train_mlp", record_network)
    train, test = split_edges(nx.karate_club_graph(), seed=0)
    for test_edges in test[:4], test[4:]:
        evaluate(train, ["learned"], test_edges=test_edges, seed=4)
    assert len(networks) == 2 and all(map(np.array_equal, *networks))


@needs_data
def test_outperforms_tuned_dcclp_on_a_food_web():
    result = evaluate(load_network("fwfw"), ["learned", "dcclp_tuned"], runs=2, seed=0)
    assert result["learned"].auc > 0.93 > 0.85 > result["dcclp_tuned"].auc


@pytest.mark.parametrize("budget_factor", [0, 1])
@pytest.mark.parametrize("signal", ["directed", "weight", "time", "numbers", "words", "category"])
def test_signal_in_extra_data_is_found(signal, budget_factor, set_thresholds):
    set_thresholds(budget_factor=budget_factor, max_split_count=6, max_training_steps=400)
    rich, plain, test = make_planted_graph(signal)
    rich_auc, plain_auc = (
        evaluate(data, "learned", test_edges=test, include_isolated=True, seed=0)["learned"].auc
        for data in (rich, plain)
    )
    assert rich_auc > max(0.7, plain_auc + 0.05)


def test_scores_do_not_depend_on_units_of_weights_or_times(reduce_training):
    rows = RICH_GRAPH_OPTIONS[0]["data"]
    rescaled = [(u, v, weight * 0.37, 5e8 + time**3 * 60.0) for u, v, weight, time in rows]
    first, second = (top_links(Edges(each, weight=2, time=3), 20) for each in (rows, rescaled))
    assert get_pairs(first) == get_pairs(second)
    assert get_scores(first) == approx(get_scores(second), rel=1e-6)


def test_weighted_false_ignores_weights_and_keeps_directions(reduce_training):
    rows = make_purchase_rows(30, 25, row_count=200)
    predictor = Predictor(Edges(rows[:, :3], directed=True, weight=2), weighted=False)
    assert predictor.index == "learned"
    assert predictor.top(5) == top_links(Edges(rows[:, :2], directed=True), 5)


def test_default_index_depends_on_the_graph(reduce_training):
    arcs = list(nx.gnm_random_graph(30, 90, seed=0, directed=True).edges)
    assert Predictor(arcs).index == Predictor(nx.MultiGraph(arcs * 2)).index == "dcclp"
    assert top_links(nx.DiGraph(arcs), 5) == top_links(Edges(arcs, directed=True), 5, "learned")
    assert Predictor(nx.DiGraph(arcs[:9]), seed=1, weighted=False).index == "pagerank"
    assert Predictor(Edges(arcs, similarity=pd.DataFrame(np.eye(30)))).index == "learned"
    assert top_links(nx.complete_bipartite_graph(9, 9), 1) == []
    assert Predictor(Edges(nx.karate_club_graph(), weight="weight"), theta=0.1).index == "dcclp"


@pytest.mark.parametrize(
    ("kind", "budget_factor"), [("directed", 1), ("two-mode", 0), ("two-mode", 1)]
)
def test_fit_transfers_to_any_small_graph(kind, budget_factor, reduce_training, set_thresholds):
    set_thresholds(budget_factor=budget_factor, max_dense_node_count=10, max_exact_pairs=50)
    G = Edges(make_purchase_rows(30, 25, row_count=200)[:, :2], directed=True).to_networkx()
    if kind == "two-mode":
        G = Edges(list(G.edges), two_mode=True).to_networkx()
    predictor = Predictor(G)

    @settings(max_examples=25)
    @given(case=graph_cases(kind), per_node=st.booleans())
    def check_transfer(case, per_node):
        if case.G.size():
            transferred = predictor.on(case.G)
            scores = [*get_scores(transferred.top(3, per_node=per_node))]
            scores += transferred.score(list(case.G.edges)).tolist()
            assert all(0 <= score <= 1 for score in scores)

    check_transfer()
