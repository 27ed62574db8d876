"""`PredictedLinks` as a list, a table, a graph and HTML."""

import copy
import json
import pickle
from dataclasses import asdict, make_dataclass

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nx_dcclp import Edges, PredictedLinks, Predictor, dcclp_index, top_links
from nx_dcclp._search.scorer import ShortlistScorer

KARATE = nx.karate_club_graph()


def make_loans(label_type=str):
    """Return a two-mode table. With integer labels, the two sides share them."""
    rng = np.random.default_rng(0)
    loans = pd.DataFrame({"reader": rng.integers(12, size=60), "book": rng.integers(15, size=60)})
    return loans if label_type is int else loans.apply(lambda ids: ids.name[0] + ids.astype(str))


def get_rows(frame):
    return list(frame.itertuples(index=False, name=None))


def test_behaves_as_a_list_of_triples():
    links = top_links(KARATE, 4)
    rows = [(u, v, score) for u, v, score in links]
    assert isinstance(links, list) and links == rows and repr(links) == repr(rows)
    assert json.dumps(links) == json.dumps(rows)
    assert links + rows == 2 * rows and links[-1] == rows[-1]
    assert get_rows(pd.DataFrame(links, columns=["u", "v", "score"])) == rows
    assert asdict(make_dataclass("Result", ["links"])(links))["links"][:2] == rows[:2]


def test_is_accepted_as_pairs():
    predictor = Predictor(KARATE)
    links = predictor.top(6)
    assert predictor.score(links[2:]).tolist() == [score for *_, score in links[2:]]
    assert list(dcclp_index(KARATE, links)) == links
    assert predictor.top(3, exclude=links[:3]) == links[3:]
    assert Edges(links).to_networkx().number_of_edges() == 6


def test_reports_index_and_exactness(monkeypatch):
    links = top_links(KARATE, 3, nx.jaccard_coefficient)
    assert (links.index_name, links.is_exact) == ("jaccard_coefficient", True)
    predictor = Predictor(KARATE, "learned", seed=0)
    assert isinstance(predictor._model.scorer, ShortlistScorer)
    monkeypatch.setattr(predictor._model.scorer, "needs_shortlist", lambda candidates: True)
    links = predictor.top(3)
    assert (links.index_name, links.is_exact) == ("learned", False)
    assert "shortlist" in links._repr_html_()


@pytest.mark.parametrize("label_type", [str, int])
@pytest.mark.parametrize("k", [0, 3, 100])
def test_tables_have_the_column_names_of_the_data(label_type, k):
    links = top_links(Edges(make_loans(label_type), two_mode=True), k, "l3")
    expected = [(*link, rank) for rank, link in enumerate(links, 1)]
    assert bool(expected) == bool(k)
    from_stream = pa.RecordBatchReader.from_stream(links).read_pandas()
    for frame in links.to_pandas(), pl.DataFrame(links.to_arrow()).to_pandas(), from_stream:
        assert list(frame) == ["reader", "book", "score", "rank"]
        assert get_rows(frame) == expected


def test_nodes_stay_under_the_name_of_their_side():
    links = top_links(make_loans(), 2, "l3", sources=["b1", "r1"], per_node=True)
    frame = links.to_pandas()
    assert {u for u, _, _ in links} == {"b1", "r1"}
    assert frame["reader"].str.startswith("r").all() and frame["book"].str.startswith("b").all()
    assert frame["rank"].tolist() == [1, 2, 1, 2]


def test_pairs_within_a_side_have_generic_column_names():
    links = top_links(make_loans(), 2, "ra", sources="b1", targets=["b2", "b3", "b4", "b5"])
    assert links and list(links.to_pandas())[:2] == ["source", "target"]


def test_endpoint_names_do_not_overwrite_score_or_rank():
    table = make_loans().rename(columns={"book": "rank"})
    assert list(top_links(table, 2, "l3").to_pandas()) == ["source", "target", "score", "rank"]


@pytest.mark.parametrize("labels", [[(0, 1), (0, 2), (1, 2)], ["a", 1, 2.5], [2**70, 1, 2]])
def test_tables_hold_any_labels(labels):
    links = top_links(nx.path_graph(labels), 1, "ra")
    assert get_rows(links.to_pandas()) == [(labels[0], labels[2], 0.5, 1)]
    assert links.to_arrow().num_rows == 1


def test_slice_keeps_its_ranks():
    links = top_links(KARATE, 3, sources=[0, 1], per_node=True)[2:5]
    assert isinstance(links, PredictedLinks)
    assert links.to_pandas()["rank"].tolist() == [3, 1, 2]
    assert links[1:].to_pandas()["rank"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "mutate",
    [list.reverse, list.pop, list.sort, lambda links: links.append(("new", "b1", 0.5))],
)
def test_table_follows_mutation(mutate):
    links = top_links(make_loans(), 5, "l3")
    mutate(links)
    assert get_rows(links.to_pandas()) == [(*link, rank) for rank, link in enumerate(links, 1)]


@pytest.mark.parametrize("label_type", [str, int])
@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copy_has_the_same_table(label_type, duplicate):
    links = top_links(Edges(make_loans(label_type), two_mode=True), 2, "l3", per_node=True)[1:]
    copied = duplicate(links)
    assert copied == links and copied is not links and copied.index_name == "l3"
    pd.testing.assert_frame_equal(copied.to_pandas(), links.to_pandas())


def test_pickle_omits_the_graph():
    pickled = pickle.dumps(top_links(nx.path_graph(20_000), 3, "ra"))
    assert len(pickled) < 3000
    with pytest.raises(ValueError, match="pickled"):
        pickle.loads(pickled).to_networkx()


@pytest.mark.parametrize("label_type", [str, int])
def test_to_networkx_has_known_and_predicted_edges(label_type, tmp_path):
    edges = Edges(make_loans(label_type), two_mode=True)
    links = top_links(edges, 4, "l3")
    G = links.to_networkx()
    predicted = [(u, v) for u, v, is_predicted in G.edges(data="predicted") if is_predicted]
    assert sorted(G.edges[pair]["score"] for pair in predicted) == sorted(s for *_, s in links)
    nx.write_gexf(G, tmp_path / "links.gexf")
    G.remove_edges_from(predicted)
    assert nx.utils.edges_equal(G.edges, edges.to_networkx().edges)
    assert {is_predicted for *_, is_predicted in G.edges(data="predicted")} == {False}


def test_html_escapes_labels_and_column_names():
    table = pd.DataFrame({"<i>1": ["<b>", "x"], "<i>2": ["x", "a&b"]})
    predictor = Predictor(Edges(table, two_mode=False), "ra")
    for html in predictor.top(1)._repr_html_(), predictor.explain("<b>", "a&b")._repr_html_():
        assert "<table>" in html and "&lt;b&gt;" in html and "a&amp;b" in html
        assert "<b>" not in html and "<i>" not in html


def test_html_of_a_long_list_is_truncated():
    html = top_links(KARATE, 200)._repr_html_()
    assert html.count("<tr>") == 51 and "the first 50 of 200" in html
