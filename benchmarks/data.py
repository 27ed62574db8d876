"""The networks that benchmarks run on, and their Markdown output."""

import argparse
from pathlib import Path

import numpy as np
from scipy import sparse

from .download import SOURCES, fetch_network

PAPER_NETWORKS = [
    *("polbooks", "dolphins", "karate", "fwew", "fwfw", "fwmw", "football", "grassland"),
    *("trainbombing", "celegans", "usair", "infectious", "fwfd", "metabolic", "jazz", "usroads"),
    *("email", "bio-dm-lc", "bio-ce-gt", "pb", "netscience"),
]


def build_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "directory",
        type=Path,
        nargs="?",
        help="holds NAME.edges for each network, at any depth; by default they are downloaded",
    )
    return parser


def find_network(directory, name):
    """Return the path of a network in `directory`, or of its download if `directory` is None."""
    if directory is None:
        if name not in SOURCES:
            raise SystemExit(f"{name} cannot be downloaded: name a directory that holds it")
        return fetch_network(name)
    for path in directory.rglob(name if "." in name else f"{name}.edges"):
        return path
    raise SystemExit(f"{directory} has no file for {name}")


def get_closeness_options(name):
    """Return the index options that reproduce the paper, which rescales closeness on Netscience."""
    return {"closeness": "paper"} if name == "netscience" else {}


def build_power_law_graph(node_count, edge_count, exponent=2.5, seed=0):
    """Return the adjacency matrix of a shuffled Chung-Lu graph with exactly `edge_count` edges."""
    rng = np.random.default_rng(seed)
    weights = np.arange(1, node_count + 1) ** (-1 / (exponent - 1))
    endpoints = rng.choice(node_count, (2, int(1.1 * edge_count)), p=weights / weights.sum())
    low, high = np.sort(rng.permutation(node_count)[endpoints], axis=0)
    pair_keys = np.sort((low * node_count + high)[low != high])
    pair_keys = rng.permutation(pair_keys[np.diff(pair_keys, prepend=-1) > 0])[:edge_count]
    upper = sparse.csr_array(
        (np.ones(edge_count, bool), np.divmod(pair_keys, node_count)), (node_count, node_count)
    )
    return upper + upper.T


def sample_random_pairs(node_count, pair_count):
    """Return an array of shape (pair_count, 2) whose rows are pairs of distinct nodes."""
    first = np.random.default_rng(0).integers(node_count, size=pair_count)
    offsets = np.random.default_rng(1).integers(1, node_count, pair_count)
    return np.column_stack([first, (first + offsets) % node_count])


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
