"""The command `evaluate` agrees with the function."""

import json
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest

from nx_dcclp import Edges, Predictor, evaluate
from nx_dcclp._cli import evaluation
from tests.cli.support import KARATE, parse_csv

LES_MISERABLES = nx.les_miserables_graph()


@pytest.fixture
def get_indices(run_command, monkeypatch):
    """Provide a function that returns the parameters of each index that a command evaluates."""
    calls = []

    def record_call(graph, indices, **options):
        calls.append(dict(indices.values()))
        return evaluate(KARATE, ["cn"], runs=1)

    def get_indices(arguments):
        run_command(f"evaluate {arguments}")
        return calls.pop()

    monkeypatch.setattr(evaluation, "evaluate", record_call)
    return get_indices


def test_records_as_json_csv_and_parquet(run_command):
    line = "evaluate karate -i ra -i lp --epsilon 0.5 --runs 2"
    result = evaluate(KARATE, {"ra": "ra", "lp": ("lp", {"epsilon": 0.5})}, runs=2, seed=0)
    expected = [{"graph": "karate", **record} for record in result.to_records()]
    assert json.loads(run_command(f"{line} --json").out) == expected
    header, *rows = parse_csv(run_command(f"{line} --csv").out)
    assert header == list(expected[0])
    assert rows == [list(map(str, record.values())) for record in expected]
    run_command(f"{line} -o out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == expected


@pytest.mark.usefixtures("write_event_log")
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--per-node -k 3", {"per_node": True, "k": 3}),
        ("--split random --runs 2 --seed 5", {"split": "random", "runs": 2, "seed": 5}),
        ("--test-fraction 0.2", {"test_fraction": 0.2}),
        ("--split random --source 1", {"split": "random", "sources": [1]}),
        ("--fold-count 3", {"fold_count": 3}),
        ("--split source --runs 2", {"split": "source", "runs": 2}),
        ("--split target --fold-count 2", {"split": "target", "fold_count": 2}),
    ],
)
def test_split_options_are_passed(run_command, flags, options):
    edges = Edges("log.csv", time="day", directed=True)
    expected = evaluate(edges, ["ra"], **{"seed": 0} | options)
    assert (
        run_command(f"evaluate log.csv --time day --directed -i ra {flags}").out == f"{expected}\n"
    )


@pytest.mark.parametrize(
    ("flags", "is_left_out"),
    [
        ("", True),
        ("--include-isolated", False),
        ("--keep-connected", False),
        ("--fold-count 2", False),
        ("--fold-count 2 --no-include-isolated", True),
    ],
)
def test_isolated_nodes(run_command, flags, is_left_out):
    assert ("left out" in run_command(f"evaluate florentine -i ra {flags}").out) == is_left_out


def test_given_test_edges_and_non_edges(run_command):
    files = {"g": "a,b\nb,c\nc,d\n", "test": "source,target\na,c\na,z\n", "negatives": "a,d\n"}
    line = "evaluate g.csv -i cn --test-edges test.csv"
    assert json.loads(run_command(f"{line} --json", **files).out)[0]["auc"] == 0.75
    options = {"test_edges": ["ac", "az"], "test_non_edges": ["ad"]}
    expected = evaluate("g.csv", ["cn"], **options)
    assert run_command(f"{line} --test-non-edges negatives.csv").out == f"{expected}\n"


def test_each_test_edge_has_its_own_negatives(run_command):
    nx.write_edgelist(nx.path_graph(10), "g.txt", data=False)
    # (0, 2) outscores its negatives, (0, 5) ranks last, and (0, 99) is left out.
    files = {"test": "0,2\n0,99\n0,5\n", "negatives": "0,3\n0,4\n99,1\n99,2\n5,3\n5,7\n"}
    line = "evaluate g.txt -i cn --test-edges test.csv --test-non-edges negatives.csv --json"
    (record,) = json.loads(run_command(f"{line} --negatives-per-edge 2", **files).out)
    assert record["mrr"] == pytest.approx((1 + 1 / 3) / 2)
    assert "has 6 pairs, but 3 test" in run_command(f"{line} --negatives-per-edge 3", status=1).err


@pytest.mark.usefixtures("write_event_log")
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "dcclp dcclp_tuned learned ra aa l3"),
        ("--directed", "learned ra aa l3 pagerank ease"),
        ("--two-mode", "dcclp dcclp_tuned learned l3 pagerank ease"),
        ("--time day --split random --runs 10", "dcclp dcclp_tuned learned ra aa l3"),
    ],
)
def test_default_indices_are_those_that_apply(get_indices, flags, expected):
    assert list(get_indices(f"log.csv {flags}")) == expected.split()


def test_default_indices_of_a_small_graph_omit_learned(run_command):
    out, err = run_command("evaluate florentine --runs 1")
    assert out == f"{evaluate(nx.florentine_families_graph(), runs=1, seed=0)}\n"
    assert "learned is omitted" in err


def test_parameter_reaches_each_default_index_that_takes_it(get_indices):
    indices = get_indices("karate --no-weighted")
    assert indices["learned"] == indices["ra"] == {"weighted": False}
    assert indices["l3"] == {}


def test_parameters_of_a_saved_model_apply_to_its_index(get_indices):
    Predictor(KARATE, "tpsr3", theta=0.3).save("model")
    assert get_indices("model -i tpsr3 -i dcclp") == {"tpsr3": {"theta": 0.3}, "dcclp": {}}
    assert get_indices("model")["tpsr3"] == {"theta": 0.3}
    assert get_indices("model -i tpsr3 --theta 0.2") == {"tpsr3": {"theta": 0.2}}
    Predictor(KARATE, "ease", penalty=5, seed=7).save("model")
    assert get_indices("model -i ease") == {"ease": {"penalty": 5}}
    Predictor(nx.davis_southern_women_graph(), "jaccard").save("model")
    assert "jaccard" not in get_indices("model")  # it is 0 for all pairs across the sides


def test_closeness_mapping_of_a_saved_model_is_ignored(run_command):
    Predictor(KARATE, closeness=dict.fromkeys(KARATE, 0.5)).save("model")
    out, err = run_command("evaluate model -i dcclp --runs 1")
    assert out == run_command("evaluate karate -i dcclp --runs 1").out
    assert "warning: the model's closeness is ignored" in err


def test_baseline_is_evaluated_and_compared(run_command):
    line = "evaluate les_miserables -i pa -i aa --baseline ra --runs 3"
    result = evaluate(LES_MISERABLES, ["pa", "aa", "ra"], runs=3, seed=0)
    comparison = result.compare("pa", "ra")
    out = run_command(line).out
    assert out.startswith(f"{result}\n\nagainst ra")
    expected_row = ["pa", f"{comparison.difference:+.4f}", f"{comparison.p_value:.2g}", "yes"]
    assert out.splitlines()[-3].split() == expected_row
    records = {record["index"]: record for record in json.loads(run_command(f"{line} --json").out)}
    assert records["pa"]["auc_p_value"] == comparison.p_value
    assert records["pa"]["auc_significant"] is True
    assert records["ra"]["auc_significant"] is None


def test_baseline_significance_is_corrected_for_all_tests(run_command, monkeypatch):
    monkeypatch.setattr(
        "nx_dcclp._evaluation.significance.PairedDifference.compute_p_value", lambda self: 0.04
    )
    line = "evaluate karate -i pa --baseline ra --runs 1"
    assert " yes\n" in run_command(line).out
    assert " yes\n" not in run_command(f"{line} -i cn").out
    assert " yes\n" not in run_command(f"{line} florentine").out


def test_latex_and_markdown(run_command):
    for module in "jinja2", "tabulate":
        pytest.importorskip(module)
    graphs = {"karate": KARATE, "les_miserables": LES_MISERABLES}
    results = evaluate(graphs, ["pa", "ra"], runs=2, seed=0)
    options = "-i pa --baseline ra --runs 2"
    out = run_command(f"evaluate karate les_miserables {options} --latex").out
    assert out == results.to_latex(baseline="ra")
    run_command(f"evaluate karate {options} -o table.md")
    assert Path("table.md").read_text("utf-8") == results["karate"].to_markdown(baseline="ra")


def test_missing_export_dependency_fails_before_reading(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "'pandas' extra" in run_command("evaluate missing.csv --latex", status=1).err


def test_wildcard_is_expanded(run_command):
    for name in "b.txt", "a.txt":
        np.savetxt(name, list(KARATE.edges), "%d")
    first, second = run_command("evaluate *.txt -i ra --runs 1").out.split("\n\n")
    assert first.startswith("a.txt\nindex") and second.startswith("b.txt\nindex")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-i ra --alpha 1", "none of the chosen indices takes --alpha"),
        ("-i ra --baseline ra", "--baseline needs another --index"),
        ("--negatives-per-edge 2", "needs --test-non-edges"),
        ("--test-non-edges path.csv", "--test-non-edges needs the --test-edges"),
        ("--fold-count 5 --split time", "--fold-count cannot be combined with --split time"),
        ("--split source --keep-connected", "--split source cannot be combined with --keep-conn"),
        ("davis --plot-roc roc.png", "take one graph"),
    ],
)
def test_conflicting_options_are_a_usage_error(run_command, arguments, expected):
    assert expected in run_command(f"evaluate karate {arguments}", status=2).err


def test_progress_is_shown_only_on_a_terminal(run_command, monkeypatch):
    line = "evaluate karate -i ra --runs 2"
    assert "runs:" not in run_command(line).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "runs:" in run_command(line).err
    assert run_command(f"{line} -q").err == ""
