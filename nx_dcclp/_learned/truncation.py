"""Make some training nodes look new, by holding out all but a few of their edges.

Holding out random edges hardly ever leaves a well-connected node with one edge, or with none. Yet
those are the nodes that users add and ask about. So the examples of the cases other than LINKED
come mostly from nodes that are *truncated* to a low degree.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._data.graph import Graph
from .._data.pairs import Pairs, rank_within_runs
from .cases import SPARSE_DEGREES, count_edges, list_sides

_NOT_TRUNCATED = -1


class Group(NamedTuple):
    """The nodes of one side that can be truncated to `degree`.

    Attributes
    ----------
    log_odds_offset : float
        The logarithm of the mean number of edges that such a node loses, over the number of links
        that a real node of that degree is expected to lack.
    """

    nodes: np.ndarray
    degree: int
    log_odds_offset: float


class Truncation(NamedTuple):
    """The truncated nodes of one split.

    Attributes
    ----------
    removed_edges : Pairs
    is_truncated : bool array of shape (n,)
    log_odds_offsets : array of shape (n,)
        That of each truncated node's `Group`, and 0 elsewhere.
    """

    removed_edges: Pairs
    is_truncated: np.ndarray
    log_odds_offsets: np.ndarray


def list_groups(
    graph: Graph, max_sparse_degrees: Sequence[int], has_data: np.ndarray, missing_fraction: float
) -> Iterator[Group]:
    """Yield the groups of the sparse degrees, and of degree 0 for the nodes in `has_data`."""
    all_degrees = count_edges(graph)
    for side, max_degree in zip(list_sides(graph), max_sparse_degrees):
        degrees = all_degrees[side]
        for kept in 0, *(each for each in SPARSE_DEGREES if each <= max_degree):
            is_eligible = (degrees > 2 * kept) & (has_data[side] | (kept > 0))
            if is_eligible.any():
                lost_count = degrees[is_eligible].mean() - kept
                missing_count = estimate_missing_count(degrees, kept, missing_fraction)
                yield Group(side[is_eligible], kept, np.log(lost_count / missing_count))


def sample_truncation(
    graph: Graph, groups: Sequence[Group], fraction: float, rng: np.random.Generator
) -> Truncation:
    """Truncate the nodes of about that `fraction` of the edges, divided equally among `groups`."""
    if graph.is_right_node is None:
        fraction /= 2  # either endpoint can be truncated
    kept_counts = np.full(graph.node_count, _NOT_TRUNCATED)
    offsets = np.zeros(graph.node_count)
    for group in groups:
        count = int(fraction / len(groups) * len(group.nodes) + rng.random())
        nodes = rng.choice(group.nodes, count, replace=False)
        kept_counts[nodes] = group.degree
        offsets[nodes] = group.log_odds_offset
    is_truncated = kept_counts != _NOT_TRUNCATED

    x, y = graph.list_edges()
    edges = rng.permutation(np.flatnonzero(is_truncated[x] | is_truncated[y]))
    x = x[edges]
    y = y[edges]
    # Each edge belongs to its truncated endpoint. If both are, it belongs to an extra node,
    # which keeps none.
    owners = np.where(is_truncated[x], x, y)
    owners[is_truncated[x] & is_truncated[y]] = graph.node_count
    order = owners.argsort(kind="stable")
    owners = owners[order]
    removed = order[rank_within_runs(owners) >= np.append(kept_counts, 0)[owners]]
    return Truncation((x[removed], y[removed]), is_truncated, offsets)


def estimate_missing_count(degrees: np.ndarray, observed: int, missing_fraction: float) -> float:
    """Return how many links a node with `observed` edges lacks, if each is missing independently.

    By Bayes' rule, with `degrees` as the prior of its true degree, which is at least 1.
    """
    values, counts = np.unique(degrees[degrees >= max(observed, 1)], return_counts=True)
    missing_counts = values - observed
    # The binomial probability, up to a constant factor.
    log_likelihoods = np.log(values[:, None] - np.arange(observed)).sum(axis=1)
    log_likelihoods += missing_counts * np.log(missing_fraction)
    weights = counts * np.exp(log_likelihoods - log_likelihoods.max())
    return max(float(np.average(missing_counts, weights=weights)), missing_fraction * observed)
