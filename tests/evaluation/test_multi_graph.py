"""`evaluate` on a mapping of graphs."""

import math
import pickle

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from scipy import stats

from nx_dcclp import evaluate
from tests.evaluation.support import EVENT_LOG, KARATE, LES_MISERABLES

GRAPHS = {
    "karate": KARATE,
    ("a", 1): LES_MISERABLES,
    "tree": nx.balanced_tree(3, 3),
}
INDICES = {"ra": "ra", "same": ("ccn", {"epsilon": 0}), "pa": "pa"}


@pytest.fixture(scope="module")
def result():
    return evaluate(GRAPHS, INDICES, runs=3, k=10, seed=0)


def test_each_graph_equals_its_separate_evaluation(result):
    assert list(result) == list(GRAPHS)
    for name, G in GRAPHS.items():
        expected = evaluate(G, INDICES, runs=3, k=10, seed=0).to_records()
        assert result[name].to_records() == expected
        rows = [row for row in result.to_records() if row["graph"] == name]
        assert rows == [{"graph": name, **row} for row in expected]
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    pytest.importorskip("pandas")
    assert result.to_pandas().shape == (27, 8)


@pytest.mark.parametrize("metric", ["auc", "precision"])
def test_means_and_mean_ranks(result, metric):
    table = np.array(
        [[getattr(evaluation[i], metric) for i in INDICES] for evaluation in result.values()]
    )
    ranks = [[sum(row > x) + (1 + sum(row == x)) / 2 for x in row] for row in table]
    assert result.mean(metric) == approx(dict(zip(INDICES, table.mean(axis=0))))
    assert result.mean_rank(metric) == approx(dict(zip(INDICES, np.mean(ranks, axis=0))))
    assert result.mean_rank(metric)["ra"].values[1] == 1.5


def test_text_table(result):
    rows = [line.split() for line in repr(result).splitlines()]
    assert rows[0] == ["AUC", *INDICES]
    assert rows[1] == ["karate", *(f"{index.auc:.4f}" for index in result["karate"].values())]
    assert rows[4] == ["mean", *(f"{mean:.4f}" for mean in result.mean().values())]
    assert rows[5] == ["mean", "rank", *(f"{rank:.2f}" for rank in result.mean_rank().values())]
    assert "<td>mean rank</td>" in result._repr_html_()


def test_comparison_over_graphs_is_a_paired_t_test(result):
    expected = stats.ttest_rel(
        *([evaluation[i].auc for evaluation in result.values()] for i in ("ra", "pa"))
    )
    comparison = result.compare("ra", "pa")
    assert comparison.p_value == approx(expected.pvalue) and "over 3 graphs" in repr(comparison)
    assert comparison.interval == approx(tuple(expected.confidence_interval()))
    with pytest.raises(ValueError, match="one graph"):
        evaluate({"karate": KARATE}, INDICES, runs=1, seed=0).compare("ra", "pa")


def test_graphs_of_different_kinds(tmp_path):
    nx.write_edgelist(KARATE, tmp_path / "karate.txt", data=False)
    graphs = {
        "file": tmp_path / "karate.txt",
        "follows": nx.gnm_random_graph(30, 150, 0, directed=True),
        "events": nx.davis_southern_women_graph(),
        "log": EVENT_LOG,
    }
    result = evaluate(graphs, iter(["l3", "pa"]), seed=0)
    assert [evaluation.runs for evaluation in result.values()] == [10, 10, 10, 3]
    assert "on file, follows, events: mean over 10 runs\n" in repr(result)
    assert "on log: mean over 3 runs, split by time\n" in repr(result)
    assert "on log: test edges left out" in repr(result)


def test_estimates_are_marked_and_nan_is_omitted_from_the_means():
    graphs = {"small": nx.wheel_graph(9), "large": nx.barabasi_albert_graph(300, 3, seed=0)}
    indices = {"a": "ra", "b": nx.jaccard_coefficient}
    result = evaluate(graphs, indices, runs=3, max_pairs=500, seed=0)
    assert [line.count("~") for line in repr(result).splitlines()[1:5]] == [0, 2, 2, 2]
    assert result.mean()["a"].standard_error == approx(result["large"]["a"].auc.standard_error / 2)
    assert result.mean("precision") == {i: result["small"][i].precision for i in "ab"}
    with pytest.raises(ValueError, match="graph 'large': the precision@100 of 'b' is NaN"):
        result.compare("a", "b", "precision")
    large = evaluate({"large": graphs["large"]}, indices, runs=3, max_pairs=500, seed=0)
    assert math.isnan(large.mean("precision")["a"]) and math.isnan(large.mean_rank("recall")["a"])
    pytest.importorskip("tabulate")
    assert "the means and ranks leave out large" in result.to_markdown("precision")
    assert "**n/a**" not in large.to_markdown("precision")


@pytest.mark.parametrize(
    ("invalid", "error_type", "message"),
    [
        (nx.path_graph(2), ValueError, "too small"),
        (nx.DiGraph(KARATE), nx.NetworkXNotImplemented, "directed"),
        (7, TypeError, "expected a networkx graph"),
        ("no such file.csv", FileNotFoundError, "No such file"),
    ],
)
def test_invalid_graph_is_named_before_any_is_evaluated(invalid, error_type, message):
    def fail_if_called(G, pairs):
        raise AssertionError("the first graph was run")

    with pytest.raises(error_type, match=message) as error_info:
        evaluate({"good": KARATE, "bad": invalid}, [fail_if_called, "dcclp"])
    error_info.match("graph 'bad'")


def test_error_during_the_runs_names_its_graph():
    with pytest.raises(ValueError, match=r"^graph 'full': there are no non-edges"):
        evaluate({"good": KARATE, "full": nx.complete_graph(5)}, "ra")
    with pytest.raises(KeyError, match="in graph 'plain'") as error_info:
        evaluate({"plain": nx.wheel_graph(9)}, [lambda G, pairs: G.nodes[0]["club"]])
    assert error_info.value.args == ("club",)


@pytest.mark.parametrize("option", ["test_edges", "test_non_edges", "sources", "targets"])
def test_options_for_one_graph_are_rejected(option):
    with pytest.raises(ValueError, match=f"^{option} names the nodes of one graph"):
        evaluate(GRAPHS, "ra", **{option: [(0, 9)]})


def test_empty_mapping_is_rejected():
    with pytest.raises(ValueError, match="empty"):
        evaluate({}, "ra")


def test_edge_view_is_one_graph_although_it_is_a_mapping():
    assert list(evaluate(KARATE.edges, "ra", runs=1, seed=0)) == ["ra"]
