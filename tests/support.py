"""Graphs for tests, a naive reference implementation of each index, and a subprocess runner."""

import os
import subprocess
import sys
from itertools import combinations
from math import fsum, log, sqrt
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st

from nx_dcclp import Predictor, read_graph
from nx_dcclp._kernels.heap import compute_tie_key
from upstream import link_prediction as upstream

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_data = pytest.mark.skipif(not SHARED.is_dir(), reason="the real networks are not here")


def load_network(name):
    return read_graph(next(SHARED.glob(f"networks/*/{name}.edges")))


def run_python(code, *args, cwd=None, **env):
    """Run code in a new interpreter and return what it prints."""
    command = [sys.executable, "-c", code, *map(str, args)]
    process = subprocess.run(command, env=os.environ | env, cwd=cwd, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


LABELS = [0, 1, 2, 7, -3, "a", "b", "7", (0, 1), 2.5, frozenset({1}), b"x", "", 10**20]


@st.composite
def graphs(draw, min_nodes=0):
    """Graphs with isolated nodes, several components, self-loops, weights and mixed labels."""
    n = draw(st.integers(min_nodes, len(LABELS)))
    labels = draw(st.just(range(n)) | st.permutations(LABELS))[:n]
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    density = draw(st.sampled_from([0.3, 0.15, 0.5, 0.9]))
    G = nx.Graph()
    G.add_nodes_from(labels)
    for i, j in rng.permutation(np.transpose(np.tril_indices(n))):
        if rng.random() < density:
            G.add_edge(labels[i], labels[j], weight=int(rng.integers(4)))
    return G


@st.composite
def structured_graphs(draw):
    """Unions of stars, grids, cliques and the like, in shuffled order: with many hubs and ties."""
    seed = draw(st.integers(0, 2**16))
    generators = [
        nx.star_graph,
        nx.path_graph,
        nx.cycle_graph,
        nx.complete_graph,
        nx.empty_graph,
        lambda n: nx.grid_2d_graph(3, n // 2),
        lambda n: nx.complete_bipartite_graph(2, n),
        lambda n: nx.barabasi_albert_graph(2 * n, 2, seed),
        lambda n: nx.random_labeled_tree(2 * n, seed=seed),
    ]
    parts = draw(
        st.lists(st.tuples(st.sampled_from(generators), st.integers(2, 9)), min_size=1, max_size=4)
    )
    union = nx.disjoint_union_all(generate(size) for generate, size in parts)
    rng = np.random.default_rng(seed)
    G = nx.empty_graph(rng.permutation(len(union)).tolist())
    G.add_edges_from(union.edges)
    G.add_edges_from(rng.integers(len(G), size=(draw(st.integers(0, 3)), 2)).tolist())
    return G


def node_subsets(G):
    return st.none() | st.lists(st.sampled_from(list(G))) if len(G) else st.none()


def list_all_pairs(G):
    return list(combinations(G, 2))


def compute_paper_closeness(G):
    """Return n - 1 over the sum of finite distances for each node, or 0 if it is isolated."""
    distance_sums = {node: sum(lengths.values()) for node, lengths in nx.shortest_path_length(G)}
    return {node: (len(G) - 1) / total if total else 0 for node, total in distance_sums.items()}


def compute_reference_scores(G, name, pairs, **params):
    """Score pairs straight from the definition of the index."""
    if name in ("cclp", "dcclp", "tpsr3"):
        if params.get("closeness") == "paper":
            params["closeness"] = compute_paper_closeness(G)
        return [s for *_, s in getattr(upstream, f"{name}_index")(G, pairs, **params)]
    H = nx.Graph(G)
    H.remove_edges_from(list(nx.selfloop_edges(H)))
    k = dict(H.degree)
    C = nx.clustering(H)
    CC = nx.closeness_centrality(H)
    A = nx.to_numpy_array(H, weight=None)
    node_index = {node: i for i, node in enumerate(H)}

    def sum_over_common_neighbors(u, v, weight):
        return fsum(map(weight, nx.common_neighbors(H, u, v)))

    def sum_over_three_paths(u, v, weight):
        simple_paths = nx.all_simple_paths(H, u, v, cutoff=3)
        return fsum(weight(k[p[1]] * k[p[2]]) for p in simple_paths if len(p) == 4)

    def count_walks(u, v, length):
        return np.linalg.matrix_power(A, length)[node_index[u], node_index[v]]

    def katz(u, v):
        beta = params.get("beta", min(0.01, 0.9 / max(np.linalg.eigvalsh(A)[-1], 1)))
        return np.linalg.inv(np.eye(len(A)) - beta * A)[node_index[u], node_index[v]]

    def tpsr2(u, v):
        return sum_over_common_neighbors(u, v, lambda z: (1 + C[z]) / k[z])

    def cn(u, v):
        return sum_over_common_neighbors(u, v, lambda z: 1)

    theta = params.get("theta", 0.01)
    score = {
        "cn": cn,
        "aa": lambda u, v: sum_over_common_neighbors(u, v, lambda z: 1 / log(k[z])),
        "ra": lambda u, v: sum_over_common_neighbors(u, v, lambda z: 1 / k[z]),
        "jaccard": lambda u, v: next(nx.jaccard_coefficient(H, [(u, v)]))[2],
        "salton": lambda u, v: cn(u, v) and cn(u, v) / sqrt(k[u] * k[v]),
        "sorensen": lambda u, v: cn(u, v) and 2 * cn(u, v) / (k[u] + k[v]),
        "hpi": lambda u, v: cn(u, v) and cn(u, v) / min(k[u], k[v]),
        "hdi": lambda u, v: cn(u, v) and cn(u, v) / max(k[u], k[v]),
        "lhn": lambda u, v: cn(u, v) and cn(u, v) / (k[u] * k[v]),
        "pa": lambda u, v: k[u] * k[v],
        "lp": lambda u, v: (
            count_walks(u, v, 2) + params.get("epsilon", 0.01) * count_walks(u, v, 3)
        ),
        "katz": katz,
        "l3": lambda u, v: sum_over_three_paths(u, v, lambda kk: 1 / sqrt(kk)),
        "tpsr2": tpsr2,
        "tpsr4": lambda u, v: (
            tpsr2(u, v) + theta * sum_over_three_paths(u, v, bool) + theta**2 * count_walks(u, v, 4)
        ),
        "cn2d": lambda u, v: (
            cn(u, v)
            + params.get("beta", 0.01) * sum_over_common_neighbors(u, v, k.get) / max(k[u], k[v], 1)
        ),
        "ccn": lambda u, v: (
            sum_over_common_neighbors(u, v, lambda z: 1 / k[z])
            + params.get("epsilon", 1) * sum_over_three_paths(u, v, lambda kk: 1 / kk)
        ),
        "ccnc": lambda u, v: sum_over_common_neighbors(u, v, lambda z: (C[z] + CC[z]) / k[z]),
    }[name]
    return [score(u, v) for u, v in pairs]


def list_candidates(G, sources=None, targets=None, per_node=False):
    """List the non-edges of a query, oriented as its result reports them."""
    side = dict(G.nodes(data="bipartite"))
    crosses_partition = set(side.values()) == {0, 1} and (sources is None or targets is None)
    if crosses_partition and sources is None and targets is None:
        sources = [node for node in G if side[node] == 0]
    sources, targets = (set(G if nodes is None else nodes) for nodes in (sources, targets))
    return [
        (u, v)
        for i, u in enumerate(G)
        for j, v in enumerate(G)
        if u in sources and v in targets and i != j and not G.has_edge(u, v)
        if not (crosses_partition and side[u] == side[v])
        if per_node or G.is_directed() or i < j or not (v in sources and u in targets)
    ]


def rank_pairs(G, pairs, scores, k, per_node):
    """Return the top `k` pairs with a positive score, by a stable sort."""
    links = [(*pair, score) for pair, score in zip(pairs, scores.tolist()) if score > 0]
    ranked = sorted(links, key=lambda link: -compute_tie_key(link[2]))
    if per_node:
        return [link for u in G for link in [link for link in ranked if link[0] == u][:k]]
    return ranked[:k]


def find_top_by_brute_force(G, k, index, sources=None, targets=None, per_node=False, **params):
    pairs = list_candidates(G, sources, targets, per_node)
    return rank_pairs(G, pairs, Predictor(G, index, **params).score(pairs), k, per_node)
