import networkx as nx
import pandas as pd
import polars as pl
import pytest

from nx_dcclp import Edges, read_graph
from nx_dcclp._data.edges import to_edge_arrays
from nx_dcclp._data.graph import Graph
from nx_dcclp._data.later_tables import read_pair_table
from tests.data.support import follow_remedy, read_rows, write_file


def test_node_count_keeps_isolated_nodes(tmp_path):
    edges = to_edge_arrays(write_file(tmp_path, "# nodes 5\n3 1\n"))
    assert (list(edges.labels), *edges.x, *edges.y) == ([0, 1, 2, 3, 4], 3, 1)
    assert list(to_edge_arrays(write_file(tmp_path, "# nodes 2\n")).labels) == [0, 1]


@pytest.mark.parametrize("content", ["1\t2\n#7 8\n2 3\n", "# Nodes: 9 Edges: 2\n1 2\n2 3\n"])
def test_other_comments_among_integers_are_ignored(tmp_path, content):
    assert to_edge_arrays(write_file(tmp_path, content)).labels == [1, 2, 3]


@pytest.mark.parametrize(
    ("comment", "directed"),
    [("% asym unweighted", True), ("# Directed graph: x", True), ("% sym unweighted", False)],
)
def test_declared_directions(tmp_path, comment, directed):
    path = write_file(tmp_path, f"{comment}\n1 2\n")
    assert to_edge_arrays(path).directed is directed
    assert not read_graph(path).is_directed()


def test_konect_sides_and_node_counts(tmp_path):
    path = write_file(tmp_path, "% bip unweighted\n1 1\n2 1\n")
    assert dict(read_graph(path).nodes(data="bipartite")) == {"L1": 0, "R1": 1, "L2": 0}
    assert list(Edges(path).to_networkx()) == [(0, 1), (1, 1), (0, 2)]
    path = write_file(tmp_path, "% bip unweighted\n% 1 2 3\n2 2\n")
    assert sorted(read_graph(path)) == ["L1", "L2", "R1", "R2", "R3"]
    assert list(read_graph(write_file(tmp_path, "% sym unweighted\n% 1 4 4\n3 1\n"))) == [
        3,
        1,
        2,
        4,
    ]


def test_konect_declares_its_endpoint_columns(tmp_path):
    path = write_file(tmp_path, "% asym positive\n20 1 2\n40 2 3\n")
    assert read_rows(path) == [(20, 1), (40, 2)]


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("edge_count", [4, 90])
def test_adjacency_lists_of_networkx_round_trip(tmp_path, delimiter, directed, edge_count):
    G = nx.gnm_random_graph(25, edge_count, seed=2, directed=directed)
    nx.write_adjlist(G, tmp_path / "lists", delimiter=delimiter)
    H = Edges(tmp_path / "lists", format="adjlist", directed=directed).to_networkx()
    assert nx.utils.graphs_equal(G, H)


@pytest.mark.parametrize(
    "data",
    [
        "a: b c\nb: c\nd:\n",
        "a: b, c\nb: c\nd:\n",
        "a;b;c\nb;c;\nd;;\n",
        {"a": ["b", "c"], "b": {"c"}, "d": ()},
        [["a", "b", "c"], ("b", "c"), [], ["d"]],
        pd.DataFrame({"node": [*"abd"], "first": ["b", "c", None], "second": ["c", None, None]}),
        pd.DataFrame({"neighbors": [["b", "c"], ["c"], []]}, pd.Index([*"abd"], name="node")),
        pl.DataFrame({"node": [*"abd"], "neighbors": [["b", "c"], ["c"], []]}),
    ],
)
def test_spellings_of_adjacency_lists(tmp_path, data):
    data = write_file(tmp_path, data) if isinstance(data, str) else data
    assert read_rows(data, format="adjlist") == [("a", "b"), ("a", "c"), ("b", "c")]
    assert to_edge_arrays(data, format="adjlist").labels == [*"abcd"]


def test_adjacency_lists_of_equal_length_need_the_format(tmp_path):
    lists = [[node, (node + 2) % 17, (node + 5) % 17, (node + 6) % 17] for node in range(17)]
    path = write_file(tmp_path, "\n".join(",".join(map(str, row)) for row in lists))
    options = follow_remedy(path, "adjacency lists", remedy_index=-1)
    assert read_rows(path, **options) == [(u, v) for u, *others in lists for v in others]


def test_two_mode_adjacency_lists_keep_an_isolated_left_node():
    G = Edges({1: [1, 2], 2: []}, format="adjlist", two_mode=True).to_networkx()
    assert sorted(G) == [(0, 1), (0, 2), (1, 1), (1, 2)]


def test_missing_node_in_adjacency_lists(tmp_path):
    path = write_file(tmp_path, "1 2 NULL\n2 3\nNULL\n")
    options = follow_remedy(path, "the list of 1 lacks an endpoint", format="adjlist")
    assert to_edge_arrays(path, **options).labels == [1, 2, 3]


def test_adjacency_lists_with_two_delimiters_are_rejected(tmp_path):
    path = write_file(tmp_path, "a\tb,c\nb\td\n")
    options = follow_remedy(path, "'b,c', which may be several nodes", format="adjlist")
    assert read_rows(path, **options) == [("a", "b,c"), ("b", "d")]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"ann": "bo"}, {}, "collection of nodes, not 'bo'"),
        ([1, 2], {}, "collection of nodes, not 1"),
        ([[[1], 2]], {}, "must start with a node"),
        ({1: [2]}, {"weight": True}, "no columns, weights or times"),
    ],
)
def test_invalid_adjacency_lists_are_rejected(data, options, message):
    with pytest.raises(ValueError, match=message):
        Edges(data, format="adjlist", **options)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("from,to\na,b\n", [("from", "to"), ("a", "b")]),
        ("source,target\nb,a\nb,a\n", [("b", "a")] * 2),
        ("source,target,score\n#x,a,1\nb,a,0\n", [("#x", "a"), ("b", "a")]),
        ("source,target,score\n", []),
        ("a 2.0\nb 2.0\n", [("a", "2.0"), ("b", "2.0")]),
        ("a to\nb from\n" * 5, [("a", "to"), ("b", "from")] * 5),
    ],
)
def test_labels_of_the_graph_resolve_a_file_of_pairs(tmp_path, content, expected):
    graph = Graph(to_edge_arrays(nx.path_graph(["a", "b", "from", "to", "#x", "2.0"])))
    pairs = read_pair_table(write_file(tmp_path, content), graph).pairs
    assert list(map(tuple, pairs)) == expected
