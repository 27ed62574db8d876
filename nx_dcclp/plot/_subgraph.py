"""Select the nodes and edges that a plot of predicted links shows.

The *foreground* is the predicted links and the paths between their endpoints. The *background* is
drawn faded: the rest of a small graph, or in a large one the nodes most tied to the foreground.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Self

import numpy as np

from .._data.graph import Graph
from .._search.attribution import Path

_MAX_FULL_GRAPH_NODES = 300  # a graph of up to this many nodes is drawn in full
_MAX_BACKGROUND_NODES = 100  # of a larger graph
_MAX_PATH_LENGTH = 6  # in edges
_PATH_EDGE_BUDGET = 60  # only the links' strongest paths may exceed it
# The limit on drawn background edges is base + per_node * node_count.
_BACKGROUND_EDGES_BASE = 100
_BACKGROUND_EDGES_PER_NODE = 2


@dataclass(frozen=True)
class Subgraph:
    """The nodes to draw, and arrays of shape (m, 2) of edges as indices into `nodes`.

    Attributes
    ----------
    nodes : array of shape (n,)
        Node indices of the graph: the endpoints of the links in rank order, then the inner nodes of
        their paths, then the background.
    endpoint_count, foreground_count : int
        The offsets in `nodes` at which the first and the second of those groups end.
    """

    nodes: np.ndarray
    endpoint_count: int
    foreground_count: int
    predicted_edges: np.ndarray
    path_edges: np.ndarray
    background_edges: np.ndarray

    @classmethod
    def from_links(cls, graph: Graph, pairs: np.ndarray, paths: Sequence[list[Path]]) -> Self:
        """`pairs` has shape (link_count, 2). `paths` has the paths of each, strongest first."""
        path_pairs = _select_path_pairs(paths)
        endpoints = dict.fromkeys(pairs.ravel().tolist())
        foreground = np.array(list(endpoints | dict.fromkeys(path_pairs.ravel().tolist())), int)
        nodes = np.append(foreground, _select_background_nodes(graph, foreground))
        local_indices = np.full(graph.node_count, -1)
        local_indices[nodes] = np.arange(len(nodes))

        tails, heads = graph.out.list_arcs(nodes)
        heads = local_indices[heads]
        is_included = heads >= 0 if graph.directed else heads > tails
        edges = np.column_stack([tails, heads])[is_included]
        # A path may traverse an arc in reverse, so its pairs stand for the arcs in both directions.
        is_path_pair = np.zeros((len(nodes), len(nodes)), bool)
        is_path_pair[*local_indices[path_pairs].T] = True
        is_on_path = (is_path_pair | is_path_pair.T)[*edges.T]
        return cls(
            nodes,
            endpoint_count=len(endpoints),
            foreground_count=len(foreground),
            predicted_edges=local_indices[pairs],
            path_edges=edges[is_on_path],
            background_edges=edges[~is_on_path],
        )

    def select_drawn_background_edges(self) -> np.ndarray:
        """Return `background_edges` up to a limit, with priority for those of low-degree nodes."""
        edges = self.background_edges
        degrees = np.bincount(edges.ravel(), minlength=len(self.nodes))
        order = np.argsort(degrees[edges].min(axis=1), kind="stable")
        return edges[order[: _BACKGROUND_EDGES_BASE + _BACKGROUND_EDGES_PER_NODE * len(self.nodes)]]


def _select_path_pairs(paths: Sequence[list[Path]]) -> np.ndarray:
    """Return the node pairs on each link's first path, then on its second, up to the budget."""
    selected: dict[tuple[int, ...], None] = {}
    for rank, paths_of_rank in enumerate(zip_longest(*paths, fillvalue=())):
        short_paths = (path for path in paths_of_rank if len(path) - 1 <= _MAX_PATH_LENGTH)
        pairs = (tuple(sorted(pair)) for path in short_paths for pair in pairwise(path))
        extended = selected | dict.fromkeys(pairs)
        if rank > 0 and len(extended) > _PATH_EDGE_BUDGET:
            break
        selected = extended
    return np.array(list(selected), int).reshape(-1, 2)


def _select_background_nodes(graph: Graph, foreground: np.ndarray) -> np.ndarray:
    """Return the other nodes of a small graph, or some neighbors of `foreground` in a large one."""
    if graph.node_count <= _MAX_FULL_GRAPH_NODES:
        return np.setdiff1d(np.arange(graph.node_count), foreground)
    # Each node adds 1 / degree to its neighbors, so that those of a hub do not fill the limit.
    weights = np.zeros(graph.node_count)
    for csr in graph.adjacency:
        tails, heads = csr.list_arcs(foreground)
        weights += np.bincount(heads, 1 / csr.degree[foreground][tails], graph.node_count)
    weights[foreground] = 0
    neighbors = np.flatnonzero(weights)
    return neighbors[np.argsort(-weights[neighbors], kind="stable")[:_MAX_BACKGROUND_NODES]]
