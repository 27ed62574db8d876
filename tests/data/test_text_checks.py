import gzip

import pytest

from nx_dcclp import Edges
from tests.data.support import INTEGER_PATH, STRING_PATH, follow_remedy, read_rows, write_file


@pytest.mark.parametrize(
    ("content", "message", "remedy_index", "expected"),
    [
        ("hunter,prey\na,b\nb,c\n", "line 1 .* may be a header", 0, STRING_PATH),
        ("x,y\na,b\nb,c\n", "line 1 .* may be a header", 1, [("x", "y"), *STRING_PATH]),
        ("0,1\n5,6\n6,7\n", "line 1 .* may number the columns", 0, [(5, 6), (6, 7)]),
        ("3 4\n" + "1 2\n2 3\n" * 2, "line 1 .* count", 0, INTEGER_PATH * 2),
        ("a,x\nfrom,to\na,b\nb,c\n", "line 1 .* above the header", 0, STRING_PATH),
        ("1 -> 2\n2 -> 3\n", "line 1 .* arrow", 0, INTEGER_PATH),
        ("1: 2\n2: 3\n", "line 1 .* adjacency lists", 0, INTEGER_PATH),
        ("1 2\n2 3 4\n", "line 2 .* 3 fields", 0, [*INTEGER_PATH, (2, 4)]),
        ("a b\n#x b\nb c\n", "line 2 .* comment or an edge", 0, STRING_PATH),
        ("#x b\nb c\n", "line 1 .* comment or an edge", 1, [("#x", "b"), ("b", "c")]),
        ("a,1;b,2\n", "line 1 .* several ways", 1, [("a,1", "b,2")]),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "line 1 .* adjacency matrix", 0, STRING_PATH),
        ("1,a,b\n2,b,c\n", "columns 1 and 2 share many values", 0, STRING_PATH),
        ("20 1 2\n40 2 3\n", "columns 1 and 2 share many values", 0, INTEGER_PATH),
        ("1,2,1\n2,3,0\n", "column 2 holds 1 and 0", 0, [(1, 2)]),
        ("1,2,1\n2,3,0\n", "column 2 holds 1 and 0", 1, INTEGER_PATH),
        ("% sym signed\n1 2 1\n2 3 -1\n", "column 2 holds 1 and -1", 1, INTEGER_PATH),
        ("% sym dynamic\n1 2 1\n2 3 -1\n", "KONECT's events", 0, INTEGER_PATH),
        ("id,id,ok\n1,2,1\n2,3,0\n", "column 'ok' holds", 1, INTEGER_PATH),
        ("left,right\n1,2\n2,3\n", "'left' and 'right' share 1 label, such as 2", 1, INTEGER_PATH),
        ("hunter prey\n1 2\n2 3\n", "'hunter' and 'prey' share", 1, INTEGER_PATH),
        ("1,2\n#N/A,2\n2,3\n", "line 2 .* lacks an endpoint", 0, INTEGER_PATH),
        ("NULL NULL\n1 2\n2 3\n", "line 1 .* lacks an endpoint", 0, INTEGER_PATH),
        ("from,to\n1,2\nTotal,5\n", "line 3 .* totals", 0, [("1", "2"), ("Total", "5")]),
    ],
)
def test_following_the_error_gives_the_edges(tmp_path, content, message, remedy_index, expected):
    path = write_file(tmp_path, content)
    assert read_rows(path, **follow_remedy(path, message, remedy_index)) == expected


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("a:b\nb:c\n", "line 1 .* delimiter=", {"delimiter": ":"}, STRING_PATH),
        (
            b"a b\nb \xe9\n",
            "line 2 .* encoding=",
            {"encoding": "cp1252"},
            [STRING_PATH[0], ("b", "é")],
        ),
        (
            ",x,y\n0,1,2\n1,2,3\n",
            "numbers its rows.* columns=",
            {"columns": ("X", "y")},
            INTEGER_PATH,
        ),
        ("1 2 1 2 1\n2 3 2 3 2\n", "2 x m array.* columns=", {"columns": (0, 1)}, INTEGER_PATH),
        (
            "a eats b\nb eats c\n",
            "further column has 'b'.* columns=",
            {"columns": (0, 2)},
            STRING_PATH,
        ),
    ],
)
def test_error_names_an_option_whose_value_the_user_knows(
    tmp_path, content, message, options, expected
):
    path = write_file(tmp_path, content)
    with pytest.raises(ValueError, match=message):
        Edges(path)
    assert read_rows(path, **options) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# nothing\n", "no edges"),
        ("source,target\n", "no edges"),
        ("User;Item\n", "no edges"),
        ("7 8\n1\t2\n2\t3\n", "line 1 .* lacks an endpoint"),
        ("ann bo\ncy\tdi\ndi\tann\n", "line 1"),
        ("0,1,2,3,4\n5,6,7,8,9\n6,7,8,9,5\n", "2 x m array"),
        ("7 San Jose\n8 San Jose\n7 Cape Town\n", "'Jose', which may be part of a label"),
        (b"PK\x03\x04rest", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("a b\nb c\0\n", "line 2 has a NUL"),
        (gzip.compress(b"a b\n" * 50, mtime=0)[:-9], "truncated"),
        ("1 2\n\n3\n", "line 3 .* lacks an endpoint"),
        ("a,b\n,c\n", "line 2 .* lacks an endpoint"),
        ("a\tb\t5\nb\tc\t5\na\t\t5\n", "line 3 .* lacks an endpoint"),
        ('a,b\n"b,c\nc,d\n', "line 2 .* quote"),
        ('from,to\na,"b\nb,c\nc,"d"\n', "line 2 .* quote"),
        ("a b\nNew York b\n", "line 2 .* 3 fields"),
        ("source,target\nLee, A,b\n", "line 2 .* 3 fields"),
        ("from,to\na,b\nfrom,to\nb,c\n", "line 3 .* header again"),
        ("from,to\nid,id\n1,2\n", "line 2 .* units"),
        ("from,to\n1,2\n2,3\nTotal,5\n", "line 4 .* totals"),
        ("from,to\n1,2.5\n2,3.0\n", "line 2 .* decimals"),
        ("1,2\n#REF!,2\n", "line 2 .* comment"),
        ("target,weight\na,1\nb,2\n", "may not be the endpoints"),
        ("0 1 0\n1 0 1\n0 1 0\n", "adjacency matrix"),
        ("0 2.5 0\n3 0 1\n0 4 0\n", "adjacency matrix"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "adjacency matrix"),
        ("1: 2\n2: 3\n", "adjacency lists"),
        ("(1, 2)\n(2, 3)\n", "brackets"),
        ("0 1 2\n1 0 2\n2 0 1\n", "adjacency"),
        ("a b d\nb a c\nc b d\nd a c\n", "adjacency lists"),
        ("[[1, 2], [2, 3]]", "not node-link JSON"),
        ("digraph G {\na -> b\n}\n", "DOT"),
        ("# nodes 3\n0 3\n", "nodes 0 to 2, but an edge has 3"),
        ("# nodes 3\n0 x\n", "nodes 0 to 2, but an edge has 'x'"),
        ("# nodes 4000000000\n0 1\n", "limit is 2,000,000"),
    ],
)
def test_invalid_file_gives_one_line_that_starts_with_its_path(tmp_path, content, message):
    path = write_file(tmp_path, content)
    with pytest.raises(ValueError, match=message) as error:
        Edges(path)
    assert str(error.value).startswith(f"{path}: ")
    assert "\n" not in str(error.value)
