"""The same jobs in NetworKit and igraph, and checks that the results agree."""

from collections import deque
from functools import cached_property

import igraph
import networkit as nk
import networkx as nx
import numpy as np
from networkit import linkprediction

from nx_dcclp import read_graph

from .data import find_network, sample_random_pairs

NETWORKX_INDICES = {
    "ra": nx.resource_allocation_index,
    "aa": nx.adamic_adar_index,
    "jaccard": nx.jaccard_coefficient,
    "pa": nx.preferential_attachment,
}
NETWORKIT_INDICES = {
    "ra": linkprediction.ResourceAllocationIndex,
    "aa": linkprediction.AdamicAdarIndex,
    "jaccard": linkprediction.JaccardIndex,
    "pa": linkprediction.PreferentialAttachmentIndex,
    "cn": linkprediction.CommonNeighborsIndex,
}
RELATIVE_TOLERANCE = 1e-9


def build_networkit_graph(node_count, endpoints):
    """Return the NetworKit graph of `endpoints`, which has shape (2, edge_count)."""
    graph = nk.Graph(node_count)
    graph.addEdges(tuple(np.ascontiguousarray(nodes, np.uint64) for nodes in endpoints))
    return graph


class Network:
    """A graph on the nodes 0..node_count-1, already built in each library."""

    def __init__(self, G):
        self.G = nx.convert_node_labels_to_integers(G)
        self.networkit = build_networkit_graph(len(G), np.array(self.G.edges).T)
        self.igraph = igraph.Graph(len(G), list(self.G.edges))

    @cached_property
    def dense_adjacency(self):
        return nx.to_numpy_array(self.G, weight=None)

    def sample_pairs(self, pair_count):
        """Return the same random pairs as an array and as a list of tuples."""
        array = sample_random_pairs(len(self.G), pair_count)
        return array, list(map(tuple, array.tolist()))

    def build_networkit_index(self, index):
        return NETWORKIT_INDICES[index](self.networkit)

    def compute_networkit_closeness(self):
        variant = nk.centrality.ClosenessVariant.GENERALIZED
        return nk.centrality.Closeness(self.networkit, True, variant).run().scores()

    def compute_igraph_closeness(self):
        components = self.igraph.connected_components()
        reachable_counts = np.array(components.sizes())[components.membership] - 1
        return np.nan_to_num(self.igraph.closeness()) * reachable_counts / (len(self.G) - 1)

    def find_networkit_top(self, index="ra", k=100):
        candidates = linkprediction.MissingLinksFinder(self.networkit).findAtDistance(2)
        scored_pairs = self.build_networkit_index(index).runOn(candidates)
        return linkprediction.LinkThresholder.byCount(scored_pairs, k)

    def split_with_networkit(self):
        return linkprediction.RandomLinkSampler.byPercentage(self.networkit, 0.9)

    def compute_networkit_auc(self):
        train_graph = self.split_with_networkit()
        scored_pairs = linkprediction.ResourceAllocationIndex(train_graph).runAll()
        metric = linkprediction.ROCMetric(self.networkit)
        metric.getCurve(scored_pairs)
        return metric.getAreaUnderCurve()

    def are_top_scores_close(self, index, links, networkit_pairs):
        """Compare two top-k results by score, since the libraries break ties differently."""
        expected = [self.build_networkit_index(index).run(*pair) for pair in networkit_pairs]
        return are_values_close(sorted(score for *_, score in links), sorted(expected))


class NetworkLoader:
    """Reads each network once, from `directory` or, if that is None, from its download."""

    def __init__(self, directory):
        self._directory = directory
        self._networks = {}

    def find_path(self, name):
        return find_network(self._directory, name)

    def load(self, name):
        if name not in self._networks:
            self._networks[name] = Network(read_graph(self.find_path(name)))
        return self._networks[name]


def exhaust_iterator(iterator):
    deque(iterator, maxlen=0)


def _sort_links(links):
    rows = np.array([(*link[0], link[1]) if len(link) == 2 else link for link in links], float)
    rows[:, :2].sort(axis=1)
    return rows[np.lexsort((rows[:, 1], rows[:, 0]))]


def are_values_close(actual, expected):
    """Compare two sequences, or the values of dictionaries in their order."""
    actual, expected = (list(x.values()) if isinstance(x, dict) else x for x in (actual, expected))
    return np.allclose(actual, expected, rtol=RELATIVE_TOLERANCE, atol=0)


def are_links_close(actual, expected):
    """Compare (u, v, score) with the same, or with NetworKit's ((u, v), score), in any order."""
    return are_values_close(_sort_links(actual), _sort_links(expected))


def are_pair_scores_close(pairs, scores, expected_links):
    """Compare the `scores` of `pairs`, an array of shape (pair_count, 2), with scored links."""
    return are_links_close(zip(*pairs.T, scores), expected_links)


def are_non_edge_scores_close(actual, networkit_links):
    """NetworKit's runAll scores each pair in both orders, and each node with itself."""
    return are_links_close(actual, [((u, v), score) for (u, v), score in networkit_links if u < v])
