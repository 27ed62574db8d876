"""Graphs with directions, sides, weights and times, and each index on dense matrices."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from nx_dcclp import Edges
from tests.support import structured_graphs

DIRECTED = ["cn", "aa", "ra", "pa", "lp", "katz", "l3", "pagerank", "ease"]
WEIGHTED = ["cn", "aa", "ra", "pa", "tpsr3", "dcclp", "pagerank"]
PENALTY = 1.7


@dataclass
class GraphCase:
    """`edges` is what a user passes, and `G` the same with one edge a link and summed weights."""

    edges: Edges
    G: nx.Graph
    weighted: bool

    def get_params(self, index):
        return {"penalty": PENALTY} if index == "ease" else {}


@st.composite
def graph_cases(draw, kind, weighted=(False, True)):
    """A log of events with repeats and loops, on a structured graph or on random pairs."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    weighted = draw(st.sampled_from(weighted))
    base = draw(
        structured_graphs()
        | st.builds(
            nx.gnp_random_graph, st.integers(2, 14), st.floats(0.1, 0.8), st.integers(0, 99)
        )
    )
    log = nx.MultiDiGraph() if kind == "directed" else nx.MultiGraph()
    log.add_nodes_from(base)
    pairs = [
        pair[:: rng.choice([1, -1])] for pair in base.edges for _ in range(1 + (rng.random() < 0.3))
    ]
    if kind == "two-mode":
        side = dict(zip(base, [0, 1, *rng.integers(2, size=len(base)).tolist()]))
        nx.set_node_attributes(log, side, "bipartite")
        pairs = [(u, v) for u, v in pairs if side[u] != side[v]]
    weight_values = draw(st.sampled_from([[1, 2], [0.01, 1, 30], [0.3]]))
    log.add_edges_from(
        (*pair, {"w": rng.choice(weight_values), "t": rng.integers(9)}) for pair in pairs
    )

    G = nx.DiGraph() if kind == "directed" else nx.Graph()
    G.add_nodes_from(log.nodes.items())
    for u, v, weight in log.edges(data="w"):
        if u != v:
            G.add_edge(u, v, weight=weight + G.get_edge_data(u, v, {"weight": 0})["weight"])
    named = {"weight": "w" if weighted else None, "time": draw(st.sampled_from([None, "t"]))}
    return GraphCase(Edges(log, **named) if pairs else Edges(log), G, weighted and bool(pairs))


def compute_dense_scores(G, index, weighted):
    """The score of every ordered pair, from the definition."""
    n = len(G)
    A = nx.to_numpy_array(G, weight=None)
    W = nx.to_numpy_array(G) if weighted and index in WEIGHTED else A
    W = W / W[W > 0].mean() if W.any() else W
    out = A.sum(axis=1)
    into = A.sum(axis=0)
    strength = W.sum(axis=1)
    clamped_strength = np.where(strength > 0, strength, 1)

    def sum_over_common_neighbors(node_weights):
        return ((W * node_weights) @ A + (A * node_weights) @ W) / 2

    def sum_over_three_paths(second, first_weights, second_weights):
        """x → a, second[a, b], b → y, with a ≠ y and b ≠ x."""
        are_distinct = 1 - np.eye(n)
        return np.einsum(
            "xa,ab,by,ay,xb->xy",
            A * first_weights,
            second * second_weights,
            A,
            are_distinct,
            are_distinct,
            optimize=True,
        )

    def pagerank():
        walk = W / clamped_strength[:, None]
        rows = [
            np.linalg.solve(np.eye(n) - 0.85 * (walk + np.outer(strength == 0, e)).T, 0.15 * e)
            for e in np.eye(n)
        ]
        return np.array(rows) if G.is_directed() else np.array(rows) + np.array(rows).T

    def ease(table):
        P = np.linalg.inv(table.T @ table + PENALTY * np.eye(table.shape[1]))
        return table @ (np.eye(len(P)) - P / np.diag(P))

    def ease_by_kind():
        right = np.array([side for _, side in G.nodes(data="bipartite", default=0)], bool)
        if not right.any():
            return ease(A) if G.is_directed() else (ease(A) + ease(A).T) / 2
        smaller = right if right.sum() <= (~right).sum() else ~right
        scores = np.zeros((n, n))
        scores[np.ix_(~smaller, smaller)] = ease(A[np.ix_(~smaller, smaller)])
        return scores + scores.T

    def tpsr(extra):
        return sum_over_common_neighbors(
            (1 + np.array(list(nx.clustering(G).values())) + extra) / clamped_strength
        )

    def dcclp():
        closeness = np.array(list(nx.closeness_centrality(G).values()))
        degree_term = np.outer(strength, strength) / (n - 1) ** 2
        return 0.9 * tpsr(closeness) + 0.1 * degree_term + 0.003 * sum_over_three_paths(A, 1, 1)

    return {
        "cn": lambda: sum_over_common_neighbors(1),
        "aa": lambda: sum_over_common_neighbors(1 / np.log(np.maximum(strength, 2))),
        "ra": lambda: sum_over_common_neighbors(1 / clamped_strength),
        "pa": lambda: np.outer(strength, W.sum(axis=0)),
        "lp": lambda: A @ A + 0.01 * A @ A @ A,
        "katz": lambda: np.linalg.inv(np.eye(n) - 0.01 * A),
        "l3": lambda: sum_over_three_paths(
            A.T, np.maximum(into, 1) ** -0.5, np.maximum(out, 1) ** -0.5
        ),
        "pagerank": pagerank,
        "ease": ease_by_kind,
        "tpsr3": lambda: tpsr(0) + 0.01 * sum_over_three_paths(A, 1, 1),
        "dcclp": dcclp,
    }[index]()


def make_planted_graph(signal, n=300):
    """A graph whose links only `signal` explains; the same without it; and test links."""
    rng = np.random.default_rng(0)
    group = np.arange(n) % 15
    noise, group_pairs = rng.integers(n, size=(2, 1200, 2))
    group_pairs[:, 1] += group[group_pairs[:, 0]] - group[group_pairs[:, 1]]
    if signal == "directed":  # most arcs are reciprocated
        rows = np.vstack([noise, noise[:900, ::-1]])
        return Edges(rows[:-100], directed=True), Edges(noise[:800]), rows[-100:]
    if signal == "weight":  # heavy links stay within groups, and light ones do not
        group_pairs[:, 1] = group_pairs[:, 0] // 10 * 10 + rng.integers(10, size=1200)
        noise = rng.integers(n, size=(6000, 2))
        rows = np.vstack(
            [np.column_stack([noise, [1] * 6000]), np.column_stack([group_pairs[:500], [50] * 500])]
        )
        return Edges(rows, weight=2), Edges(rows[:, :2]), group_pairs[500:600]
    if signal == "time":  # the active nodes change slowly
        active_nodes = rng.integers(n, size=400)
        rows = active_nodes[np.arange(3000)[:, None] // 10 + rng.integers(50, size=(3000, 2))]
        rows = np.column_stack([rows, np.arange(3000)])
        return Edges(rows[:2900], time=2), Edges(rows[:2900, :2]), rows[2900:, :2]
    G = nx.empty_graph(n)
    G.add_edges_from(group_pairs[:300].tolist())
    if signal == "category":
        nx.set_node_attributes(G, {node: f"club {group[node]}" for node in range(5, n)}, "club")
    features = {
        "category": ["club"],
        "numbers": (group + rng.random(n))[:, None],
        "words": np.equal.outer(group, np.arange(300) % 15) * (rng.random((n, 300)) < 0.5) * 1.0,
    }[signal]
    return Edges(G, features=features), G, group_pairs[300:400]


def _make_rich_graph_options():
    rng = np.random.default_rng(0)
    rows = np.column_stack(
        [rng.integers(40, size=(300, 2)), rng.integers(1, 500, (300, 2))]
    ).tolist()
    log = nx.empty_graph(42, nx.MultiDiGraph)
    log.add_edges_from((u, v, {"w": weight, "t": time}) for u, v, weight, time in rows)
    nx.set_node_attributes(
        log, {node: {"age": node % 7, "club": "ab"[node % 2]} for node in range(39)}
    )
    two_mode_log = nx.restricted_view(
        log,
        [],
        [
            edge
            for edge in log.edges
            if edge[0] % 3 == edge[1] % 3 or 0 not in (edge[0] % 3, edge[1] % 3)
        ],
    ).copy()
    nx.set_node_attributes(
        two_mode_log, {node: int(node % 3 == 0) for node in two_mode_log}, "bipartite"
    )
    return [
        {"data": rows, "weight": 2, "time": 3, "two_mode": True},
        {"data": log, "weight": "w", "time": "t", "features": ["age", "club"]},
        {"data": log, "directed": False, "weight": "w", "features": rng.normal(size=(42, 20))},
        {"data": two_mode_log, "time": "t", "features": ["age", "club"]},
    ]


RICH_GRAPH_OPTIONS = _make_rich_graph_options()
