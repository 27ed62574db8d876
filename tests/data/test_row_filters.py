from decimal import Decimal

import networkx as nx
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
    STRING_PATH,
    add_prefix,
    convert_table,
    follow_remedy,
    get_kind,
    make_random_ids,
    read_rows,
    write_file,
)

SOURCES = add_prefix("n", make_random_ids(0))
TARGETS = add_prefix("n", make_random_ids(1))
ROWS = list(zip(SOURCES, TARGETS))
ENDPOINTS = {"from": SOURCES, "to": TARGETS}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("name", "negative", "positive"),
    [
        ("Label", 0.0, 1.0),
        ("Y", False, True),
        ("CLASS", "neg", "pos"),
        ("sign", "-", "+"),
        ("sign", -1, 1),
        ("clicked", "No", "Yes"),
        ("is_active", "f", "t"),
    ],
)
def test_named_outcome_column(tmp_path, container, name, negative, positive):
    columns = ENDPOINTS | {"fold": [1, 2, 3] * 40, name: [negative, positive] * 60}
    data, options = convert_table(columns, container, tmp_path)
    message = f"column '{name}' holds"
    assert read_rows(data, **follow_remedy(data, message, **options)) == ROWS[1::2]
    assert read_rows(data, **follow_remedy(data, message, 1, **options)) == ROWS


@pytest.mark.parametrize("values", [[0, 1], [-1, 1], [False, True], ["FALSE", "TRUE"]])
def test_only_other_column_of_binary_values(values):
    table = pa.table(ENDPOINTS | {"binds": values * 60, "day": range(120)})
    assert read_rows(table) == ROWS
    assert read_rows(table, **follow_remedy(table, "'binds' holds", time="day")) == ROWS[1::2]


@pytest.mark.parametrize(
    ("name", "values"), [("label", [1, 1, 1]), ("class", [*"abc"]), ("binds", [1, 2, 2])]
)
def test_column_that_is_not_an_outcome(name, values):
    assert read_rows(pa.table(ENDPOINTS | {name: values * 40})) == ROWS


def test_outcome_with_gaps_and_two_spellings():
    table = pa.table(ENDPOINTS | {"outcome": ["no", "yes", "NA", "Yes", None, "YES"] * 20})
    assert read_rows(table, **follow_remedy(table, "'outcome' holds")) == ROWS[1::2]


def test_unused_categories_are_not_outcomes():
    table = pa.table(ENDPOINTS | {"x": pa.DictionaryArray.from_arrays([0, 1] * 60, [0, 1, 2])})
    assert follow_remedy(table, "'x' holds") == {"where": {"x": 1}}


def test_outcome_in_the_index_or_the_first_column():
    frame = pd.DataFrame({"y": [0, 1] * 60, "winner": SOURCES, "loser": TARGETS})
    for data in frame, frame.set_index("y"):
        assert read_rows(data, **follow_remedy(data, "'y' holds")) == ROWS[1::2]


def test_one_of_only_two_columns_is_not_an_outcome():
    assert get_kind(pa.table({"student": SOURCES, "class": ["art", "music"] * 60})) == "two-mode"


@pytest.mark.parametrize("container", CONTAINERS)
def test_where_selects_layers_before_outcomes_are_checked(tmp_path, container):
    columns = ENDPOINTS | {"Layer": [*"abc"] * 40, "label": [0, 1] * 60, "w": range(120)}
    data, options = convert_table(columns, container, tmp_path)
    options = follow_remedy(data, "'label' holds", where={"layer": ["a", "b"]}, **options)
    rows = [row for row in range(120) if row % 6 in (1, 3)]
    assert read_rows(data, **options) == [ROWS[row] for row in rows]
    assert to_edge_arrays(data, weight="w", **options).weights.tolist() == rows
    assert "dropped 80 rows by where" in repr(Edges(data, **options))


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"kind": "z"}, r"'kind' is never 'z'; its values include \['a', 'b'\]"),
        ({"kind": "a", "fold": 2}, "none matches all of"),
        ({"layer": 1}, "no column 'layer'"),
    ],
)
def test_where_that_selects_nothing_is_rejected(where, message):
    with pytest.raises(ValueError, match=message):
        Edges(pa.table(ENDPOINTS | {"kind": [*"ab"] * 60, "fold": [1, 2] * 60}), where=where)


def test_error_after_filtering_names_the_original_row():
    table = pa.table({"from": [1, 2, 3], "to": [2, 3, 4], "k": [*"xyy"], "w": [0, 5, -2]})
    with pytest.raises(ValueError, match=r"row 2 .* weight -2"):
        Edges(table, where={"k": "y"}, weight="w")


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("marker", [None, "", " ", "-", "\\N", "N/A", "#N/A"])
def test_missing_endpoint_among_strings(tmp_path, container, marker):
    columns = {"from": ["a", marker, "b", "c"], "to": ["b", "a", "c", marker], "w": [2, 3, 4, 5]}
    data, options = convert_table(columns, container, tmp_path)
    options = follow_remedy(data, "(row 1|line 3) .* lacks an endpoint", weight="w", **options)
    assert read_rows(data, **options) == STRING_PATH
    assert to_edge_arrays(data, **options).weights.tolist() == [2, 4]
    assert "dropped 2 rows with a missing endpoint" in repr(Edges(data, **options))


@pytest.mark.parametrize("marker", ["NA", "null", "None", "NaN", "<NA>", "?", "."])
def test_ambiguous_marker_is_missing_only_among_integers(tmp_path, marker):
    path = write_file(tmp_path, f"src;dst\n1;2\n{marker};1\n2;3\n")
    assert read_rows(path, **follow_remedy(path, "line 3 .* lacks an endpoint")) == INTEGER_PATH
    path = write_file(tmp_path, f"src;dst\nUS;{marker}\n{marker};DE\n")
    assert read_rows(path, drop_missing=True) == [("US", marker), (marker, "DE")]


def test_marker_is_judged_in_its_own_column():
    table = pa.table({"member": ["1", "NULL", "2"], "country": ["NA", "US", "NA"]})
    assert read_rows(table, drop_missing=True) == [("1", "NA"), ("2", "NA")]


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_unquoted_marker_among_quoted_labels_is_missing(tmp_path, delimiter):
    content = '"from","to"\n"US","NA"\n"DE",NA\n"NA","DE"\n'.replace(",", delimiter)
    path = write_file(tmp_path, content)
    options = follow_remedy(path, r"line 3 \(.*NA'\) lacks an endpoint")
    assert read_rows(path, **options) == [("US", "NA"), ("NA", "DE")]


def test_quotes_that_the_delimiter_requires_say_nothing_about_markers(tmp_path):
    assert read_rows(write_file(tmp_path, 'from,to\n"Lee, A",NA\n')) == [("Lee, A", "NA")]


@pytest.mark.parametrize(
    "data",
    [
        [(1, 2), (2, None), (2, 3)],
        np.array([[1, 2], [2, np.nan], [2, 3]]),
        np.ma.masked_less([[1, 2], [2, -9], [2, 3]], 0),
        pd.DataFrame({"a": [1, 2, 2], "b": [2, None, 3]}, dtype="Int64"),
        pd.DataFrame({"a": [1, 2, 2], "b": [2, None, 3]}, dtype="category"),
        pl.DataFrame({"a": [1, 2, 2], "b": [2.0, np.nan, 3.0]}),
    ],
)
def test_ids_are_integers_after_missing_rows_are_dropped(data):
    options = follow_remedy(data, "row 1 .* lacks an endpoint")
    assert repr(read_rows(data, **options)) == repr(INTEGER_PATH)


def make_long_matrix(values):
    plants = [f"plant{row // 4}" for row in range(12)]
    return {"plant": plants, "bee": [f"bee{row % 4}" for row in range(12)], "visits": values}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("number", [int, float, Decimal])
def test_long_biadjacency_matrix(tmp_path, container, number):
    columns = make_long_matrix(list(map(number, [3, 0, 2, 0] * 3)))
    data, options = convert_table(columns, container, tmp_path)
    G = Edges(data, **follow_remedy(data, "column 'visits' has zeros", **options)).to_networkx()
    assert (len(G), G.size(), G.size("weight")) == (7, 6, 15)
    follow_remedy(data, "long format", columns=("plant", "bee"), **options)


@pytest.mark.parametrize("compare", [int.__lt__, int.__le__, int.__ne__, lambda i, j: True])
def test_long_adjacency_matrix_gives_each_weight_once(compare):
    G = nx.Graph()
    G.add_nodes_from(range(6))
    G.add_weighted_edges_from([(0, 1, 7), (1, 2, 2), (2, 4, 9)])
    A = nx.to_numpy_array(G)
    rows = [(i, j, A[i, j]) for i in G for j in G if compare(i, j)]
    frame = pd.DataFrame(rows, columns=["i", "j", "contacts"])
    H = Edges(frame, **follow_remedy(frame, "long format")).to_networkx()
    assert nx.utils.graphs_equal(G, H)


def test_long_matrix_of_arcs_keeps_both_directions():
    frame = pd.DataFrame([(i, j, i * j) for i in range(3) for j in range(3) if i != j])
    assert read_rows(frame, weight=2, directed=True) == [(1, 2), (2, 1)]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([3, None] * 6, {}, "row 1 .* has no 'visits', like a matrix"),
        ([3, 0, -2] * 4, {"weight": "visits"}, "row 2 .* weight -2.* filter"),
    ],
)
def test_long_matrix_with_empty_or_negative_entries_is_rejected(values, options, message):
    with pytest.raises(ValueError, match=message):
        Edges(pa.table(make_long_matrix(values)), **options)


def test_zeros_that_do_not_make_a_long_matrix():
    table = pa.table(make_long_matrix([3, 0, 2] * 4))
    assert len(read_rows(table, time="visits")) == 12
    assert len(read_rows(table.slice(1))) == 11
    assert len(read_rows(pa.table(make_long_matrix(range(12))))) == 12
    with pytest.raises(ValueError, match=r"row 0 .* weight 0"):
        Edges(table.slice(1), weight="visits")


def test_large_long_matrix_is_detected():
    rows, columns = np.divmod(np.arange(150 * 150), 150)
    table = pa.table({"from": rows, "to": columns, "n": rows * columns % 3})
    assert follow_remedy(table, "long format") == {"weight": "n"}


def test_log_that_lists_every_pair_can_be_read_in_full():
    table = pa.table({"from": [*"abcaa"], "to": [*"bcabb"], "hour": [0, 5, 5, 7, 9]})
    assert len(read_rows(table, **follow_remedy(table, "long format", 1))) == 5
