"""Time every public function and index, through every interface, on graphs of several shapes."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph
import networkx as nx
import numpy as np
from scipy.optimize import differential_evolution

import nx_dcclp
from nx_dcclp import Predictor, top_links
from nx_dcclp._cli import cli
from nx_dcclp._registry import INDICES

from .data import build_power_law_graph
from .peers import (
    NETWORKIT_INDICES,
    NETWORKX_INDICES,
    Network,
    are_links_close,
    are_non_edge_scores_close,
    are_pair_scores_close,
    are_values_close,
    exhaust_iterator,
)
from .timing import Peer, compare_with_peers, measure_job, print_comparison_heading

TARGET_SPEEDUP = 2
MAX_SMALL_NODE_COUNT = 1999  # all pairs are scored only up to this size
# These train, or score all pairs for a top-k query, so they run only on small graphs.
EXPENSIVE_INDICES = ("learned", "dcclp_tuned", "ease", "pagerank", "katz")
# The networkx-style function of each index, or None.
INDEX_FUNCTIONS = (
    {name: getattr(nx_dcclp, f"{name}_index", None) for name in INDICES}
    | {name: partial(function, backend="dcclp") for name, function in NETWORKX_INDICES.items()}
    | {"lp": nx_dcclp.local_path_index}
)


def _compare(description, job, peer_jobs, results_agree=None):
    peers = {name: Peer(peer_job, TARGET_SPEEDUP) for name, peer_job in peer_jobs.items()}
    compare_with_peers(description, job, peers, results_agree)


def _iter_networks(networks):
    yield "karate (tiny)", networks.load("karate")
    yield "jazz (dense)", networks.load("jazz")
    yield "netscience (many components)", networks.load("netscience")
    yield "pb (social)", networks.load("pb")
    yield "power (road-like)", networks.load("power")
    matrix = build_power_law_graph(10**4, 40_000)
    yield "power law (hub-heavy)", Network(nx.from_scipy_sparse_array(matrix))


def time_indices(networks):
    """Indices that NetworKit lacks are compared with its RA, which is less work."""
    for title, network in _iter_networks(networks):
        print(f"\n{title}")
        print_comparison_heading()
        is_small = len(network.G) <= MAX_SMALL_NODE_COUNT
        pair_array, pair_list = network.sample_pairs(min(len(network.G) ** 2, 200_000))
        measurements = {
            name: _measure_networkit_index(network, name, pair_list, is_small)
            for name in NETWORKIT_INDICES
        }
        for name in INDICES:
            if is_small or name not in EXPENSIVE_INDICES:
                _time_index(network, name, pair_array, pair_list, measurements)
        if is_small:
            _time_against_other_peers(network, pair_array, pair_list)


def _measure_networkit_index(network, name, pair_list, is_small):
    """Return the measurements of the jobs "given", "top" and, if `is_small`, "all"."""
    jobs = {"given": partial(network.build_networkit_index(name).runOn, pair_list)}
    if is_small:
        jobs["all"] = network.build_networkit_index(name).runAll
    jobs["top"] = partial(network.find_networkit_top, name)
    return {job_name: measure_job(job) for job_name, job in jobs.items()}


def _time_index(network, name, pair_array, pair_list, networkit_measurements):
    G = network.G
    is_in_networkit = name in NETWORKIT_INDICES
    peer_name = "NetworKit" if is_in_networkit else "NetworKit RA"
    peer_measurements = networkit_measurements[name if is_in_networkit else "ra"]

    def compare(interface, job, peer_job_name, results_agree):
        peer_jobs = {peer_name: peer_measurements[peer_job_name]}
        _compare(f"{name}: {interface}", job, peer_jobs, results_agree if is_in_networkit else None)

    # NetworKit's top-k has only pairs at distance 2, but the degree product is positive for others.
    tops_agree = None if name == "pa" else partial(network.are_top_scores_close, name)
    compare("top_links", partial(top_links, G, 100, name), "top", tops_agree)
    compare("per node", partial(top_links, G, 10, name, per_node=True), "top", None)
    scores_agree = partial(are_pair_scores_close, pair_array)
    compare("Predictor.score", lambda: Predictor(G, name).score(pair_array), "given", scores_agree)
    if function := INDEX_FUNCTIONS[name]:
        compare("function, given", lambda: list(function(G, pair_list)), "given", are_links_close)
        if "all" in peer_measurements:
            compare("function, all", lambda: list(function(G)), "all", are_non_edge_scores_close)


def _time_against_other_peers(network, pair_array, pair_list):
    G = network.G
    _compare(
        "jaccard: Predictor.score",
        lambda: Predictor(G, "jaccard").score(pair_array),
        {"igraph": partial(network.igraph.similarity_jaccard, pairs=pair_list, loops=False)},
        are_values_close,
    )
    beta = 0.005
    _compare(
        "katz: Predictor.score",
        lambda: Predictor(G, "katz", beta=beta).score(pair_array),
        {"dense inverse": lambda: np.linalg.inv(np.eye(len(G)) - beta * network.dense_adjacency)},
        lambda scores, inverse: np.allclose(scores, inverse[*pair_array.T], rtol=0, atol=2e-12),
    )


def _compute_squared_norm(x):
    return x @ x


def time_functions(networks):
    print_comparison_heading()
    for name in "karate", "pb", "power":
        _time_graph_functions(name, networks.load(name))
        _time_file_functions(name, networks.load(name))
    problem = _compute_squared_norm, [(-100, 100)] * 30
    peer_job = partial(differential_evolution, *problem, popsize=1, tol=0, polish=False)
    _compare(
        "white_shark_optimize, 30,000 calls",
        partial(nx_dcclp.white_shark_optimize, *problem),
        {"SciPy's differential evolution": peer_job},
    )


def _time_graph_functions(name, network):
    G = network.G
    _compare(
        f"split_edges, {name}",
        partial(nx_dcclp.split_edges, G),
        {"NetworKit": network.split_with_networkit, "networkx copy": G.copy},
    )
    _compare(
        f"evaluate RA once, {name}",
        partial(nx_dcclp.evaluate, G, "ra", runs=1, include_isolated=True),
        {"NetworKit": network.compute_networkit_auc},
    )
    ebunch = [(0, 9)]
    peer_jobs = {"networkx RA": lambda: exhaust_iterator(nx.resource_allocation_index(G, ebunch))}
    _compare(
        f"cclp_index of one pair, {name}",
        lambda: exhaust_iterator(nx_dcclp.cclp_index(G, ebunch)),
        peer_jobs,
    )
    _compare(f"explain on a Predictor, {name}", partial(Predictor(G).explain, 0, 9), peer_jobs)


def _time_file_functions(name, network):
    with TemporaryDirectory() as directory:
        path = str(Path(directory, "edges.txt"))
        nx.write_edgelist(network.G, path, data=False)
        _compare(
            f"read_graph, {name}",
            partial(nx_dcclp.read_graph, path),
            {"networkx": partial(nx.read_edgelist, path, nodetype=int)},
            nx.utils.graphs_equal,
        )
        _compare(
            f"Predictor(path, 'cn'), {name}",
            partial(Predictor, path, "cn"),
            {"igraph": partial(igraph.Graph.Read_Ncol, path, directed=False)},
        )
        arguments = ["predict", path, "-q", "-k", "100", "-o", f"{path}.csv"]
        _compare(
            f"nx-dcclp predict, {name}",
            partial(cli.main, arguments, standalone_mode=False),
            {"NetworKit RA": network.find_networkit_top},
        )


PARTS = {"indices": time_indices, "functions": time_functions}
