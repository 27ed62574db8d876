"""Graphs for the learned index, and access to its features by name."""

import networkx as nx
import numpy as np
import pandas as pd

from nx_dcclp import Edges
from nx_dcclp._data.graph import Graph
from nx_dcclp._data.statistics import GraphStatistics
from nx_dcclp._learned.context import FeatureContext
from nx_dcclp._learned.extractor import FeatureExtractor, list_columns
from nx_dcclp._parallel import Workers
from nx_dcclp._splitting.candidates import Candidates

LES_MISERABLES = nx.les_miserables_graph()
LES_MISERABLES.add_edges_from([("Valjean", "Valjean"), ("an island", (0, 1))])
LES_MISERABLES.add_node("alone")


def make_purchase_rows(user_count=400, item_count=150, genre_count=5, row_count=5000):
    """Return rows of user, item, weight and time. Most items are of the user's own genre."""
    rng = np.random.default_rng(0)
    users = rng.integers(user_count, size=row_count)
    items = (rng.random(row_count) ** 2 * item_count).astype(int)
    items += (users % genre_count - items % genre_count) * (rng.random(row_count) < 0.9)
    weights = rng.integers(1, 9, row_count)
    return np.column_stack([users, user_count + items, weights, np.arange(row_count)])


PURCHASES = Edges(make_purchase_rows()[:, :2], two_mode=True)
TIMED_PURCHASES = Edges(make_purchase_rows(), two_mode=True, weight=2, time=3)


def make_group_similarity(labels, groups):
    """Return a noisy, slightly asymmetric similarity that is high within each group."""
    noise = np.random.default_rng(0).random((len(labels), len(labels)))
    return pd.DataFrame(0.5 * np.equal.outer(groups, groups) + 0.4 * noise, labels, labels)


def build_context(data):
    return FeatureContext(GraphStatistics(Graph.from_data(data), Workers()), weighted=True)


def list_non_edges(graph):
    candidates = Candidates.from_query(graph)
    return graph.canonicalize_pairs(*candidates.list_pairs(graph.out))


def compute_named_features(context, x, y, family_name=None):
    """Return the columns of one family, or of all, for pairs in any order."""
    columns = list_columns(context)
    names = [name for name in columns if family_name in (None, columns[name].family.name)]
    order, features = FeatureExtractor(context, names).compute_features(x, y)
    return dict(zip(names, features[:, order.argsort()]))


def get_pairs(links):
    return [link[:2] for link in links]


def get_scores(links):
    return [link[2] for link in links]


def compute_log_odds(probability):
    return np.log(probability / (1 - probability))
