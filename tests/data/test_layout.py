import bz2
import gzip

import pytest

from nx_dcclp import Edges
from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import (
    INTEGER_PATH,
    STRING_PATH,
    follow_remedy,
    read_rows,
    write_file,
)


@pytest.mark.parametrize(
    "content",
    [
        "a b\nb c",
        "  a  b \n\n \t\nb   c\n\n",
        "a\tb\r\nb\tc\r\n",
        "a,b\rb,c\r",
        "a ; b\n;\nb ; c\n;\n",
        "a|b\nb|c\n",
        '"a", "b"\n"b", c\n',
        "\ufeffa,b\nb,c\n",
        "\ufeffsource,target\na,b\nb,c\n",
        "a\tb\nb\tc\n".encode("utf-16"),
        gzip.compress(b"a b\nb c\n", mtime=0),
        "# about, this\n% and that\na b\n  # more\nb c # last\n",
        "#source target\na b\nb c\n",
        "# weight,source,target\n1,a,b\n2,b,c\n",
        "a b {}\nb c {'weight': 1, 'colour': 'red'}\n",
        "a,b,sender,receiver\nb,c,sender,receiver\n",
        "a b # x, y\nb c # y, z\n",
        "a,b,1,\nb,c,,\n",
        "a;b;1,5\nb;c;2,5\n",
        "a b 1,5\nb c 2,5\n",
        "a,b,x;y\nb,c,y;z\n",
        "sep=;\nFrom;To\na;b\nb;c\n",
        "Weight, TARGET ,Source\n1,b,a\n2,c,b\n",
        ",source,target\n0,a,b\n1,b,c\n",
        "source,target,weight\na,b,1\nb,c\n",
        'source,target,note\na,b,"two\nlines, ""quoted"""\nb,c,\n',
        "id,Node 1,Node 2\n1,a,b\n2,b,c\n",
        "FromNodeId\tToNodeId\na\tb\nb\tc\n",
        "hunter,prey,weight\na,b,1\nb,c,2\n",
        "My network,\n,\nsource,target\na,b\nb,c\n",
        "Exported,2024-01-01\n\nsource,target\na,b\nb,c\n",
        "Trips from here to there\nsource target\na b\nb c\n",
        "Trips from here to there\nsource,target\na,b\nb,c\n",
        "a,b\xa0\nb,c\n",
    ],
)
def test_dialect_does_not_change_the_edges(tmp_path, content):
    assert read_rows(write_file(tmp_path, content)) == STRING_PATH


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1::2::5\n2::3::4\n", INTEGER_PATH),
        ("key,u,v\n0,1,2\n2,2,3\n", INTEGER_PATH),
        ("u v\nv w\n", [("u", "v"), ("v", "w")]),
        ("source,from,to\nweb,1,2\nweb,2,3\n", INTEGER_PATH),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', STRING_PATH),
        ("0,1\n2,3\n", [(0, 1), (2, 3)]),
        (bz2.compress(b"a b\nb c\n"), STRING_PATH),
        ("caller,callee\na,b\nb,c\n", STRING_PATH),
        ("Q3 referrals;;\n;;\nSender;Recipient;n\na;b;4\nb;c;5\n", STRING_PATH),
        ("Account.id;Account.id\n1;2\n2;3\n", INTEGER_PATH),
        ("Q3 referrals,\nego_id,friend\n1,2\n3,4\n", [(1, 2), (3, 4)]),
        ("gene_x,gene_y\n1,2\n2,3\n", INTEGER_PATH),
        ("# exported, unsorted\n1,2\n2,3\n", INTEGER_PATH),
        ("node1 node2\nnode3 node4\n", [("node1", "node2"), ("node3", "node4")]),
        ("a b\nc d\n", [("a", "b"), ("c", "d")]),
    ],
)
def test_header_is_distinguished_from_an_edge(tmp_path, content, expected):
    assert read_rows(write_file(tmp_path, content)) == expected


def test_options_name_the_columns_of_a_commented_header(tmp_path):
    path = write_file(tmp_path, "% kinase;substrate;confidence\na;b;0.5\nb;c;0.25\n")
    assert to_edge_arrays(path, weight="Confidence").weights.tolist() == [0.5, 0.25]
    assert read_rows(path, columns=("substrate", "kinase")) == [("b", "a"), ("c", "b")]


def test_commented_header_prevents_merging_two_id_ranges(tmp_path):
    path = write_file(tmp_path, "#reader_id\tbook_id\n1\t1\n2\t1\n")
    assert len(to_edge_arrays(path, **follow_remedy(path, "'reader_id' and")).labels) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "dot"}, "unknown format"),
        ({"encoding": "unknown"}, "unknown encoding"),
        ({"delimiter": '"'}, "delimiter cannot be"),
        ({"columns": "ab"}, "two different"),
        ({"columns": (1, 1)}, "two different"),
        ({"columns": ("a", 0)}, "two different"),
        ({"columns": (0, -1)}, "no column -1"),
        ({"columns": (0, 5)}, "no column 5"),
        ({"columns": ("x", "y")}, "no columns named .'x', 'y'"),
        ({"columns": ("a", "b"), "header": False}, "only if there is a header"),
        ({"where": "label=1"}, "where must map columns"),
        ({"directed": True, "two_mode": True}, "no directions"),
    ],
)
def test_invalid_option_is_rejected(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        Edges(write_file(tmp_path, "a b\nb c\n"), **options)
