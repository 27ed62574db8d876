from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nx_dcclp import Edges
from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import (
    CONTAINERS,
    STRING_PATH,
    add_prefix,
    convert_table,
    follow_remedy,
    make_random_ids,
    read_rows,
    write_file,
)

SOURCES = make_random_ids(0)
TARGETS = make_random_ids(1)
LEVELS = [level + 1 for level in make_random_ids(2, id_count=4)]
READERS = add_prefix("r", SOURCES)
BOOKS = add_prefix("b", TARGETS)
LOANS = list(zip(READERS, BOOKS))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "leading",
    [LEVELS, add_prefix("layer", LEVELS), list(range(1000, 1120)), make_random_ids(3, 300)],
    ids=["integer_layers", "string_layers", "row_ids", "time_steps"],
)
def test_leading_column_is_not_an_endpoint(tmp_path, container, leading):
    columns = {"step": leading, "ego": SOURCES, "alter": TARGETS}
    data, options = convert_table(columns, container, tmp_path)
    options = follow_remedy(data, "'step' and 'ego' may not be the endpoints", **options)
    assert read_rows(data, **options) == list(zip(SOURCES, TARGETS))


@pytest.mark.parametrize("format_label", [int, "n{}".format])
@pytest.mark.parametrize("row_count", [300, 20_000])
def test_overlap_rule_does_not_depend_on_the_row_count(row_count, format_label):
    x, y = (list(map(format_label, make_random_ids(s, row_count // 5, row_count))) for s in (0, 1))
    steps = make_random_ids(2, 10**6, row_count)
    assert len(read_rows(pa.table({"p": x, "q": y, "step": steps}))) == row_count
    table = pa.table({"p": x, "step": steps, "q": y})
    assert follow_remedy(table, "'p' and 'q' share many values") == {"columns": ("p", "q")}


@pytest.mark.parametrize(
    ("own_percent", "rival_percent", "is_rejected"),
    [
        (0, 24, False),
        (0, 26, True),
        (20, 29, False),
        (20, 31, True),
        (45, 49, False),
        (45, 51, True),
    ],
)
def test_overlap_thresholds(own_percent, rival_percent, is_rejected):
    first = np.arange(200) // 2
    table = pa.table(
        {
            "p": first,
            "q": np.where(first < own_percent, first, first + 1000)[::-1],
            "other": np.where(first >= 100 - rival_percent, first, first + 2000),
        }
    )
    if is_rejected:
        assert follow_remedy(table, "share many values", 1) == {"columns": ("p", "q")}
    else:
        assert len(read_rows(table)) == 200


@pytest.mark.parametrize(
    ("other", "options"),
    [
        (LEVELS, {}),
        ([node + 0.5 for node in SOURCES], {}),
        ([node + 1 for node in SOURCES], {"weight": "other"}),
        (SOURCES, {"time": "other"}),
        (SOURCES, {"columns": ("p", "q")}),
    ],
    ids=["few_values", "floats", "weight", "time", "columns"],
)
def test_columns_that_are_not_rivals(other, options):
    table = pa.table({"p": SOURCES, "q": TARGETS, "other": other})
    assert read_rows(table, **options) == list(zip(SOURCES, TARGETS))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("names", ["V1 V2 V3 V4 V5", "oak elm ash fir yew"])
@pytest.mark.parametrize("mean", [0.3, 3, 40, None])
def test_matrix_is_not_an_edge_list(tmp_path, container, names, mean):
    rng = np.random.default_rng(0)
    values = rng.random((5, 50)) if mean is None else rng.poisson(mean, (5, 50))
    data, options = convert_table(dict(zip(names.split(), values)), container, tmp_path)
    with pytest.raises(ValueError, match="format='matrix'"):
        Edges(data, **options)


def test_matrix_with_row_labels_and_no_header_is_not_an_edge_list(tmp_path):
    rows = [f"site{i},{i * 37},{i * 91 + 500},{i * 13 + 900}" for i in range(1, 7)]
    with pytest.raises(ValueError, match=r"unique labels.* format='matrix'"):
        Edges(write_file(tmp_path, "\n".join(rows)))


def test_default_names_of_polars_start_at_the_first_column():
    frame = pl.DataFrame(np.column_stack([SOURCES, TARGETS, LEVELS]))
    assert read_rows(frame) == list(zip(SOURCES, TARGETS))


@pytest.mark.parametrize(
    "spelling",
    [
        date,
        datetime,
        "%Y-%m-%d",
        "%m/%d/%y",
        "%d.%m.%y",
        "%Y-%m",
        "%d-%b-%y",
        "%b %Y",
        "%c",
        "%H:%M",
    ],
)
def test_dates_are_not_endpoints(spelling):
    if isinstance(spelling, str):
        days = [datetime(2023, level, 14).strftime(spelling) for level in LEVELS]
    else:
        days = [spelling(2023, level, 14) for level in LEVELS]
    table = pa.table({"reader": READERS, "due": days, "book": BOOKS})
    assert read_rows(table, **follow_remedy(table, "'due' holds dates")) == LOANS


def test_dates_named_from_and_to_are_a_period():
    days = [date(2023, level, 1) for level in LEVELS]
    table = pa.table({"reader": READERS, "book": BOOKS, "from": days, "to": days})
    assert read_rows(table, **follow_remedy(table, "'from' holds dates")) == LOANS


@pytest.mark.parametrize("name", ["Quantity", "rating", "relation", "Unnamed: 0"])
def test_column_named_like_an_attribute_is_not_an_endpoint(name):
    table = pa.table({name: LEVELS, "reader": READERS, "book": BOOKS})
    assert read_rows(table, **follow_remedy(table, "may not be the endpoints")) == LOANS


@pytest.mark.parametrize("extra", ["2.5", "inf", "NULL", "2021-03-01 10:00:00", "{'weight': 1}"])
def test_further_columns_between_spaces_that_are_not_words(tmp_path, extra):
    assert read_rows(write_file(tmp_path, f"a b {extra}\nb c {extra}\n")) == STRING_PATH


@pytest.fixture(params=["pandas", "arrow", "parquet"])
def store_frame(request, tmp_path):
    """Provide a function that puts a DataFrame in a container that keeps its index."""
    return {
        "pandas": lambda frame: frame,
        "arrow": pa.table,
        "parquet": lambda frame: write_file(tmp_path, frame.to_parquet()),
    }[request.param]


@pytest.fixture
def loans():
    return pd.DataFrame({"reader": READERS, "book": BOOKS, "weeks": LEVELS, "fee": 0.5})


def test_two_index_levels_are_the_default_endpoints(loans, store_frame):
    assert read_rows(store_frame(loans.set_index(["reader", "book"]))) == LOANS


def test_series_with_two_index_levels_is_a_table(loans):
    counts = loans[["reader", "book"]].value_counts()
    assert Edges(counts, weight="count").to_networkx().size("weight") == len(loans)


def test_index_level_is_selected_like_a_column(loans, store_frame):
    data = store_frame(loans.set_index("reader"))
    with pytest.raises(ValueError, match=r"the index 'reader' may hold nodes.* columns="):
        Edges(data)
    assert read_rows(data, columns=("reader", "book")) == LOANS
    assert (
        to_edge_arrays(store_frame(loans.set_index("weeks")), time="weeks").times.tolist() == LEVELS
    )


def test_three_index_levels_are_ambiguous(loans, store_frame):
    with pytest.raises(ValueError, match="columns="):
        Edges(
            store_frame(loans.assign(a=SOURCES, b=TARGETS).set_index(["reader", "book", "weeks"]))
        )


@pytest.mark.parametrize(
    "index", [range(120), add_prefix("loan", range(120)), pd.to_datetime(LEVELS, unit="D")]
)
def test_index_of_unique_values_or_dates_is_ignored(loans, store_frame, index):
    assert read_rows(store_frame(loans.set_index(pd.Index(index, name="loan")))) == LOANS


def test_index_is_ignored_beside_recognized_names(loans, store_frame):
    frame = loans.rename(columns={"reader": "From", "book": "To"}).set_index("weeks")
    assert read_rows(store_frame(frame)) == LOANS
