from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nx_dcclp import Edges
from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import (
    CONTAINERS,
    INTEGER_PATH,
    add_prefix,
    convert_table,
    follow_remedy,
    get_kind,
    make_random_ids,
    read_rows,
)

LEFT = make_random_ids(0, id_count=20, row_count=200)
RIGHT = make_random_ids(1, id_count=40, row_count=200)


def make_string_columns(shared_count):
    """Return columns of 20 and 40 distinct labels, of which `shared_count` are in both."""
    right = [f"{'a' if node < shared_count else 'p'}{node}" for node in RIGHT]
    return add_prefix("a", LEFT), right


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("names", "columns", "expected"),
    [
        ("Citing Cited", make_string_columns(0), "two-mode"),
        ("Citing Cited", make_string_columns(1), "one-mode"),
        ("Citing Cited", (LEFT, RIGHT), "one-mode"),
        ("Citing Cited", make_string_columns(20), "one-mode"),
        ("AUTHOR Paper", make_string_columns(0), "two-mode"),
        ("AUTHOR Paper", (LEFT, [node + 100 for node in RIGHT]), "two-mode"),
        ("AUTHOR Paper", make_string_columns(1), "share 1 label, such as 'a0'"),
        ("AUTHOR Paper", (LEFT, RIGHT), "share 20 labels"),
        ("AUTHOR Paper", (add_prefix("0", LEFT), add_prefix("0", RIGHT)), "share 20 labels"),
        ("AUTHOR Paper", ([float(node) for node in LEFT], RIGHT), "share 20 labels"),
        ("winner loser", make_string_columns(2), "one-mode"),
        ("winner loser", (add_prefix("E", LEFT), add_prefix("E", RIGHT)), "one-mode"),
    ],
)
def test_bipartiteness_inference(tmp_path, container, names, columns, expected):
    data, options = convert_table(dict(zip(names.split(), columns)), container, tmp_path)
    if expected.endswith("-mode"):
        assert get_kind(data, **options) == expected
        return
    assert len(to_edge_arrays(data, **follow_remedy(data, expected, **options)).labels) == 60
    assert get_kind(data, **follow_remedy(data, expected, 1, **options)) == "one-mode"
    assert get_kind(data, directed=True, **options) == "one-mode"
    follow_remedy(data, expected, directed=False, **options)


def test_unnamed_columns_are_two_mode_from_ten_rows():
    rows = [(f"u{i % 3}", f"i{i % 4}") for i in range(10)]
    assert to_edge_arrays(rows).is_right_node.tolist() == [0, 1, 0, 1, 0, 1, 1]
    assert get_kind(rows[:9]) == "one-mode"
    assert get_kind([*rows, ("i0", "i1")]) == "one-mode"
    assert get_kind([(i, f"i{i % 2}") for i in range(10)]) == "one-mode"
    assert get_kind(rows, two_mode=False) == get_kind(rows, directed=True) == "one-mode"


def test_one_shared_label_in_a_large_table_is_found():
    rows = np.column_stack([make_random_ids(0, 50, 20_000), make_random_ids(1, 50, 20_000)])
    rows[:, 1] += 50
    assert get_kind(rows) == "two-mode"
    rows[1, 1] = 0
    assert get_kind(rows) == "one-mode"


def test_named_columns_are_two_mode_if_either_repeats_a_label():
    assert get_kind(pa.table({"host": [*"aa"], "virus": [*"xy"]})) == "two-mode"
    assert get_kind(pa.table({"host": [*"ab"], "virus": [*"xx"]})) == "two-mode"
    assert get_kind(pa.table({"host": [*"ab"], "virus": [*"xy"]})) == "one-mode"


def test_sides_that_share_labels_are_disambiguated():
    edges = Edges([(1, 1), (2, 1)], two_mode=True)
    assert dict(edges.to_networkx().nodes(data="bipartite")) == {(0, 1): 0, (1, 1): 1, (0, 2): 0}
    assert read_rows(edges, two_mode=False) == [((0, 1), (1, 1)), ((0, 2), (1, 1))]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"from": [1, 2], "to": ["2", "x"]}),
        pl.DataFrame({"host": ["2", "3"], "virus": [1.0, 2.0]}),
        [(np.int32(1), "2"), (np.int32(2), "3")],
    ],
)
def test_labels_that_match_only_as_text_are_rejected(data):
    options = follow_remedy(data, "the integer 2 and the other the string '2'")
    assert len(to_edge_arrays(data, **options).labels) == 4


def test_decimal_ids_are_no_evidence_of_one_entity_type():
    table = pa.table({"host": list(map(Decimal, LEFT)), "virus": list(map(Decimal, RIGHT))})
    assert follow_remedy(table, "share 20 labels") == {"two_mode": True}


def test_type_column_of_gephi_declares_directions():
    table = pa.table({"Source": [1, 2], "Target": [2, 3], "Type": ["Directed", "Undirected"]})
    assert read_rows(table) == [(1, 2), (2, 3), (3, 2)]
    assert read_rows(table, directed=False) == INTEGER_PATH


def test_schema_stores_the_names_as_the_table_spells_them():
    table = pa.table(
        {"Cost": [2, 3], "To": [1, 1], "From": [2, 3], "Day": [5, 6], "Ok": ["y", "n"]}
    )
    schema = to_edge_arrays(table, weight="cost", time=3, where={"ok": "y"}).schema
    assert schema.endpoints == ("From", "To")
    assert (schema.weight, schema.time, schema.where) == ("Cost", "Day", {"Ok": ["y"]})


@pytest.mark.parametrize("names", [("user_id", "item_id"), ("Left", "Right")])
def test_names_of_two_sides_outweigh_shared_strings(names):
    table = pd.DataFrame(dict(zip(names, [list("aabcd"), list("bccda")])))
    with pytest.raises(ValueError, match="two_mode=True"):
        Edges(table)
    assert len(Edges(table, two_mode=True).to_networkx()) == 8
