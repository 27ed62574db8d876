import bz2
import csv
import gzip
import io
import random
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import (
    STRING_PATH,
    read_rows,
    write_file,
)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("delimited")


def test_quoted_field_keeps_blank_lines_and_comment_marks(directory):
    content = 'from,to,text\na,b,"one\n\n#two"\nb , "c" ,\n'
    assert read_rows(write_file(directory, content)) == STRING_PATH


def test_large_file_numbers_labels_by_first_occurrence(directory):
    ids = np.random.default_rng(0).integers(0, 1500, (50_000, 2)).tolist()
    expected = [(f"n{u}", f"n{v}") for u, v in ids]
    path = write_file(directory, "".join(f'{u},"{v}"\n' for u, v in expected))
    assert read_rows(path) == expected
    assert to_edge_arrays(path).labels == list(dict.fromkeys(x for pair in expected for x in pair))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.text('ab,; "#\té\n', min_size=1, max_size=4)] * 2), min_size=1),
    st.sampled_from(",;\t "),
)
def test_output_of_csv_writer_round_trips(directory, edges, delimiter):
    labels = [label for edge in edges for label in edge]
    assume(" " not in labels)  # a blank cell is missing
    assume(delimiter != " " or "\t" not in "".join(labels))  # a tab is a space there
    output = io.StringIO()
    writer = csv.writer(output, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerows([("source", "target"), *edges])
    assert read_rows(write_file(directory, output.getvalue()), comments=True) == edges


@settings(max_examples=200)
@given(st.text("01a ,;\t\"#%{'\n\n", max_size=30))
def test_any_text_is_read_or_rejected_with_a_location(directory, content):
    try:
        edges = to_edge_arrays(write_file(directory, content))
    except ValueError as error:
        assert re.search(r": (line \d|is empty|has no edges|is not node-link|column)", str(error))
    else:
        assert np.union1d(edges.x, edges.y).tolist() == list(range(len(edges.labels)))


@pytest.mark.parametrize("seed", range(200))
def test_random_tables_in_random_dialects(directory, seed):
    rng = random.Random(seed)
    words = ["New York", "Lee, A", 'a "b"', "x;y", "São", "NA", "007a", "C#", "a|b", "two\nlines"]
    nodes = rng.choice([words, range(-3, 9), [f"n{i}" for i in range(9)]])
    start = datetime(2021, 3, 25, tzinfo=UTC)
    table = [
        (*rng.sample(nodes, 2), rng.randint(1, 40) / 4, start + timedelta(hours=i * 37))
        for i in range(rng.choice([1, 5, 90]))
    ]
    delimiter = rng.choice(",;\t| ")
    order = rng.sample(range(5), 5)
    decimal_separator = rng.choice(".,") if delimiter in ";\t" else "."
    time_format = rng.choice(
        ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"]
    )
    header = [
        *rng.choice([("source", "target"), ("From", "To"), ("src_id", "dst_id")]),
        "w",
        "t",
        "x",
    ]
    rows = [
        [u, v, str(w).replace(".", decimal_separator), t.strftime(time_format), rng.choice(words)]
        for u, v, w, t in table
    ]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    padding = rng.choice(["", "", " "])

    def format_cell(value):
        output = io.StringIO()
        csv.writer(output, delimiter=delimiter, quoting=quoting).writerow([value])
        return output.getvalue().removesuffix("\r\n")

    lines = [
        f"{padding}{delimiter}{padding}".join(format_cell(row[i]) for i in order)
        for row in [header, *rows]
    ]
    for extra in rng.sample(["", '# 3" pipes, "', "% note", delimiter * 4], rng.randrange(3)):
        lines.insert(rng.randrange(len(lines) + 1), extra)
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])
    compress = rng.choice([bytes, gzip.compress, bz2.compress])
    path = write_file(
        directory, compress(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    )

    edges = to_edge_arrays(path, weight="w", time="t")
    endpoints = ([edges.labels[i] for i in nodes] for nodes in (edges.x, edges.y))
    expected = [(u, v, w, t.timestamp()) for u, v, w, t in table]
    assert list(zip(*endpoints, edges.weights, edges.times)) == expected
