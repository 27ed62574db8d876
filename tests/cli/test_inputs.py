"""The read options, and the files of nodes and pairs."""

import json
import os
import re
from contextlib import ExitStack
from pathlib import Path

import networkx as nx
import pytest

from nx_dcclp import Edges, Predictor, top_links
from nx_dcclp._data import later_tables
from tests.cli.support import PREDICT_OUTPUT, format_links, parse_csv

PURCHASES = "shopper,article\n1,1\n1,2\n2,2\n2,3\n3,3\n3,1\n3,4\n"


@pytest.mark.usefixtures("write_event_log")
@pytest.mark.parametrize(
    ("flags", "options", "index"),
    [
        ("--directed --weight count -i ra", {"directed": True, "weight": "count"}, "ra"),
        ("--two-mode -i l3", {"two_mode": True}, "l3"),
        ("--weight 2 --no-weighted", {}, "dcclp"),
        ("--columns 1,0 -i ra", {"columns": (1, 0)}, "ra"),
    ],
)
def test_read_options_are_passed_to_edges(run_command, flags, options, index):
    expected = top_links(Edges("log.csv", **options), 2, index, per_node=True)
    assert run_command(f"predict log.csv -k 2 --per-node {flags}").out == format_links(expected)


@pytest.mark.parametrize(
    ("text", "flag", "summary"),
    [
        (PURCHASES, "--two-mode", "7 nodes, 7 edges, two-mode"),
        ("from,to,class\na,b,1\nb,c,0\nc,d,1\n", "--where class=1", "4 nodes, 2 edges"),
        ("from,to,is real\na,b,1\nb,c,0\nc,d,1\n", "--where 'is real'=1", "4 nodes, 2 edges"),
        ("from,to\n1,2\n2,NULL\n2,3\n", "--drop-missing", "3 nodes, 2 edges"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "--format matrix", "3 nodes, 2 edges"),
    ],
)
def test_error_names_the_flag_that_resolves_it(run_command, text, flag, summary):
    message = run_command("predict graph.csv -i l3", status=1, graph=text).err
    assert flag in message and "Edges(" not in message
    assert run_command(f"predict graph.csv -i l3 {flag}").err.startswith(f"graph.csv: {summary}")


def test_where_is_repeatable(run_command):
    text = "from,to,layer,year\na,b,x,1\nb,c,y,1\nc,d,z,1\nd,e,x,2\n"
    flags = "--where layer=x --where layer=y --where year=1"
    assert "3 nodes, 2 edges" in run_command(f"predict graph.csv {flags}", graph=text).err
    assert "COLUMN=VALUE" in run_command("predict graph.csv --where layer", status=2).err


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("predict arcs.gml", "directed"),
        ("predict arcs.gml -i cn", "directed"),
        ("evaluate arcs.gml -i ra --runs 1", "directed"),
        ("predict arcs.gml -i cn --no-directed", "undirected"),
        ("predict arcs.gml -i jaccard", "undirected"),
        ("predict arcs.gml --alpha 0.5", "undirected"),
        ("predict arcs.gml --tune", "undirected"),
        ("evaluate arcs.gml -i ra -i dcclp --runs 1", "undirected"),
        ("tune arcs.gml", "undirected"),
        ("predict davis -i l3", "two-mode"),
        ("predict Karate-Club --encoding cp1252", "undirected"),
    ],
)
def test_first_line_states_the_kind_of_graph(run_command, line, kind):
    nx.write_gml(nx.DiGraph(list(nx.florentine_families_graph().edges)), "arcs.gml")
    assert re.match(rf"\S+: \d+ nodes, \d+ edges, {kind}\b", run_command(line).err)


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("variant", ["ANN", "Ann.", "Ａｎｎ"])
def test_similar_labels_are_distinct_nodes_with_a_warning(run_command, variant):
    out, err = run_command("predict g.csv -q -i cn", g=f"from,to\nAnn,Bob\nBob,{variant}\n")
    assert parse_csv(out)[1] == ["Ann", variant, "1.0"]
    assert err.startswith(f"nx-dcclp: warning: g.csv: 'Ann' and '{variant}' are read as two nodes")


def test_saved_model_states_its_kind_and_matches_pairs_by_name(run_command):
    run_command("fit graph.csv --two-mode -i l3 -o model", graph=PURCHASES)
    out, err = run_command("score model pairs.csv", pairs="store,article,shopper\n9,4,1\n9,1,2\n")
    scores = Predictor(Edges("graph.csv", two_mode=True), "l3").score([(1, 4), (2, 1)])
    assert out == "source,target,score,store\n1,4,{},9\n2,1,{},9\n".format(*scores)
    assert "two-mode" in err.splitlines()[0]


def test_shared_labels_are_resolved_left_then_right(run_command):
    line = "score graph.csv pairs.csv --two-mode -i l3"
    out = run_command(line, graph=PURCHASES, pairs="1,1\n1,3\n3,2\n").out
    expected = Predictor(Edges("graph.csv", two_mode=True), "l3").score([(1, 1), (1, 3), (3, 2)])
    assert [float(row[2]) for row in parse_csv(out)[1:]] == expected.tolist()
    assert "4 is not on the left in" in run_command(line, 1, pairs="1,4\n4,1\n").err.replace(
        "'", ""
    )


def test_handle_unknown(run_command):
    assert "node '99'" in run_command("score karate pairs.csv", 1, pairs="0,99\n0,9\n").err
    out = run_command("score karate pairs.csv -i cn --json --handle-unknown ignore").out
    assert [record["score"] for record in json.loads(out)] == [None, 1]

    expected = run_command("predict karate --source 0").out
    line = "predict karate --source 99 --handle-unknown ignore"
    assert run_command(f"{line} --source 0").out == expected
    assert run_command(line).out == format_links([])
    assert run_command("predict karate --source 0 --exclude p.csv", p="0,99\n").out == expected


def test_text_index_is_built_once(run_command, monkeypatch):
    built = []
    index_class = later_tables.TextLabelIndex

    def build_index(labels):
        built.append(labels)
        return index_class(labels)

    monkeypatch.setattr(later_tables, "TextLabelIndex", build_index)
    line = "evaluate karate -i cn --source 0 --test-edges test.csv --test-non-edges negatives.csv"
    run_command(line, test="0,9\n", negatives="0,14\n")
    assert len(built) == 1


def test_node_data_for_each_side(run_command):
    files = {"graph": PURCHASES, "ages": "id,age\n1,30\n8,40\n", "sim": ",1,9\n1,1,.5\n9,.5,1\n"}
    line = "fit graph.csv --two-mode -i l3 --features shopper=ages.csv --similarity article=sim.csv"
    run_command(f"{line} -o model", **files)
    predictor = Predictor.load("model")
    assert predictor.left_nodes == [1, 2, 3, 8]
    assert predictor.right_nodes == [1, 2, 3, 4, 9]
    for name in "ages.csv", "sim.csv":
        assert "already reads" in run_command(f"{line} -o {name}", status=1).err


def test_file_of_sources_skips_blank_lines_and_reports_line_numbers(run_command):
    expected = run_command("predict karate --source 0 --source 5").out
    line = "predict karate --sources-from nodes.csv"
    assert run_command(line, nodes="0\r\n\n 5 \n").out == expected
    assert "line 3" in run_command(line, status=1, nodes="0\n\nx").err


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_graph_and_pairs_can_be_pipes(run_command):
    paths = []
    with ExitStack() as stack:
        for content in b"from,to\na,b\nb,c\n", b"a,c\n":
            reader, writer = os.pipe()
            stack.callback(os.close, reader)
            with open(writer, "wb") as pipe:
                pipe.write(content)
            paths.append(f"/dev/fd/{reader}")
        assert run_command(f"score {' '.join(paths)} -i cn").out == PREDICT_OUTPUT
