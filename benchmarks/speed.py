"""Run nx-dcclp beside NetworKit, networkx and igraph, and print time, memory and ratio."""

import platform
from importlib.metadata import version

import networkit as nk
import networkx as nx

from nx_dcclp import evaluate, top_links
from nx_dcclp._config import thresholds
from nx_dcclp._parallel import Workers
from nx_dcclp._registry import INDICES

from . import backend, latency, learned, public_api, speed_targets, walks, worst_cases
from .data import build_parser
from .peers import NetworkLoader

# The choices of --only. Each function takes a `NetworkLoader`.
PARTS = {
    name: run_part
    for module in (speed_targets, backend, latency, worst_cases, walks, learned, public_api)
    for name, run_part in module.PARTS.items()
}


def load_kernels():
    G = nx.barabasi_albert_graph(1000, 5, seed=0)
    evaluate(G, list(INDICES), runs=1, keep_connected=True)
    top_links(G, 1)


def main():
    parser = build_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()

    thread_count = Workers().thread_count
    nk.setNumberOfThreads(thread_count)
    libraries = [f"{name} {version(name)}" for name in ("networkit", "networkx", "igraph", "numba")]
    print(f"{thread_count} threads, Python {platform.python_version()},", ", ".join(libraries))
    thresholds.max_deferred_work = 0
    nx.config.cache_converted_graphs = False  # so that every repetition reads its graph
    load_kernels()

    networks = NetworkLoader(args.directory)
    for name in args.only:
        PARTS[name](networks)


if __name__ == "__main__":
    main()
