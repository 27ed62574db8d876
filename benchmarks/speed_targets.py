"""The main jobs, each with the speedup over a peer that the project requires."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import networkit as nk
import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from nx_dcclp import PredictedLinks, Predictor, dcclp_index, evaluate, top_links, tune_dcclp

from .data import build_power_law_graph, print_heading, print_row, sample_random_pairs
from .peers import (
    Network,
    are_links_close,
    are_pair_scores_close,
    are_values_close,
    build_networkit_graph,
    exhaust_iterator,
)
from .timing import Peer, compare_with_peers, measure_job, print_comparison_heading


def _list_edges(A):
    """Return the edges of a symmetric sparse matrix, as an array of shape (edge_count, 2)."""
    return np.transpose(sparse.triu(A).nonzero())


def time_closeness(networks):
    def compare(name, G, peers):
        job = partial(nx.closeness_centrality, G, backend="dcclp")
        compare_with_peers(f"closeness, {name}", job, peers, are_values_close)

    print_comparison_heading()
    grid = Network(nx.grid_2d_graph(100, 100))
    target_speedups = {"email-enron": 20, "ca-condmat": 20, "power": 2, "grid": 2}
    for name, target_speedup in target_speedups.items():
        network = grid if name == "grid" else networks.load(name)
        peers = {
            "NetworKit": Peer(network.compute_networkit_closeness, target_speedup),
            "igraph": Peer(network.compute_igraph_closeness, 2),
        }
        compare(name, network.G, peers)
    G = networks.load("facebook").G
    compare("facebook", G, {"networkx": Peer(partial(nx.closeness_centrality, G), 100)})


def time_all_pairs(networks):
    print_comparison_heading()
    network = networks.load("pb")
    G = network.G
    networkx_pass = measure_job(lambda: exhaust_iterator(nx.resource_allocation_index(G)))
    compare_with_peers(
        "iterate DCCLP over all pairs, pb",
        lambda: exhaust_iterator(dcclp_index(G)),
        {
            "networkx RA": Peer(networkx_pass, 20),
            "NetworKit RA": Peer(network.build_networkit_index("ra").runAll, 8),
        },
    )
    is_equal = are_links_close(nx.adamic_adar_index(G, backend="dcclp"), nx.adamic_adar_index(G))
    compare_with_peers(
        "iterate backend AA over all pairs, pb",
        lambda: exhaust_iterator(nx.adamic_adar_index(G, backend="dcclp")),
        {"networkx": Peer(lambda: exhaust_iterator(nx.adamic_adar_index(G)), 20)},
        lambda *_: is_equal,
    )
    run_evaluation = partial(evaluate, G, ["dcclp"], runs=100, seed=0, include_isolated=True)
    for description, job, max_pass_count in [
        ("tune", partial(tune_dcclp, G, seed=0), 1),
        ("fit learned", partial(Predictor, G, "learned", seed=0), 2),
        ("evaluate DCCLP 100 times", run_evaluation, 5),
    ]:
        peers = {"one networkx RA pass": Peer(networkx_pass, 1 / max_pass_count)}
        compare_with_peers(f"{description}, pb", job, peers)


def time_given_pairs(networks):
    print_comparison_heading()
    for name in "email-enron", "facebook":
        _time_million_pairs(name, networks.load(name))


def _time_million_pairs(name, network):
    pair_array, pair_list = network.sample_pairs(10**6)

    def compute_jaccard(backend):
        return list(nx.jaccard_coefficient(network.G, pair_list, backend=backend))

    compare_with_peers(
        f"RA of 1M pairs in an array, {name}",
        lambda: Predictor(network.G, "ra").score(pair_array),
        {"NetworKit": Peer(partial(network.build_networkit_index("ra").runOn, pair_list), 5)},
        partial(are_pair_scores_close, pair_array),
    )
    compare_with_peers(
        f"backend Jaccard of 1M pairs, {name}",
        partial(compute_jaccard, "dcclp"),
        {"networkx": Peer(partial(compute_jaccard, "networkx"), 10)},
        are_links_close,
    )


def time_top_k(networks):
    print_comparison_heading()
    networkit_measurements = {}
    for name in "facebook", "email-enron":
        network = networks.load(name)
        networkit_measurements[name] = measure_job(network.find_networkit_top)
        compare_with_peers(
            f"RA top 100, {name}",
            partial(top_links, network.G, 100, "ra"),
            {"NetworKit": Peer(networkit_measurements[name], 30)},
            partial(network.are_top_scores_close, "ra"),
        )
    G = networks.load("email-enron").G
    for description, job, target_speedup in [
        ("DCCLP top 100", partial(top_links, G, 100), 30),
        ("DCCLP top 10 per node", partial(top_links, G, 10, per_node=True), 10),
        ("fit learned and top 100", partial(top_links, G, 100, "learned", seed=0), 1),
    ]:
        peer = Peer(networkit_measurements["email-enron"], target_speedup)
        compare_with_peers(f"{description}, email-enron", job, {"NetworKit RA top 100": peer})


def time_million_nodes(networks):
    print_comparison_heading()
    A = build_power_law_graph(10**6, 10**7)
    graph = build_networkit_graph(10**6, _list_edges(A).T)
    hub = int(np.diff(A.indptr).argmax())
    search = measure_job(lambda: nk.distance.BFS(graph, hub, storePaths=False).run())
    searches = search._replace(result=None, seconds=100 * search.seconds)
    compare_with_peers(
        "DCCLP top 100, 1M nodes, 10M edges",
        partial(top_links, A, 100),
        {"100 NetworKit searches": Peer(searches, 1)},
    )


def _run_python(code, **env):
    """Run `code` in a new interpreter, and return its standard output."""
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | env, text=True)


def time_new_processes(networks):
    print_comparison_heading()
    template = "import networkx as nx{}; list({}(nx.karate_club_graph()))"
    with TemporaryDirectory() as directory:
        code = template.format(", nx_dcclp as d", "d.dcclp_index")
        peer_code = template.format("", "nx.resource_allocation_index")
        compare_with_peers(
            "a new process scores karate, no JIT cache",
            partial(_run_python, code, NUMBA_CACHE_DIR=directory),
            {"networkx RA": Peer(partial(_run_python, peer_code), 1 / 3)},
        )

        path = str(Path(directory, "edges.txt"))
        np.savetxt(path, _list_edges(build_power_law_graph(100_000, 10**6)), "%d")
        peer_code = f"import networkx as nx; nx.read_edgelist({path!r})"
        compare_with_peers(
            "a new process makes Predictor(path), 1M edges",
            partial(_run_python, f"import nx_dcclp as d; d.Predictor({path!r})"),
            {"networkx": Peer(partial(_run_python, peer_code), 2)},
        )

        print_heading(
            "a new process on email-enron", "seconds in the call", "peak MB of the process"
        )
        nx.write_edgelist(networks.load("email-enron").G, path, data=False)
        for description, call, env in [
            ("top 100, compiling", "top_links(G, 100)", {"NUMBA_CACHE_DIR": directory}),
            ("top 100", "top_links(G, 100)", {}),
            ("tune", "tune_dcclp(G, seed=0)", {}),
            ("fit learned and top 100", "top_links(G, 100, 'learned', seed=0)", {}),
        ]:
            code = (
                f"import time, nx_dcclp as d; G = d.read_graph({path!r}); start = time.time()\n"
                f"d.{call}; print(f'{{time.time() - start:.2f}}')\n"
                "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) // 1024)"
            )
            print_row(description, *_run_python(code, **env).split())


def time_tables(networks):
    print_comparison_heading()
    edges = _list_edges(build_power_law_graph(100_000, 10**6))
    integer_frame = pd.DataFrame(edges, columns=["source", "target"])
    frames = {"integer": integer_frame, "text": "user_" + integer_frame.astype(str)}
    with TemporaryDirectory() as directory:
        text_path = Path(directory, "edges.txt")
        csv_path = Path(directory, "edges.csv")
        for label_type, sorted_frame in frames.items():
            frame = sorted_frame.sample(frac=1, random_state=0)
            frame.to_csv(text_path, sep=" ", header=False, index=False)
            frame.to_csv(csv_path, index=False)
            for container, data, read_with_networkx in (
                ("DataFrame", frame, nx.from_pandas_edgelist),
                ("file", text_path, nx.read_edgelist),
                ("CSV", csv_path, lambda path: nx.from_pandas_edgelist(pd.read_csv(path))),
            ):
                compare_with_peers(
                    f"Predictor of a {container}, 1M rows, {label_type} labels",
                    partial(Predictor, data),
                    {"networkx": Peer(partial(read_with_networkx, data), 10)},
                )
            links = Predictor(frame, "ra").top(10**6)
            build_tuples = partial(PredictedLinks._from_pairs, links._query.graph, links._pairs)
            compare_with_peers(
                f"to_pandas of 1M results, {label_type} labels",
                links.to_pandas,
                {"building their tuples": Peer(partial(build_tuples, "ra", True, False), 1)},
            )


def time_networkx_overhead(networks):
    print_heading("cost to every user of networkx", "microseconds")
    code = (
        "import time; start = time.perf_counter()\n"
        "import _nx_dcclp_info; _nx_dcclp_info.get_info()\n"
        "print(1e6 * (time.perf_counter() - start))"
    )
    load_microseconds = min(float(_run_python(code)) for _ in range(9))
    print_row("loading the backend's description", f"{load_microseconds:.0f}")
    G = nx.path_graph(2)
    call_count = 10**5
    dispatched, direct = (
        1e6 * min(repeat(partial(function, G), number=call_count)) / call_count
        for function in (nx.is_empty, nx.is_empty.orig_func)
    )
    print_row("each dispatchable call", f"{dispatched - direct:.1f}")


def measure_memory_growth(networks):
    print_heading("work", "MB at 100k edges", "MB at 1M edges", "factor", "seconds at 1M edges")
    graphs = build_power_law_graph(10**4, 10**5), build_power_law_graph(10**5, 10**6)
    for description, job in {
        "score every edge": lambda A: Predictor(A).score(_list_edges(A)),
        "top 100": lambda A: top_links(A, 100),
        "evaluate": lambda A: evaluate(A, ["dcclp"], runs=1, seed=0, include_isolated=True),
        "tune": lambda A: tune_dcclp(A, seed=0),
    }.items():
        small, large = (measure_job(partial(job, A)) for A in graphs)
        print_row(
            description,
            f"{small.megabytes:.0f}",
            f"{large.megabytes:.0f}",
            f"{large.megabytes / small.megabytes:.1f}",
            f"{large.seconds:.3g}",
        )


def _score_random_pairs(index, pair_count, A):
    return Predictor(A, index).score(sample_random_pairs(A.shape[0], pair_count))


def time_largest_jobs(networks):
    """Time the jobs that have no peer."""

    def time_jobs(graph_name, A, jobs):
        for description, job in jobs.items():
            _, seconds, megabytes = measure_job(partial(job, A))
            print_row(graph_name, description, f"{seconds:.3g}", f"{megabytes:.0f}")

    print_heading("graph", "work", "seconds", "MB")
    jobs = {
        "RA top 100": partial(top_links, k=100, index="ra"),
        "Jaccard top 100": partial(top_links, k=100, index="jaccard"),
        "TPSR3 of 1M pairs": partial(_score_random_pairs, "tpsr3", 10**6),
        "fit learned": partial(Predictor, index="learned", seed=0),
    }
    time_jobs("1M nodes, 10M edges", build_power_law_graph(10**6, 10**7), jobs)
    jobs = {
        "DCCLP top 10 per node": partial(top_links, k=10, per_node=True),
        "Katz of 100 pairs": partial(_score_random_pairs, "katz", 100),
    }
    time_jobs("100k nodes, 1M edges", build_power_law_graph(10**5, 10**6), jobs)
    grid = nx.to_scipy_sparse_array(nx.grid_2d_graph(500, 500))
    time_jobs("500 × 500 grid", grid, {"DCCLP top 100": partial(top_links, k=100)})


PARTS = {
    "closeness": time_closeness,
    "all_pairs": time_all_pairs,
    "given_pairs": time_given_pairs,
    "top": time_top_k,
    "million": time_million_nodes,
    "tables": time_tables,
    "processes": time_new_processes,
    "installed": time_networkx_overhead,
    "growth": measure_memory_growth,
    "costly": time_largest_jobs,
}
