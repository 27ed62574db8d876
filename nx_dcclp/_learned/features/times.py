"""The history of each endpoint, in the ages that `weightings.Ages` defines."""

from functools import partial

import numpy as np

from ..context import FeatureContext
from ..weightings import DECAY_CONSTANTS
from .family import Feature, FeatureFamily, Term

_AGE_FLOOR = 0.003
_IDLE_TIME = Term.with_default_notes("idle time")
_TERMS = {
    "log_first_edge_age": Term.with_default_notes("ages"),
    "log_last_edge_age": _IDLE_TIME,
    "log_last_event_age": _IDLE_TIME,
    **{
        f"log_new_edges/decay_{constant}": Term.with_default_notes("new links")
        for constant in DECAY_CONSTANTS
    },
}


class TimeFeatures(FeatureFamily):
    name = "times"

    def __init__(self, context: FeatureContext) -> None:
        shape = len(_TERMS), context.graph.node_count
        compute = partial(_compute_histories, context)
        table = context.array_cache.get_array("node histories", 1, compute, *shape)
        self.node_values = dict(zip(_TERMS, table))

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        if not context.graph.timed:
            return []
        return [Feature(name, term, True) for name, term in _TERMS.items()]


def _compute_histories(context: FeatureContext) -> np.ndarray:
    """Return one row for each name in _TERMS."""
    graph = context.graph
    edge_ages = context.ages.edge_ages
    edge_endpoints = graph.list_edges()
    event_endpoints = graph.events.x, graph.events.y
    rows = []
    for reduction, initial, ages, endpoints in [
        (np.maximum, 0.0, edge_ages, edge_endpoints),
        (np.minimum, 1.0, edge_ages, edge_endpoints),
        (np.minimum, 1.0, context.ages.event_ages, event_endpoints),
    ]:
        extremes = np.full(graph.node_count, initial)
        for nodes in endpoints:
            reduction.at(extremes, nodes, ages)
        rows.append(extremes + _AGE_FLOOR)
    for constant in DECAY_CONSTANTS:
        decayed = np.exp(-edge_ages / constant)
        counts = sum(np.bincount(nodes, decayed, graph.node_count) for nodes in edge_endpoints)
        rows.append(counts + 0.1)
    return np.log(rows)
