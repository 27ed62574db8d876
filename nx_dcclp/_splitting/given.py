"""Read the user's `test_edges` and `test_non_edges`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._data.graph import Graph
from .._data.labels import UNKNOWN, LabelSequence
from .._data.later_tables import flatten_pairs
from .._data.pairs import Pairs
from .task import DUPLICATE, NEW_NODE, Split, Task


class SharedNegatives(NamedTuple):
    """Negatives for all test edges. They may have duplicates."""

    pairs: Pairs


class PerEdgeNegatives(NamedTuple):
    """Negatives for each row of `test_edges` that is a test edge.

    Attributes
    ----------
    positives : Pairs
        The test edge of each row. Rows may repeat an edge.
    pairs : Pairs
        The negatives of all rows.
    rows : ascending uint32 array of shape (negative_count,)
        The index in `positives` of each negative's row.
    """

    positives: Pairs
    pairs: Pairs
    rows: np.ndarray


def read_test_data(
    task: Task, test_edges: object, test_non_edges: object
) -> tuple[Split, SharedNegatives | PerEdgeNegatives | None]:
    """Return the split that trains on the graph of `task`, and the negatives if any are given."""
    graph = task.graph
    endpoints = flatten_pairs(test_edges, graph, are_edges=True)
    x, y = graph.labels.find_pair_indices(endpoints)
    is_known = (x != UNKNOWN) & (y != UNKNOWN)
    split = task.split_with_test_pairs(x, y)
    if not is_known.all():
        new_edge_count = _count_distinct_edges(graph, endpoints, np.flatnonzero(~is_known))
        split = replace(split, left_out=split.left_out | {NEW_NODE: new_edge_count})
    split = split.apply_isolation_rule().require_test_edges()

    rows = np.flatnonzero(is_known)
    rows = rows[split.test_graph.has_edges(x[rows], y[rows])]
    if (negative_lists := _get_negative_lists(test_non_edges, graph)) is not None:
        if len(negative_lists) != len(x):
            raise ValueError(
                f"test_non_edges has negatives for {len(negative_lists):,} test edges, but "
                f"test_edges has {len(x):,} rows: its shape must be ({len(x)}, c, 2)"
            )
        return split, _read_per_edge_negatives(split, (x[rows], y[rows]), negative_lists, rows)
    if duplicate_count := len(rows) - len(split.test[0]):
        split = replace(split, left_out=split.left_out | {DUPLICATE: duplicate_count})
    if test_non_edges is None:
        return split, None
    x, y = _read_non_edges(graph, test_non_edges)
    _reject_pairs(graph, x, y, split.test_graph.has_edges(x, y), "a test edge")
    is_eligible = split.candidates.is_eligible(x, y)
    return split, SharedNegatives((x[is_eligible], y[is_eligible]))


def _count_distinct_edges(graph: Graph, endpoints: LabelSequence, rows: np.ndarray) -> int:
    """Count the edges among some rows of the labels u0, v0, u1, v1, …, which need not be nodes."""
    pairs = ((endpoints[2 * row], endpoints[2 * row + 1]) for row in rows.tolist())
    is_ordered = graph.directed or graph.labels.are_shared
    return len(set(pairs if is_ordered else map(frozenset, pairs)))


def _get_negative_lists(test_non_edges: object, graph: Graph) -> np.ndarray | Sequence | None:
    """Return `test_non_edges` if it has a list of pairs for each test edge, or else None."""
    if getattr(test_non_edges, "ndim", None) == 3:
        array = np.asanyarray(test_non_edges)
        if array.shape[2] != 2:
            raise ValueError(f"test_non_edges must have shape (m, c, 2), not {array.shape}")
        return array
    match test_non_edges:
        case [[list() | tuple() | np.ndarray() as first, *_], *_]:
            if first not in graph.labels.sources:  # a node's label can be a tuple too
                return test_non_edges
        case [np.ndarray(ndim=2), *_]:
            return test_non_edges
    return None


def _read_per_edge_negatives(
    split: Split, positives: Pairs, negative_lists: np.ndarray | Sequence, rows: np.ndarray
) -> PerEdgeNegatives:
    """Read the `rows` of `negative_lists`, whose test edges are `positives`."""
    graph = split.task.graph
    if isinstance(negative_lists, np.ndarray):
        x, y = _read_non_edges(graph, negative_lists[rows].reshape(-1, 2))
        lengths = [negative_lists.shape[1]] * len(rows)
    else:
        selected = [negative_lists[row] for row in rows.tolist()]
        x, y = _read_non_edges(graph, list(chain.from_iterable(selected)))
        lengths = list(map(len, selected))
    owners = np.arange(len(rows), dtype=np.uint32).repeat(lengths)
    is_own_edge = graph.encode_edges(x, y) == graph.encode_edges(*positives)[owners]
    _reject_pairs(graph, x, y, is_own_edge, "the test edge of its own row")
    is_eligible = split.candidates.is_eligible(x, y)
    return PerEdgeNegatives(positives, (x[is_eligible], y[is_eligible]), owners[is_eligible])


def _read_non_edges(graph: Graph, pairs: object) -> Pairs:
    x, y = graph.labels.get_pair_indices(flatten_pairs(pairs, graph))
    _reject_pairs(graph, x, y, graph.has_edges(x, y), "an edge of the graph")
    return x, y


def _reject_pairs(
    graph: Graph, x: np.ndarray, y: np.ndarray, is_invalid: np.ndarray, description: str
) -> None:
    """Raise `ValueError` for the first of the negatives (x, y) that `is_invalid`."""
    if is_invalid.any():
        [pair] = graph.labels.get_label_pairs(x[is_invalid][:1], y[is_invalid][:1])
        raise ValueError(f"test_non_edges has {pair!r}, which is {description}")
