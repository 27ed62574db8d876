"""Renumber a graph by its structure, so that a fit does not depend on the order of the user's rows.

Splits and negatives are drawn by index. On a small graph, other draws give visibly other scores.
"""

from dataclasses import replace

import numpy as np

from .._data.graph import Graph
from .._data.pairs import encode_pairs, hash_integers

_REFINEMENT_ROUNDS = 3


def sort_nodes_by_structure(graph: Graph) -> np.ndarray:
    """Return the nodes by descending degree, and then by a Weisfeiler-Lehman hash.

    Nodes that remain tied are nearly always interchangeable, as two leaves of one node are.
    """
    hashes = np.ones(graph.node_count, np.uint64)
    if graph.is_right_node is not None:
        hashes += graph.is_right_node
    for _ in range(_REFINEMENT_ROUNDS):
        for rows in graph.adjacency if graph.directed else [graph.out]:
            sums = np.append(np.uint64(0), hash_integers(hashes)[rows.indices].cumsum())
            hashes = hash_integers(3 * hashes + np.diff(sums[rows.indptr]))
    return np.lexsort([hashes, -graph.out.degree])


def build_renumbered_graph(graph: Graph, nodes: np.ndarray) -> Graph:
    """Return the graph of `nodes` in that order, without labels or node data.

    `nodes` must include all that have an edge. Events are sorted by time, and then by node.
    """
    events = replace(graph.events, labels=range(graph.node_count), features=None, similarity=())
    if len(nodes) < graph.node_count:
        events = events.select_rows(np.isin(events.x, nodes))  # an omitted node may have loops
    events = events.select_nodes(nodes)
    if (times := events.times) is not None:
        if not graph.directed and graph.is_right_node is None:
            x, y = events.x, events.y
            events = replace(events, x=np.minimum(x, y), y=np.maximum(x, y))
        events = events.select_rows(np.lexsort([encode_pairs(events.x, events.y), times]))
    return Graph(events)
