"""Double a graph from 1,000 to 1M edges, and compare each fit of "learned" with the previous one.

Each size runs in a fork of a process that has loaded the kernels, so this needs Linux or macOS.
"""

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

import numpy as np
import pyarrow as pa

from nx_dcclp import Edges, Predictor
from nx_dcclp._config import thresholds

from .data import print_heading, print_row

KINDS = "plain", "directed", "two-mode", "weighted", "timed", "features"
EDGE_COUNTS = [1000 * 2**exponent for exponent in range(11)]
MAX_GROWTH = 3
EDGES_PER_NODE = 5
COMMUNITY_SIZE = 50
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def build_edges(kind, edge_count):
    """Return a graph with heavy-tailed degrees, in which 60% of the edges stay in a community."""
    rng = np.random.default_rng(0)
    node_count = edge_count // EDGES_PER_NODE
    weights = rng.permutation(np.arange(1, node_count + 1) ** -0.5)
    x, y = rng.choice(node_count, (2, edge_count), p=weights / weights.sum())
    local_targets = x - x % COMMUNITY_SIZE + rng.integers(COMMUNITY_SIZE, size=edge_count)
    y = np.where(rng.random(edge_count) < 0.6, local_targets, y)
    columns = {"source": x, "target": y}
    options = {"directed": kind == "directed", "two_mode": kind == "two-mode"}
    if kind == "weighted":
        columns["weight"] = rng.integers(1, 10, edge_count)
        options["weight"] = "weight"
    elif kind == "timed":
        columns["time"] = np.arange(edge_count)
        options["time"] = "time"
    elif kind == "features":
        nodes = np.arange(node_count)
        towns = (nodes // COMMUNITY_SIZE % 20).astype(str)
        options["features"] = pa.table(
            {"node": nodes, "town": np.char.add("t", towns), "age": rng.random(node_count)}
        )
    return Edges(pa.table(columns), **options)


def measure_size(kind, edge_count):
    """Return the seconds of the fit, those of the fit and a top 100, and the peak megabytes."""
    edges = build_edges(kind, edge_count)
    start = perf_counter()
    predictor = Predictor(edges, "learned")
    fit_seconds = perf_counter() - start
    predictor.top(100)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_PER_RSS_UNIT
    return fit_seconds, perf_counter() - start, peak_bytes / 1e6


def load_kernels(kind):
    """Run the code paths of small and of large graphs once."""
    defaults = thresholds.max_exact_pairs, thresholds.budget_factor
    for settings in (0, 0), defaults:
        thresholds.max_exact_pairs, thresholds.budget_factor = settings
        measure_size(kind, 2000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    for kind in parser.parse_args().only:
        load_kernels(kind)
        print_heading(kind, "fit, s", "growth", "with top 100, s", "growth", "peak MB", "growth")
        previous = None
        for edge_count in EDGE_COUNTS:
            with ProcessPoolExecutor(1, get_context("fork")) as pool:
                values = pool.submit(measure_size, kind, edge_count).result()
            cells = []
            for value, growth in zip(values, np.divide(values, previous or values)):
                cells += [
                    f"{value:.3g}",
                    f"{growth:.2f}x" + (" MISSED" if growth > MAX_GROWTH else ""),
                ]
            print_row(f"{edge_count:,}", *cells)
            previous = values


if __name__ == "__main__":
    main()
