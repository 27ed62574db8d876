"""The White Shark Optimizer and `tune_dcclp`."""

from math import sqrt

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import Bounds

from nx_dcclp import Predictor, evaluate, split_edges, tune_dcclp, white_shark_optimize
from nx_dcclp._splitting.task import Task

KARATE = nx.karate_club_graph()


def add_penalties(cost, *constraints):
    return cost + 1e6 * sum(max(0, violation) for violation in constraints)


def compute_truss_cost(x):
    a, b = x.tolist()
    area = sqrt(2) * a * a + 2 * a * b
    if area == 0:
        return np.inf
    stresses = (sqrt(2) * a + b) / area, b / area, 1 / (sqrt(2) * b + a)
    return add_penalties(100 * (2 * sqrt(2) * a + b), *(2 * stress - 2 for stress in stresses))


def compute_spring_cost(x):
    d, D, N = x.tolist()
    if d == D:
        return np.inf
    shear = (4 * D * D - d * D) / (12566 * (D * d**3 - d**4)) + 1 / (5108 * d * d)
    limits = 1 - D**3 * N / (71785 * d**4), shear - 1, 1 - 140.45 * d / (D * D * N)
    return add_penalties((N + 2) * D * d * d, *limits, (d + D) / 1.5 - 1)


@pytest.mark.parametrize(
    ("func", "bounds", "population", "maxiter", "expected"),
    [
        (compute_truss_cost, [(0, 1)] * 2, 200, 500, approx(263.8958, abs=1e-4)),
        (
            compute_spring_cost,
            [(0.05, 2), (0.25, 1.3), (2, 15)],
            200,
            500,
            approx(0.012665, abs=1e-6),
        ),
        (lambda x: x @ x, [(-100, 100)] * 30, 30, 1000, approx(0, abs=1e-10)),
    ],
    ids=["truss", "spring", "sphere"],
)
def test_optimizer_reaches_published_optima(func, bounds, population, maxiter, expected):
    options = {"population": population, "maxiter": maxiter}
    minima = [white_shark_optimize(func, bounds, seed=seed, **options).fun for seed in range(5)]
    assert np.median(minima) == expected


@given(seed=st.integers(0, 999), low=st.floats(-9, 9), width=st.floats(0, 9))
def test_optimizer_stays_in_bounds_and_reports_the_minimum(seed, low, width):
    points = []

    def func(x, shift):
        points.append(x.copy())
        value = float(np.sin(5 * x).sum() + shift)
        x[:] = 99  # an objective that overwrites x must not affect the optimizer
        return value

    box = Bounds([low, 0], [low + width, 1])
    result = white_shark_optimize(func, box, args=(2,), population=5, maxiter=10, seed=seed)
    assert len(points) == result.nfev and (box.lb <= points).all() and (points <= box.ub).all()
    assert result.fun == min(func(x, 2) for x in points[:]) == func(result.x, 2)
    assert (np.diff(result.history) <= 0).all()


@pytest.mark.parametrize("bounds", [[], [(1, 0)], [(0, np.inf)], [0, 1], [(0, None)], "ab"])
def test_invalid_bounds_raise_value_error(bounds):
    with pytest.raises(ValueError, match="bounds"):
        white_shark_optimize(sum, bounds)


def test_nan_objective_raises_value_error():
    with pytest.raises(ValueError, match="NaN"):
        white_shark_optimize(lambda x: np.nan, [(0, 1)])


def test_training_objective_is_the_auc_of_present_edges():
    tuned = tune_dcclp(KARATE, objective="training", closeness="paper", seed=0)
    score = Predictor(KARATE, **tuned.params).score
    differences = np.subtract.outer(score(KARATE.edges), score(nx.non_edges(KARATE))).round(11)
    assert tuned.auc == approx((np.sign(differences).mean() + 1) / 2)
    assert tuned.params["closeness"] == "paper" and "not a test score" in repr(tuned)


def test_tuned_auc_is_near_the_maximum_of_a_grid():
    tuned = tune_dcclp(nx.les_miserables_graph(), seed=0)
    alphas = [*np.linspace(0, 1, 11), 1e-4, 1e-3, 1e-2]
    grid = [tuned.auc_at(a, t) for a in alphas for t in [0, *np.geomspace(1e-7, 0.1, 25)]]
    assert tuned.auc == tuned.history[-1] == tuned.auc_at(tuned.alpha, tuned.theta)
    assert tuned.auc >= max(grid) - 0.001


def test_tuned_parameters_are_independent_of_test_edges():
    train, test = split_edges(KARATE, 0.2, seed=0)
    a, b = (
        evaluate(train, ["dcclp_tuned"], test_edges=edges, seed=5)["dcclp_tuned"]
        for edges in (test[:5], test[5:])
    )
    assert a.params == b.params and a.auc != b.auc


@pytest.mark.parametrize("index", ["dcclp_tuned", "learned", "ease"])
def test_fit_inside_evaluate_uses_only_the_training_graph(index, monkeypatch):
    """Whatever is held out of a graph while fitting, that graph must lack the test edges."""
    edge_counts = []
    hold_out_pairs = Task.hold_out_pairs

    def record_edge_count(task, test):
        edge_counts.append(task.graph.edge_count)
        return hold_out_pairs(task, test)

    monkeypatch.setattr(Task, "hold_out_pairs", record_edge_count)
    evaluate(KARATE, [index], runs=1, seed=0)
    outer, *inner = edge_counts
    assert outer == 78 and set(inner) == {70}


def test_evaluate_tunes_as_tune_dcclp_does_on_the_training_graph():
    training_graphs = []

    def record_training_graph(train, pairs):
        training_graphs.append(train)
        return nx.jaccard_coefficient(train, pairs)

    result = evaluate(
        KARATE,
        {"tuned": ("dcclp_tuned", {"seed": 3}), "recorder": record_training_graph},
        runs=2,
        seed=0,
    )
    assert list(result["tuned"].params) == [
        tune_dcclp(train, seed=3).params for train in training_graphs
    ]


def test_the_tuned_index_is_dcclp_with_tuned_parameters():
    tuned = tune_dcclp(KARATE, seed=1, theta_max=0.01)
    minima = Predictor(KARATE, "dcclp_tuned", seed=1, theta_max=0.01).top(20)
    assert minima == Predictor(KARATE, **tuned.params).top(20) != Predictor(KARATE).top(20)


@pytest.mark.parametrize(
    ("G", "options", "message"),
    [
        (nx.complete_graph(5), {}, "no non-edges"),
        (nx.path_graph(3), {}, "too small"),
        (nx.path_graph(30), {"keep_connected": True}, "only 0 can be removed"),
        (KARATE, {"closeness": dict.fromkeys(KARATE, 1)}, "leak"),
        (KARATE, {"objective": "test"}, "objective"),
    ],
)
def test_invalid_input_raises_value_error(G, options, message):
    with pytest.raises(ValueError, match=message):
        tune_dcclp(G, **options)
