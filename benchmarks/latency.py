"""The latency of small queries on large graphs, and the overhead of each kind of graph."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from operator import methodcaller
from timeit import Timer

import networkit as nk
import networkx as nx
import numpy as np
from scipy import sparse

from nx_dcclp import Edges, Predictor, cclp_index, evaluate, split_edges, top_links, tpsr3_index
from nx_dcclp._resources import count_usable_cores

from .data import build_power_law_graph, print_heading, print_row, sample_random_pairs
from .peers import build_networkit_graph
from .timing import mark_missed_target, measure_job

NODE = 5
PAIR = (5, 9)
SMALL_NODE_COUNT = 10_000
LARGE_NODE_COUNT = 1_000_000
TOP_QUERY = "the best 10 for one node"
PAIR_QUERY = "one pair"


def measure_microseconds(function):
    """Return the minimum time of a warm call, over 20 rounds of about 5 ms."""
    function()
    timer = Timer(function)
    call_count = max(1, int(0.005 / timer.timeit(1)))
    return 1e6 * min(timer.repeat(20, call_count)) / call_count


def format_ratio(ratio, minimum=0, maximum=np.inf):
    return mark_missed_target(f"{ratio:.2f}x", not minimum <= ratio <= maximum)


def build_graph_with_fixed_core(node_count):
    """Return a random graph of mean degree 10 whose first 1,000 nodes always have the same edges.

    One edge connects them to the other nodes.
    """
    core_edges = np.random.default_rng(0).integers(1000, size=(5000, 2))
    other_edges = np.random.default_rng(1).integers(1000, node_count, (5 * (node_count - 1000), 2))
    edges = np.sort(np.vstack([core_edges, other_edges, [[999, 1000]]]))
    matrix = sparse.coo_array((np.ones(len(edges)), edges.T), (node_count, node_count))
    upper = sparse.triu(matrix, 1).tocsr()
    return upper + upper.T


def time_warm_queries(networks):
    print_heading("a warm Predictor", "query", "µs, 10,000 nodes", "µs, 1M nodes", "at most 2x")
    graphs = [build_graph_with_fixed_core(n) for n in (SMALL_NODE_COUNT, LARGE_NODE_COUNT)]
    queries = {
        TOP_QUERY: methodcaller("top", 10, sources=[NODE]),
        PAIR_QUERY: methodcaller("score", [PAIR]),
    }
    for index in "ra", "tpsr3", "dcclp", "learned":
        params = {"seed": 0} if index == "learned" else {}
        predictors = [Predictor(A, index, **params) for A in graphs]
        for name, run_query in queries.items():
            small, large = (measure_microseconds(partial(run_query, p)) for p in predictors)
            growth = format_ratio(large / small, maximum=2)
            print_row(index, name, f"{small:.1f}", f"{large:.1f}", growth)
    _compare_latency_with_networkit(graphs[1])


def _compare_latency_with_networkit(A):
    print_heading("RA on 1M nodes", "µs", "µs in NetworKit", "at least 2x")
    predictor = Predictor(A, "ra")
    graph = build_networkit_graph(A.shape[0], sparse.triu(A).nonzero())
    finder = nk.linkprediction.MissingLinksFinder(graph)
    peer_index = nk.linkprediction.ResourceAllocationIndex(graph)

    def find_peer_top():
        links = peer_index.runOn(finder.findFromNode(NODE, 2))
        return sorted(links, key=lambda link: -link[1])[:10]

    find_top = partial(predictor.top, 10, sources=[NODE])
    assert np.allclose([link[2] for link in find_top()], [link[1] for link in find_peer_top()])
    for name, *functions in [
        (TOP_QUERY, find_top, find_peer_top),
        (PAIR_QUERY, partial(predictor.score, [PAIR]), partial(peer_index.runOn, [PAIR])),
    ]:
        own, peer = map(measure_microseconds, functions)
        print_row(name, f"{own:.1f}", f"{peer:.1f}", format_ratio(peer / own, minimum=2))


def _query_from_threads(predictor, nodes, thread_count):
    def query_nodes(batch):
        return [predictor.top(10, sources=node) for node in batch.tolist()]

    with ThreadPoolExecutor(thread_count) as pool:
        list(pool.map(query_nodes, [nodes[i::thread_count] for i in range(thread_count)]))


def time_concurrent_queries(networks):
    core_count = count_usable_cores()
    print_heading(f"{TOP_QUERY} a call", "µs a call", f"speedup from {core_count} threads")
    enron = networks.load("email-enron").G
    nodes = np.arange(0, 10_000, 3)
    for name, G, index in [
        ("10 links a node", build_graph_with_fixed_core(SMALL_NODE_COUNT), "ra"),
        *(("email-enron", enron, index) for index in ("ra", "tpsr3", "dcclp")),
    ]:
        predictor = Predictor(G, index, n_jobs=1)
        predictor.top(1, per_node=True)  # computes the closeness of every node
        serial, threaded = (
            measure_job(partial(_query_from_threads, predictor, nodes, thread_count)).seconds
            for thread_count in (1, core_count)
        )
        microseconds = 1e6 * serial / len(nodes)
        print_row(f"{index}, {name}", f"{microseconds:.0f}", format_ratio(serial / threaded))


def time_one_pair_calls(networks):
    print_heading("one pair", "µs, 1,000 nodes", "µs, 1M nodes", "times networkx's RA, at most 25x")
    small_graph = nx.gnm_random_graph(1000, 5000, seed=0)
    large_graph = small_graph.copy()
    nx.add_path(large_graph, range(999, 10**6))
    ebunch = [(NODE, next(v for z in small_graph[NODE] for v in small_graph[z] if v != NODE))]

    def time_call(function, G):
        with nx.config(cache_converted_graphs=True):
            return measure_microseconds(lambda: list(function(G, ebunch)))

    for name, function in {
        "cclp_index": cclp_index,
        "tpsr3_index": tpsr3_index,
        "the backend's RA": partial(nx.resource_allocation_index, backend="dcclp"),
    }.items():
        small = time_call(function, small_graph)
        large = time_call(function, large_graph)
        peer = time_call(nx.resource_allocation_index, large_graph)
        print_row(name, f"{small:.0f}", f"{large:.0f}", format_ratio(large / peer, maximum=25))


def _time_query(run_query, edges, index, node_sets, is_prebuilt):
    """Return the seconds of `run_query`, with those of building the Predictor unless prebuilt."""
    predictor = Predictor(edges, index)
    run_query(predictor, node_sets)  # loads the kernels
    if is_prebuilt:
        return measure_job(lambda: run_query(predictor, node_sets)).seconds
    return measure_job(lambda: run_query(Predictor(edges, index), node_sets)).seconds


def time_graph_kinds(networks):
    """Time each query on a directed, weighted or two-mode graph, relative to the plain graph."""
    node_count = 20_000
    pair_count = 300_000
    rng = np.random.default_rng(0)
    x, y = sparse.triu(build_power_law_graph(node_count, 10 * node_count)).nonzero()
    x = np.append(x, np.arange(node_count))  # a cycle, so that no node is isolated
    y = np.append(y, (np.arange(node_count) + 1) % node_count)
    is_swapped = rng.random(len(x)) < 0.5
    rows = np.column_stack([np.where(is_swapped, y, x), np.where(is_swapped, x, y)])
    weighted_rows = np.column_stack([rows, rng.integers(1, 9, len(rows))])
    two_mode_rows = np.column_stack([rows[:, 0], rows[:, 1] + node_count])
    sides = {"sources": np.unique(two_mode_rows[:, 0]), "targets": np.unique(two_mode_rows[:, 1])}
    plain = Edges(rows)
    weighted = Edges(weighted_rows, columns=(0, 1), weight=2)
    two_mode = Edges(two_mode_rows, two_mode=True)

    pairs = sample_random_pairs(node_count, pair_count)
    queries = {
        "top 100": lambda predictor, node_sets: predictor.top(100, **node_sets),
        "top 10 per node": lambda predictor, node_sets: predictor.top(
            10, per_node=True, **node_sets
        ),
        f"{pair_count:,} pairs": lambda predictor, _: predictor.score(pairs),
    }
    print_heading("time over that on the plain graph, at most 1.25x", "index", "built", *queries)
    for kind, edges, baseline, baseline_node_sets, indices in [
        ("directed", Edges(rows, directed=True), plain, {}, ["ra", "l3"]),
        ("weighted", weighted, plain, {}, ["ra", "tpsr3"]),
        ("two-mode", two_mode, Edges(two_mode_rows, two_mode=False), sides, ["l3"]),
    ]:
        if edges is two_mode:
            pairs = np.column_stack([rng.choice(nodes, pair_count) for nodes in sides.values()])
        for index, is_prebuilt in product(indices, (False, True)):
            ratios = [
                _time_query(run_query, edges, index, {}, is_prebuilt)
                / _time_query(run_query, baseline, index, baseline_node_sets, is_prebuilt)
                for run_query in queries.values()
            ]
            cells = (format_ratio(ratio, maximum=1.25) for ratio in ratios)
            print_row(kind, index, "before" if is_prebuilt else "in the job", *cells)


def time_per_node_evaluation(networks):
    indices = "ra", "dcclp", "l3"
    print_heading("evaluate over top_links, 10 per node, at most 2x", *indices)
    for name in "pb", "power", "facebook", "email-enron":
        train_graph, test_edges = split_edges(networks.load(name).G, seed=0)
        sources = {node for edge in test_edges for node in edge}
        options = {"test_edges": test_edges, "k": 10, "per_node": True, "include_isolated": True}
        cells = []
        for index in indices:
            run_evaluation = partial(evaluate, train_graph, [index], **options)
            find_top = partial(top_links, train_graph, 10, index, sources=sources, per_node=True)
            run_evaluation()  # loads the kernels
            ratio = measure_job(run_evaluation).seconds / measure_job(find_top).seconds
            cells.append(format_ratio(ratio, maximum=2))
        print_row(name, *cells)


PARTS = {
    "warm": time_warm_queries,
    "threads": time_concurrent_queries,
    "few_pairs": time_one_pair_calls,
    "kinds": time_graph_kinds,
    "evaluation_per_node": time_per_node_evaluation,
}
