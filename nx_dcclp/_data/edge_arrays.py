"""What every input becomes: validated arrays, and the names of the columns that they came from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
lazy from scipy import sparse

from .columns import to_object_array
from .pairs import encode_pairs

type _SparseRows = sparse.csr_array  # evaluated lazily, unlike the annotation of a field
type ColumnKey = str | int  # a name, or a position from 0


@dataclass(frozen=True)
class Schema:
    """How the original table was read, so that a later table can be read in the same way.

    Attributes
    ----------
    endpoints : pair of str, or None
        The names of the endpoint columns, if they had two different names.
    weight, time : str or None
    time_format, where, drop_missing
        As for `Edges`.
    numeric_features, categorical_features : tuple of str
        The names of the columns of `NodeFeatures`, or empty if they have none.
    """

    endpoints: tuple[str, str] | None = None
    weight: str | None = None
    time: str | None = None
    time_format: str | None = None
    where: Mapping[str, Sequence[str | float]] = field(default_factory=dict)
    drop_missing: bool = False
    numeric_features: tuple[str, ...] = ()
    categorical_features: tuple[str, ...] = ()


NO_SCHEMA = Schema()


class NodeFeatures(NamedTuple):
    """The features of the nodes.

    Attributes
    ----------
    numbers : csr_array of shape (n, numeric_count)
        A missing value is not stored, and a zero of dense data is.
    categories : int32 array of shape (n, categorical_count)
        Codes, with -1 for a missing value.
    """

    numbers: _SparseRows
    categories: np.ndarray


class NodeSimilarity(NamedTuple):
    """``matrix[i, j]`` is the given similarity of ``nodes[i]`` to ``nodes[j]``."""

    nodes: np.ndarray  # uint32, shape (k,)
    matrix: np.ndarray  # float64, shape (k, k)


class LinkList(list[tuple[Any, Any, float]]):
    """The base of `PredictedLinks`: rows of (u, v, score) that are accepted as pairs."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class EdgeArrays:
    """Rows from ``labels[x]`` to ``labels[y]``, in the data's order, with loops and duplicates.

    Attributes
    ----------
    x, y : uint32 arrays of shape (row_count,)
    is_right_node : bool array of shape (n,), or None
        The sides of a two-mode graph, in which `x` is always a left node.
    weights, times : arrays of shape (row_count,), or None
    is_row_oriented : bool
        The graph is undirected only because directions were not requested, so its rows can still
        be read as arcs.
    notes, dropped : tuple of str
        For `format_summary`: the columns that were used, and what was discarded.
    """

    labels: Sequence[Hashable]
    x: np.ndarray
    y: np.ndarray
    directed: bool = False
    is_right_node: np.ndarray | None = None
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    features: NodeFeatures | None = None
    similarity: tuple[NodeSimilarity, ...] = ()
    schema: Schema = NO_SCHEMA
    is_row_oriented: bool = False
    notes: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()

    def select_rows(self, rows: np.ndarray) -> EdgeArrays:
        """Return the same nodes with only these rows, given as indices or as a mask."""
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
        )

    def select_nodes(self, nodes: np.ndarray) -> EdgeArrays:
        """Renumber `nodes` from 0, and drop the other nodes, which must not occur in any row."""
        new_indices = np.full(len(self.labels), -1)
        new_indices[nodes] = np.arange(len(nodes))
        similarity = []
        for old_nodes, matrix in self.similarity:
            kept = np.flatnonzero(new_indices[old_nodes] >= 0)
            kept_nodes = new_indices[old_nodes[kept]].astype(np.uint32)
            similarity.append(NodeSimilarity(kept_nodes, matrix[np.ix_(kept, kept)]))
        features = self.features
        if features is not None:
            features = type(features)(*(table[nodes] for table in features))
        new_indices = new_indices.astype(np.uint32)
        return replace(
            self,
            labels=[self.labels[node] for node in nodes.tolist()],
            x=new_indices[self.x],
            y=new_indices[self.y],
            is_right_node=None if self.is_right_node is None else self.is_right_node[nodes],
            features=features,
            similarity=tuple(similarity),
        )

    def group_rows_by_edge(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the rows that are not loops, sorted by edge; the pair keys of the edges; and the
        offset of each edge in those rows."""
        x = self.x
        y = self.y
        if self.directed:
            keys = encode_pairs(x, y)
        else:
            keys = encode_pairs(np.minimum(x, y), np.maximum(x, y))
        rows = np.flatnonzero(x != y)
        rows = rows[keys[rows].argsort()]
        offsets = np.flatnonzero(np.diff(keys[rows], prepend=-1))
        return rows, keys[rows[offsets]], offsets

    def format_size(self, edge_count: int, say_undirected: bool = False) -> str:
        """Describe the size and the kind of the graph, given the number of distinct edges."""
        size = f"{format_count(len(self.labels), 'node')}, {format_count(edge_count, 'edge')}"
        if self.is_right_node is not None:
            right_count = int(self.is_right_node.sum())
            size += f", two-mode ({len(self.labels) - right_count:,} left, {right_count:,} right)"
        elif self.directed:
            size += ", directed"
        elif say_undirected:
            size += ", undirected"
        return size

    def format_summary(self, edge_count: int, say_undirected: bool = False) -> str:
        """Describe the graph as `format_size` does, then what was read and what was dropped."""
        dropped = list(self.dropped)
        merged: list[str] = []
        if loop_count := int(np.count_nonzero(self.x == self.y)):
            dropped.append(format_count(loop_count, "self-loop"))
        if duplicate_count := len(self.x) - loop_count - edge_count:
            has_attributes = self.weights is not None or self.times is not None
            (merged if has_attributes else dropped).append(
                format_count(duplicate_count, "repeated edge")
            )
        parts = [self.format_size(edge_count, say_undirected), *self.notes]
        for verb, items in ("dropped", dropped), ("merged", merged):
            if items:
                parts.append(f"{verb} {', '.join(items)}")
        return "; ".join(parts)

    def to_networkx(self) -> nx.Graph:
        """See `Edges.to_networkx`."""
        G = nx.DiGraph() if self.directed else nx.Graph()
        nodes = disambiguate_labels(self.labels, self.is_right_node)
        G.add_nodes_from(nodes)
        if self.is_right_node is not None:
            for attributes, is_right in zip(G.nodes.values(), self.is_right_node.tolist()):
                attributes["bipartite"] = int(is_right)

        rows, keys, offsets = self.group_rows_by_edge()
        node_array = to_object_array(nodes)
        columns = [node_array[keys >> 32].tolist(), node_array[keys & 0xFFFFFFFF].tolist()]
        reductions = ("weight", self.weights, np.add), ("time", self.times, np.minimum)
        items = [
            zip(repeat(name), reduction.reduceat(values[rows], offsets).tolist())
            for name, values, reduction in reductions
            if values is not None
        ]
        G.add_edges_from(zip(*columns, map(dict, zip(*items))) if items else zip(*columns))
        return G


def disambiguate_labels(
    labels: Sequence[Hashable], is_right_node: np.ndarray | None
) -> Sequence[Hashable]:
    """Return the labels or, if the two sides share any, (side, label) for every node."""
    if is_right_node is None or len(set(labels)) == len(labels):
        return labels
    return list(zip(is_right_node.astype(int).tolist(), labels))


def format_count(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
