"""Format detection, and small files that could exhaust the time or memory of a reader."""

import bz2
import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nx_dcclp._data.edges import to_edge_arrays

MTX = "%%MatrixMarket matrix "
NODES = "".join(f'<node id="{i}"/>' for i in range(5000))
KEYS = "".join(f'<key id="k{i}" attr.name="label"><default>x</default></key>' for i in range(5000))
NESTED_DATA = '<node id="i"><data>' * 16000 + "</data></node>" * 16000
NESTED_GRAPHS = '<node id="i"><graph>' * 200 + "</graph></node>" * 200
ENTITIES = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))

# The content, and its numbers of nodes and rows or the error that it gives.
CASES = {
    "empty array": (MTX + "array real general\n0 0\n", (0, 0)),
    "long array": (MTX + "array real skew-symmetric\n1 1\n" + "1\n" * 1000, "1,000 entries"),
    "short array": (MTX + "array real symmetric\n3 3\n0\n1\n", "has 2 entries, but .* 6"),
    "fraction": (MTX + "coordinate pattern general\n20 20 1\n2.7 1\n", "line 3 .* not an entry"),
    "decimal comma": (MTX + "array real symmetric\n2 2\n0\n0,5\n0\n", (2, 1)),
    "maximum node count": ("# nodes 2000000\n", (2_000_000, 0)),
    "excess node count": ("# nodes 2000011\n0 0\n", "limit is 2,000,000"),
    "node limit grows with edges": ("# nodes 2000011\n0 1\n", (2_000_011, 1)),
    "vertices": ("*Vertices 50000000\n", "limit is 2,000,000"),
    "size line": (MTX + "coordinate pattern general\n1 50000000 0\n", "limit is 2,000,000"),
    "KONECT's count": ("% sym\n% 1 50000000 50000000\n1 2\n", "limit is 2,000,000"),
    "blank lines": ("\n" * 10**6 + "1 2\n", (2, 1)),
    "gzip blank lines": (gzip.compress(b"\n" * 10**7 + b"1 2\n"), "unpacks to over the limit"),
    "gzip rows": (gzip.compress(b"1 2\n" * 10**7), "unpacks to over the limit"),
    "bzip2": (bz2.compress(b"1" * 10**7), "unpacks to over the limit"),
    "long number": ("1" * 100_000 + "x,b\n1,2\n2,3\n", "two_mode"),
    "long name": ("id" * 50_000 + "x,b\n1,2\n2,3\n", "two_mode"),
    "wide row": ("1," * 30_000, "over 20,000 columns"),
    "open quotes": ("*Vertices 1\n1 " + '"a ' * 100_000, (1, 0)),
    "nested data": (f"<graphml><graph>{NESTED_DATA}</graph></graphml>", (1, 0)),
    "nested graphs": (f"<graphml><graph>{NESTED_GRAPHS}</graph></graphml>", "nested over"),
    "many keys": (f"<graphml>{KEYS}<graph>{NODES}</graph></graphml>", (5000, 0)),
    "entities": (f'<!DOCTYPE g [<!ENTITY e0 "ha">{ENTITIES}]><graphml>&e10;</graphml>', "XML"),
    "nested GML": ("graph [ " * 200, "nested over"),
    "nested JSON": ("[" * 100_000, "not node-link JSON"),
}


@pytest.mark.parametrize("name", CASES)
def test_costly_file_is_read_or_rejected(tmp_path, name):
    content, expected = CASES[name]
    path = tmp_path / "graph"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            to_edge_arrays(path)
    else:
        arrays = to_edge_arrays(path)
        assert (len(arrays.labels), len(arrays.x)) == expected


def test_parquet_size_limit(tmp_path):
    column = pa.repeat(1, 2_000_000)
    pq.write_table(pa.table({"source": column, "target": column}), tmp_path / "g")
    with pytest.raises(ValueError, match="unpacks to over the limit"):
        to_edge_arrays(tmp_path / "g")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.lgl", b"# a\nb 1\n", "LGL"),
        ("g.txt", b"1 hall\n2 attic\n#\n1 2\n", "TGF"),
        ("g.txt", b"digraph G {\n a -> b\n}\n", "DOT"),
        ("g.csv", b"nodedef>name\na\nb\nedgedef>node1,node2\na,b\n", "GDF"),
        ("g.dl", b"DL N=3\nformat = edgelist1\ndata:\n1 2\n", "UCINET DL"),
        ("g.vna", b"*Node data\nID\na\n*Tie data\nfrom to\na b\n", "VNA"),
        ("g.gw", b"LEDA.GRAPH\nstring\nint\n-1\n", "LEDA"),
        ("g.col", b"c a graph\np edge 2 1\ne 1 2\n", "DIMACS"),
        ("g.txt", b"graph TD\n a --> b\n", "Mermaid"),
        ("g.txt", b">>graph6<<Bw\n", "graph6"),
        ("g.txt", b"<http://a> <http://p> <http://b> .\n", "N-Triples"),
        ("g.cyjs", b'{"elements": {"nodes": [], "edges": []}}', "Cytoscape.js"),
        ("g.xgmml", b'<?xml version="1.0"?><graph><node id="1"/></graph>', "<graph> markup"),
        ("g.xz", b"\xfd7zXZ\0", "xz"),
        ("g.tar.gz", gzip.compress(b"x" * 257 + b"ustar\0", mtime=0), "tar archive"),
        ("g.npy", b"\x93NUMPY", "NumPy"),
        ("g.rds", gzip.compress(b"X\n\0\0\0\3", mtime=0), "R data"),
        ("g.parquet", b"PAR1\x15\0", "not valid Parquet"),
    ],
)
def test_unsupported_format_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        to_edge_arrays(tmp_path / name)


def test_edge_list_with_the_suffix_of_an_unsupported_format(tmp_path):
    (tmp_path / "g.graph").write_text("1 2\n2 3\n")
    with pytest.raises(ValueError, match=r"METIS.*format='edgelist'"):
        to_edge_arrays(tmp_path / "g.graph")
    assert list(to_edge_arrays(tmp_path / "g.graph", format="edgelist").labels) == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"), [(b"graph [ node [ id 1 ] ]", "gml"), (b"PAR1\x15\0", "Parquet")]
)
def test_other_format_is_not_an_adjacency_list(tmp_path, content, message):
    (tmp_path / "g").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        to_edge_arrays(tmp_path / "g", format="adjlist")
