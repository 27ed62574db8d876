"""The paths and notes of an explanation."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nx_dcclp import Edges, Predictor
from nx_dcclp._registry import INDICES
from tests.kinds import DIRECTED, graph_cases, make_planted_graph


@pytest.mark.parametrize("index", sorted(set(INDICES) - {"pa"}))
def test_every_index_reports_distinct_simple_paths(index):
    G = nx.les_miserables_graph()
    predictor = Predictor(G, index)
    u, v, _ = predictor.top(1)[0]
    for endpoints in (u, v), (v, u):
        paths = predictor.explain(*endpoints).paths
        assert 1 <= len(set(paths)) == len(paths) <= 5
        assert all(
            nx.is_simple_path(G, path) and (path[0], path[-1]) == endpoints for path in paths
        )


@pytest.mark.parametrize("index", sorted(set(DIRECTED) - {"pa"}))
@given(case=graph_cases("directed"))
def test_paths_follow_the_arc_directions_of_their_formula(index, case):
    predictor = Predictor(case.edges, index, **case.get_params(index))
    for u, v, _ in predictor.top(2):
        paths = predictor.explain(u, v).paths
        assert paths or index == "ease"
        for arcs in (list(pairwise(path)) for path in paths):
            if index in ("l3", "ease"):
                arcs[1] = arcs[1][::-1]
            assert all(case.G.has_edge(*arc) for arc in arcs)


@given(seed=st.integers(0, 99), epsilon=st.sampled_from([0.1, 30]))
def test_reported_paths_have_the_largest_contributions(seed, epsilon):
    G = nx.gnm_random_graph(12, 30, seed=seed)

    def compute_contribution(path):
        return np.prod([1 / G.degree(node) for node in path[1:-1]]) * epsilon ** (len(path) - 3)

    contributions = sorted(
        compute_contribution(path) for path in nx.all_simple_paths(G, 0, 1, 3) if len(path) > 2
    )
    paths = Predictor(G, "ccn", epsilon=epsilon).explain(0, 1).paths
    assert list(map(compute_contribution, paths)) == pytest.approx(contributions[::-1][:5])


def test_pagerank_paths_prefer_heavy_edges():
    edges = Edges([(0, 1, 1), (1, 9, 1), (0, 2, 50), (2, 3, 50), (3, 9, 50)], weight=2)
    assert Predictor(edges, "pagerank").explain(0, 9).paths == [(0, 2, 3, 9), (0, 1, 9)]
    assert Predictor(edges, "pagerank", weighted=False).explain(0, 9).paths[0] == (0, 1, 9)


@pytest.mark.parametrize("index", ["katz", "pagerank", "tpsr4"])
def test_distant_endpoints_get_a_shortest_path(index):
    G = nx.disjoint_union(nx.path_graph(5), nx.path_graph(2))
    explanation = Predictor(G, index).explain(4, 0)
    assert explanation.paths == [(4, 3, 2, 1, 0)] and "along 4 - 3 - 2 - 1 - 0" in str(explanation)
    assert Predictor(G, index).explain(0, 5).paths == []


def test_learned_notes_describe_other_features():
    predictor = Predictor(make_planted_graph("directed")[0])
    u, v, _ = predictor.top(1)[0]
    assert predictor.explain(u, v).notes[0] == f"{v} already links to {u}"
    predictor = Predictor(make_planted_graph("category")[0])
    assert "the features of 20 and 35 suit each other" in str(predictor.explain(20, 35))
    assert "the features of 20 and 36 do not suit each other" in predictor.explain(20, 36).notes
