import pytest

from nx_dcclp import Edges, read_graph
from tests.data.support import INTEGER_PATH, read_rows, write_file


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a#1 b\nb c\n", [("a#1", "b"), ("b", "c")]),
        ("New York\tBoston\n", [("New York", "Boston")]),
        ("Lee, A\tRay, B\n", [("Lee, A", "Ray, B")]),
        ('"New York" Boston\n', [("New York", "Boston")]),
        ('"#tag",a\na,#tag\n', [("#tag", "a"), ("a", "#tag")]),
        ('"5"" disk",a\na,5" disk\n', [('5" disk', "a"), ("a", '5" disk')]),
        ("007 7\n7 -0\n", [("007", "7"), ("7", "-0")]),
        ("1.0 1\n1 2\n", [("1.0", "1"), ("1", "2")]),
        (f"{2**64} {2**64 + 1}\n-1 0\n", [(2**64, 2**64 + 1), (-1, 0)]),
        ("2 1\n1 1\n2 1\n1 2\n", [(2, 1), (1, 1), (2, 1), (1, 2)]),
        ("\xe9,a\ne\u0301,b\n", [("\xe9", "a"), ("\xe9", "b")]),
        ("from,to\n1,2.0\n2,3.0\n", INTEGER_PATH),
        ("1.0 2.0\n2.0 3.0\n", INTEGER_PATH),
        (f"{1:.18e} {2:.18e}\n{2:.18e} {3:.18e}\n", INTEGER_PATH),
        ("1.0 1.5\n2.0 1.0\n", [("1.0", "1.5"), ("2.0", "1.0")]),
        ("2e+06 7\n8 2000000\n", [(2_000_000, 7), (8, 2_000_000)]),
    ],
)
def test_labels_of_text(tmp_path, content, expected):
    assert read_rows(write_file(tmp_path, content)) == expected


def test_id_that_a_spreadsheet_has_rounded_is_rejected(tmp_path):
    with pytest.raises(ValueError, match=r"'4\.00638E\+12' is in scientific notation"):
        Edges(write_file(tmp_path, "from,to\n4.00638E+12,5\n5,6\n"))


def test_formula_escapes_are_undone_only_in_predictions(tmp_path):
    assert read_rows(write_file(tmp_path, "source,target,score\n'=a,'b,2\n")) == [("=a", "'b")]
    assert read_rows(write_file(tmp_path, "source,target\n'=a,'b\n")) == [("'=a", "'b")]


def test_labels_that_differ_in_case_cause_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="'Oslo' and 'oslo'") as caught:
        read_graph(write_file(tmp_path, "Oslo Rome\nRome oslo\n"))
    assert caught[0].filename == __file__
