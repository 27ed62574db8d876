"""Saving a predictor, loading every stored format, and transferring a fit to another graph."""

import json
import os
import zipfile
from fractions import Fraction
from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nx_dcclp import Edges, Predictor, _storage
from nx_dcclp._data.statistics import GraphStatistics
from nx_dcclp._learned import features, node_data, weightings
from nx_dcclp._learned.features import ease, times
from nx_dcclp._registry import INDICES
from nx_dcclp._splitting.task import Task
from tests.kinds import RICH_GRAPH_OPTIONS, graph_cases
from tests.support import ROOT, list_candidates, node_subsets, rank_pairs, run_python

KARATE = nx.karate_club_graph()
MODELS = ROOT / "tests" / "models"
DOCUMENT = "nx-dcclp-model.json"
FORMAT_2_MODEL = MODELS / "format-2" / "features-learned.model"
RECORDED_LINKS = {
    version: json.loads((MODELS / f"format-{version}" / "top_links.json").read_text())
    for version in (1, 2)
}


@pytest.fixture(autouse=True)
def reduce_training(set_thresholds):
    set_thresholds(max_split_count=3, max_window_count=2, max_training_steps=150)


def save_and_load(predictor, directory):
    predictor.save(directory / "model")
    assert os.listdir(directory) == ["model"]
    return Predictor.load(directory / "model")


def read_document(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(DOCUMENT))


def copy_with_change(source, destination, member, change):
    """Copy a model. `change` modifies its document in place, or maps one of its arrays."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(destination, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name == member == DOCUMENT:
                change(document := json.loads(data))
                data = json.dumps(document)
            elif name == member:
                np.save(buffer := BytesIO(), change(np.load(BytesIO(data))))
                data = buffer.getvalue()
            new.writestr(name, data)


def assert_same_links(predictor, expected, tolerance):
    links = json.loads(json.dumps(predictor.top(5)))  # JSON stores a tuple label as a list
    assert [link[:2] for link in links] == [link[:2] for link in expected]
    assert [link[2] for link in links] == pytest.approx([link[2] for link in expected], tolerance)


@pytest.mark.parametrize("index", INDICES)
def test_every_index_round_trips_with_the_same_bits(index, tmp_path):
    predictor = Predictor(Edges(KARATE, weight="weight"), index)
    loaded = save_and_load(predictor, tmp_path)
    assert loaded.index == index and loaded.top(999) == predictor.top(999)
    assert loaded.training_plan == predictor.training_plan
    assert loaded.score(KARATE.edges).tolist() == predictor.score(KARATE.edges).tolist()
    assert read_document(tmp_path / "model")["parameters"].keys() == {*INDICES[index].parameters}


def test_learned_models_give_the_same_bits_in_another_process(tmp_path):
    predictors = [Predictor(Edges(**options)) for options in RICH_GRAPH_OPTIONS]
    paths = [tmp_path / f"{i}.bin" for i in range(len(predictors))]
    for predictor, path in zip(predictors, paths):
        predictor.save(path)
    code = "import sys, nx_dcclp\n"
    code += "for path in sys.argv[1:]: print(nx_dcclp.Predictor.load(path).top(9999))"
    printed = run_python(code, *paths, OPENBLAS_NUM_THREADS="1")
    assert printed.splitlines() == [str(predictor.top(9999)) for predictor in predictors]


def test_document_stores_resolved_parameters_and_feature_names(tmp_path):
    seed = np.random.default_rng(0)
    predictor = Predictor(KARATE, "learned", missing_fraction=Fraction(1, 4), seed=seed)
    predictor.save(tmp_path / "model")
    document = read_document(tmp_path / "model")
    parameters = document["parameters"]
    assert document["version"] == 2
    assert (parameters["missing_fraction"], parameters["keep_connected"]) == (0.25, False)
    assert Predictor(KARATE, "learned", **parameters).top(5) == predictor.top(5)
    assert (
        tuple(document["fitted"]["plan"]["feature_names"]) == predictor.training_plan.feature_names
    )


@pytest.mark.parametrize("options", RICH_GRAPH_OPTIONS)
def test_order_of_families_changes_no_score(options, tmp_path, monkeypatch):
    predictor = Predictor(Edges(**options))
    expected = predictor.top(9999)
    predictor.save(tmp_path / "model")
    monkeypatch.setattr(features, "FAMILIES", features.FAMILIES[::-1])
    for family in features.FAMILIES:

        def list_reversed(context, list_features=family.list_features):
            return list_features(context)[::-1]

        monkeypatch.setattr(family, "list_features", staticmethod(list_reversed))
    assert Predictor.load(tmp_path / "model").top(9999) == expected
    assert Predictor(Edges(**options)).top(9999) == expected


def test_model_with_a_removed_feature_is_refitted_with_its_parameters(tmp_path, monkeypatch):
    edges = Edges(**RICH_GRAPH_OPTIONS[0])
    Predictor(edges, missing_fraction=0.4, seed=3).save(tmp_path / "model")
    remaining = [family for family in features.FAMILIES if family.name != "times"]
    monkeypatch.setattr(features, "FAMILIES", remaining)
    with pytest.warns(UserWarning, match="feature 'log_first_edge_age.*refitted"):
        loaded = Predictor.load(tmp_path / "model")
    assert loaded.top(5) == Predictor(edges, missing_fraction=0.4, seed=3).top(5)


@pytest.mark.parametrize("options", RICH_GRAPH_OPTIONS[:2])
def test_loading_recomputes_nothing_costly(options, tmp_path, monkeypatch):
    predictor = Predictor(Edges(**options))
    monkeypatch.setattr(ease, "_solve", None)
    monkeypatch.setattr(times, "_compute_histories", pytest.fail)
    monkeypatch.setattr(node_data, "find_nearest_neighbors", None)
    monkeypatch.setattr(weightings.Ages, "_ages", None)
    for name in "clustering", "distances":
        monkeypatch.setattr(GraphStatistics, name, None)
    assert save_and_load(predictor, tmp_path).top(9) == predictor.top(9)


def test_cached_arrays_of_another_graph_are_rejected_unless_outdated(tmp_path):
    predictor = Predictor(Edges(KARATE, features=["club"]))
    saved = predictor._model.export()
    assert len(saved.cache) > 2
    for name, entry in saved.cache.items():
        entry = entry._replace(arrays=[array[1:] for array in entry.arrays])
        _storage.save_model(tmp_path / "model", saved._replace(cache=saved.cache | {name: entry}))
        with pytest.raises(ValueError, match="those of another graph"):
            Predictor.load(tmp_path / "model")
        entry = entry._replace(version=0)
        _storage.save_model(tmp_path / "model", saved._replace(cache=saved.cache | {name: entry}))
        assert Predictor.load(tmp_path / "model").top(5) == predictor.top(5)


@pytest.mark.parametrize(
    ("version", "name"),
    [
        (version, name)
        for version, links in RECORDED_LINKS.items()
        for name in links
        if version > 1 or "learned" not in name
    ],
)
def test_stored_model_returns_its_recorded_links(version, name):
    """Each model is named KIND-INDEX[-VARIANT], and its top five were recorded with it."""
    predictor = Predictor.load(MODELS / f"format-{version}" / f"{name}.model")
    assert predictor.index == name.split("-")[1]
    assert_same_links(predictor, RECORDED_LINKS[version][name], 1e-5 if "learned" in name else 1e-9)


@pytest.mark.parametrize(
    "path", sorted((MODELS / "format-1").glob("*-learned*")), ids=os.path.basename
)
def test_learned_model_of_format_1_is_refitted_from_its_whole_graph(path, tmp_path):
    with pytest.warns(UserWarning, match="refitted.*did not store missing_fraction"):
        predictor = Predictor.load(path)
    assert predictor.index == "learned" and len(predictor.top(5)) == 5
    assert save_and_load(predictor, tmp_path).top(5) == predictor.top(5)

    old_document = read_document(path)
    new_document = read_document(tmp_path / "model")
    assert new_document["labels"] == old_document["labels"]
    old_arrays, new_arrays = np.load(path), np.load(tmp_path / "model")
    for name in old_document["arrays"]:
        if "/" not in name:
            np.testing.assert_array_equal(new_arrays[name], old_arrays[name])


def test_similarity_round_trips(tmp_path):
    similarity = pd.DataFrame(np.random.default_rng(0).random((36, 36)))
    predictor = Predictor(Edges(KARATE, similarity=similarity))
    assert save_and_load(predictor, tmp_path).top(5, sources=35) == predictor.top(5, sources=35)


def test_labels_and_parameters_keep_their_types(tmp_path):
    labels = ["1", 1, 2.0, -1e400, (1, ("a", 2.5)), (), 10**30, "李\ud800"]
    labels += [np.int64(7), np.str_("s")]
    closeness = dict.fromkeys(labels, np.float32(0.5))
    params = {"alpha": Fraction(1, 2), "theta": np.float64(0.2), "weighted": np.True_}
    predictor = Predictor(nx.cycle_graph(labels), closeness=closeness, **params)
    closeness[1] = 9
    actual = save_and_load(predictor, tmp_path).top(99)
    assert actual == predictor.top(99)
    assert {type(u) for u, _, _ in actual} == {str, int, float, tuple}


def test_label_that_resembles_a_tag_stays_a_label(tmp_path):
    labels = ["$array", "$items", "c", "d"]
    predictor = Predictor(nx.path_graph(labels), closeness=dict.fromkeys(labels, Fraction(1, 3)))
    assert save_and_load(predictor, tmp_path).top(9) == predictor.top(9)


@pytest.mark.parametrize("label", [frozenset(), (1, b"x"), float("nan"), np.datetime64(1, "ns")])
def test_unsupported_label_is_rejected_before_writing(label, tmp_path):
    (tmp_path / "model").write_text("previous")
    with pytest.raises(ValueError, match="cannot be saved"):
        Predictor(nx.path_graph([label, "a", "b"])).save(tmp_path / "model")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["previous"]


def test_failed_write_keeps_the_previous_file(tmp_path, monkeypatch):
    def raise_disk_full(*args, **options):
        raise OSError(28, "No space left on device")

    (tmp_path / "model").write_text("previous")
    monkeypatch.setattr(np, "save", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        Predictor(KARATE).save(tmp_path / "model")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["previous"]


def test_corruption_is_an_error_or_harmless(tmp_path):
    data = FORMAT_2_MODEL.read_bytes()
    expected = Predictor.load(FORMAT_2_MODEL).top(5)
    rng = np.random.default_rng(0)
    rejected_count = 0
    for offset in [*rng.integers(len(data), size=50), *(len(data) - rng.integers(1, 800, 50))]:
        flipped = data[:offset] + bytes([data[offset] ^ 4]) + data[offset + 1 :]
        for corrupted in data[:offset], flipped:
            (tmp_path / "model").write_bytes(corrupted)
            try:
                assert Predictor.load(tmp_path / "model").top(5) == expected
            except ValueError as error:
                rejected_count += "is damaged" in str(error)
    assert rejected_count > 150


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        (DOCUMENT, lambda document: document.update(version=3), "version 3 of the format"),
        (DOCUMENT, lambda document: document.update(index="nope"), "unknown index"),
        (DOCUMENT, lambda document: document["fitted"]["plan"]["feature_names"].pop(), "columns"),
        (DOCUMENT, lambda document: document["fitted"]["networks"].clear(), "cannot be used"),
        ("x.npy", lambda x: x + np.uint32(30), "do not make a graph"),
        ("weights.npy", np.negative, "do not make a graph"),
        ("y.npy", lambda y: y.astype(object), "damaged"),
    ],
)
def test_valid_archive_with_invalid_content_is_rejected(member, change, message, tmp_path):
    copy_with_change(FORMAT_2_MODEL, tmp_path / "model", member, change)
    assert _storage.is_model_file(tmp_path / "model")
    with pytest.raises(ValueError, match=message):
        Predictor.load(tmp_path / "model")


def test_cached_neighbors_outside_the_graph_are_rejected(tmp_path):
    nodes = read_document(FORMAT_2_MODEL)["cache"]["features space"]["arrays"][2]["$array"]
    copy_with_change(FORMAT_2_MODEL, tmp_path / "model", f"{nodes}.npy", lambda nodes: nodes + 30)
    with pytest.raises(ValueError, match="similar nodes are invalid"):
        Predictor.load(tmp_path / "model")


@pytest.mark.parametrize("index", ["dcclp_tuned", "ease", "learned"])
def test_fit_transfers_to_another_graph_without_training(index, monkeypatch):
    predictor = Predictor(KARATE, index)
    assert Predictor(KARATE, index, seed=0).top(50) == predictor.top(50)
    u, v, _ = predictor.top(1)[0]
    newer = nx.compose(KARATE, nx.Graph([(u, v), (u, "new"), (v, "new")]))
    monkeypatch.setattr(Task, "hold_out_pairs", None)
    assert predictor.on(KARATE).top(50) == predictor.top(50)
    transferred = predictor.on(newer)
    assert (u, v) not in [link[:2] for link in transferred.top(5)]
    assert transferred.top(1, sources="new")
    with pytest.raises(ValueError, match="with links alone, and this one has weights"):
        predictor.on(Edges(KARATE, weight="weight"))


@pytest.mark.parametrize("kind", ["one-mode", "directed", "two-mode"])
@given(index=st.sampled_from(["lp", "pa", "katz"]), k=st.sampled_from([1, 3, 99]), data=st.data())
def test_excluded_pairs_are_replaced_by_the_next(kind, index, k, data, lower_size_thresholds):
    case = data.draw(graph_cases(kind))
    predictor = Predictor(case.edges, index)
    query = {"sources": data.draw(node_subsets(case.G)), "per_node": data.draw(st.booleans())}
    shown = predictor.top(k, **query)[::2]
    excluded = {link[:2] for link in shown} | {(v, u) for u, v, _ in shown if kind != "directed"}
    pairs = [pair for pair in list_candidates(case.G, **query) if pair not in excluded]
    expected = rank_pairs(case.G, pairs, predictor.score(pairs), k, query["per_node"])
    assert predictor.top(k, exclude=[*shown, *case.G.edges], **query) == expected
