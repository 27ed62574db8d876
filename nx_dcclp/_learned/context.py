"""One graph, and the intermediate results that its feature families share."""

from functools import cached_property, partial

import numpy as np

from .._blas import limit_blas_threads
from .._config import thresholds
from .._data.statistics import GraphStatistics, Strengths
from .node_data import NodeData
from .weightings import (
    DECAYED_COUNTS,
    LOG_WEIGHT,
    WEIGHT_RANK,
    Ages,
    Weighting,
    compute_edge_weights,
)


class FeatureContext:
    """The results other than `node_data` are computed on first use.

    Parameters
    ----------
    stats : GraphStatistics
    weighted : bool
        Whether to use the weights, if the graph has any.
    node_data : NodeData, optional
        That of a graph with the same nodes, which saves encoding it again.

    Attributes
    ----------
    weightings : list of Weighting
    is_small : bool
        Whether dense matrices of shape (n, n) are faster than the kernels.
    """

    def __init__(
        self, stats: GraphStatistics, weighted: bool, node_data: NodeData | None = None
    ) -> None:
        self.stats = stats
        self.graph = stats.graph
        self.workers = stats.workers
        self.array_cache = stats.array_cache
        self.weighted = weighted
        self.is_two_mode = self.graph.is_right_node is not None
        self.is_small = self.graph.node_count <= thresholds.max_dense_node_count
        self.ages = Ages(self.graph)
        self.weightings: list[Weighting] = []
        if weighted and self.graph.weighted:
            self.weightings += [LOG_WEIGHT, WEIGHT_RANK]
        if self.graph.timed:
            self.weightings += DECAYED_COUNTS
        if node_data is None:
            with limit_blas_threads(1):
                node_data = NodeData.from_graph(stats)
        self.node_data = node_data

    @cached_property
    def undirected(self) -> GraphStatistics:
        """The graph without its directions, on which most features are defined."""
        if not self.graph.directed:
            return self.stats
        return GraphStatistics(self.graph.to_undirected(), self.workers)

    @cached_property
    def mean_degree(self) -> float:
        """That of the nodes that have an edge, without directions."""
        return self.undirected.adjacency.arc_count / int(np.count_nonzero(self.undirected.degree))

    @cached_property
    def components(self) -> np.ndarray:
        """The index of each node's weakly connected component."""
        return self.array_cache.get_array(
            "components", 1, lambda: self.undirected.distances.components, self.graph.node_count
        )

    @cached_property
    def edge_weights(self) -> dict[Weighting, np.ndarray]:
        """The values of each weighting, of shape (edge_count,)."""
        return {
            weighting: self.array_cache.get_array(
                f"{weighting.name} of edges",
                1,
                partial(compute_edge_weights, weighting, self.graph, self.ages),
                self.graph.edge_count,
            )
            for weighting in self.weightings
        }

    @cached_property
    def strengths(self) -> dict[Weighting, Strengths]:
        """Each weighting on the undirected graph, where an arc and its reverse are added."""
        if not self.weightings:
            return {}
        undirected = self.undirected.graph
        endpoints = undirected.list_edges()
        edge_indices = None
        if self.graph.directed:
            edge_indices = undirected.find_edge_indices(*self.graph.list_edges())

        def compute_strengths(weights: np.ndarray) -> Strengths:
            if edge_indices is not None:
                weights = np.bincount(edge_indices, weights)
            sums = np.add(*(np.bincount(end, weights, undirected.node_count) for end in endpoints))
            return Strengths(undirected.map_to_arcs(weights), sums, sums)

        work = 10 * undirected.edge_count
        strengths = self.workers.map_locally(compute_strengths, self.edge_weights.values(), work)
        return dict(zip(self.weightings, strengths, strict=True))
