"""Convert between the user's node labels and node indices."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from typing import Any

import networkx as nx
import numpy as np

from .columns import to_object_array
from .edge_arrays import disambiguate_labels
from .pairs import Pairs, sort_unique

UNKNOWN = 2**32 - 1  # the index of a label that is not a node
_MAX_TABLE_SIZE_PER_LABEL = 32
_MAX_SCALAR_LOOKUPS = 32  # this many labels are faster to look up one by one than as an array
_BOOLEAN_TYPES = bool, np.bool_

type Link = tuple[Any, Any, float]
type LabelSequence = Sequence[Any] | np.ndarray


def build_index_table(labels: Sequence[Any]) -> np.ndarray | None:
    """For small non-negative integer labels, return an array from label to index, or UNKNOWN."""
    label_count = len(labels)
    if isinstance(labels, range) and labels == range(label_count):
        return np.arange(label_count, dtype=np.uint32)
    if label_count and set(map(type, labels)) <= {int, np.int32, np.int64}:
        with suppress(OverflowError):
            values = np.fromiter(labels, np.int64, label_count)
            if 0 <= values.min() <= values.max() < _MAX_TABLE_SIZE_PER_LABEL * label_count:
                table = np.full(values.max() + 1, UNKNOWN, np.uint32)
                table[values] = np.arange(label_count)
                return table
    return None


class LabelIndex:
    """Maps distinct labels to node indices: to `nodes` if given, or else to their positions."""

    def __init__(self, labels: Sequence[Hashable], nodes: np.ndarray | None = None) -> None:
        self.labels = labels
        # The last entry is the one that an unknown position is clipped to.
        self._nodes = None if nodes is None else np.append(nodes, np.uint32(UNKNOWN))

    def __contains__(self, label: object) -> bool:
        try:
            return label in self._positions
        except TypeError:
            return False

    def find_indices(self, labels: LabelSequence) -> np.ndarray:
        """Return the uint32 index of each label, or UNKNOWN."""
        self._check_not_mask(labels)
        positions = self._find_positions(labels)
        if self._nodes is None:
            return positions
        return self._nodes.take(positions, mode="clip")

    def get_indices(self, labels: LabelSequence) -> np.ndarray:
        """Return the uint32 index of each label, or raise `NodeNotFound`."""
        if 0 < len(labels) <= _MAX_SCALAR_LOOKUPS and not isinstance(labels[0], _BOOLEAN_TYPES):
            try:
                positions = np.array([self._positions[label] for label in labels], np.uint32)
                return positions if self._nodes is None else self._nodes[positions]
            except KeyError, TypeError:
                pass  # reported below
        indices = self.find_indices(labels)
        if indices.max(initial=0) == UNKNOWN:
            label = labels[int(indices.argmax())]
            label = label.item() if isinstance(label, np.generic) else label
            raise nx.NodeNotFound(f"Node {label!r} not in G.")
        return indices

    def get_unique_indices(self, labels: Any, ignore_unknown: bool = False) -> np.ndarray:
        """Return the ascending, distinct indices of one label or of an iterable of labels."""
        if not isinstance(labels, list | np.ndarray):
            is_single = (
                labels in self or isinstance(labels, str) or not isinstance(labels, Iterable)
            )
            labels = [labels] if is_single else list(labels)
        elif isinstance(labels, np.ndarray) and labels.ndim != 1:
            labels = list(labels)
        if ignore_unknown:
            indices = self.find_indices(labels)
            return sort_unique(indices[indices != UNKNOWN])
        indices = self.get_indices(labels)
        return indices if len(indices) < 2 else sort_unique(indices)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return dict(zip(self.labels, range(len(self.labels))))

    @cached_property
    def _position_table(self) -> np.ndarray | None:
        return build_index_table(self.labels)

    def _find_positions(self, labels: LabelSequence) -> np.ndarray:
        if (table := self._position_table) is not None and len(labels):
            with suppress(TypeError, OverflowError):
                values = (
                    labels if isinstance(labels, np.ndarray) else np.asarray(array("L", labels))
                )
                if values.dtype.kind in "iu" and 0 <= values.min() <= values.max() < len(table):
                    return table.take(values.astype(np.int64, copy=False))
        if isinstance(labels, np.ndarray):
            labels = labels.tolist()
        try:
            positions = map(self._positions.get, labels, repeat(UNKNOWN))
            return np.fromiter(positions, np.uint32, len(labels))
        except TypeError:
            label = next(label for label in labels if label not in self)
            raise nx.NodeNotFound(f"Node {label!r} not in G.") from None

    def _check_not_mask(self, labels: LabelSequence) -> None:
        """False and True equal 0 and 1, so a mask would be read as a list of those two nodes."""
        is_mask = len(labels) and all(isinstance(label, _BOOLEAN_TYPES) for label in labels)
        if is_mask and not any(isinstance(label, _BOOLEAN_TYPES) for label in self.labels):
            raise ValueError(
                "expected nodes, not True and False: pass the nodes that the mask selects"
            )


class Labels:
    """The labels of a graph's nodes, in order.

    If the two sides of a two-mode graph share labels, a label alone does not identify a node. The
    first label of a pair is then looked up among the left nodes, and the second among the right.

    Attributes
    ----------
    all : sequence
    are_shared : bool
        Whether the sides share labels.
    sources, targets : LabelIndex
        For the first and the second label of a pair.
    """

    def __init__(self, labels: Sequence[Hashable], is_right_node: np.ndarray | None = None) -> None:
        self.all = labels
        self._is_right_node = is_right_node
        self.are_shared = is_right_node is not None and len(set(labels)) < len(labels)
        self.sources = self.targets = LabelIndex(labels)
        if self.are_shared:
            left, right = self.nodes_by_side
            self.sources = LabelIndex(self.get_labels(left), left)
            self.targets = LabelIndex(self.get_labels(right), right)

    @cached_property
    def all_nodes(self) -> np.ndarray:
        return np.arange(len(self.all), dtype=np.uint32)

    @cached_property
    def nodes_by_side(self) -> Pairs:
        """The left nodes and the right nodes of a two-mode graph."""
        assert self._is_right_node is not None
        return self.all_nodes[~self._is_right_node], self.all_nodes[self._is_right_node]

    @cached_property
    def disambiguated(self) -> Labels:
        """The labels of `Edges.to_networkx`, each of which identifies one node."""
        if not self.are_shared:
            return self
        return Labels(disambiguate_labels(self.all, self._is_right_node))

    @cached_property
    def object_array(self) -> np.ndarray:
        return to_object_array(self.all)

    def get_labels(self, nodes: np.ndarray) -> list[Hashable]:
        return self.object_array.take(nodes).tolist()

    def get_label_pairs(self, x: np.ndarray, y: np.ndarray) -> list[tuple[Hashable, Hashable]]:
        return list(zip(self.get_labels(x), self.get_labels(y)))

    def find_pair_indices(self, endpoints: LabelSequence) -> Pairs:
        """Return the nodes of the labels u0, v0, u1, v1, …, with UNKNOWN for other labels."""
        if self.are_shared:
            x = self.sources.find_indices(endpoints[0::2])
            return x, self.targets.find_indices(endpoints[1::2])
        nodes = self.sources.find_indices(endpoints)
        return nodes[0::2], nodes[1::2]

    def get_pair_indices(self, endpoints: LabelSequence, *, allow_loops: bool = False) -> Pairs:
        """Like `find_pair_indices`, but raise for an unknown node or a self-loop."""
        if self.are_shared:
            x = self.sources.get_indices(endpoints[0::2])
            return x, self.targets.get_indices(endpoints[1::2])
        nodes = self.sources.get_indices(endpoints)
        x = nodes[0::2]
        y = nodes[1::2]
        if not allow_loops:
            self.check_no_loops(x, y)
        return x, y

    def check_no_loops(self, x: np.ndarray, y: np.ndarray) -> None:
        if np.count_nonzero(x == y):
            label = self.all[x[x == y][0]]
            raise nx.NetworkXAlgorithmError(f"Self loops are not supported: ({label!r}, {label!r})")
