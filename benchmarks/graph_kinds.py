"""Accuracy on graphs with directions, sides, times, weights or node features."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from nx_dcclp import Edges, evaluate, read_graph

from .data import find_network, print_heading, print_row


class GraphKind(NamedTuple):
    """How to read a network with its data and, if that is also evaluated, without it."""

    read_edges: Callable[[Path], Edges]
    baselines: list[str]
    read_plain_graph: Callable[[Path], Edges | nx.Graph] | None = None


def _read_features(path):
    return sparse.load_npz(str(path).replace(".csv.gz", ".features.npz"))


def _read_without_features(path):
    """Return the graph with a node for each row of the feature matrix, in that order."""
    G = nx.empty_graph(_read_features(path).shape[0])
    G.add_edges_from(read_graph(path).edges)
    return G


def _read_with_features(path):
    return Edges(_read_without_features(path), features=_read_features(path))


# The keys are subdirectories of the directory of networks.
GRAPH_KINDS = {
    "directed": GraphKind(partial(Edges, directed=True), ["ra", "pagerank", "ease"]),
    "two-mode": GraphKind(partial(Edges, two_mode=True), ["l3", "pagerank", "ease"]),
    "timed": GraphKind(partial(Edges, time="time"), ["ra", "pagerank", "dcclp_tuned"]),
    "weighted": GraphKind(partial(Edges, weight="weight"), ["ra", "dcclp_tuned"], Edges),
    "attributes": GraphKind(_read_with_features, ["ra", "pagerank"], _read_without_features),
}


def _compute_metrics(G, indices, include_isolated):
    """Return the AUC, the precision at 100 and the per-node MRR of each index."""
    run_evaluation = partial(
        evaluate, G, indices, runs=3, seed=0, include_isolated=include_isolated
    )
    overall = run_evaluation()
    per_node = run_evaluation(per_node=True, k=10)
    return [(overall[name].auc, overall[name].precision, per_node[name].mrr) for name in indices]


def evaluate_graph_kinds(args):
    for kind, (read_edges, baselines, read_plain_graph) in GRAPH_KINDS.items():
        print(f"\n{kind}: AUC / precision at 100 / MRR per node")
        plain_columns = ["learned, links alone"] if read_plain_graph else []
        print_heading("network", *baselines, *plain_columns, "learned")
        # A temporal split does not know the nodes that first appear in its test edges.
        compute_metrics = partial(_compute_metrics, include_isolated=kind != "timed")
        rows = {}
        for path in sorted((args.directory / kind).glob("*.csv.gz")):
            *row, learned = compute_metrics(read_edges(path), [*baselines, "learned"])
            if read_plain_graph:
                row += compute_metrics(read_plain_graph(path), ["learned"])
            rows[path.name.removesuffix(".csv.gz")] = [*row, learned]
        if len(rows) > 1:
            rows["mean"] = np.mean(list(rows.values()), axis=0)
        for name, row in rows.items():
            print_row(name, *(" / ".join(f"{value:.3f}" for value in cell) for cell in row))


def evaluate_ogbl_ddi(args):
    data = np.load(find_network(args.directory, "ogbl-ddi.npz"))
    print_heading("index", "Hits@20 on the validation pairs of ogbl-ddi")
    evaluation = evaluate(
        data["train"],
        ["ra", "ease", "learned"],
        test_edges=data["valid"],
        test_non_edges=data["valid_neg"],
        k=20,
        seed=0,
    )
    for name, result in evaluation.items():
        print_row(name, f"{result.hits:.3f}")


PARTS = {"kinds": evaluate_graph_kinds, "ddi": evaluate_ogbl_ddi}
