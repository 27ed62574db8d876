"""Sparse, dense, labeled and Matrix Market matrices."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from nx_dcclp import Edges, read_graph

MTX = "%%MatrixMarket matrix "
CITIES = ["New York", "Oslo", "Rome", "Lima"]
FLIGHTS = pd.DataFrame([[0, 2, 0, 0], [2, 0, 5, 0], [0, 5, 0, 0], [0, 0, 0, 0]], CITIES, CITIES)
FLIGHT_EDGES = {("New York", "Oslo", 2), ("Oslo", "Rome", 5)}
VISITS = pd.DataFrame([[3, 0, 1, 0], [0, 0, 2, 0], [0, 4, 0, 0]], ["iris", "rose", "sage"])
VISITS.columns = ["bee", "fly", "moth", "wasp"]
VISIT_EDGES = {("iris", "bee", 3), ("iris", "moth", 1), ("rose", "moth", 2), ("sage", "fly", 4)}
ARCS = np.array([[0, 1, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0]])


@pytest.fixture
def read_matrix(tmp_path):
    """Provide a function that reads an object, or a string as a file, as a networkx graph."""

    def read_matrix(data, format="matrix", **options):
        if isinstance(data, str):
            (tmp_path / "matrix").write_text(data)
            data = tmp_path / "matrix"
        return Edges(data, format=format, **options).to_networkx()

    return read_matrix


def get_weighted_edges(G):
    return set(G.edges(data="weight"))


def get_sides(G):
    return [[node for node, side in G.nodes(data="bipartite") if side == i] for i in (0, 1)]


WRITERS = {
    "pandas": lambda A: A,
    "object dtype": lambda A: A.astype(object),
    "nullable dtype": lambda A: A.astype("Int64").mask(A == 0),
    "sparse dtype": lambda A: A.astype(pd.SparseDtype(int, 0)),
    "NaN": lambda A: A.mask(A == 0),
    "label column": lambda A: A.reset_index(),
    "label column, filtered": lambda A: A.reset_index().set_axis([7, 3, 5, 1][: len(A)]),
    "pivot table": lambda A: pd.concat({"count": A}, axis=1),
    "Polars": lambda A: pl.from_pandas(A.reset_index()),
    "Arrow": pa.table,
    "Arrow, named index": lambda A: pa.table(A.rename_axis("name")),
    "Polars, stored index": lambda A: pl.from_arrow(pa.table(A)),
    "to_csv": lambda A: A.to_csv(),
    "to_csv, named index": lambda A: A.rename_axis("name").to_csv(),
    "to_csv, empty cells": lambda A: A.mask(A == 0).to_csv(),
    "write.csv": lambda A: A.mask(A == 0).to_csv(quoting=2).replace(',""', ",NA"),
    "write.csv2": lambda A: A.astype(float).to_csv(sep=";", decimal=","),
    "write.table": lambda A: A.to_csv(sep=" ", quoting=2, index_label=False),
    "Yamanishi": lambda A: A.to_csv(sep="\t"),
    "Excel": lambda A: "\ufeffTable 1,,,,\r\n,,,,\r\n" + A.to_csv(lineterminator="\r\n") + ",,,,",
    "trailing delimiters": lambda A: A.to_csv().replace("\n", ",\n"),
    "dashes": lambda A: A.to_csv().replace(",0", ",-"),
    "comments": lambda A: "# Counts, 2024\n" + A.to_csv() + "# end\n",
}


@pytest.mark.parametrize("writer", WRITERS)
def test_labeled_adjacency_matrix(read_matrix, writer):
    G = read_matrix(WRITERS[writer](FLIGHTS), weight=True)
    assert (list(G), get_weighted_edges(G), G.is_directed()) == (CITIES, FLIGHT_EDGES, False)


@pytest.mark.parametrize("writer", WRITERS)
def test_labeled_biadjacency_matrix(read_matrix, writer):
    G = read_matrix(WRITERS[writer](VISITS), weight=True)
    assert get_sides(G) == [list(VISITS.index), list(VISITS)]
    assert get_weighted_edges(G) == VISIT_EDGES


@pytest.mark.parametrize(
    "data",
    [
        FLIGHTS.to_csv(index=False),
        FLIGHTS.to_csv(header=False),
        FLIGHTS.reset_index(drop=True),
        FLIGHTS.set_axis(pd.RangeIndex(4), axis=1),
        pl.from_pandas(FLIGHTS),
    ],
)
def test_square_matrix_labeled_on_one_axis(read_matrix, data):
    options = {"header": False} if isinstance(data, str) and data.count("Lima,") else {}
    assert get_weighted_edges(read_matrix(data, weight=True, **options)) == FLIGHT_EDGES


@pytest.mark.parametrize("data", [VISITS.to_csv(index=False), VISITS.reset_index(drop=True)])
def test_rows_without_labels_are_numbered(read_matrix, data):
    assert get_sides(read_matrix(data)) == [[0, 1, 2], list(VISITS)]


@pytest.mark.parametrize("data", [FLIGHTS > 0, (FLIGHTS > 0).to_csv().replace("True", "TRUE")])
def test_truth_values(read_matrix, data):
    assert list(read_matrix(data).edges) == [("New York", "Oslo"), ("Oslo", "Rome")]


@pytest.mark.parametrize("frame", [FLIGHTS, FLIGHTS.astype(object), FLIGHTS[CITIES[::-1]]])
def test_frame_whose_index_equals_its_columns_needs_no_format(frame):
    assert get_weighted_edges(Edges(frame, weight=True).to_networkx()) == FLIGHT_EDGES


@pytest.mark.parametrize("rows", [[(5, 6), (6, 7)], [(5, 6, 2.5), (6, 7, 1.5), (7, 8, 0.5)]])
def test_square_frame_of_edges_is_not_a_matrix(rows):
    G = Edges(pd.DataFrame(rows).iloc[::-1], directed=True).to_networkx()
    assert set(G.edges) == {row[:2] for row in rows}


@pytest.mark.parametrize(
    "frame", [VISITS, pd.crosstab(pd.Series([7, 7, 8, 9], name="a"), pd.Series([1, 2, 2, 1]))]
)
def test_count_matrix_is_not_an_edge_table(read_matrix, frame):
    with pytest.raises(ValueError, match="format='matrix'"):
        Edges(frame)
    assert get_sides(read_matrix(frame)) == [list(frame.index), list(frame)]


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.ndarray.tolist,
        sparse.coo_array,
        pd.DataFrame,
        lambda A: pd.DataFrame(A).to_csv(),
        lambda A: pd.DataFrame(A).to_csv(sep=" ", header=False, index=False, float_format="%e"),
    ],
)
def test_each_remedy_for_an_asymmetric_matrix(read_matrix, convert):
    data = convert(ARCS * 1.0)
    arcs = set(map(tuple, np.argwhere(ARCS).tolist()))
    with pytest.raises(ValueError, match=r"directed=True.*directed=False.*two_mode=True"):
        read_matrix(data)
    assert set(read_matrix(data, directed=True).edges) == arcs
    assert set(read_matrix(data, directed=False).edges) == {tuple(sorted(arc)) for arc in arcs}
    assert set(read_matrix(data, two_mode=True).edges) == {((0, u), (1, v)) for u, v in arcs}


@pytest.mark.parametrize("data", ["1 0 1\n0 1 1\n", pd.DataFrame([[1, 0, 1], [0, 1, 1]])])
def test_unlabeled_rectangular_matrix_is_two_mode(read_matrix, data):
    expected = read_matrix(np.array([[1, 0, 1], [0, 1, 1]]))
    assert nx.utils.graphs_equal(read_matrix(data), expected)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([1, 2, 3, 4], ["V1", "V2", "V3", "V4"]),
        ([11, 25, 37, 40], ["X11", "X25", "X37", "X40"]),
        ([7, 8, 9, 10], ["007", "008", "009", "010"]),
        (CITIES, ["New.York", "Oslo", "Rome", "Lima"]),
        (CITIES, [1, 2, 3, 4]),
    ],
)
def test_respelled_column_labels(read_matrix, rows, columns):
    frame = pd.DataFrame(ARCS, rows, columns)
    with pytest.raises(ValueError, match=r"may be the same nodes.*two_mode=True.*two_mode=False"):
        read_matrix(frame)
    expected = {(rows[u], rows[v]) for u, v in np.argwhere(ARCS)}
    assert set(read_matrix(frame, two_mode=False, directed=True).edges) == expected
    assert len(read_matrix(frame, two_mode=True)) == 8


def test_matrix_without_its_empty_rows_and_columns(read_matrix):
    food_web = ",hare,fox,owl\ngrass,1,0,0\nhare,0,1,1\n"
    with pytest.raises(ValueError, match=r"'hare'.*two_mode=False"):
        read_matrix(food_web)
    G = read_matrix(food_web, two_mode=False, directed=True)
    assert list(G.edges) == [("grass", "hare"), ("hare", "fox"), ("hare", "owl")]


def test_integer_ids_of_two_named_axes_are_not_merged(read_matrix):
    frame = pd.DataFrame(ARCS).rename_axis(index="customer", columns="product")
    with pytest.raises(ValueError, match="two_mode"):
        read_matrix(frame, directed=False)
    assert "'customer'" in repr(Edges(frame, two_mode=True)._arrays.schema)


def test_integer_row_labels(read_matrix):
    text = "user,tea,jam\n101,1,0\n102,1,1\n103,0,1\n"
    assert get_sides(read_matrix(text)) == [["101", "102", "103"], ["tea", "jam"]]
    frame = pd.DataFrame({"user": [101, 102, 103], "tea": [1, 1, 0], "jam": [0, 1, 1]})
    with pytest.raises(ValueError, match=r"set_index\('user'\)"):
        read_matrix(frame)
    assert get_sides(read_matrix(frame.set_index("user"))) == [[101, 102, 103], ["tea", "jam"]]


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        ("1,2,3\n0,1,0\n1,0,0\n0,0,0\n", {"header": True}, [(1, 2)]),
        ("a,0,2,3\nb,2,0,0\nc,3,0,0\n", {"header": False}, [("a", "b"), ("a", "c")]),
        (",x,y,z\nann,1,0,0\n#1 fan,0,1,0\n", {"comments": False}, [("ann", "x"), ("#1 fan", "y")]),
        (",x,y,z\nann,1,0,0\n#bo,0,1,0\n", {"comments": True}, [("ann", "x")]),
        ("#OTU ID\tx\ty\na\t1\t0\nb\t0\t0\nc\t0\t0\n", {"comments": False}, [("a", "x")]),
    ],
)
def test_ambiguous_line_is_resolved_by_the_named_option(read_matrix, text, options, edges):
    [(name, value)] = options.items()
    with pytest.raises(ValueError, match=f"{name}={value}"):
        read_matrix(text)
    assert list(read_matrix(text, **options).edges) == edges


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.array([[0, -0.5], [-0.5, 0]]), "negative entry -0.5 in row 0 and column 1"),
        (sparse.dok_array(np.array([[1, 0, -2]], np.int8)), "negative entry -2"),
        (VISITS.replace(4, -4), "negative entry -4 in row 'sage' and column 'fly'"),
        (FLIGHTS.replace(5, -1).to_csv(), "negative entry -1 in row 'Oslo'"),
        (MTX + "coordinate integer symmetric\n3 3 1\n3 1 -1\n", "negative entry -1 in row 3"),
        (MTX + "coordinate real skew-symmetric\n3 3 1\n3 1 2\n", "negative entry -2 in row 1"),
        (MTX + "array real general\n1 2\n1\n-3\n", "negative entry -3"),
        (sparse.csr_array([[0, np.nan], [1, 0]]), "NaN"),
        (FLIGHTS.replace(0, np.inf), "inf in row"),
        (VISITS.assign(Sum=VISITS.sum(axis=1)), "'Sum', like a margin"),
        (VISITS.assign(All=1), "'All', like a margin"),
        (",a,b,c,d\nx,1,2,3,4\ny,1,1,1,1\nSumme,2,3,4,5\n", "'Summe', like a margin"),
        (FLIGHTS.set_axis(["NYC", "OSL", "ROM", "LIM"], axis=1), "symmetric, but"),
        (VISITS.set_axis(["iris", "rose", "iris"]), "2 rows with the label 'iris'"),
        (VISITS.set_axis(["iris", None, "sage"]), "row 1 .* has no label"),
        (",e\u0301,\xe9,c\nx,1,0,1\n", "2 columns with the label"),
        ("id,x,y\n101,1,0\n102,0,1\n103,1,1\n101,0,1\n", "2 rows with the label '101'"),
        (",a,b,c\nx,1,0,1\ny,1,1\n", "line 3 .* has 3 fields"),
        (",a,b,c\nx,1,0,1\ny,1,1,0,1\n", "line 3 .* has 5 fields"),
        (",a,b,c\nx,1,0,1\ny,1,few,0\n", "line 3 .* has 'few'"),
        ("plant,a,b\n,1,0\n,0,1\n", "line 2 .* has no label"),
        (",a,b,c\nx,1,0,1\ny,1,1,0\nSource: survey,,,\n", "line 4 .* footnote"),
        ("id,a,b\nx,1,0,\ny,0,1,\nz,1,1,\n", "line 1 .* fewer fields"),
        ("a,b,c\n0,1,2\n3,0,4\n5,6,0\n", "'a' could hold the row labels"),
        (",user,a,b\n" + "".join(f"{i},10{i},1,0\n" for i in range(6)), "'user' could hold"),
        ("1,1,0\n,,\n1,,\n", "line 3 .* empty cell"),
        (",a,b\n", "only a header"),
        ("*Vertices 2\n*Matrix\n0 1\n1 0\n", "looks like pajek"),
        ([[0, 1], [1]], "two axes"),
        (pd.Series([1, 2]), "two axes"),
    ],
)
def test_invalid_matrix_is_rejected(read_matrix, data, message):
    with pytest.raises(ValueError, match=message):
        read_matrix(data, format=None if sparse.issparse(data) else "matrix")


def test_filtering_removes_negative_entries(read_matrix):
    signed = VISITS.replace(4, -4)
    assert read_matrix(signed > 0).size() == 3
    assert get_weighted_edges(read_matrix(abs(signed), weight=True)) == VISIT_EDGES


@pytest.mark.parametrize(
    ("body", "edges", "is_directed"),
    [
        ("coordinate pattern symmetric\n3 3 2\n3 1\n2 1\n", [(1, 2), (1, 3)], False),
        ("coordinate real general\n% x\n3 3 1\n1 2 0\n", [(1, 2)], True),
        ("coordinate real general\n3 3 2\n1 2\n2 1\n", [(1, 2)], False),
        ("coordinate pattern general\n3 3 1\n2 0.3e1\n", [(2, 3)], True),
        ("array real symmetric\n3 3\n0\n1\n0\n0\n0\n0\n", [(1, 2)], False),
    ],
)
@pytest.mark.parametrize("format", [None, "matrix"])
def test_matrix_market(read_matrix, format, body, edges, is_directed):
    G = read_matrix(MTX + body, format)
    assert (list(G), list(G.edges), G.is_directed()) == ([1, 2, 3], edges, is_directed)


def test_rectangular_matrix_market_is_two_mode(read_matrix):
    G = read_matrix(MTX + "coordinate pattern general\n1 2 1\n1 2\n", None)
    assert (list(G), list(G.edges)) == ([(0, 1), (1, 1), (1, 2)], [((0, 1), (1, 2))])


@pytest.mark.parametrize(
    "body",
    [
        "coordinate real symmetric\n3 3 2\n2 1 12.500\n3 2 940\n",
        "array real symmetric\n3 3\n0\n12.500\n0\n0\n940\n0\n",
    ],
)
def test_point_in_matrix_market_is_decimal(read_matrix, body):
    G = read_matrix(MTX + body, None, weight=True)
    assert get_weighted_edges(G) == {(1, 2, 12.5), (2, 3, 940)}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("coordinate pattern symmetric\n2 3 1\n1 1\n", "square"),
        ("coordinate pattern general\n3 3 2\n1 2\n", "has 1 entries, but .* 2"),
        ("coordinate pattern general\n3 3 1\n1 2\n2 3\n", "has 2 entries, but .* 1"),
        ("coordinate pattern general\n3 3 1\n1 4\n", "line 3 .* not an entry"),
        ("coordinate pattern general\n3 3 9000000000\n1 2\n", "declares 9,000,000,000"),
        ("coordinate pattern general\n4000000000 4000000000 1\n1 2\n", "limit"),
    ],
)
def test_malformed_matrix_market_is_rejected(read_matrix, body, message):
    with pytest.raises(ValueError, match=message):
        read_matrix(MTX + body, None)


def test_read_graph_reads_a_matrix(tmp_path):
    pd.DataFrame(ARCS, CITIES, CITIES).to_csv(tmp_path / "flights.csv.gz")
    G = read_graph(tmp_path / "flights.csv.gz", format="matrix")
    assert (list(G), G.size()) == (CITIES, 5)
