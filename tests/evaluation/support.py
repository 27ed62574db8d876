"""Graphs and index functions for the tests of `evaluate`."""

import networkx as nx
import numpy as np

from nx_dcclp import Edges
from nx_dcclp._evaluation.ranking import METRIC_NAMES

KARATE = nx.karate_club_graph()
LES_MISERABLES = nx.les_miserables_graph()
EVENT_LOG = Edges(np.random.default_rng(0).integers(1, 60, (600, 3)), time=2)


def list_means(result):
    return [result.get_metric(name) for name in METRIC_NAMES]


def to_edge_set(edges):
    return set(map(frozenset, edges))


class RecordingIndex:
    """An index function that gives every pair 0, and records its arguments in `calls`."""

    def __init__(self):
        self.calls = []

    def __call__(self, G, ebunch):
        self.calls.append((G, list(ebunch)))
        return [(u, v, 0) for u, v in ebunch]


def build_table_index(scores):
    """Return an index function that looks up ``scores[u, v]``."""
    return lambda G, ebunch: [(u, v, scores[u, v]) for u, v in ebunch]
