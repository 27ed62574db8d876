"""The graph that everything after the readers works on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._kernels.csr import CSR, Adjacency, find_arc_indices, map_arcs_to_edges
from .._validation import MAX_MAGNITUDE
from .edge_arrays import EdgeArrays
from .edges import to_edge_arrays
from .files import is_path
from .labels import Labels
from .pairs import Pairs, encode_pairs


class ArcWeights(NamedTuple):
    """Arrays of shape (arc_count,): the same values along `Adjacency.out` and `Adjacency.into`."""

    out: np.ndarray
    into: np.ndarray


class Graph:
    """The nodes 0..n-1 and their edges, without duplicates and self-loops.

    Both halves of the adjacency are built here from one list of rows, so they agree whatever the
    user's graph held. An undirected edge is two arcs. The *edge index* of an edge is its position
    in `list_edges`.

    Attributes
    ----------
    is_right_node, features, similarity, schema
        As in `EdgeArrays`.
    """

    def __init__(self, edges: EdgeArrays, labels: Labels | None = None) -> None:
        self.labels = labels or Labels(edges.labels, edges.is_right_node)
        self.node_count = len(edges.labels)
        self.directed = edges.directed
        self.is_right_node = edges.is_right_node
        self.features = edges.features
        self.similarity = edges.similarity
        self.schema = edges.schema
        self.weighted = edges.weights is not None
        self.timed = edges.times is not None
        self._events = edges if self.weighted or self.timed else None

        forward = edges.x, edges.y
        backward = edges.y, edges.x
        if self.directed:
            self.out = _build_csr(self.node_count, forward)
            self.adjacency = Adjacency(self.out, _build_csr(self.node_count, backward))
            self.edge_count = len(self.out.indices)
        else:
            self.out = _build_csr(self.node_count, forward, backward)
            self.adjacency = Adjacency(self.out, self.out)
            self.edge_count = len(self.out.indices) // 2

    @classmethod
    def from_data(cls, data: object, supports_directed: bool = True) -> Graph:
        """Read ``Edges(data)``. Without `supports_directed`, a bare path is undirected."""
        if isinstance(data, Graph):
            return data
        if not supports_directed and is_path(data):
            return cls(to_edge_arrays(data, directed=False))
        return cls(to_edge_arrays(data))

    @property
    def extras(self) -> list[str]:
        """What the graph has besides nodes and edges. A *plain* graph has nothing."""
        is_present = {
            "directions": self.directed,
            "sides": self.is_right_node is not None,
            "weights": self.weighted,
            "times": self.timed,
            "features": self.features is not None,
            "similarity": bool(self.similarity),
        }
        return [name for name, present in is_present.items() if present]

    @cached_property
    def has_any_edge(self) -> np.ndarray:
        """A mask of the nodes that have an edge, in either direction."""
        return (self.out.degree > 0) | (self.adjacency.into.degree > 0)

    @cached_property
    def is_symmetric_digraph(self) -> bool:
        """Whether every arc has its reverse, as in an undirected graph that is stored twice."""
        return self.directed and all(map(np.array_equal, *self.adjacency))

    @property
    def events(self) -> EdgeArrays:
        """The rows of the edges, including duplicates if they have weights or times."""
        if self._events is not None:
            return self._events
        return EdgeArrays(
            self.labels.all,
            *self.list_edges(),
            self.directed,
            self.is_right_node,
            features=self.features,
            similarity=self.similarity,
            schema=self.schema,
        )

    def list_edges(self) -> Pairs:
        """Return each edge once, in its canonical orientation, in ascending order."""
        x = self.out.repeat_per_arc(np.arange(self.node_count, dtype=np.uint32))
        y = self.out.indices
        if self.directed:
            return x, y
        is_canonical = x < y if self.is_right_node is None else self.is_right_node[y]
        return x[is_canonical], y[is_canonical]

    def canonicalize_pairs(self, x: np.ndarray, y: np.ndarray) -> Pairs:
        """Orient each pair as its edge would be."""
        return (x, y) if self.directed else canonicalize_pairs(x, y, self.is_right_node)

    def encode_edges(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return pair keys that are equal for all rows of one edge."""
        return encode_pairs(*self.canonicalize_pairs(x, y))

    def has_edges(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return look_up_arcs(self.out, x, y) >= 0

    def find_edge_indices(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the edge index of each pair, or `edge_count` for a non-edge."""
        arcs = look_up_arcs(self.out, x, y)
        indices = arcs if self.directed or not self.edge_count else self._arc_edges.take(arcs)
        return np.where(arcs < 0, self.edge_count, indices)

    def build_pair_set(self, x: np.ndarray, y: np.ndarray) -> Graph:
        """Return a graph of only these pairs, on as many nodes, for `has_edges`."""
        return Graph(EdgeArrays(range(self.node_count), x, y, self.directed))

    def to_undirected(self) -> Graph:
        """Return the plain graph of the same edges."""
        return Graph(EdgeArrays(self.labels.all, *self.list_edges()), self.labels)

    def without_edges(self, removed: Graph) -> Graph:
        """Return the same nodes without the edges of `removed`, and without their events."""
        events = self.events
        return Graph(events.select_rows(~removed.has_edges(events.x, events.y)), self.labels)

    @cached_property
    def event_edges(self) -> np.ndarray:
        """The edge index of each event, or `edge_count` for a self-loop."""
        return self.find_edge_indices(self.events.x, self.events.y)

    def sum_per_edge(self, event_values: np.ndarray) -> np.ndarray:
        """Sum values of shape (event_count,) to shape (edge_count,)."""
        return np.bincount(self.event_edges, event_values, self.edge_count + 1)[: self.edge_count]

    @cached_property
    def first_times(self) -> np.ndarray:
        """The time of each edge's first event."""
        times = self.events.times
        assert times is not None
        first_times = np.full(self.edge_count + 1, times.max(initial=0))
        np.minimum.at(first_times, self.event_edges, times)
        return first_times[: self.edge_count]

    def map_to_arcs(self, edge_values: np.ndarray) -> ArcWeights:
        """Lay out values of shape (edge_count,) along the arcs, as kernels read them."""
        into = edge_values.take(self._arc_edges)
        return ArcWeights(edge_values if self.directed else into, into)

    @cached_property
    def edge_weights(self) -> np.ndarray:
        """The summed weight of each edge, scaled to a mean of 1."""
        assert self.events.weights is not None
        sums = self.sum_per_edge(self.events.weights)
        if self.edge_count == 0:
            return sums
        min_weight = float(sums.min())
        max_weight = float(sums.max())
        if not max_weight / min_weight <= MAX_MAGNITUDE:
            raise ValueError(
                f"the weights of the edges range from {min_weight:g} to {max_weight:g}, and may "
                f"differ by a factor of at most {MAX_MAGNITUDE:g}: use their logarithms or ranks"
            )
        relative_weights = sums / max_weight  # so that equal weights become exactly 1
        return relative_weights / relative_weights.mean()

    @cached_property
    def _arc_edges(self) -> np.ndarray:
        """The edge index of each arc of `Adjacency.into`."""
        into = self.adjacency.into
        indices = np.empty(len(into.indices), np.int64)
        cursors = into.indptr.copy()
        x, y = self.list_edges()
        map_arcs_to_edges(x, y, not self.directed, cursors, indices, work=3 * len(indices))
        return indices


def canonicalize_pairs(x: np.ndarray, y: np.ndarray, is_right_node: np.ndarray | None) -> Pairs:
    """Orient undirected pairs: the left node first, or else the lower node."""
    if is_right_node is None:
        return np.minimum(x, y), np.maximum(x, y)
    is_x_right = is_right_node.take(x)
    is_swapped = np.where(is_x_right == is_right_node.take(y), y < x, is_x_right)
    return np.where(is_swapped, y, x), np.where(is_swapped, x, y)


def look_up_arcs(csr: CSR, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the index in ``csr.indices`` of each arc x → y, or -1."""
    x = np.ascontiguousarray(x, np.uint32)
    y = np.ascontiguousarray(y, np.uint32)
    arcs = np.empty(len(x), np.int64)
    find_arc_indices(csr, x, y, arcs, work=10 * len(x))
    return arcs


def _build_csr(node_count: int, *parts: Pairs) -> CSR:
    """Sort the arcs of all `parts` as pair keys, which are written in place to avoid copies."""
    keys = np.empty(sum(len(tails) for tails, _ in parts), "<i8")
    heads, tails = keys.view("<u4").reshape(-1, 2).T
    np.concatenate([part[0] for part in parts], out=tails, casting="unsafe")
    np.concatenate([part[1] for part in parts], out=heads, casting="unsafe")
    keys.sort()
    is_kept = tails != heads
    is_kept[1:] &= keys[1:] != keys[:-1]
    if not is_kept.all():
        keys = keys[is_kept]
    indptr = keys.searchsorted(np.arange(node_count + 1, dtype=np.int64) << 32)
    return CSR(indptr, keys.astype(np.uint32), np.subtract(indptr[1:], indptr[:-1], dtype=float))
