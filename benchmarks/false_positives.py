"""Measure how often `compare` declares two equally good indices different at 95% confidence.

Each index is resource allocation plus its own normal noise, which is fixed for each pair or for
each node. Noise that persists across the runs is the hard case: more runs do not average it out.
"""

import argparse
from itertools import combinations

import networkx as nx
import numpy as np

from nx_dcclp import Edges, evaluate, split_edges

from .data import print_heading, print_row

METRICS = ("auc", "precision", "recall", "average_precision", "mrr", "hits", "ndcg")
NOISE_STDS = {"pair": 0.2, "node": 0.1}
INDEX_COUNT = 10  # in each trial, which compares all pairs of them
GRAPHS = {
    "karate": nx.karate_club_graph,
    "Les Misérables": nx.les_miserables_graph,
    "caveman": lambda: nx.relaxed_caveman_graph(10, 7, 0.05, seed=0),
    "dense random": lambda: nx.gnp_random_graph(30, 0.4, seed=0),
    "scale-free": lambda: nx.powerlaw_cluster_graph(80, 2, 0.5, seed=0),
}
PROTOCOL_OPTIONS = {
    "random": {},
    "one run": {"runs": 1},
    "per node": {"per_node": True, "k": 5},
    "edge folds": {"fold_count": 10},
    "node folds": {"fold_count": 10, "split": "source"},
    "one run by nodes": {"runs": 1, "split": "source"},
}
PROTOCOLS = (*PROTOCOL_OPTIONS, "time", "test edges", "shared negatives", "negatives per edge")


def build_noisy_index(node_count, noise_kind, rng):
    """Return an index function for a graph whose nodes are among 0 to `node_count` - 1."""
    if noise_kind == "pair":
        noise = rng.normal(0, NOISE_STDS["pair"], (node_count, node_count))
    else:
        node_noise = rng.normal(0, NOISE_STDS["node"], node_count)
        noise = node_noise[:, None] + node_noise

    def score_pairs(G, ebunch):
        adjacency = np.zeros((node_count, node_count))
        u, v = zip(*G.edges)
        adjacency[u, v] = adjacency[v, u] = 1
        scores = adjacency / np.maximum(adjacency.sum(axis=0), 1) @ adjacency + noise
        u, v = np.sort(ebunch, axis=1).T
        return zip(u.tolist(), v.tolist(), scores[u, v].tolist())

    return score_pairs


def sample_protocol(G, protocol, rng):
    """Return the graph and the options of `evaluate` for one trial."""
    if protocol in PROTOCOL_OPTIONS:
        return G, PROTOCOL_OPTIONS[protocol]
    if protocol == "time":
        return Edges(np.column_stack([G.edges, rng.permutation(len(G.edges))]), time=2), {}
    train, test = split_edges(G, 0.2, seed=rng)
    options = {"test_edges": test}
    if protocol == "shared negatives":
        options["test_non_edges"] = rng.choice(list(nx.non_edges(G)), 200, replace=False)
    elif protocol == "negatives per edge":
        negatives = [
            [(u, v) for v in rng.choice(list(nx.non_neighbors(G, u)), 20)] for u, _ in test
        ]
        options |= {"test_non_edges": np.array(negatives), "k": 5}
    return train, options


def measure_false_positive_rates(G, protocol, noise_kind, trial_count):
    """Return the fraction of significant comparisons for each of METRICS."""
    G = nx.Graph(nx.convert_node_labels_to_integers(G).edges)
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(trial_count):
        data, options = sample_protocol(G, protocol, rng)
        indices = {i: build_noisy_index(len(G), noise_kind, rng) for i in range(INDEX_COUNT)}
        result = evaluate(data, indices, seed=rng, n_jobs=1, **{"k": 20} | options)
        for a, b in combinations(indices, 2):
            outcomes.append([result.compare(a, b, metric).significant for metric in METRICS])
    return np.mean(outcomes, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10, help="for each row; default: 10")
    parser.add_argument("--noise", choices=NOISE_STDS, help="default: both")
    args = parser.parse_args()
    print_heading("noise", "split", "graph", *METRICS)
    for noise_kind in [args.noise] if args.noise else NOISE_STDS:
        for protocol in PROTOCOLS:
            for name, build_graph in GRAPHS.items():
                rates = measure_false_positive_rates(
                    build_graph(), protocol, noise_kind, args.trials
                )
                print_row(noise_kind, protocol, name, *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
