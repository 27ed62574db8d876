"""Small tables in each container, and helpers that read them."""

import re
from ast import literal_eval, parse

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nx_dcclp._data.edges import to_edge_arrays

STRING_PATH = [("a", "b"), ("b", "c")]
INTEGER_PATH = [(1, 2), (2, 3)]
CONTAINERS = ["pandas", "polars", "arrow", "csv", "parquet"]


def write_file(directory, content):
    path = directory / "edges.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def convert_table(columns, container, directory):
    """Return a mapping of columns as one of `CONTAINERS`, and the options that it needs."""
    frame = pd.DataFrame(columns)
    match container:
        case "polars":
            return pl.from_pandas(frame), {}
        case "arrow":  # with string views
            return pa.table(pl.from_pandas(frame)), {}
        case "csv":
            return write_file(directory, frame.to_csv(index=False)), {"header": True}
        case "parquet":
            return write_file(directory, frame.to_parquet(row_group_size=50)), {}
    return frame, {}


def make_random_ids(seed, id_count=30, row_count=120):
    return np.random.default_rng(seed).integers(id_count, size=row_count).tolist()


def add_prefix(prefix, ids):
    return [f"{prefix}{node}" for node in ids]


def read_rows(data, **options):
    """Return the endpoints of each row that is read as an edge."""
    edges = to_edge_arrays(data, **options)
    assert edges.x.dtype == edges.y.dtype == np.uint32
    assert edges.x.flags.c_contiguous and edges.y.flags.c_contiguous
    return [(edges.labels[u], edges.labels[v]) for u, v in zip(edges.x, edges.y)]


def get_kind(data, **options):
    return "one-mode" if to_edge_arrays(data, **options).is_right_node is None else "two-mode"


def follow_remedy(data, pattern, remedy_index=0, **options):
    """Expect an error that matches `pattern`, and return `options` with one that it suggests."""
    with pytest.raises(ValueError, match=pattern) as error:
        to_edge_arrays(data, **options)
    calls = re.findall(r"Edges\(data, (?:[^()]|\([^()]*\))*\)", str(error.value))
    keywords = parse(calls[remedy_index], mode="eval").body.keywords
    return options | {keyword.arg: literal_eval(keyword.value) for keyword in keywords}
