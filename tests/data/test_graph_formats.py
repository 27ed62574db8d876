"""GML, GraphML, GEXF, node-link JSON, SIF and KONECT, and files of real networks."""

import csv
import gzip
import json
import zipfile

import networkx as nx
import numpy as np
import pytest

from nx_dcclp import Edges, Predictor, read_graph
from nx_dcclp._data.edges import to_edge_arrays
from tests.support import SHARED

EXPECTED = SHARED / "files" / "expected.csv"
REAL_FILES = list(csv.DictReader(EXPECTED.read_text().splitlines())) if EXPECTED.exists() else []
REJECTED = {"inf-USAir97.mtx": "no size line", "celegans_metabolic.graph": "METIS"}

GML = """Creator "graph [ x"
graph [ # edge [
  node [ id 7 label "a" ] node [ id 8 label "%s" ] node [ id 9 label "c" ]
  edge [ source 9 target 8 ] edge [ source 7 target 7 ] edge [ source 9 target 8 ]
]"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="node" attr.name="name"/><graph edgedefault="undirected">
<node id="7"><data key="k">a</data>
  <graph><node id="8"><data key="k">%s</data></node></graph></node>
<node id="9"><data key="k">c</data></node>
<edge source="9" target="8"/><edge source="7" target="7"/><edge source="9" target="8"/>
</graph></graphml>"""
GEXF = """<?xml version="1.0"?><gexf xmlns="http://gexf.net/1.3"><graph>
<nodes><node id="7" label="a"/><node id="8" label="%s"/><node id="9" label="c"/></nodes><edges>
<edge source="9" target="8"/><edge source="7" target="7"/><edge source="9" target="8"/>
</edges></graph></gexf>"""
PAJEK = '*Vertices 3\n1 a\n2 "%s" 0.1 0.2\n3 c\n*Edges\n3 2 1.5\n1 1\n3 2\n'
MTX = "%%MatrixMarket matrix "


def read_rows(directory, content, name="graph", **options):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    arrays = Edges(path, **options)._arrays
    return list(arrays.labels), np.column_stack([arrays.x, arrays.y]).tolist(), arrays.directed


@pytest.mark.parametrize(
    ("template", "ids"),
    [(GML, [7, 8, 9]), (GRAPHML, [7, 8, 9]), (GEXF, [7, 8, 9]), (PAJEK, [1, 2, 3])],
    ids=["gml", "graphml", "gexf", "pajek"],
)
def test_names_are_labels_only_if_unique(tmp_path, template, ids):
    rows = [[2, 1], [0, 0], [2, 1]]
    assert read_rows(tmp_path, template % "São Tomé") == (["a", "São Tomé", "c"], rows, False)
    assert read_rows(tmp_path, template % "a") == (ids, rows, False)


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("format", ["gml", "graphml", "gexf", "pajek"])
def test_reads_what_networkx_writes(tmp_path, format, graph_class):
    G = graph_class([("New York", "007"), ("007", "7")])
    G.add_node("isolated")
    path = tmp_path / f"graph.{format}.gz"
    getattr(nx, f"write_{format}")(G, path)
    assert Edges(path).to_networkx().is_directed() == G.is_directed()
    assert nx.utils.graphs_equal(read_graph(path, format=format), nx.Graph(G))


def test_xml_declares_its_own_encoding(tmp_path):
    content = (GEXF % "é").replace('"1.0"', '"1.0" encoding="latin1"').encode("latin1")
    assert read_rows(tmp_path, gzip.compress(content), "g.GEXF.gz")[0] == ["a", "é", "c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("graph [\nnode [ id 1 ]\nnode [ id 2 ) ]", "not valid GML, on line 3"),
        ("graph [ node 1 ]", "not valid GML"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "'2', which is not the id"),
        (GRAPHML[:200], "not valid XML: .* line 4"),
        ("<graphml><graph/><graph/></graphml>", "2 graphs"),
        ("<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
        ("<graphml><graph><node/></graph></graphml>", "lacks the attribute 'id'"),
        (GEXF.replace('id="8"', 'id="7"'), "two nodes have the id '7'"),
        (GEXF.replace('id="8"', 'id="6"'), "'8', which is not the id"),
        ("<html></html>", "<html> markup"),
    ],
)
def test_malformed_file_is_rejected(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_rows(tmp_path, content)


def test_format_overrides_the_suffix(tmp_path):
    with pytest.raises(ValueError, match="format='edgelist'"):
        read_rows(tmp_path, "1 2\n", "g.mtx")
    assert read_rows(tmp_path, "1 2\n", "g.mtx", format="edgelist") == ([1, 2], [[0, 1]], False)


@pytest.mark.parametrize("row", REAL_FILES, ids=lambda row: row["file"])
def test_real_file_is_read_or_rejected(row):
    path = EXPECTED.with_name(row["file"])
    if path.name in REJECTED:
        with pytest.raises(ValueError, match=REJECTED[path.name]):
            read_graph(path)
    else:
        G = read_graph(path)
        assert (len(G), G.size()) == (int(row["nodes"]), int(row["edges"]))


@pytest.mark.parametrize("path", sorted(SHARED.glob("networks/paper/*")), ids=lambda p: p.stem)
def test_networks_of_the_paper(path):
    first, *lines = path.read_text().splitlines()
    edges = to_edge_arrays(path)
    assert list(edges.labels) == list(range(int(first.split()[2])))
    assert np.column_stack([edges.x, edges.y]).tolist() == [
        list(map(int, line.split())) for line in lines
    ]


def read_text(directory, content, **options):
    (directory / "graph").write_text(content)
    return Edges(directory / "graph", **options).to_networkx()


@pytest.mark.parametrize("format", ["gml", "graphml", "gexf", "json"])
def test_sides_weights_times_and_features(tmp_path, format):
    G = nx.Graph([("x", "a", {"weight": 2.5, "seen": 7}), ("x", "b", {"weight": 1e-5, "seen": 9})])
    nx.set_node_attributes(G, {"a": 0, "b": 0, "x": 1}, "bipartite")
    nx.set_node_attributes(G, {"a": 3}, "age")
    path = tmp_path / "graph"
    if format == "json":
        path.write_text(json.dumps(nx.node_link_data(G)))
    else:
        getattr(nx, f"write_{format}")(G, path)
    arrays = Edges(path, weight=True, time="seen", features=["age"])._arrays
    assert (arrays.labels, arrays.is_right_node.tolist()) == (["x", "a", "b"], [True, False, False])
    assert (*arrays.x, *arrays.weights, *arrays.times) == (1, 2, 2.5, 1e-5, 7, 9)
    assert arrays.features.numbers.toarray().tolist() == [[0], [3], [0]]


@pytest.mark.parametrize(
    "content",
    [
        "*Vertices 3\n*Arcs\n1 2 4\n*Edges\n2 3\n",
        "Source,Target,Type,Weight\n1,2,Directed,4\n2,3,Undirected,1\n",
        MTX + "coordinate real general\n3 3 3\n1 2 4\n2 3 1\n3 2 1\n",
        MTX + "array real general\n3 3\n" + "\n".join("000401010"),
        '<graphml><key id="w" for="edge" attr.name="weight"><default>1</default></key>'
        '<graph edgedefault="directed"><node id="1"/><node id="2"/><node id="3"/>'
        '<edge source="1" target="2"><data key="w">4</data></edge>'
        '<edge source="2" target="3" directed="false"/></graph></graphml>',
    ],
)
def test_undirected_edge_among_arcs_is_two_arcs(tmp_path, content):
    G = read_text(tmp_path, content, weight=True)
    assert list(G.edges(data="weight")) == [(1, 2, 4), (2, 3, 1), (3, 2, 1)]
    assert not read_text(tmp_path, content, directed=False).is_directed()


def test_sif_in_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("net/pathway.sif", "a b\tpp\tc\td\ne\n")
        archive.writestr("__MACOSX/._pathway.sif", "x")
    G = read_graph(tmp_path / "download.zip")
    assert (list(G), list(G.edges)) == (["a b", "c", "d", "e"], [("a b", "c"), ("a b", "d")])
    with zipfile.ZipFile(tmp_path / "download.zip", "a") as archive:
        archive.writestr("more.sif", "f\n")
    with pytest.raises(ValueError, match="several files"):
        read_graph(tmp_path / "download.zip")


@pytest.mark.parametrize(
    "content",
    [
        "graph [ directed 1 node [ id 1 ] node [ id 2 ] node [ id 3 ] "
        "edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]",
        "*Vertices 3\n*Arcs\n1 2\n2 3\n",
        "% asym unweighted\n1 2\n2 3\n",
        "# Directed graph\n1\t2\n2\t3\n",
        MTX + "coordinate pattern general\n3 3 2\n1 2\n2 3\n",
        json.dumps(nx.node_link_data(nx.DiGraph([(1, 2), (2, 3)]))),
    ],
)
def test_path_keeps_its_declared_directions(tmp_path, content):
    path = tmp_path / "graph"
    path.write_text(content)
    assert Predictor(path, "cn").score([(1, 3), (3, 1)]).tolist() == [1, 0]
    assert not read_graph(path).is_directed()


def make_gexf(declaration, edge_attributes, *values):
    """Return GEXF with one edge. Each of `values` is an attribute id and its value."""
    attvalues = "".join(f'<attvalue for="{key}" value="{value}"/>' for key, value in values)
    return (
        f'<gexf><graph><attributes class="edge">{declaration}</attributes>'
        '<nodes><node id="a"/><node id="b"/></nodes><edges>'
        f'<edge source="a" target="b" {edge_attributes}><attvalues>{attvalues}</attvalues></edge>'
        "</edges></graph></gexf>"
    )


@pytest.mark.parametrize(
    ("content", "weight", "expected"),
    [
        (make_gexf("", ""), True, 1),
        (make_gexf("", 'weight="2.5"'), True, 2.5),
        (make_gexf("", "", ("weight", 4)), True, 4),
        (make_gexf('<attribute id="0" title="Weight"/>', "", (0, 4)), True, 4),
        (make_gexf('<attribute id="0" title="cost"/>', 'weight="2"', (0, 4)), True, 2),
        (make_gexf('<attribute id="weight" title="Poids"/>', "", ("weight", 4)), True, 4),
        (make_gexf('<attribute id="weight" title="Poids"/>', "", ("weight", 4)), "Poids", 4),
        (make_gexf('<attribute id="weight" title="W"/>', 'weight="1"', ("weight", 4)), True, 4),
        (
            make_gexf('<attribute id="weight" title="W"><default>3</default></attribute>', ""),
            True,
            3,
        ),
    ],
)
def test_gexf_weight(tmp_path, content, weight, expected):
    assert read_text(tmp_path, content, weight=weight).edges["a", "b"]["weight"] == expected


def test_gexf_weight_that_changes_over_time_is_rejected(tmp_path):
    content = make_gexf("", "", ("weight", 4), ("weight", 9))
    assert read_text(tmp_path, content).size() == 1
    with pytest.raises(ValueError, match="4 then 9"):
        read_text(tmp_path, content, weight=True)


@pytest.mark.parametrize(
    ("nodes", "endpoints", "labels"),
    [
        ([{"name": "b"}, {"name": "a"}, {"name": "c"}], (2, 0), ["b", "a", "c"]),
        ([{"label": "b"}, {"label": "a"}, {"label": "c"}], ("c", "b"), ["b", "a", "c"]),
        ([{"name": "a"}, {"name": "a"}, {"name": "c"}], (2, 0), [0, 1, 2]),
        ([{"id": 2, "name": "b"}, {"id": 1}, {"id": 0}], (0, 2), [2, 1, 0]),
        ([{"id": [0, 1]}, {"id": "a"}, {"id": 7}], (7, [0, 1]), [(0, 1), "a", 7]),
    ],
)
def test_node_link_json(tmp_path, nodes, endpoints, labels):
    link = dict(zip(["source", "target"], endpoints))
    content = json.dumps({"directed": "false", "nodes": nodes, "links": [link]})
    assert read_rows(tmp_path, content) == (labels, [[2, 0]], False)


SIF_ROWS = "".join(f"g{i}\tbinds\tg{i + 1}\n" for i in range(12))


@pytest.mark.parametrize(
    "header",
    [
        "from\tmode\tto",
        "PARTICIPANT_A\tINTERACTION_TYPE\tPARTICIPANT_B",
        "Protein1\tMethod\tProtein2",
        "subject\tpredicate\tobject",
        "#Source Node\tEdge Type\tTarget Node",
    ],
)
def test_sif_header_is_skipped(tmp_path, header):
    labels, rows, _ = read_rows(tmp_path, f"{header}\n{SIF_ROWS}", "g.sif")
    assert (labels, len(rows)) == ([f"g{i}" for i in range(13)], 12)


@pytest.mark.parametrize(
    "content",
    [
        "node1 typeA node2\nnode2 typeB node3\n",
        "geneA pd geneB\ngeneC pp geneD\n",
        "source edge target\ntarget edge sink\n",
    ],
)
def test_first_sif_edge_is_not_a_header(tmp_path, content):
    assert len(read_rows(tmp_path, content, "g.sif")[1]) == 2


def test_sif_with_other_columns_is_an_edge_list(tmp_path):
    content = "source\ttarget\tinteraction\na\tb\tpp\nb\tc\tpp\n"
    with pytest.raises(ValueError, match=r"format='edgelist', columns=\('source', 'target'\)"):
        read_rows(tmp_path, content, "g.sif")
    options = {"format": "edgelist", "columns": ("source", "target")}
    assert read_rows(tmp_path, content, "g.sif", **options)[0] == ["a", "b", "c"]


def test_unrecognized_sif_header_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="may be a header"):
        read_rows(tmp_path, f"Quelle\tArt\tZiel\n{SIF_ROWS}", "g.sif")


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("% bip posweighted\n% 2 2 3\n2 1 5\n2 3 1\n", {"L1", "L2", "R1", "R2", "R3"}),
        ("% bip unweighted\n% 2 2 2\n1 1\n2 1\n", {"L1", "L2", "R1", "R2"}),
        ("% bip unweighted\n1 1\n3 1\n", {"L1", "L3", "R1"}),
        ("% asym unweighted\n% 1 4 4\n3 1\n", {1, 2, 3, 4}),
    ],
)
def test_konect_sizes_declare_isolated_nodes(tmp_path, content, labels):
    (tmp_path / "out.graph_name").write_text(content)
    assert set(read_graph(tmp_path / "out.graph_name")) == labels
