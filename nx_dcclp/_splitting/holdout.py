"""Choose the edges to hold out: at random, or by windows of time."""

import math

import networkx as nx
import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import minimum_spanning_tree

from .._data.graph import Graph
from .._data.pairs import Pairs, decode_pairs, encode_pairs, sort_unique
from .._validation import check_number
from .candidates import Candidates

type Window = tuple[float, float | None]  # from its start up to, but not including, its end

_MIN_HISTORY_FRACTION = 0.25


def check_test_fraction(fraction: float) -> float:
    if not 0 < check_number("test_fraction", fraction, 1) < 1:
        raise ValueError(f"test_fraction must lie strictly between 0 and 1, not {fraction!r}")
    return float(fraction)


class HoldoutSampler:
    """Samples from the *eligible* edges: those that would be `candidates` if they were missing.

    It draws *units*. A unit is an edge or, in a symmetric digraph, an arc and its reverse, since
    either would reveal the other.
    """

    def __init__(self, graph: Graph, candidates: Candidates, keep_connected: bool) -> None:
        self._graph = graph
        self._candidates = candidates
        self._keep_connected = keep_connected
        x, y = graph.list_edges()
        self._is_eligible = candidates.is_eligible(x, y)
        self.eligible_count = int(self._is_eligible.sum())
        if graph.is_symmetric_digraph:
            x, y = x[x < y], y[x < y]
            self._is_eligible = candidates.is_eligible(x, y) | candidates.is_eligible(y, x)
        self._x = x
        self._y = y
        self.eligible_unit_count = int(self._is_eligible.sum())

    def get_sample_size(self, fraction: float) -> int:
        """Return that fraction of the eligible edges, rounded, and at least 1."""
        size = max(1, round(check_test_fraction(fraction) * self.eligible_count))
        edge_count = self._graph.edge_count
        if edge_count and not self.eligible_count:
            raise ValueError("no edge joins a source to a target, so none can be held out")
        if self._count_units(size) >= len(self._x):
            raise ValueError(
                f"the graph is too small to split: holding out {size} of its {edge_count} edges "
                "leaves none to train on"
            )
        return size

    def sample(self, size: int, rng: np.random.Generator, *, allow_fewer: bool = False) -> Pairs:
        """Return `size` edges, rounded to whole units, in ascending order.

        `keep_connected` may permit only fewer.
        """
        removable = self._shuffle_removable_units(rng)
        unit_count = self._count_units(size)
        if len(removable) < (1 if allow_fewer else unit_count):
            raise ValueError(
                f"cannot hold out {unit_count} of the {len(self._x)} edges and keep every "
                f"component connected: only {len(removable)} can be removed. Lower test_fraction, "
                "or pass keep_connected=False."
            )
        return self._list_edges(removable[:unit_count])

    def sample_fold(self, fold: int, fold_count: int, rng: np.random.Generator) -> Pairs:
        """Return one fold of the balanced partition of the eligible edges that `rng` selects."""
        units = rng.permutation(np.flatnonzero(self._is_eligible))
        return self._list_edges(units[fold::fold_count])

    def _count_units(self, size: int) -> int:
        """Return how many units have `size` eligible edges on average."""
        return max(1, round(size * self.eligible_unit_count / max(self.eligible_count, 1)))

    def _list_edges(self, units: np.ndarray) -> Pairs:
        """Return the eligible edges of the units with these indices, in ascending order."""
        units = np.sort(units)
        x, y = self._x[units], self._y[units]
        if not self._graph.is_symmetric_digraph:
            return x, y
        x, y = add_reverse_arcs(x, y)
        is_eligible = self._candidates.is_eligible(x, y)
        return x[is_eligible], y[is_eligible]

    def _shuffle_removable_units(self, rng: np.random.Generator) -> np.ndarray:
        """Return, in random order, the indices of units that can all be removed together."""
        order = rng.permutation(np.flatnonzero(self._is_eligible))
        if not self._keep_connected:
            return order
        # Removing each edge in order unless it has become a bridge leaves the spanning forest that
        # prefers the later edges. Sampling uniformly from outside that forest would be another
        # protocol, which spares the edges of low-degree nodes.
        # Of an arc and its reverse, SciPy uses the lighter.
        edges = np.append(order, np.flatnonzero(~self._is_eligible))
        coordinates = self._x[edges].astype(np.int32), self._y[edges].astype(np.int32)
        weights = np.arange(len(edges), 0.0, -1)
        node_count = self._graph.node_count
        matrix = csr_array((weights, coordinates), (node_count, node_count))
        forest_positions = len(edges) - minimum_spanning_tree(matrix).data.astype(np.int64)
        return np.delete(order, forest_positions[forest_positions < len(order)])


def add_reverse_arcs(x: np.ndarray, y: np.ndarray) -> Pairs:
    """Return the distinct arcs among (x, y) and (y, x), in ascending order."""
    return decode_pairs(sort_unique(np.append(encode_pairs(x, y), encode_pairs(y, x))))


def list_test_windows(graph: Graph, fraction: float, count: int) -> list[Window]:
    """Return the last `count` windows with that fraction of the edges each, earliest first.

    Edges that are tied at a boundary go to the later window.
    """
    times = np.sort(graph.first_times)
    fraction = check_test_fraction(fraction)
    starts = [_find_tail_start(graph, fraction * i) for i in range(count, 0, -1)]
    if starts[0] < 1:
        raise ValueError(
            f"{count} windows of time with {fraction:g} of the {len(times):,} edges each leave "
            "none to train on: lower runs or test_fraction"
        )
    boundaries = times[starts].tolist()
    if len({times[0].item(), *boundaries}) <= count:
        raise ValueError(
            f"the times are too coarse to cut {count} windows of {fraction:g} of the edges each: "
            f"the edges have {len(np.unique(times)):,} different first times. Lower runs, change "
            'test_fraction, or pass split="random".'
        )
    return list(zip(boundaries, [*boundaries[1:], None]))


def list_sliding_windows(graph: Graph, fraction: float, count: int, step: float) -> list[Window]:
    """Return up to `count` windows that may overlap, latest first.

    `fraction` is the size of a window and `step` their spacing, as fractions of the edges. With
    coarse times, a window can start much earlier. It is omitted if its history is then too small a
    part of the graph to resemble it.
    """
    times = np.sort(graph.first_times)
    windows: dict[float, float | None] = {}
    for i in range(count):
        start = _find_tail_start(graph, fraction + i * step)
        stop = _find_tail_start(graph, i * step)
        if start > 0 and times.searchsorted(times[start]) >= _MIN_HISTORY_FRACTION * len(times):
            stop = max(stop, int(times.searchsorted(times[start], "right")))
            windows[times[start].item()] = times[stop].item() if stop < graph.edge_count else None
    return list(windows.items())


def _find_tail_start(graph: Graph, fraction: float) -> int:
    """Return the rank in time of the first edge in the last `fraction` of the edges."""
    return graph.edge_count - math.ceil(round(graph.edge_count * fraction, 6))


def copy_without_edges(G: nx.Graph, graph: Graph, edges: Pairs) -> nx.Graph:
    """Copy `G`, the source of `graph`, without `edges`. ``G.copy()`` adds every edge twice."""
    removed = set(graph.labels.get_label_pairs(*edges))
    if not graph.directed:
        removed |= {(v, u) for u, v in removed}
    all_edges = G.edges(keys=True, data=True) if G.is_multigraph() else G.edges(data=True)
    copy = G.__class__()
    copy.graph.update(G.graph)
    copy.add_nodes_from(G.nodes.items())
    copy.add_edges_from(edge for edge in all_edges if edge[:2] not in removed)
    return copy
