import dataclasses
import json
import pickle

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from nx_dcclp import Edges, read_graph
from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import INTEGER_PATH, read_rows, write_file
from tests.support import SHARED, run_python

EXPECTED_PATH = SHARED / "tables" / "expected.json"
EXPORTS = json.loads(EXPECTED_PATH.read_text("utf-8")) if EXPECTED_PATH.exists() else []


@pytest.mark.skipif(not EXPORTS, reason="the exported tables are absent")
@pytest.mark.parametrize("case", EXPORTS, ids=lambda case: case["file"])
def test_export_of_another_program_is_read_correctly_or_rejected(case):
    try:
        G = Edges(EXPECTED_PATH.with_name(case["file"]), **case["options"]).to_networkx()
    except ValueError as error:
        assert case.get("refuse") or (case.get("may_refuse") and "Edges(data, " in str(error))
        assert "\n" not in str(error)
        return
    assert not case.get("refuse")
    times = [value for *_, value in G.edges(data="time", default=0)]
    actual = {"nodes": len(G), "edges": G.size(), "directed": G.is_directed()}
    actual |= {"total_weight": G.size("weight"), "first_time": min(times), "last_time": max(times)}
    for key in actual.keys() & case.keys():
        assert actual[key] == pytest.approx(case[key], rel=1e-12)


def test_repr_summarizes_what_was_read():
    table = pa.table({"from": [*"abcdeaa"], "to": [*"bcdeaab"], "w": [2] * 7})
    prefix = "<Edges: 5 nodes, 5 edges; columns 'from' and 'to';"
    assert repr(Edges(table)) == f"{prefix} dropped 1 self-loop, 1 repeated edge>"
    assert repr(Edges(table, weight="w")) == (
        f"{prefix} weight 'w'; dropped 1 self-loop; merged 1 repeated edge>"
    )
    assert repr(Edges(nx.DiGraph([(0, 1)]))) == "<Edges: 2 nodes, 1 edge, directed>"
    assert "two-mode (1 left, 2 right)" in repr(Edges(sp.csr_array([[1, 1]])))


def test_read_graph_returns_a_simple_undirected_graph(tmp_path):
    G = read_graph(write_file(tmp_path, "b a 5\na b 2\nc c 1\n"))
    assert type(G) is nx.Graph
    assert list(G) == ["b", "a", "c"]
    assert list(G.edges(data=True)) == [("b", "a", {})]


def test_read_graph_spells_options_as_its_own(tmp_path):
    with pytest.raises(ValueError, match=r"read_graph\(path, drop_missing=True\)"):
        read_graph(write_file(tmp_path, "1,2\n2,\n"))


def test_missing_file_and_directory_raise_os_error(tmp_path):
    for path in tmp_path / "absent.csv", tmp_path:
        with pytest.raises(OSError, match=path.name):
            Edges(path)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([(1, 2)], {"header": False}, "header=False is for files"),
        (nx.path_graph(2), {"encoding": "cp1252"}, "encoding='cp1252' is for files"),
        (sp.eye_array(2), {"format": "mtx"}, "format='mtx' is for files"),
        (nx.path_graph(2), {"weight": "w"}, r"edge \(0, 1\) has no weight"),
        (nx.path_graph(2), {"two_mode": True}, "bipartite"),
        (Edges([(1, 2)]), {"columns": (1, 0)}, "original data"),
        (Edges([(1, 2)]), {"two_mode": True}, "original data"),
        (Edges([(1, 2)]), {"weight": "w"}, "no attribute 'w'"),
    ],
)
def test_option_that_does_not_apply_is_rejected(data, options, message):
    with pytest.raises(ValueError, match=message):
        Edges(data, **options)


@pytest.mark.parametrize("data", [None, 5, {1: [2]}, b"a b"])
def test_unsupported_type_is_rejected(data):
    with pytest.raises(TypeError, match=r"networkx graph.* sparse matrix"):
        Edges(data)


def test_graph_of_another_library_is_named():
    with pytest.raises(TypeError, match=r"rustworkx\.PyGraph is not supported"):
        Edges(type("PyGraph", (list,), {"__module__": "rustworkx"})())


def test_where_selects_edges_of_a_graph():
    G = nx.MultiGraph([(1, 2, {"kind": "a"}), (1, 3, {"kind": "b"}), (2, 3, {"kind": "a"})])
    assert read_rows(G, where={"kind": "a"}) == INTEGER_PATH


def test_edges_is_immutable_and_copies_its_data():
    data = np.array([[0, 1, 2], [1, 0, 3], [1, 1, 1]])
    edges = Edges(data, directed=True, weight=2, time=2)
    data[:] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        edges._arrays = None
    assert to_edge_arrays(edges) is edges._arrays
    undirected = Edges(pickle.loads(pickle.dumps(edges)), directed=False)
    assert list(undirected.to_networkx().edges(data=True)) == [(0, 1, {"weight": 5, "time": 2})]
    assert repr(undirected).endswith("; dropped directions, 1 self-loop; merged 1 repeated edge>")


def test_rewrapping_keeps_what_the_options_do_not_mention():
    table = pa.table({"host": [*"aab"], "virus": [*"xyx"], "load": [2, 3, 4], "day": [7, 8, 9]})
    features = pa.table({"host": ["a", "c"], "age": [3, 4]})
    edges = Edges(table, weight="load", time="day", features=features)
    for options in {}, {"weight": True}, {"weight": "load", "two_mode": True}:
        rewrapped = Edges(edges, **options)
        assert repr(rewrapped) == repr(edges)
        assert nx.utils.graphs_equal(rewrapped.to_networkx(), edges.to_networkx())
        assert rewrapped._arrays.features is edges._arrays.features
        assert rewrapped._arrays.schema == edges._arrays.schema
    unweighted = to_edge_arrays(edges, weight=False)
    assert (unweighted.weights, unweighted.schema.weight) == (None, None)
    assert unweighted.times.tolist() == [7, 8, 9]


def test_rewrapping_as_directed_uses_the_original_orientation():
    assert read_rows(Edges(pa.table({"to": ["a"], "from": ["b"]})), directed=True) == [("b", "a")]
    undirected = Edges(nx.DiGraph([(2, 1)]), directed=False)
    assert repr(Edges(undirected, directed=True)) == "<Edges: 2 nodes, 1 edge, directed>"
    assert read_rows(Edges(nx.Graph([(1, 2)])), directed=True) == [(1, 2), (2, 1)]


def test_libraries_are_imported_only_when_needed(tmp_path):
    plain_contents = [
        "a b\n",
        "# nodes 3\n0\t1\n",
        "from,to,w\na,b,2\n",
        "1 2 5\n2 3 7\n3 1 7\n1 4 5\n",
        "gene_x,gene_y,year\n1,2,2001\n1,3,2002\n",
    ]
    paths = [tmp_path / f"{i}.txt" for i in range(len(plain_contents))]
    for path, content in zip(paths, plain_contents):
        path.write_text(content)
    code = """if True:
        import sys, networkx as nx, numpy as np
        from nx_dcclp._data.edges import Edges, read_graph
        Edges(nx.karate_club_graph(), weight=True)
        assert not {"pyarrow", "scipy", "numba"} & set(sys.modules)
        for path in sys.argv[2:]:
            read_graph(path)
            assert not {"numba", "scipy", "pandas", "pyarrow.compute"} & set(sys.modules), path
        Edges(sys.argv[1], weight="w", time="t", where={"w": 2})
        Edges(np.eye(2))
        assert "pandas" not in sys.modules
    """
    timed = write_file(tmp_path, "from,to,w,t\na,b,1.5,2021-01-01\nb, c,2,2021-01-02\n")
    run_python(code, timed, *paths)
