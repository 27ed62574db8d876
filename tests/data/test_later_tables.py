"""Tables that refer to an existing graph are matched with its columns by name."""

from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nx_dcclp import Edges, Predictor, evaluate, l3_index
from nx_dcclp._data import files

PAIRS = [(3, 7), (7, 3), (0, 9)]


def make_assays(row_count=150, seed=0):
    """Return a two-mode table whose sides share labels, so that swapped columns raise no error."""
    rng = np.random.default_rng(seed)
    compounds, proteins = rng.integers(20, size=(2, row_count))
    doses = rng.integers(2, 9, row_count)
    return pd.DataFrame({"compound": compounds, "protein": proteins, "dose": doses})


def make_query(pairs):
    """Return the pairs in reversed columns, after two others that could be endpoints."""
    compounds, proteins = zip(*pairs)
    others = {"plate": range(len(pairs)), "well": range(1, len(pairs) + 1)}
    return pd.DataFrame(others | {"protein": proteins, "compound": compounds})


@pytest.fixture(params=["pandas", "polars", "arrow", "csv", "semicolons", "parquet", "upper case"])
def convert(request, tmp_path):
    """Provide a function that turns a DataFrame into one kind of table."""

    def convert(frame):
        path = tmp_path / f"table{len(list(tmp_path.iterdir()))}"
        match request.param:
            case "pandas":
                return frame
            case "polars":
                return pl.from_pandas(frame)
            case "arrow":
                return pa.table(frame)
            case "upper case":
                return frame.rename(columns=str.upper)
            case "parquet":
                frame.to_parquet(path)
            case _:
                frame.to_csv(path, index=False, sep="," if request.param == "csv" else ";")
        return path

    return convert


@pytest.fixture(scope="module")
def predictor():
    return Predictor(Edges(make_assays(), two_mode=True), "l3")


def test_score_matches_columns_by_name(predictor, convert):
    expected = predictor.score(PAIRS).tolist()
    assert expected[0] != expected[1]
    assert predictor.score(convert(make_query(PAIRS))).tolist() == expected


def test_index_function_matches_columns_by_name(convert):
    edges = Edges(make_assays(), two_mode=True)
    assert list(l3_index(edges, convert(make_query(PAIRS)))) == list(l3_index(edges, PAIRS))


def test_exclude_matches_columns_by_name(predictor, convert):
    links = predictor.top(6)
    excluded = convert(make_query([link[:2] for link in links[:3]] + [(99, 0)]))
    assert predictor.top(3, exclude=excluded) == links[3:]


def test_endpoints_in_a_pandas_index_are_matched_by_name(predictor):
    query = make_query(PAIRS).set_index(["protein", "compound"])
    assert predictor.score(query).tolist() == predictor.score(PAIRS).tolist()


def test_edges_with_reversed_columns_are_matched_by_name(predictor):
    query = Edges(make_query(PAIRS)[["protein", "compound"]], two_mode=True)
    assert predictor.score(query).tolist() == predictor.score(PAIRS).tolist()


def test_table_without_the_names_is_read_by_position(predictor, convert):
    query = convert(pd.DataFrame(PAIRS, columns=["source", "target"]))
    assert predictor.score(query).tolist() == predictor.score(PAIRS).tolist()


def test_table_with_one_name_in_the_other_position_is_rejected(predictor, convert):
    with pytest.raises(ValueError, match="'protein'"):
        predictor.score(convert(pd.DataFrame(PAIRS, columns=["protein", "drug"])))


def test_ambiguous_table_without_the_names_is_rejected(convert):
    pairs = np.array(list(nx.non_edges(nx.cycle_graph(20)))[::6])
    query = pd.DataFrame(
        {"batch": np.arange(len(pairs)) % 2, "one": pairs[:, 0], "other": pairs[:, 1]}
    )
    with pytest.raises(ValueError, match="may not be the endpoints"):
        Predictor(nx.cycle_graph(20), "ra").score(
            convert(pd.concat([query, query.set_axis(["batch", "other", "one"], axis=1)]))
        )


def test_every_row_is_scored(predictor, convert):
    query = make_query(2 * PAIRS).assign(label=[0, 1] * 3)
    assert predictor.score(convert(query)).tolist() == predictor.score(2 * PAIRS).tolist()


def test_row_without_an_endpoint_is_rejected(predictor, convert):
    with pytest.raises(ValueError, match="lacks an endpoint"):
        predictor.score(convert(make_query([(3, 7), (None, 3)])))


def test_saved_model_keeps_the_column_names(predictor, tmp_path):
    predictor.save(tmp_path / "model")
    loaded = Predictor.load(tmp_path / "model")
    assert loaded.score(make_query(PAIRS)).tolist() == predictor.score(PAIRS).tolist()
    assert list(loaded.top(1).to_pandas())[:2] == ["compound", "protein"]


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_on_reads_a_table_with_the_original_options(convert, is_reloaded, tmp_path):
    def make_table(seed):
        table = make_assays(seed=seed).astype({"protein": "Int64"})
        table.loc[0, "protein"] = None
        return table.assign(screen=["a", "a", "b"] * 50)

    options = {"two_mode": True, "weight": "dose", "where": {"screen": "a"}, "drop_missing": True}
    predictor = Predictor(Edges(make_table(0), **options), "pagerank")
    if is_reloaded:
        predictor.save(tmp_path / "model")
        predictor = Predictor.load(tmp_path / "model")
    newer = convert(make_table(1)[["dose", "screen", "protein", "compound"]])
    expected = Predictor(Edges(make_table(1), **options), "pagerank")
    assert predictor.on(newer).top(9) == expected.top(9)


def test_on_reads_a_table_with_the_original_directions():
    calls = make_assays().set_axis(["caller", "callee", "minutes"], axis=1)
    predictor = Predictor(Edges(calls, directed=True), "cn")
    assert predictor.on(calls[["callee", "caller"]]).top(9) == predictor.top(9)


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet"])
def test_on_reads_a_file_once(predictor, writer, tmp_path):
    path = tmp_path / "assays"
    getattr(make_assays().iloc[:, ::-1], writer)(path, index=False)
    with patch.object(files, "_read_unpacked", wraps=files._read_unpacked) as read_unpacked:
        assert predictor.on(path).top(9) == predictor.top(9)
    read_unpacked.assert_called_once()


def test_on_matches_features_by_name():
    G = nx.karate_club_graph()
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"node": list(G), "age": rng.random(34), "height": rng.random(34)})
    predictor = Predictor(Edges(G, features=features), "learned", seed=0)
    reordered = features.assign(weight=1.5)[["node", "weight", "height", "age"]]
    assert predictor.on(Edges(G, features=reordered)).top(9) == predictor.top(9)


def test_test_edges_are_matched_by_name(predictor, convert):
    edges = Edges(make_assays(), two_mode=True)
    pairs = [link[:2] for link in predictor.top(40)]

    def compute_auc(test_edges, test_non_edges):
        result = evaluate(edges, "l3", test_edges=test_edges, test_non_edges=test_non_edges)
        return result["l3"].auc

    expected = compute_auc(pairs[::2], pairs[1::2])
    assert compute_auc(*(convert(make_query(pairs[i::2])) for i in (0, 1))) == expected


def test_test_edges_with_an_outcome_column(predictor, convert):
    pairs = [link[:2] for link in predictor.top(6)]
    test_edges = convert(make_query(pairs).assign(label=[1, 0] * 3))
    with pytest.raises(ValueError, match="where"):
        evaluate(Edges(make_assays(), two_mode=True), "l3", test_edges=test_edges)

    edges = Edges(make_assays().assign(label=1), two_mode=True, where={"label": 1})
    expected = evaluate(edges, "l3", test_edges=pairs[::2])["l3"].auc
    assert evaluate(edges, "l3", test_edges=test_edges)["l3"].auc == expected


def test_on_reads_a_one_shot_arrow_stream():
    table = pa.table({"source": ["a", "b", "c"], "target": ["b", "c", "d"]})
    predictor = Predictor(table.slice(0, 2), "ra").on(table.to_reader())
    assert predictor.nodes == ["a", "b", "c", "d"]
