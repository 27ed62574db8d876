from datetime import UTC, datetime

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nx_dcclp import Edges, Predictor
from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import (
    CONTAINERS,
    INTEGER_PATH,
    STRING_PATH,
    convert_table,
    follow_remedy,
    read_rows,
    write_file,
)


@pytest.mark.parametrize("format_label", [int, "n{}".format], ids=["integers", "strings"])
@pytest.mark.parametrize("container", [*CONTAINERS, "object", "category", "lazy", "stream", "list"])
def test_container_does_not_change_the_graph(tmp_path, container, format_label):
    endpoints = {"source": [5, 2, 7, 7], "target": [2, 5, 7, 5]}
    frame = pd.DataFrame({name: list(map(format_label, ids)) for name, ids in endpoints.items()})
    frame = frame.assign(w=[1, 2.5, 1, 4], t=pd.to_datetime([2, 1, 0, 4], unit="D"))
    data = {
        "object": frame.astype(object),
        "category": frame.astype("category"),
        "lazy": pl.from_pandas(frame).lazy(),
        "stream": pa.table(frame).to_reader(max_chunksize=3),
        "list": list(frame.itertuples(index=False)),
    }.get(container, convert_table(frame, container, tmp_path)[0])
    G = Edges(data, weight=2, time=3).to_networkx()
    a, b, c = map(format_label, (5, 2, 7))
    assert repr(list(G)) == repr([a, b, c])
    assert list(G.edges(data=True)) == [
        (a, b, {"weight": 3.5, "time": 86400}),
        (a, c, {"weight": 4, "time": 4 * 86400}),
    ]


@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize("index", ["dcclp", "ra"])
def test_container_does_not_change_the_scores(tmp_path, index, weight):
    G = nx.les_miserables_graph()
    frame = nx.to_pandas_edgelist(G).sample(frac=1, random_state=0)
    pairs = list(nx.non_edges(G))

    def score_pairs(data, weight):
        return Predictor(Edges(data, weight=weight), index).score(pairs)

    expected = score_pairs(G, weight)
    assert np.allclose(expected, score_pairs(G, None)) == (weight is None)
    for container in "pandas", "csv", "parquet":
        data, _ = convert_table(frame, container, tmp_path)
        np.testing.assert_allclose(score_pairs(data, weight), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([], []),
        (np.empty((0, 2), int), []),
        (pd.DataFrame({"from": [], "to": []}), []),
        (zip("ab", "bc"), [("a", "b"), ("b", "c")]),
        (pd.Series([(1, 2), (2, 3)]), INTEGER_PATH),
        (pd.MultiIndex.from_tuples(STRING_PATH), STRING_PATH),
        (nx.path_graph("abc").edges, STRING_PATH),
        (np.array([["a", "b"]]), [("a", "b")]),
        (np.array([[2**63, 1]], np.uint64), [(2**63, 1)]),
        (np.array([[1.0, 2.0]]), [(1, 2)]),
        (pd.DataFrame({"a": [1, 2], "b": [2.0, 3.0]}), [(1, 2), (2, 3)]),
        (pd.DataFrame({"a": [(0, 1), 1], "b": ["1", (0, 1)]}), [((0, 1), "1"), (1, (0, 1))]),
        (pd.DataFrame({"a": [(0, 1)], "b": [(0, 2)]}), [((0, 1), (0, 2))]),
    ],
)
def test_labels_keep_their_type(data, expected):
    assert repr(read_rows(data)) == repr(expected)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([(1, 2), (3,)], {}, "row 1 .* pairs"),
        (["ab"], {}, "row 0 .* pairs"),
        ([([1], 2)], {}, "in each cell"),
        (np.arange(10).reshape(2, 5), {}, "2 x m array"),
        ([(1, 2, 5), (2, 3, 6)], {}, "rows of 3 values are not pairs"),
        ([(9, 1, 2), (8, 2, 3)], {"time": 0}, r"columns=\(1, 2\)"),
        (pa.table({"from": [1], "to": [2]}), {"time": "y"}, "no column 'y'"),
    ],
)
def test_invalid_table_is_rejected(data, options, message):
    with pytest.raises(ValueError, match=message):
        Edges(data, **options)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"u": [1, 2], "v": [2, 3], "other": [np.ones(2), np.ones(3)]}),
        pd.DataFrame({"u": [1, 2], "v": [2, 3], "other": [{"k": 1}, object()]}),
        pl.DataFrame({"u": [1, 2], "v": [2, 3], "other": [[1, 2], [3]]}),
        pl.DataFrame({"u": [1, 2], "v": [2, 3], "other": [object(), object()]}),
        pl.DataFrame({"u": [1, 2], "v": [2, 3], "other": pl.Series([7, 8], dtype=pl.UInt128)}),
    ],
)
def test_unused_column_may_have_any_type(frame):
    assert read_rows(frame) == INTEGER_PATH


def test_periods_are_read_as_their_start():
    frame = pd.DataFrame({"u": [1], "v": [2], "quarter": pd.PeriodIndex(["1970Q2"], freq="Q")})
    assert to_edge_arrays(frame, time="quarter").times.tolist() == [90 * 86400]


def test_legacy_parquet_timestamps_outside_the_range_of_nanoseconds(tmp_path):
    day = datetime(1066, 10, 14, tzinfo=UTC)
    table = pa.table({"u": [1], "v": [2], "day": [day]})
    pq.write_table(
        table, tmp_path / "old", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert to_edge_arrays(tmp_path / "old", time="day").times.tolist() == [day.timestamp()]


def test_partition_key_of_a_parquet_directory_is_a_column(tmp_path):
    table = pa.table({"src": [1, 2, 8], "dst": [2, 3, 9], "split": ["train", "train", "test"]})
    pq.write_to_dataset(table, tmp_path, ["split"])
    assert read_rows(tmp_path, where={"split": "train"}) == INTEGER_PATH


def test_unnamed_index_that_pandas_stores_is_not_a_column(tmp_path):
    frame = pd.DataFrame({"u": [1, 2], "v": [2, 3], "binds": [1, 0]}, index=[9, 4])
    assert follow_remedy(write_file(tmp_path, frame.to_parquet()), "'binds'") == {
        "where": {"binds": 1}
    }
