"""`predict`, `score`, `explain`, `fit` and `tune` agree with the library, and fail in one line."""

import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import networkx as nx
import pytest

from nx_dcclp import Edges, Predictor, top_links, tune_dcclp
from nx_dcclp._cli import fitting, main
from tests.cli.support import KARATE, PREDICT_OUTPUT, format_links, parse_csv
from tests.support import ROOT, run_python


def test_predict_writes_csv_to_stdout_and_summary_to_stderr(run_command):
    out, err = run_command("predict g.csv --top 2 -i ra", g="from,to\na,b\nb,c\nc,b\nc,c\nc,d\n")
    assert out == "source,target,score\na,c,0.5\nb,d,0.5\n"
    assert err == (
        "g.csv: 4 nodes, 3 edges, undirected; columns 'from' and 'to'; "
        "dropped 1 self-loop, 1 repeated edge\n"
    )


def test_predict_passes_query_options(run_command):
    line = "predict karate -k 2 --per-node --source 0 --source 5 --targets-from t.csv --alpha 1"
    expected = top_links(KARATE, 2, per_node=True, sources=[0, 5], targets=[9, 30, 33], alpha=1)
    assert run_command(line, t="9\n\n 30\r\n33\n").out == format_links(expected)


def test_tuning_uses_seed_0_by_default(run_command):
    result = tune_dcclp(KARATE, seed=0)
    expected_links = top_links(KARATE, 10, **result.params)
    assert run_command("predict karate --tune").out == format_links(expected_links)
    expected_record = result.params | {"validation_auc": result.auc}
    assert json.loads(run_command("tune karate --json").out) == expected_record


def test_tune_passes_its_options(run_command):
    result = tune_dcclp(KARATE, objective="training", seed=3, sources=[0, 1], closeness="paper")
    line = "tune karate --objective training --seed 3 --source 0 --source 1 --closeness paper"
    assert run_command(line).out == f"{result}\n"


def test_learned_takes_seed_and_no_weighted(run_command):
    out = run_command("predict karate --weight weight -i learned --no-weighted --seed 3").out
    expected = top_links(Edges(KARATE, weight="weight"), 10, "learned", weighted=False, seed=3)
    assert out == format_links(expected)


@pytest.mark.usefixtures("write_event_log")
@pytest.mark.parametrize(
    ("flags", "index", "parameters"),
    [
        ("--time day --missing-fraction 0.2", "learned", {"missing_fraction": 0.2, "seed": 0}),
        ("--directed --weight count --no-weighted", "learned", {"weighted": False, "seed": 0}),
        ("--directed --keep-connected --seed 4", "learned", {"keep_connected": True, "seed": 4}),
        ("--weight count --no-weighted", "dcclp", {"weighted": False}),
    ],
)
def test_default_index_receives_parameters(run_command, monkeypatch, flags, index, parameters):
    calls = []

    def record_call(graph, index, **keywords):
        calls.append((index, keywords))
        return Predictor(graph, "cn")

    monkeypatch.setattr(fitting, "Predictor", record_call)
    err = run_command(f"predict log.csv -j 1 {flags}").err
    ((actual_index, keywords),) = calls
    assert actual_index == index
    assert keywords.items() >= (parameters | {"n_jobs": 1}).items()
    assert ("index: learned" in err) == (index == "learned")


@pytest.mark.parametrize("header", ["", "Source,Target\n"])
def test_score_keeps_order_and_duplicates(run_command, header):
    out = run_command("score path.csv pairs.csv -i cn", pairs=header + "c,a\na,c\na,c\n").out
    assert out == format_links([("c", "a", 1.0), ("a", "c", 1.0), ("a", "c", 1.0)])


def test_explain_as_json_has_exactly_the_public_fields(run_command):
    document = json.loads(run_command("explain karate 2 33 --json").out)
    assert list(document) == ["u", "v", "index", "score", "terms", "neighbors", "paths", "notes"]
    assert document["terms"] == Predictor(KARATE).explain(2, 33).terms


def test_explain_as_csv(run_command):
    assert parse_csv(run_command("explain path.csv a c -i cn --csv").out) == [
        ["kind", "name", "value"],
        ["score", "cn", "1.0"],
        ["term", "common neighbors", "1.0"],
        ["neighbor", "b", "1.0"],
        ["path", "a - b - c", ""],
    ]


@pytest.mark.usefixtures("write_event_log")
def test_saved_model_replaces_its_graph(run_command):
    run_command("fit log.csv --directed -i lp --epsilon 0.5 -o model")
    edges = Edges("log.csv", directed=True)
    expected = top_links(edges, 6, "lp", epsilon=0.5)
    assert run_command("predict model -k 6").out == format_links(expected)
    assert run_command("predict model -k 6 -i lp").out == format_links(expected)
    assert run_command("predict model -i ra").out == format_links(top_links(edges, 10, "ra"))
    refitted = top_links(edges, 10, "lp", epsilon=0.1)
    assert run_command("predict model --epsilon 0.1").out == format_links(refitted)

    run_command("predict model -k 4 -o shown.csv")
    assert run_command("predict model -k 2 --exclude shown.csv").out == format_links(expected[4:])
    assert "--weight is for data" in run_command("predict model --weight count", status=2).err
    Path("model").write_bytes(Path("model").read_bytes()[:-50])
    assert "damaged" in run_command("predict model", status=1).err


@pytest.mark.filterwarnings("default")
def test_refit_warning_is_one_line(run_command):
    shutil.copy(ROOT / "tests/models/format-1/plain-dcclp_tuned.model", "tuned")
    shutil.copy(ROOT / "tests/models/format-1/plain-learned.model", "learned")
    assert run_command("predict tuned -q").err == ""
    (line,) = run_command("predict learned -q").err.splitlines()
    assert line.startswith("nx-dcclp: warning: learned: a 'learned' fit of format 1 is refitted")


@pytest.mark.parametrize(
    ("line", "status", "expected"),
    [
        ("predict nothing.csv", 1, "no such file"),
        ("predict .", 1, "directory"),
        ("predict empty.csv", 1, "empty"),
        ("predict binary", 1, "binary"),
        ("predict short.csv", 1, "line 3"),
        ("predict path.csv --source z", 1, "'z' is not in path.csv"),
        ("predict path.csv --sources-from short.csv", 1, "short.csv: line 1"),
        ("predict path.csv --alpha 2", 1, "alpha"),
        ("predict path.csv -i ra --theta 1", 1, "no parameter 'theta'"),
        ("predict path.csv -i learned", 1, "too small"),
        ("predict path.csv -o missing/out.csv", 1, "missing/out.csv: No such file"),
        ("explain path.csv a a", 1, "Self loops"),
        ("score path.csv typo.csv", 1, "'x' is not in path.csv"),
        ("score path.csv nothing", 1, "nothing: No such file"),
        ("predict path.csv --directed -i jaccard", 1, "with --no-directed"),
        ("predict path.csv --directed --two-mode", 1, "either --directed or --two-mode"),
        ("predict davis -i ra", 1, '"l3", "ease" or "learned"'),
        ("predict path.csv --weight cost", 1, "'cost'"),
        ("fit path.csv", 2, "--output"),
        ("predict path.csv --unknown", 2, "--unknown"),
        ("predict path.csv -i unknown", 2, "'unknown'"),
        ("predict path.csv --tune --alpha 1", 2, "--tune"),
        ("predict path.csv --tune -i ra", 2, "--tune"),
    ],
)
def test_invalid_input_gives_one_line(run_command, line, status, expected):
    Path("binary").write_bytes(b"\x89PNG\0\xff")
    files = {"empty": "", "short": "1 2\n2 3\n4\n", "typo": "a,x\na,c\n"}
    out, err = run_command(f"{line} -q", status, **files)
    assert out == ""
    assert err.startswith("nx-dcclp: error: ") and err.count("\n") == 1
    assert expected in err


def test_option_values_are_not_expanded_on_windows(monkeypatch, capsys):
    Path("edges.txt").write_text("a~b\nb~c\n")
    monkeypatch.setattr(
        sys, "argv", ["nx-dcclp", "predict", "edges.txt", "-i", "cn", "--delimiter", "~"]
    )
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    with pytest.raises(SystemExit):
        main()
    assert capsys.readouterr().out == PREDICT_OUTPUT


def test_file_is_not_converted_to_networkx(run_command, monkeypatch):
    monkeypatch.setattr(nx.Graph, "__init__", None)
    assert len(parse_csv(run_command("predict path.csv").out)) == 2


def test_commands_import_only_what_they_use():
    code = """
import contextlib, sys
from nx_dcclp._cli import main

for line, module in [("predict --help", "numba"), ("predict karate", "pyarrow")]:
    with contextlib.suppress(SystemExit):
        main(line.split())
    assert module not in sys.modules and "matplotlib" not in sys.modules, line
"""
    assert "source,target,score" in run_python(code)
