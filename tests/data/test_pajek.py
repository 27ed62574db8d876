"""Pajek networks and project files."""

import networkx as nx
import pytest

from nx_dcclp import Edges, read_graph


@pytest.fixture
def read_pajek(tmp_path):
    """Provide a function that reads a text as a networkx graph."""

    def read_pajek(text, **options):
        (tmp_path / "graph").write_text(text)
        return Edges(tmp_path / "graph", **options).to_networkx()

    return read_pajek


@pytest.mark.parametrize(
    ("text", "edges", "is_directed"),
    [
        ("*Vertices 3\n*Arcs\n*Edges\n1 2\n", [(1, 2)], False),
        ("*vertices 3\n*arcslist\n1 2 3\n2\n", [(1, 2), (1, 3)], True),
        ("*Vertices 3\n*Matrix\n0 .5 0\n0 0 0\n1 0 0\n", [(1, 2), (3, 1)], True),
        ("*Vertices 3 1\n*Matrix\n0 1\n", [(1, 3)], False),
        (
            "*Partition p\n*Vertices 3\n1\n1\n2\n*Network n\n*Vertices 3\n*Arcs\n3 1\n"
            "*Vector v\n*Vertices 3\n.5\n.5\n.5\n",
            [(3, 1)],
            True,
        ),
    ],
)
def test_sections(read_pajek, text, edges, is_directed):
    G = read_pajek(text)
    assert (list(G), list(G.edges), G.is_directed()) == ([1, 2, 3], edges, is_directed)


def test_labels_written_by_networkx(tmp_path):
    labels = ["C:\\data\\", '"quoted"', 'a" b', "\\\\host", "it's", "*star", "R&D", "#1", "a\tb"]
    nx.write_pajek(nx.path_graph(labels), tmp_path / "graph.net")
    assert list(read_graph(tmp_path / "graph.net")) == labels


@pytest.mark.parametrize(
    ("field", "label"),
    [('"lab\\ann" 0.1', "lab\\ann"), ('"O"Hara" 0.1', 'O"Hara'), ('"5&#34;"', '5"')],
)
def test_labels_written_without_backslash_escapes(read_pajek, field, label):
    assert list(read_pajek(f"*Vertices 2\n1 {field}\n2 b\n*Edges\n1 2\n")) == [label, "b"]


def test_sides_may_share_a_label(read_pajek, tmp_path):
    expected = [(0, "a"), (1, "a"), (1, "b")]
    assert list(read_pajek("*Vertices 3 1\n1 a\n2 a\n3 b\n*Edges\n3 1\n")) == expected
    assert list(read_graph(tmp_path / "graph")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 2\n*Edges\n1 3\n", "line 3 .* from 1 to 2"),
        ("*Vertices 2\n*Edges\n1\n", "line 3 .* one endpoint"),
        ("*Vertices 2\n1 a\n2 b\n1 2\n", "line 4 .* vertex again"),
        ("*Vertices 2\n*Matrix\n0 1\n", "Matrix at 1 rows"),
        ("*Vertices 2\n*Matrix\n0 1\n-1 0\n", "line 4 .* negative"),
        ("*Vertices 2\n*Matrix\n0 nan\n1 0\n", "line 3 .* not a number"),
        ("*Vertices 2\n*Vertices 2\n", "line 2 .* second network"),
        ("*Vertices 4000000000\n", "limit"),
    ],
)
def test_malformed_file_is_rejected(read_pajek, text, message):
    with pytest.raises(ValueError, match=message):
        read_pajek(text)
