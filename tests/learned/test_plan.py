"""The choice of families and splits."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from nx_dcclp import Edges, Predictor, TrainingPlan, evaluate
from nx_dcclp._learned.plan import build_plan
from tests.kinds import RICH_GRAPH_OPTIONS, make_planted_graph
from tests.learned.support import LES_MISERABLES, PURCHASES, build_context


def plan_random_graph(edge_count, mean_degree=10):
    rows = np.random.default_rng(0).integers(2 * edge_count // mean_degree, size=(edge_count, 2))
    return build_plan(build_context(Edges(rows, two_mode=False)), is_temporal=False)


def test_training_plan_describes_the_fit(reduce_training):
    plan = Predictor(Edges(**RICH_GRAPH_OPTIONS[1])).training_plan
    assert isinstance(plan, TrainingPlan)
    assert {"directions", "times", "attributes", "similar_nodes"} < set(plan.families)
    assert {"agreement/club", "rank/age[source]", "has_reverse_arc"} < set(plan.feature_names)
    assert (plan.split_count, plan.window_count, plan.cold_start_split_count) == (3, 2, 3)
    assert "families: attributes, degrees" in str(plan)
    assert Predictor(LES_MISERABLES).training_plan is None


def test_larger_graphs_get_fewer_splits_and_cheaper_families():
    plans = [plan_random_graph(edge_count) for edge_count in (1000, 30_000, 500_000)]
    assert [plan.omitted_families for plan in plans] == [(), ("ease",), ("ease", "walks")]
    assert plans[0].split_count == 30 > plans[1].split_count > plans[2].split_count == 1
    assert plans[2].held_out_edge_count == 20_000


@pytest.mark.parametrize(("skew", "expected"), [(1, {"paths"}), (5, {"svd", "item_knn"})])
def test_only_hubs_cost_a_large_two_mode_graph_its_paths(skew, expected):
    users, items = np.random.default_rng(0).random((2, 400_000))
    coordinates = (users * 40_000).astype(int), (items**skew * 20_000).astype(int)
    context = build_context(sparse.csr_array((np.ones(len(users)), coordinates)))
    assert set(build_plan(context, False).families) == {"degrees", *expected}


def test_one_mode_graph_keeps_its_cheapest_structural_family(set_thresholds):
    set_thresholds(budget_factor=0, max_split_count=5)
    G = nx.random_geometric_graph(150, 0.4, seed=0)
    assert Predictor(G, "learned").training_plan.families == ("degrees", "ease")
    assert evaluate(G, "learned", runs=1, seed=0)["learned"].auc > 0.97
    assert plan_random_graph(5000).families == ("degrees", "paths")


def test_large_timed_graph_learns_from_its_last_window_alone(set_thresholds):
    set_thresholds(target_positive_count=150)
    timed, _, test = make_planted_graph("time")
    plan = Predictor(timed).training_plan
    assert (plan.window_count, plan.split_count) == (1, 0)
    assert evaluate(timed, "learned", test_edges=test, seed=0)["learned"].auc > 0.7


def test_much_larger_graph_is_refitted_with_a_warning(reduce_training, set_thresholds):
    predictor = Predictor(PURCHASES, missing_fraction=0.3)
    set_thresholds(budget_factor=0)
    with pytest.warns(UserWarning, match="too large for the feature family") as caught:
        transferred = predictor.on(PURCHASES)
    assert caught[0].filename == __file__
    assert transferred.top(5) == Predictor(PURCHASES, missing_fraction=0.3).top(5)
    assert "svd" in transferred.training_plan.families
