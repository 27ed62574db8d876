"""Repeated calls reuse a snapshot of a networkx graph, and never a stale one."""

import copy
import pickle
from contextlib import suppress
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from nx_dcclp import Predictor, cclp_index, dcclp_index, katz_index, l3_index, tpsr3_index
from nx_dcclp._data import distances, neighborhood
from nx_dcclp._snapshot import get_snapshot

nodes = st.integers(0, 7)
edges = st.tuples(nodes, nodes)


def iter_items(items, should_raise):
    yield from items
    if should_raise:
        raise RuntimeError("interrupted")


def rebuild_graph(G):
    """Return an equal graph that has never been scored."""
    rebuilt = nx.Graph()
    rebuilt.add_nodes_from(G.nodes(data=True))
    rebuilt.add_edges_from(G.edges)
    return rebuilt


class GraphMutations(RuleBasedStateMachine):
    """Interleaves mutation, views and copies with scoring."""

    def __init__(self):
        super().__init__()
        self.G = nx.gnp_random_graph(7, 0.7, seed=0)
        self.views = []
        self.compare_scores()

    @rule(edge=edges, name=st.sampled_from(["add_edge", "remove_edge"]))
    def change_edge(self, edge, name):
        with suppress(nx.NetworkXError):
            getattr(self.G, name)(*edge)

    @rule(node=nodes, name=st.sampled_from(["add_node", "remove_node"]))
    def change_node(self, node, name):
        with suppress(nx.NetworkXError):
            getattr(self.G, name)(node)

    @rule(
        items=st.lists(edges, max_size=3),
        name=st.sampled_from(["add_edges_from", "remove_edges_from", "add_weighted_edges_from"]),
        should_raise=st.booleans(),
    )
    def change_edges(self, items, name, should_raise):
        items = [(*edge, 2.0) for edge in items] if "weighted" in name else items
        with suppress(RuntimeError):
            getattr(self.G, name)(iter_items(items, should_raise))

    @rule(
        items=st.lists(nodes, max_size=2),
        name=st.sampled_from(["add_nodes_from", "remove_nodes_from"]),
        should_raise=st.booleans(),
    )
    def change_nodes(self, items, name, should_raise):
        with suppress(RuntimeError):
            getattr(self.G, name)(iter_items(items, should_raise))

    @rule(items=st.lists(edges, min_size=5), name=st.sampled_from(["clear", "clear_edges"]))
    def clear_and_update(self, items, name):
        getattr(self.G, name)()
        self.compare_scores()
        self.G.update(items)

    @rule(old=nodes, new=nodes)
    def relabel_node(self, old, new):
        nx.relabel_nodes(self.G, {old: new}, copy=False)

    @rule(duplicate=st.sampled_from([copy.copy, copy.deepcopy, nx.Graph.copy, None]))
    def continue_with_copy(self, duplicate):
        self.G = duplicate(self.G) if duplicate else pickle.loads(pickle.dumps(self.G))

    @rule(subset=st.sets(nodes, min_size=3))
    def add_views(self, subset):
        self.views = [self.G.subgraph(subset), self.G.copy(as_view=True)]

    @rule()
    def compare_scores(self):
        for G in self.G, *self.views:
            rebuilt = rebuild_graph(G)
            pairs = list(nx.non_edges(rebuilt))
            for function, index in (dcclp_index, "dcclp"), (tpsr3_index, "tpsr3"):
                expected = Predictor(rebuilt, index).score(pairs).tolist()
                assert [score for *_, score in function(G, pairs)] == expected
            actual = {(u, v): s for u, v, s in nx.preferential_attachment(G, backend="dcclp")}
            assert actual == {(u, v): s for u, v, s in nx.preferential_attachment(G)}

    def teardown(self):
        self.compare_scores()


@pytest.mark.parametrize("max_node_fraction", [0, 99])
def test_scores_always_match_a_rebuilt_graph(max_node_fraction, monkeypatch):
    monkeypatch.setattr(neighborhood, "MAX_NODE_FRACTION", max_node_fraction)
    run_state_machine_as_test(GraphMutations, settings=settings(stateful_step_count=20))


def test_two_failed_mutators_that_preserve_the_counts():
    G = nx.path_graph(5)
    list(dcclp_index(G))
    for mutate, items in (G.remove_edges_from, [(0, 1)]), (G.add_edges_from, [(0, 3)]):
        with pytest.raises(RuntimeError):
            mutate(iter_items(items, should_raise=True))
    assert list(dcclp_index(G)) == list(dcclp_index(rebuild_graph(G)))

    G.add_node("old")
    list(dcclp_index(G))
    for mutate, items in (G.remove_nodes_from, ["old"]), (G.add_nodes_from, ["new"]):
        with pytest.raises(RuntimeError):
            mutate(iter_items(items, should_raise=True))
    assert list(dcclp_index(G)) == list(dcclp_index(rebuild_graph(G)))


def test_node_positions_follow_a_change_of_order():
    G = nx.relabel_nodes(nx.gnp_random_graph(14, 0.7, seed=1), str)
    G.add_nodes_from(range(500))
    for node in list(G)[2:14]:
        for moved in node, 499:  # the last node and the number of nodes stay the same
            neighbors = list(G[moved])
            G.remove_node(moved)
            G.update([(moved, neighbor) for neighbor in neighbors], [moved])
        assert next(cclp_index(G, [("0", "1")]))[2] == Predictor(G, "cclp").score([("0", "1")])[0]


def test_repeated_calls_reuse_the_snapshot_and_the_scorer(monkeypatch):
    G = nx.karate_club_graph()
    expected = list(dcclp_index(G, [(0, 9)]))
    snapshot = get_snapshot(G)
    monkeypatch.setattr(snapshot, "get_statistics", None)
    assert list(dcclp_index(G, iter([(0, 9)]))) == expected
    assert get_snapshot(G) is snapshot


@pytest.mark.parametrize("reason", ["frozen", "none", "absent", "config"])
def test_nothing_is_cached_where_networkx_would_not_clear_it(reason):
    G = nx.freeze(nx.path_graph(4)) if reason == "frozen" else nx.path_graph(4)
    if reason == "none":
        G.__networkx_cache__ = None
    elif reason == "absent":
        del G.__networkx_cache__
    with nx.config(cache_converted_graphs=reason != "config"):
        assert get_snapshot(G) is not get_snapshot(G)


def test_parameters_are_not_confused():
    G = nx.karate_club_graph()
    closeness = dict.fromkeys(G, 0.5)
    for params in {"alpha": 1}, {"alpha": 0.5}, {"closeness": closeness}, {"closeness": closeness}:
        closeness[2] += 1
        expected = Predictor(G, "dcclp", **params).score([(0, 9)])
        assert next(dcclp_index(G, [(0, 9)], **params))[2] == expected[0]
    list(dcclp_index(G, weighted=True))
    with pytest.raises(ValueError, match="weighted"):
        dcclp_index(G, weighted=1.0)


@pytest.mark.parametrize(("function", "index"), [(l3_index, "l3"), (katz_index, "katz")])
def test_sides_are_not_cached(function, index):
    G = nx.bipartite.random_graph(12, 12, 0.5, seed=0)
    pairs = list(nx.non_edges(G))
    for _ in range(2):
        expected = Predictor(G, index).score(pairs).tolist()
        assert [score for *_, score in function(G, pairs)] == expected
        for attributes in G.nodes.values():
            attributes["bipartite"] = 1 - attributes["bipartite"]


def test_loop_over_pairs_computes_closeness_in_few_batches(monkeypatch):
    G = nx.circulant_graph(1500, [1, 2])
    pairs = [(u, u + 3) for u in np.random.default_rng(0).permutation(1400)[:300].tolist()]
    expected = Predictor(G).score(pairs).tolist()
    run_batch = Mock(wraps=distances._run_bfs_batch)
    monkeypatch.setattr(distances, "_run_bfs_batch", run_batch)
    assert [next(dcclp_index(G, [pair]))[2] for pair in pairs] == expected
    assert run_batch.call_count < 30
