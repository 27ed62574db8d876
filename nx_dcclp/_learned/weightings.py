"""Weights and times, as ways to weight the edges. Neither depends on its unit."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._data.graph import Graph
from .._data.pairs import find_run_offsets
from .._kernels.heap import compute_tie_key

DECAY_CONSTANTS = (0.005, 0.05, 0.3)  # the ages at which an event has decayed to 1/e
_MIN_WEIGHT = 1e-3  # is added to every edge, so that no strength is 0


class Weighting(NamedTuple):
    """The description of a weighting. `decay_constant` is None for one of the user's weights."""

    name: str
    decay_constant: float | None = None

    @property
    def is_temporal(self) -> bool:
        return self.decay_constant is not None


LOG_WEIGHT = Weighting("log_weight")
WEIGHT_RANK = Weighting("weight_rank")
DECAYED_COUNTS = tuple(Weighting(f"decay_{constant}", constant) for constant in DECAY_CONSTANTS)


class Ages:
    """The *age* of an event is the fraction of all edges whose first event is later.

    Edges that appear at the same time as the event count as half.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @property
    def event_ages(self) -> np.ndarray:
        return self._ages[0]

    @property
    def edge_ages(self) -> np.ndarray:
        """The age of each edge's first event."""
        return self._ages[1]

    @cached_property
    def _ages(self) -> tuple[np.ndarray, np.ndarray]:
        graph = self._graph
        times = graph.events.times
        assert times is not None
        event_count = len(times)
        order = np.argsort(times, kind="stable")  # which is linear if the log is in order
        first_ranks = np.full(graph.edge_count + 1, event_count)
        np.minimum.at(first_ranks, graph.event_edges[order], np.arange(event_count))
        first_ranks = first_ranks[:-1]  # the last entry collected the self-loops

        is_first_event = np.zeros(event_count + 1)  # shifted, so that its sums exclude an event
        is_first_event[first_ranks + 1] = 1
        time_offsets = find_run_offsets(times[order])
        earlier_counts = is_first_event.cumsum()[time_offsets]
        midpoints = (earlier_counts[:-1] + earlier_counts[1:]) / 2
        sorted_ages = (1 - midpoints / max(graph.edge_count, 1)).repeat(np.diff(time_offsets))
        event_ages = np.empty(event_count)
        event_ages[order] = sorted_ages
        return event_ages, sorted_ages[first_ranks]


def compute_edge_weights(weighting: Weighting, graph: Graph, ages: Ages) -> np.ndarray:
    """Return positive values of shape (edge_count,), with a mean of 1."""
    if weighting.decay_constant is not None:
        values = np.log1p(graph.sum_per_edge(np.exp(-ages.event_ages / weighting.decay_constant)))
    else:
        weights = compute_tie_key(graph.edge_weights)  # so that rounding errors break no tie
        if weighting == WEIGHT_RANK:
            values = compute_quantile_ranks(weights)
        else:
            values = np.log1p(weights / np.median(weights))
    values += _MIN_WEIGHT
    values /= values.mean()
    return values


def compute_quantile_ranks(values: np.ndarray) -> np.ndarray:
    """Return the fraction of `values` below each one, counting equal values as half."""
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[positions]
