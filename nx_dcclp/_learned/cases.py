"""Which network scores a pair. That depends on how many edges its endpoints have.

One network for all pairs would compromise: it ranks worse for the typical node, and much worse for
a new one, of which it sees few examples.
"""

from collections.abc import Container
from enum import IntEnum

import numpy as np

from .._data.graph import Graph

SPARSE_DEGREES = 1, 2, 4, 12
_RARE_EDGE_FRACTION = 0.02  # a degree is rare if the nodes up to it have less of their side's edges
_MAX_RELATIVE_DEGREE = 0.4  # of the mean; random splits give enough examples of a higher degree


class Case(IntEnum):
    """The case of a node. That of a pair is the higher of its two.

    The right side of a two-mode graph has cases of its own.
    """

    LINKED = 0
    SPARSE_RIGHT = 1
    SPARSE = 2  # its degree is so low that the training graph has few like it
    ISOLATED_RIGHT = 3
    ISOLATED = 4  # it has no edge, in a graph with node data


def list_sides(graph: Graph) -> list[np.ndarray]:
    """Return the nodes of each side, or all nodes as one side."""
    if graph.is_right_node is None:
        return [graph.labels.all_nodes]
    return list(graph.labels.nodes_by_side)


def count_edges(graph: Graph) -> np.ndarray:
    """Return the number of edges at each node, in either direction."""
    out, into = graph.adjacency
    return (out.degree + into.degree if graph.directed else out.degree).astype(np.int64)


def find_max_sparse_degrees(graph: Graph) -> tuple[int, ...]:
    """Return, for each side, the highest of SPARSE_DEGREES that is both rare and low, or -1."""
    limits = []
    for side in list_sides(graph):
        degree = count_edges(graph)[side]
        sparse_degrees = [
            limit
            for limit in SPARSE_DEGREES
            if limit <= _MAX_RELATIVE_DEGREE * degree[degree > 0].mean()
            and degree[degree <= limit].sum() < _RARE_EDGE_FRACTION * degree.sum()
        ]
        limits.append(max(sparse_degrees, default=-1))
    return tuple(limits)


def classify_nodes(
    graph: Graph, max_sparse_degrees: tuple[int, ...], available: Container[Case]
) -> np.ndarray:
    """Return the highest `available` case that each node belongs to, or else LINKED, as uint8."""
    degree = count_edges(graph)
    cases = np.full(graph.node_count, Case.LINKED, np.uint8)
    cases_by_side = (Case.SPARSE, Case.ISOLATED), (Case.SPARSE_RIGHT, Case.ISOLATED_RIGHT)
    for side, max_degree, side_cases in zip(list_sides(graph), max_sparse_degrees, cases_by_side):
        for case, limit in zip(side_cases, (max_degree, 0)):
            if case in available:
                cases[side[degree[side] <= limit]] = case
    return cases
