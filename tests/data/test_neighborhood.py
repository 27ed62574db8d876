"""A small query reads and allocates only what its neighborhood needs."""

import tracemalloc
from functools import partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nx_dcclp import Edges, Predictor, cclp_index, local_path_index, tpsr3_index
from nx_dcclp._data import neighborhood
from tests.support import graphs, list_all_pairs

INDEX_FUNCTIONS = {"cclp": cclp_index, "lp": local_path_index, "tpsr3": tpsr3_index}
BACKEND_FUNCTIONS = [
    nx.resource_allocation_index,
    nx.adamic_adar_index,
    nx.jaccard_coefficient,
    nx.preferential_attachment,
]
CALLS = [
    *INDEX_FUNCTIONS.values(),
    *(partial(function, backend="dcclp") for function in BACKEND_FUNCTIONS),
]


@pytest.fixture
def force_extraction(monkeypatch):
    monkeypatch.setattr(neighborhood, "MAX_NODE_FRACTION", 99)


@pytest.mark.parametrize("index", INDEX_FUNCTIONS)
@given(G=graphs(min_nodes=2), data=st.data())
def test_scores_are_bit_identical_to_those_of_the_whole_graph(index, G, data, force_extraction):
    pairs = data.draw(st.lists(st.sampled_from(list_all_pairs(G)), min_size=1, max_size=3))
    expected = Predictor(G, index).score(pairs).tolist()
    assert list(INDEX_FUNCTIONS[index](G, pairs)) == [
        (*pair, s) for pair, s in zip(pairs, expected)
    ]


@pytest.mark.parametrize("function", BACKEND_FUNCTIONS)
@given(G=graphs(min_nodes=2), data=st.data())
def test_backend_matches_networkx_on_a_few_pairs(function, G, data, force_extraction):
    loops = [] if function is nx.adamic_adar_index else [(v, v) for v in G]
    pairs = data.draw(st.lists(st.sampled_from(list_all_pairs(G) + loops), min_size=1, max_size=3))
    actual = [score for *_, score in function(G, pairs, backend="dcclp")]
    assert actual == pytest.approx([score for *_, score in function(G, pairs)])
    assert actual == [
        score
        for *_, score in function(
            nx.subgraph_view(G, filter_node=G.has_node), pairs, backend="dcclp"
        )
    ]


def test_summation_order_follows_mutation(force_extraction):
    G = nx.relabel_nodes(nx.gnp_random_graph(30, 0.6, seed=0), str)
    for node in list(G)[2:]:
        neighbors = list(G[node])
        G.remove_node(node)
        G.add_edges_from((node, other) for other in neighbors)
        assert next(cclp_index(G, [("0", "1")]))[2] == Predictor(G, "cclp").score([("0", "1")])[0]


@pytest.mark.parametrize("call", CALLS)
def test_distant_nodes_are_not_read(call):
    G = nx.watts_strogatz_graph(500, 6, 0, seed=0)
    expected = list(call(nx.subgraph_view(G, filter_node=G.has_node), [(5, 7), (40, 300)]))
    G._adj[200] = None  # any pass over the whole graph would raise an error
    assert list(call(G, [(5, 7), (40, 300)])) == expected
    with pytest.raises(nx.NodeNotFound, match="999"):
        list(call(nx.path_graph(500), [(5, 999)]))


NODE_COUNT = 100_000
NODES = np.arange(NODE_COUNT)
RING = np.column_stack([np.tile(NODES, 2), np.append(NODES + 1, NODES + 5) % NODE_COUNT])


@pytest.mark.parametrize(
    ("index", "options"),
    [
        ("ra", {}),
        ("ra", {"directed": True}),
        ("tpsr3", {}),
        ("l3", {"two_mode": True}),
        ("dcclp", {"two_mode": False}),
        ("learned", {}),
    ],
)
def test_warm_query_allocates_no_array_of_all_nodes(index, options):
    rows = (
        RING if index != "dcclp" else np.append(RING, RING[::50] * [1, 0] + [0, NODE_COUNT], axis=0)
    )
    predictor = Predictor(Edges(rows, **options), index, n_jobs=1)

    def run_queries():
        return [
            predictor.top(5, sources=70),
            predictor.top(5, sources=[70, 80], per_node=True, exclude=[(70, 72)]),
            predictor.top(5, sources=[70, 80]),
            predictor.top(5, targets=70),
            predictor.score([(70, 76), (9, 70)]).tolist(),
        ]

    expected = run_queries()
    tracemalloc.start()
    try:
        assert run_queries() == expected and all(expected)
        assert tracemalloc.get_traced_memory()[1] < NODE_COUNT
    finally:
        tracemalloc.stop()
