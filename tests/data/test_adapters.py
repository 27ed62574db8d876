"""Graph objects of networkx and of other libraries."""

import networkx as nx
import pytest

from nx_dcclp import Edges


@pytest.mark.parametrize("labels", [[0, 1, 2], [5, 3, 9], ["a", (1, 2), 2.5]])
@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_edges_are_summed(graph_class, labels):
    u, v, _ = labels
    G = nx.empty_graph(labels, graph_class)
    G.add_weighted_edges_from([(v, u, 2), (v, u, 3), (u, u, 1)])
    result = Edges(G, weight=True).to_networkx()
    assert (list(result), result.is_directed(), result.size()) == (labels, G.is_directed(), 1)
    assert result.edges[v, u]["weight"] == (5 if G.is_multigraph() else 3)


def test_view_that_lists_an_edge_at_one_endpoint():
    view = nx.subgraph_view(nx.path_graph(3), filter_edge=lambda u, v: u > v)
    assert list(Edges(view).to_networkx().edges) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("values", "sides"),
    [
        ([1, 0, 1], [1, 0, 1]),
        ([True, "False", 1.0], [1, 0, 1]),
        (["user", "item", "user"], [0, 1, 0]),
        ([0, 1, 1], [None] * 3),
        ([0, None, 0], [None] * 3),
    ],
)
def test_bipartite_attribute(values, sides):
    G = nx.path_graph(3)
    nx.set_node_attributes(G, dict(enumerate(values)), "bipartite")
    assert [side for _, side in Edges(G).to_networkx().nodes(data="bipartite")] == sides


@pytest.mark.parametrize("module", ["igraph", "torch_geometric.data.data", "rustworkx"])
def test_graph_of_another_library_is_named(module):
    methods = {"__len__": lambda self: 1, "__iter__": lambda self: iter([(0, 1)])}
    graph = type("Graph", (), {"__module__": module, **methods})()
    with pytest.raises(TypeError, match=module.partition(".")[0] + r"\.Graph is not supported"):
        Edges(graph)
