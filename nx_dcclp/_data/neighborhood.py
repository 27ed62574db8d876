"""The part of a networkx graph that a few pairs depend on, read without a pass over the rest."""

from collections.abc import Hashable, Set
from typing import Any

import networkx as nx
import numpy as np

from .edge_arrays import EdgeArrays
from .graph import Graph
from .graph_cache import get_node_positions
from .later_tables import flatten_pairs

MAX_NODE_FRACTION = 0.25  # of the graph's nodes; with more, reading the whole graph is as fast


def extract_neighborhood(
    G: object, ebunch: Any, *, clustering: bool = False, three_paths: bool = False
) -> Graph | None:
    """Return a small subgraph in which each pair has the common neighbors that it has in `G`.

    With `clustering`, those keep their degrees and clustering coefficients. With `three_paths`,
    each pair keeps its 3-paths. Return None if there is no such small subgraph, or if `G` is not a
    plain networkx graph that has the nodes.
    """
    adjacency = getattr(G, "_adj", None)  # its public view is several times slower
    is_sized = isinstance(ebunch, list | tuple | Set | np.ndarray)
    if not (isinstance(G, nx.Graph) and type(adjacency) is dict and is_sized):
        return None
    max_node_count = MAX_NODE_FRACTION * len(adjacency)
    if not 0 < len(ebunch) <= max_node_count / 2:
        return None
    endpoints = flatten_pairs(ebunch)
    endpoints = endpoints.tolist() if isinstance(endpoints, np.ndarray) else endpoints
    try:
        neighbor_sets = [adjacency[node].keys() for node in endpoints]
    except KeyError, TypeError:
        return None
    intersections = [u & v for u, v in zip(neighbor_sets[::2], neighbor_sets[1::2])]
    common_neighbors = set().union(*intersections)

    required_sets = [adjacency[z] for z in common_neighbors] if clustering else []
    if three_paths:
        required_sets += neighbor_sets
    other_nodes = set(endpoints)
    for neighbors in required_sets:
        if len(other_nodes) + len(neighbors) > max_node_count:
            return None
        other_nodes.update(neighbors)

    # Common neighbors are summed in the order of G. For two terms, any order gives the same bits.
    labels = list(common_neighbors)
    if max(map(len, intersections)) > 2:
        labels.sort(key=get_node_positions(G).__getitem__)
    labels.extend(other_nodes - common_neighbors)

    indices: dict[Hashable, int] = {}
    indexed_nodes = indices.keys()  # a view, which grows with the dict
    flat_edges: list[int] = []
    for index, node in enumerate(labels):
        for neighbor in adjacency[node].keys() & indexed_nodes:
            flat_edges += index, indices[neighbor]
        indices[node] = index
    x, y = np.array(flat_edges, np.uint32).reshape(-1, 2).T
    return Graph(EdgeArrays(labels, x, y))
