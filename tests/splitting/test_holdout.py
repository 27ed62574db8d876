"""Random samples of edges and non-edges on plain graphs."""

import copy
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

from nx_dcclp import split_edges
from nx_dcclp._data.graph import Graph
from nx_dcclp._splitting.candidates import Candidates
from nx_dcclp._splitting.task import Task
from tests.evaluation.support import to_edge_set
from tests.support import graphs, list_candidates, structured_graphs


@given(G=graphs(), keep_connected=st.booleans(), seed=st.integers(0, 99))
def test_split_partitions_the_edges(G, keep_connected, seed):
    edge_count = G.number_of_edges() - nx.number_of_selfloops(G)
    test_count = max(1, round(0.2 * edge_count))
    removable_count = edge_count - len(G) + nx.number_connected_components(G)
    assume(edge_count > 1 and (not keep_connected or removable_count >= test_count))
    original = copy.deepcopy(G)
    train, test = split_edges(G, 0.2, keep_connected=keep_connected, seed=seed)
    assert nx.utils.graphs_equal(G, original) and list(train) == list(G)
    assert len(to_edge_set(test)) == len(test) == test_count
    assert to_edge_set(train.edges) == to_edge_set(G.edges) - to_edge_set(test)
    assert to_edge_set(test) <= to_edge_set(G.edges)
    if keep_connected:
        assert nx.number_connected_components(train) == nx.number_connected_components(G)


@pytest.mark.parametrize(("G", "removable_count"), [(nx.path_graph(6), 0), (nx.cycle_graph(5), 1)])
def test_too_few_removable_edges(G, removable_count):
    with pytest.raises(ValueError, match=f"only {removable_count} can be removed"):
        split_edges(G, 0.4, keep_connected=True)


@given(G=structured_graphs(), seed=st.integers(0, 99), data=st.data())
def test_connected_split_of_some_sources_cuts_no_component(G, seed, data):
    G.remove_edges_from(list(nx.selfloop_edges(G)))
    sources = data.draw(st.sets(st.sampled_from(list(G)), min_size=1))
    ineligible = nx.restricted_view(G, [], [edge for edge in G.edges if sources & set(edge)])
    # These many eligible edges must remain, to join the components of the ineligible ones.
    required_count = nx.number_connected_components(ineligible) - nx.number_connected_components(G)
    removable_count = G.number_of_edges() - ineligible.number_of_edges() - required_count
    assume(removable_count)
    task = Task.from_graph(Graph.from_data(G), sources, keep_connected=True)
    split = task.hold_out_edges(10**6, np.random.default_rng(seed), allow_fewer=True)
    test = task.graph.labels.get_label_pairs(*split.test)
    assert len(test) == removable_count and all(sources & set(edge) for edge in test)
    train = nx.restricted_view(G, [], test)
    assert nx.number_connected_components(train) == nx.number_connected_components(G)


@pytest.mark.parametrize(
    ("G", "node_sets"),
    [
        (nx.path_graph(4), ()),
        (nx.path_graph(6), ([0, 1, 2], [1, 2, 3, 4])),
        (nx.turan_graph(12, 6), ()),
    ],
)
def test_negative_sample_is_uniform(G, node_sets):
    graph = Graph.from_data(G)
    x, y = Candidates.from_query(graph, *node_sets).sample(graph, 30_000, np.random.default_rng(0))
    counts = Counter(map(frozenset, zip(x.tolist(), y.tolist())))
    assert set(counts) == to_edge_set(list_candidates(G, *node_sets))
    assert list(counts.values()) == approx([30_000 / len(counts)] * len(counts), rel=0.06)
