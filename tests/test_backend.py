"""The networkx backend gives networkx's values and errors."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networkx.algorithms import link_prediction

from nx_dcclp import _backend
from nx_dcclp._data import neighborhood
from tests.support import graphs, run_python

PREDICTORS = link_prediction.__all__
COMMUNITY_PREDICTORS = [name for name in PREDICTORS if "hopcroft" in name or "cluster" in name]
pytestmark = pytest.mark.filterwarnings("error")


def collect_links(links):
    """Return the pairs and the scores that are yielded, and the error that follows them."""
    collected = []
    error_type = None
    try:
        collected.extend(links)
    except (ZeroDivisionError, nx.NetworkXAlgorithmError) as error:
        error_type = type(error)
    return [link[:2] for link in collected], [link[2] for link in collected], error_type


def assert_same_links(function, G, ebunch, **params):
    pairs, scores, error_type = collect_links(function(G, ebunch, **params))
    actual = collect_links(function(G, iter(ebunch), backend="dcclp", **params))
    assert actual == (pairs, pytest.approx(scores, rel=1e-13), error_type)


def assert_matches_networkx(function, G, **params):
    loops_last = sorted(product(G, G), key=lambda pair: pair[0] == pair[1])
    assert_same_links(function, G, loops_last, **params)
    actual, expected = (
        {(u, v): score for u, v, score in function(G, backend=backend, **params)}
        for backend in ("dcclp", "networkx")
    )
    assert actual == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("name", PREDICTORS)
@given(G=graphs(min_nodes=3), data=st.data())
def test_predictors_follow_loops_views_and_mutation(name, G, data):
    view = G.subgraph(list(G)[1:])
    for node in G:
        G.nodes[node]["community"] = data.draw(st.integers(0, 1))
    for _ in range(2):
        assert_matches_networkx(getattr(nx, name), G)
        assert_matches_networkx(getattr(nx, name), view)
        edge = data.draw(st.tuples(*[st.sampled_from(list(G))] * 2))
        (G.remove_edge if G.has_edge(*edge) else G.add_edge)(*edge)


@pytest.mark.parametrize("name", COMMUNITY_PREDICTORS)
@pytest.mark.parametrize("max_node_fraction", [0, 99])
@given(G=graphs(min_nodes=3), data=st.data())
def test_any_community_value_or_none(name, max_node_fraction, G, data, monkeypatch):
    monkeypatch.setattr(neighborhood, "MAX_NODE_FRACTION", max_node_fraction)
    values = [1, 1.0, "1", None, float("nan"), {1}, {1}, frozenset({1}), [1], [1], "missing"]
    choices = data.draw(st.lists(st.sampled_from(values), min_size=1, max_size=3))
    for node in G:
        if (value := data.draw(st.sampled_from(choices))) != "missing":
            G.nodes[node]["block"] = value
    for pair in data.draw(st.lists(st.tuples(*[st.sampled_from(list(G))] * 2), max_size=8)):
        assert_same_links(getattr(nx, name), G, [pair], community="block")


@pytest.mark.parametrize("name", COMMUNITY_PREDICTORS)
def test_missing_community_raises_at_its_pair(name):
    G = nx.path_graph(5)
    nx.set_node_attributes(G, {0: "a", 1: "a", 2: "a", 4: "a"}, "community")
    links = getattr(nx, name)(G, [(0, 2), (2, 4)], backend="dcclp")
    assert next(links)[:2] == (0, 2)
    with pytest.raises(nx.NetworkXAlgorithmError, match=r"Node 3$"):
        next(links)


@pytest.mark.parametrize("name", COMMUNITY_PREDICTORS)
def test_communities_are_not_cached(name):
    G = nx.path_graph(3)
    for community in "ab":
        for node in G:
            G.nodes[node]["community"] = community if node == 1 else "a"
        assert_matches_networkx(getattr(nx, name), G)


@pytest.mark.parametrize("alpha", [0, 0.3, 1, 1.5])
@given(G=graphs(min_nodes=2))
def test_common_neighbor_centrality(alpha, G, lower_size_thresholds):
    assert_matches_networkx(nx.common_neighbor_centrality, G, alpha=alpha)


@given(G=graphs(min_nodes=1), wf_improved=st.booleans(), is_multigraph=st.booleans())
def test_closeness(G, wf_improved, is_multigraph):
    G = nx.MultiGraph(G) if is_multigraph else G
    G.add_edges_from(list(G.edges())[:2])
    for graph, u in product([G, G.subgraph(list(G)[::2])], [next(iter(G)), None]):
        actual = nx.closeness_centrality(graph, u, wf_improved=wf_improved, backend="dcclp")
        assert actual == nx.closeness_centrality(graph, u, wf_improved=wf_improved)


def test_default_pairs_are_oriented_as_in_networkx():
    assert list(nx.jaccard_coefficient(nx.Graph([(2, 1), (1, 0)]), backend="dcclp")) == [(0, 2, 1)]


def test_earlier_calls_change_neither_the_pairs_nor_their_order():
    code = (
        "import networkx as nx, nx_dcclp\n"
        "graphs = [nx.path_graph(range(n, -1, -1)) for n in (30, 100, 199, 400)]\n"
        "before = [list(nx.jaccard_coefficient(G)) for G in graphs]\n"
        "nx_dcclp.top_links(nx.path_graph(10**5), 1, 'ra')\n"
        "print(before == [list(nx.jaccard_coefficient(G)) for G in graphs], before[2][0])"
    )
    assert run_python(code, NETWORKX_BACKEND_PRIORITY="dcclp") == "True (0, 2, 0.5)\n"


@pytest.mark.parametrize(
    ("function", "params"),
    [
        (nx.preferential_attachment, {}),
        (nx.cn_soundarajan_hopcroft, {}),
        (nx.common_neighbor_centrality, {"alpha": 1}),
    ],
)
def test_counts_are_integers(function, params):
    G = nx.path_graph(3)
    nx.set_node_attributes(G, 0, "community")
    assert repr(list(function(G, backend="dcclp", **params))) == repr(list(function(G, **params)))


def test_pickled_graph_needs_nothing_of_this_package():
    G = nx.path_graph(3)
    list(nx.jaccard_coefficient(G, backend="dcclp"))
    pickled = pickle.dumps(G)
    assert b"nx_dcclp." not in pickled and b"numpy" not in pickled
    G = pickle.loads(pickled)
    for _ in range(2):  # the second call would warn of a hit in the dispatcher's cache
        assert list(nx.jaccard_coefficient(G, backend="dcclp")) == [(0, 2, 1)]


def test_threads_never_hit_the_cache_of_the_dispatcher():
    G = nx.cycle_graph(50)
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as executor:
            calls = [
                executor.submit(nx.preferential_attachment, G, [(1, 3)], backend="dcclp")
                for _ in range(2000)
            ]
    finally:
        sys.setswitchinterval(switch_interval)
    assert {next(call.result()) for call in calls} == {(1, 3, 4)}


def test_can_run_declines_weighted_and_directed_closeness():
    G = nx.path_graph(3)
    for args, kwargs in [((nx.DiGraph(G),), {}), ((G, None, "w"), {}), ((), {"G": G, "sp": {}})]:
        assert _backend.can_run("closeness_centrality", args, kwargs) is not True
    assert _backend.can_run("closeness_centrality", (G,), {"sp": None, "distance": None}) is True


@pytest.mark.parametrize(
    ("name", "node_count", "ebunch", "expected"),
    [
        ("adamic_adar_index", 3, None, False),
        ("adamic_adar_index", 5000, None, True),
        ("adamic_adar_index", 5000, [(0, 2)], False),
        ("common_neighbor_centrality", 5000, [(0, 2)], True),
        ("common_neighbor_centrality", 3, [(0, 2)], False),
        ("closeness_centrality", 3, None, False),
        ("closeness_centrality", 5000, None, True),
    ],
)
def test_should_run_only_large_jobs(name, node_count, ebunch, expected):
    assert (_backend.should_run(name, (nx.path_graph(node_count), ebunch), {}) is True) == expected


def test_should_run_does_not_consume_an_iterator():
    pairs = iter([(0, 2)])
    assert _backend.should_run("adamic_adar_index", (nx.path_graph(3), pairs), {}) is True
    assert list(pairs) == [(0, 2)]


@pytest.mark.parametrize("first_import", ["networkx", "nx_dcclp"])
def test_environment_variable_selects_the_backend(first_import):
    code = (
        f"import sys, {first_import}, networkx as nx\n"
        "assert not {'numba', 'scipy'} & set(sys.modules)\n"
        f"assert ('nx_dcclp' in sys.modules) == {first_import == 'nx_dcclp'}\n"
        "print('dcclp' in nx.within_inter_cluster.backends)\n"
        "for n in 5, 5000: print(type(nx.jaccard_coefficient(nx.path_graph(n))).__name__)"
    )
    output = run_python(code, NETWORKX_BACKEND_PRIORITY="dcclp", PYTHONWARNINGS="error")
    assert output.split() == ["True", "generator", "LinkIterator"]


def test_networkx_tests_pass_and_reach_every_function(tmp_path):
    code = (
        "import sys, pytest\n"
        "from unittest.mock import Mock\n"
        "from nx_dcclp import _backend\n"
        "spies = {name: Mock(wraps=getattr(_backend, name)) for name in sys.argv[1:]}\n"
        "vars(_backend).update(spies)\n"
        "tests = ['networkx.algorithms.tests.test_link_prediction',\n"
        "         'networkx.algorithms.centrality.tests.test_closeness_centrality']\n"
        "assert pytest.main(['-q', '-p', 'no:cacheprovider', '--pyargs', *tests]) == 0\n"
        "print(min(spy.call_count for spy in spies.values()))"
    )
    environment = {"NETWORKX_TEST_BACKEND": "dcclp", "NETWORKX_FALLBACK_TO_NX": "True"}
    output = run_python(code, *PREDICTORS, "closeness_centrality", cwd=tmp_path, **environment)
    assert int(output.split()[-1]) >= 5
