"""Node data: `features` and `similarity`, for all nodes or for each side."""

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from nx_dcclp import Edges, Predictor
from nx_dcclp._data.edges import to_edge_arrays

BINDINGS = pd.DataFrame({"drug": ["d1", "d1", "d2"], "protein": ["p1", "p2", "p2"]})
SHARED_IDS = pd.DataFrame({"user": [1, 2], "item": [1, 1]})


def make_similarity(*labels):
    """Return an asymmetric matrix, in which no two entries are equal."""
    values = np.arange(len(labels) ** 2).reshape(len(labels), -1) / 16
    return pd.DataFrame(values, labels, labels)


def get_similarity_frames(edges):
    frames = []
    for nodes, matrix in edges.similarity:
        labels = [edges.labels[node] for node in nodes]
        frames.append(pd.DataFrame(matrix, labels, labels))
    return frames


@pytest.mark.parametrize("source", ["attributes", "table", "index", "csv", "parquet"])
def test_features_from_each_source(tmp_path, source):
    table = pd.DataFrame({"id": [3, 1, 4], "age": [0, None, 2.5], "town": ["x", "y", None]})
    table.to_csv(tmp_path / "csv", index=False)
    table.to_parquet(tmp_path / "parquet")
    G = nx.Graph([(1, 2), (2, 3)])
    if source == "attributes":
        G.add_nodes_from([(1, {"town": "y"}), (3, {"town": "x", "age": 0}), (4, {"age": 2.5})])
    in_memory = {"attributes": ["age", "town"], "table": table, "index": table.set_index("id")}
    edges = to_edge_arrays(G, features=in_memory.get(source, tmp_path / source))
    numbers, categories = edges.features
    assert edges.labels == [1, 2, 3, 4]
    assert (numbers.indptr.tolist(), numbers.data.tolist()) == ([0, 0, 0, 1, 2], [0, 2.5])
    assert categories.dtype == np.int32 and categories[[1, 3], 0].tolist() == [-1, -1]
    assert set(categories[[0, 2], 0]) == {0, 1}
    assert (edges.schema.numeric_features, edges.schema.categorical_features) == (
        ("age",),
        ("town",),
    )


@pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_matrix])
def test_matrix_of_features(matrix_type):
    matrix = matrix_type([[1, np.nan], [2, 3]])
    numbers, categories = to_edge_arrays(nx.path_graph(2), features=matrix).features
    assert (numbers.nnz, numbers.toarray().tolist()) == (3, [[1, 0], [2, 3]])
    assert categories.shape == (2, 0)


def test_encoding_applies_to_a_file_of_features(tmp_path):
    (tmp_path / "ages.csv").write_text("name,age\nRené,3\n", "cp1252")
    edges = to_edge_arrays([("René", "Bo")], features=tmp_path / "ages.csv", encoding="cp1252")
    assert edges.features.numbers.toarray().tolist() == [[3], [0]]


def test_label_column_selects_the_side():
    prices = pa.table({"item": [1, 2], "price": [5, 6]})
    edges = to_edge_arrays(SHARED_IDS, two_mode=True, features=prices)
    assert edges.labels == [1, 1, 2, 2]
    assert edges.is_right_node.tolist() == [False, True, False, True]
    assert edges.features.numbers.toarray().ravel().tolist() == [0, 5, 0, 6]


def test_features_for_each_side():
    features = {
        "item": pd.DataFrame({"id": [1, 7], "age": [5, 6]}),
        "user": pd.DataFrame({"id": [2, 7], "age": [30, 40]}),
    }
    edges = to_edge_arrays(SHARED_IDS, two_mode=True, features=features)
    nodes = zip(edges.is_right_node.tolist(), edges.labels)
    assert dict(zip(nodes, edges.features.numbers.toarray().tolist())) == {
        (0, 1): [0, 0],
        (0, 2): [30, 0],
        (0, 7): [40, 0],
        (1, 1): [0, 5],
        (1, 7): [0, 6],
    }


@pytest.mark.parametrize("source", ["frame", "shuffled", "csv", "tsv", "parquet"])
def test_similarity_for_each_side(source, tmp_path):
    expected = [make_similarity("d2", "d3", "d1"), make_similarity("p1", "p9")]
    similarity = {}
    for column, frame in zip(BINDINGS, expected):
        frame.to_csv(tmp_path / f"{column}.csv")
        frame.to_csv(tmp_path / f"{column}.tsv", sep="\t")
        frame.iloc[:, ::-1].to_parquet(tmp_path / f"{column}.parquet")
        in_memory = {"frame": frame, "shuffled": frame.iloc[:, ::-1]}
        similarity[column] = in_memory.get(source, tmp_path / f"{column}.{source}")
    edges = to_edge_arrays(BINDINGS, similarity=similarity)
    sides = dict(zip(edges.labels, edges.is_right_node.tolist()))
    assert (sides["d3"], sides["p9"], len(sides)) == (False, True, 6)
    for actual, frame in zip(get_similarity_frames(edges), expected, strict=True):
        pd.testing.assert_frame_equal(actual, frame)


def test_similarity_file_matches_integer_labels(tmp_path):
    make_similarity(2, 0, 5).to_csv(tmp_path / "similarity.csv")
    edges = to_edge_arrays(nx.path_graph(3), similarity=tmp_path / "similarity.csv")
    assert list(edges.labels) == [0, 1, 2, 5]
    pd.testing.assert_frame_equal(*get_similarity_frames(edges), make_similarity(2, 0, 5))


def test_rewrapping_and_saving_keep_node_data(tmp_path):
    masses = pd.DataFrame({"drug": ["d1", "d4"], "mass": [3.0, 4.0]})
    similarity = make_similarity("p1", "p2", "p3")
    edges = Edges(Edges(Edges(BINDINGS, features=masses), similarity=similarity), directed=False)
    Predictor(edges, "l3").save(tmp_path / "model")
    loaded = Predictor.load(tmp_path / "model")._model.graph.events
    pd.testing.assert_frame_equal(*get_similarity_frames(loaded), similarity)
    mass_by_node = dict(zip(loaded.labels, loaded.features.numbers.toarray().ravel()))
    assert mass_by_node == {"d1": 3, "d2": 0, "d4": 4, "p1": 0, "p2": 0, "p3": 0}
    assert loaded.schema == edges._arrays.schema


@pytest.mark.parametrize(
    ("data", "features", "message"),
    [
        (nx.path_graph(2), ["age"], "no node has"),
        (nx.path_graph(2), np.ones((3, 1)), "2 rows"),
        (nx.path_graph(2), np.array([[1], [np.inf]]), "node 1 .* infinite"),
        ([(0, 1)], np.ones((2, 1)), "needs a graph"),
        ([(0, 1)], pa.table({"id": [0, 0], "x": [1, 2]}), "row 1 .* second time"),
        ([(0, 1)], pa.table({"id": [0, None], "x": [1, 2]}), "row 1 .* no label"),
        ([(0, 1)], pa.table({"id": ["0"], "x": [1]}), "names no node"),
        ([(0, 1)], {0: pa.table({"id": [0], "x": [1]})}, "two_mode=True"),
        (BINDINGS, {"gene": pa.table({"id": ["p1"], "x": [1]})}, "'drug', 'protein'"),
        (BINDINGS, {"drug": pa.table({"id": ["p1"], "x": [1]})}, "names no node"),
        (Edges(SHARED_IDS, two_mode=True), pa.table({"id": [1], "x": [5]}), "either side"),
        (Edges(nx.path_graph(2), features=np.eye(2)), np.eye(2), "already has features"),
    ],
)
def test_invalid_features(data, features, message):
    with pytest.raises(ValueError, match=message):
        Edges(data, features=features)


@pytest.mark.parametrize(
    ("similarity", "message"),
    [
        (np.eye(2), "needs labels"),
        (make_similarity("d1", "d2", "d3").iloc[:2], "square"),
        (make_similarity("d1", "d2").set_axis(["p1", "p2"], axis=1), "same labels"),
        (make_similarity("d1", "d2").replace(1 / 16, np.nan), r"\('d1', 'd2'\)"),
        (make_similarity("d1", "d1"), "'d1'"),
        (make_similarity("x", "y"), "names no node"),
        (make_similarity("d1", "p1", "x"), "either side"),
    ],
)
def test_invalid_similarity(similarity, message):
    with pytest.raises(ValueError, match=message):
        Edges(BINDINGS, similarity=similarity)
