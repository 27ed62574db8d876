"""Output formats, their selection by suffix, and plots."""

import bz2
import gzip
import io
import json
import os
import sys
from pathlib import Path

import networkx as nx
import pyarrow.parquet as pq
import pytest

from nx_dcclp import Predictor, read_graph, top_links
from nx_dcclp._cli import delimited
from tests.cli.support import KARATE, PREDICT, PREDICT_OUTPUT, format_links, parse_csv

PREDICT_RECORDS = [{"source": "a", "target": "c", "score": 1.0}]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("out.csv", PREDICT_OUTPUT),
        ("out.txt", PREDICT_OUTPUT),
        ("out.2024", PREDICT_OUTPUT),
        ("out.TSV", PREDICT_OUTPUT.replace(",", "\t")),
        ("out.json", json.dumps(PREDICT_RECORDS) + "\n"),
        ("out.json --csv", PREDICT_OUTPUT),
        ("out.xls --csv", PREDICT_OUTPUT),
        ("out.csv --table", "source  target  score\na       c           1\n"),
    ],
)
def test_format_follows_flag_or_suffix(run_command, arguments, expected):
    run_command(f"{PREDICT} -o {arguments}")
    assert Path(arguments.split()[0]).read_text() == expected


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2)])
def test_compressed_output(run_command, suffix, module):
    def read_output(name):
        run_command(f"{PREDICT} -o {name}.{suffix}")
        return module.decompress(Path(f"{name}.{suffix}").read_bytes())

    assert read_output("out.csv").decode().splitlines() == PREDICT_OUTPUT.splitlines()
    assert json.loads(read_output("out.json")) == PREDICT_RECORDS
    assert pq.read_table(io.BytesIO(read_output("out.parquet"))).to_pylist() == PREDICT_RECORDS


@pytest.mark.parametrize("arguments", ["xlsx", "graphml", "gml.gz", "tex", "csv.xz", "zip --csv"])
def test_unsupported_suffix_is_rejected_before_reading(run_command, arguments):
    err = run_command(f"predict missing.csv -o out.{arguments}", status=2).err
    assert "--output cannot write" in err
    assert os.listdir() == ["path.csv"]


def test_csv_of_several_batches(run_command, monkeypatch):
    monkeypatch.setattr(delimited, "_ROWS_PER_WRITE", 4)
    assert run_command("predict karate").out == format_links(top_links(KARATE, 10))


def test_formulas_are_escaped_and_numbers_are_not(run_command):
    out = run_command("predict g.csv -i cn", g="source,target\n=1+1,m\nm,@x\nm,-5\n").out
    assert out == format_links([("'=1+1", "'@x", 1.0), ("'=1+1", -5, 1.0), ("'@x", -5, 1.0)])


@pytest.mark.parametrize("name", ["links.csv", "links.tsv", "links.csv.gz"])
def test_every_reader_undoes_the_formula_escape(run_command, name):
    run_command(f"predict g.csv -i ra -o {name}", g="from,to\n=a,b\nb,@c\n")
    assert list(read_graph(name)) == ["=a", "@c"]
    assert Predictor("g.csv", "ra").score(name).tolist() == [0.5]
    assert run_command(f"score g.csv {name} -i ra").out == format_links([("'=a", "'@c", 0.5)])
    assert run_command(f"predict g.csv -i ra --exclude {name}").out == format_links([])


@pytest.mark.parametrize("label", ["x;y", "x\ty", "x,y", 'x"y', "x\ry", "x\ny"])
def test_label_with_a_delimiter_of_any_locale_is_quoted(run_command, label):
    nx.write_gml(nx.path_graph([label, "b", "c"]), "g.gml")
    out = run_command("predict g.gml -i cn").out
    assert parse_csv(out)[1] == [label, "c", "1.0"]
    assert parse_csv(out, ";")[1] == parse_csv(out, "\t")[1] == [f"{label},c,1.0"]


@pytest.mark.parametrize("label", ["x;=1+1;", 'x;"=1', "x;'@y", "x\t-y", "x\n=1"])
def test_formula_after_a_separator_is_escaped_in_any_column(run_command, label):
    nx.write_gml(nx.path_graph(["a", "b", label]), "g.gml")
    run_command("predict g.gml -i cn -o links.csv")
    text = Path("links.csv").read_text()
    cells = [cell for delimiter in ";\t" for row in parse_csv(text, delimiter) for cell in row]
    assert not any(cell.startswith(("=", "@", "-")) for cell in cells)
    assert list(read_graph("links.csv")) == ["a", label]
    assert run_command("score g.gml links.csv -i cn").out == text


def test_score_keeps_other_columns_and_replaces_score(run_command):
    pairs = 'id,to,from,score,note,source\n007,c,a,9,"=1+1, 2",web\n008,c,a,9,-1e-05,\n'
    assert run_command("score path.csv pairs.csv -i ra", pairs=pairs).out.splitlines() == [
        "source,target,score,id,note,source_input",
        """a,c,0.5,007,"'=1+1, 2",web""",
        "a,c,0.5,008,-1e-05,",
    ]
    run_command("score path.csv pairs.csv -i ra -o scores.parquet")
    assert pq.read_table("scores.parquet")["id"].to_pylist() == ["007", "008"]


@pytest.fixture
def run_to_parquet(run_command):
    """Provide a function that returns the column types and the records of a command's output."""

    def run_to_parquet(line, **files):
        run_command(f"{line} -o out.parquet", **files)
        table = pq.read_table("out.parquet")
        return list(map(str, table.schema.types)), table.to_pylist()

    return run_to_parquet


def test_links_as_parquet(run_to_parquet):
    expected = top_links(KARATE, 10).to_arrow().drop_columns("rank").to_pylist()
    assert run_to_parquet("predict karate") == (["int64", "int64", "double"], expected)
    assert run_to_parquet("predict karate -k 0") == (["string", "string", "double"], [])


@pytest.mark.parametrize("label", ["=1+1", "李", str(2**70)])
def test_parquet_keeps_text_of_labels(run_to_parquet, label):
    _, records = run_to_parquet("predict g.csv -i cn", g=f"from,to\n{label},1\n1,2\n")
    assert records[0]["source"] == label


def test_parquet_column_of_mixed_types_is_text(run_to_parquet):
    types, records = run_to_parquet("explain karate 0 33 -i cn")
    assert types == ["string", "string", "double"]
    assert {"kind": "neighbor", "name": "8", "value": 1.0} in records


@pytest.fixture
def run_on_terminal(run_command, monkeypatch):
    """Provide a function that returns the lines that a terminal with `encoding` would show."""

    def run_on_terminal(line, encoding, **files):
        terminal = io.TextIOWrapper(io.BytesIO(), encoding)
        terminal.isatty = lambda: True
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", terminal)
            run_command(line, **files)
        return terminal.buffer.getvalue().decode(encoding).splitlines()

    return run_on_terminal


def test_terminal_gets_ascii_fallbacks_of_equal_width(run_on_terminal):
    line = "evaluate karate -i ra --runs 2"
    rows = run_on_terminal(line, "utf-8")[:2]
    assert " ± " in rows[1]
    assert run_on_terminal(line, "ascii")[:2] == [row.replace(" ± ", "+/-") for row in rows]


def test_terminal_gets_a_table_with_escapes_for_unencodable_labels(run_on_terminal):
    assert run_on_terminal("predict g.csv -i cn", "cp1252", g="from,to\n李é≤,b\nb,😀\n") == [
        "source     target      score",
        r"\u674eé<=  \U0001f600      1",
    ]
    (document,) = run_on_terminal("predict g.csv -i cn --json", "cp1252")
    assert json.loads(document) == [{"source": "李é≤", "target": "😀", "score": 1.0}]


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("predict path.csv -i ra --plot", "1 predicted link, 3 nodes"),
        ("tune florentine --plot", "validation AUC"),
        ("evaluate karate davis -i l3 --runs 1 --plot", "davis"),
        ("evaluate karate -i ra --runs 1 --plot-roc", "false positive rate"),
        ("evaluate karate -i ra --runs 1 --plot-pr", "recall"),
        ("evaluate karate -i learned --runs 1 --plot-calibration", "predicted probability"),
    ],
)
def test_plot_option_saves_its_plot(run_command, line, expected_text):
    pytest.importorskip("matplotlib")
    run_command(f"{line} plot.svg")
    assert expected_text in Path("plot.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("label", "suffix", "expected"),
    [
        ("a", "txt", "needs a suffix such as .png"),
        ("a", "pgf", "cannot be rendered"),
        (r"\input{a}", "pgf", "TeX would interpret the label"),
    ],
)
def test_plot_that_cannot_be_saved_gives_one_line(
    run_command, monkeypatch, label, suffix, expected
):
    pytest.importorskip("matplotlib")
    monkeypatch.setenv("PATH", "")  # so that there is no TeX
    line = f"predict g.csv -i cn -q --plot plot.{suffix}"
    err = run_command(line, status=1, g=f"from,to\n{label},b\nb,c\n").err
    assert expected in err and err.count("\n") == 1
    assert sorted(os.listdir()) == ["g.csv", "path.csv"]
