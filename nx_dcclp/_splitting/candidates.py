"""The non-edges of a query. They are counted, sampled and partitioned, not all listed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .._data.graph import Graph
from .._data.pairs import Pairs, decode_pairs, encode_pairs, is_in_sorted, sort_unique
from .._kernels.csr import CSR, expand_ranges

_NO_PAIR_KEYS = np.empty(0, np.int64)
_MAX_LISTED_CELLS = 2**22  # of the table at a time, in `list_pairs`
_STEPS_PER_SEARCH = 16
_MIN_SAMPLING_DENSITY = 0.1  # below this, most draws of rejection sampling would be wasted


class Candidates:
    """The non-edges from a source to a target: each once, or once for each source if `per_node`.

    They are laid out as a table whose `rows` are the sources and whose `columns` are the targets.
    It `is_transposed` if direction does not matter and that gives fewer rows. An unordered pair
    could be in the table twice, if both endpoints are rows and columns. It then belongs to the row
    of the lower node.

    Instances are immutable. Methods take the graph as an argument, so that sending candidates to
    a cluster does not send the graph again. Masks over all nodes are built only when used, so that
    a query for one node costs nothing of size n.

    Parameters
    ----------
    sources, targets : ascending arrays of distinct nodes
    is_right_node : array of shape (n,), optional
        If given, only pairs across this bipartition count.
    excluded_pair_keys : ascending array
        Non-edges that are not candidates, as (row, column). Undirected pairs are listed both ways.
    layout : (rows, columns, is_transposed), optional
        Overrides the default table.
    """

    def __init__(
        self,
        node_count: int,
        sources: np.ndarray,
        targets: np.ndarray,
        directed: bool,
        is_right_node: np.ndarray | None = None,
        per_node: bool = False,
        excluded_pair_keys: np.ndarray = _NO_PAIR_KEYS,
        layout: tuple[np.ndarray, np.ndarray, bool] | None = None,
    ) -> None:
        self.node_count = node_count
        self.sources = sources
        self.targets = targets
        self.directed = directed
        self.is_right_node = is_right_node
        self.per_node = per_node
        self.excluded_pair_keys = excluded_pair_keys
        self.is_unordered = not (directed or per_node)
        self.has_equal_node_sets = (
            self.is_unordered
            and len(sources) == len(targets)
            and (sources is targets or bool((sources == targets).all()))
        )
        if layout is None:
            is_transposed = self.is_unordered and len(targets) < len(sources)
            layout = (targets, sources, True) if is_transposed else (sources, targets, False)
        self.rows, self.columns, self.is_transposed = layout

    @classmethod
    def from_query(
        cls,
        graph: Graph,
        sources: object = None,
        targets: object = None,
        per_node: bool = False,
        ignore_unknown: bool = False,
    ) -> Candidates:
        """Resolve the user's labels. Pairs cross the sides unless both node sets are given."""
        labels = graph.labels
        node_count = graph.node_count
        per_node = bool(per_node)
        x = y = labels.all_nodes
        if sources is not None:
            x = labels.sources.get_unique_indices(sources, ignore_unknown)
        if targets is not None:
            y = labels.targets.get_unique_indices(targets, ignore_unknown)
        are_both_given = sources is not None and targets is not None
        if graph.is_right_node is None or (are_both_given and not labels.are_shared):
            return cls(node_count, x, y, graph.directed, None, per_node)

        left, right = labels.nodes_by_side
        if labels.are_shared or (sources is None and targets is None):
            x = left if sources is None else x
            y = right if targets is None else y
            return cls(node_count, x, y, False, None, per_node)
        given_sides = _list_sides(y if sources is None else x, graph)
        if len(given_sides) == 2:
            return cls(node_count, x, y, False, graph.is_right_node, per_node)
        other_side = left if any(given_sides) else right
        x, y = (other_side, y) if sources is None else (x, other_side)
        return cls(node_count, x, y, False, None, per_node)

    @classmethod
    def from_all_pairs(cls, graph: Graph) -> Candidates:
        """Return all non-edges that labels can identify, whatever their sides."""
        if graph.labels.are_shared:
            return cls.from_query(graph, per_node=True)
        nodes = graph.labels.all_nodes
        return cls(graph.node_count, nodes, nodes, graph.directed)

    def restrict_to_nodes(self, nodes: np.ndarray) -> Candidates:
        """Return the same query on a graph of only `nodes`, which are renumbered from 0."""
        sources = np.flatnonzero(self.is_source[nodes]).astype(np.uint32)
        targets = np.flatnonzero(self.is_target[nodes]).astype(np.uint32)
        is_right_node = None if self.is_right_node is None else self.is_right_node[nodes]
        return Candidates(len(nodes), sources, targets, self.directed, is_right_node)

    def with_endpoints(self, sources: np.ndarray, targets: np.ndarray) -> Candidates:
        """Return the same kind of query for subsets of the sources and the targets."""
        return Candidates(self.node_count, sources, targets, self.directed, self.is_right_node)

    def among_nodes(self, is_kept: np.ndarray) -> Candidates:
        """Return the same query for the nodes in a mask of shape (n,), without renumbering."""
        sources = self.sources[is_kept[self.sources]]
        return self.with_endpoints(sources, self.targets[is_kept[self.targets]])

    def to_per_node(self) -> Candidates:
        return Candidates(
            self.node_count, self.sources, self.targets, self.directed, self.is_right_node, True
        )

    def excluding(self, x: np.ndarray, y: np.ndarray) -> Candidates:
        """Return these candidates without the pairs (x, y), which must be non-edges."""
        if self.is_right_node is not None:
            crosses_partition = self.is_right_node[x] != self.is_right_node[y]
            x = x[crosses_partition]
            y = y[crosses_partition]
        keys = encode_pairs(x, y)
        if not self.directed:
            keys = np.append(keys, encode_pairs(y, x))
        return self._rebuild(self.rows, self.columns, self.is_transposed, sort_unique(keys))

    def with_rows(self, rows: np.ndarray) -> Candidates:
        """Return these per-node candidates for only some of their rows."""
        return self._rebuild(rows, self.columns, self.is_transposed, self.excluded_pair_keys)

    def with_order(self, order: np.ndarray) -> Candidates:
        """Return all pairs with rows and columns in `order`. The result can only be listed."""
        return self._rebuild(order, order, self.is_transposed, self.excluded_pair_keys)

    def transpose(self) -> Candidates:
        """Return directed candidates with the targets as rows. The result can only be searched."""
        x, y = decode_pairs(self.excluded_pair_keys)
        return self._rebuild(self.targets, self.sources, True, np.sort(encode_pairs(y, x)))

    @cached_property
    def is_source(self) -> np.ndarray:
        return self._build_mask(self.sources)

    @cached_property
    def is_target(self) -> np.ndarray:
        return self._build_mask(self.targets)

    @cached_property
    def is_row(self) -> np.ndarray:
        return self._build_mask(self.rows)

    def is_source_and_target(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Flag the pairs in which x is a source, and y is one of its targets."""
        is_valid = self.is_source[x] & self.is_target[y]
        if self.is_right_node is not None:
            is_valid &= self.is_right_node[x] != self.is_right_node[y]
        return is_valid

    def is_eligible(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Flag the pairs that would be candidates if they were non-edges."""
        if self.directed:
            return self.is_source_and_target(x, y)
        return self.is_source_and_target(x, y) | self.is_source_and_target(y, x)

    def is_available(self, graph: Graph, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Flag the pairs that are neither edges nor excluded."""
        return ~graph.has_edges(x, y) & ~is_in_sorted(self.excluded_pair_keys, encode_pairs(x, y))

    def select_pairs(
        self, graph: Graph, x: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the distinct candidates among pairs, as (source, target), and their positions."""
        positions = np.arange(len(x))
        if not self.directed:
            x, y = np.append(x, y), np.append(y, x)
            positions = np.tile(positions, 2)
        is_kept = self.is_source_and_target(x, y) & self._is_owned_by_first(x, y)
        kept = np.flatnonzero(is_kept & self.is_row[y if self.is_transposed else x])
        _, first_occurrences = np.unique(encode_pairs(x[kept], y[kept]), return_index=True)
        kept = kept[first_occurrences]
        kept = kept[self.is_available(graph, x[kept], y[kept])]
        return x[kept], y[kept], positions[kept]

    def get_crossings(self, graph: Graph) -> set[bool]:
        """Return which occur among the pairs: True for crossing the sides, False for not."""
        if self.is_right_node is not None:
            return {True}
        column_sides = _list_sides(self.columns, graph)
        return {row != column for row in _list_sides(self.rows, graph) for column in column_sides}

    def count_by_row(self, out: CSR) -> np.ndarray:
        """Count the candidates of each row, if `per_node`."""
        return self._count_non_neighbors(self._is_column, out)[self.rows]

    def count_excluded(self, rows: np.ndarray) -> np.ndarray:
        """Count the excluded pairs of each of `rows`."""
        return self._find_excluded_ranges(rows)[1]

    def count(self, out: CSR) -> int:
        total = int(self.count_by_row(out).sum())
        if self.has_equal_node_sets:
            return total // 2
        is_both = self._is_row_and_column
        if is_both.any():
            total -= int(self._count_non_neighbors(is_both, out)[is_both].sum()) // 2
        return total

    def get_max_row_sizes(self) -> np.ndarray:
        """Return an upper bound on the candidates of each row, without reading the graph."""
        is_both = self._is_row_and_column[self.rows]
        return len(self.columns) - is_both * np.cumsum(is_both)

    def list_row_pairs(self, out: CSR, rows: np.ndarray) -> Pairs:
        """Return the candidates of `rows` as (row, column), grouped by row."""
        columns = self.columns
        is_both = self._is_row_and_column
        first_positions = np.where(is_both[rows], self._column_positions[rows], 0)
        positions = np.arange(len(columns), dtype=np.uint32)
        is_candidate = (positions >= first_positions[:, None]) | ~is_both[columns]
        if self.is_right_node is not None:
            is_candidate &= self.is_right_node[rows, None] != self.is_right_node[columns]
        loops = np.arange(len(rows)), rows
        for row_positions, nodes in loops, out.list_arcs(rows), self._list_excluded_arcs(rows):
            is_column = self._is_column[nodes]
            is_candidate[row_positions[is_column], self._column_positions[nodes[is_column]]] = False
        x = np.repeat(rows, is_candidate.sum(axis=1, dtype=np.int32))
        return x, np.broadcast_to(columns, is_candidate.shape)[is_candidate]

    def list_pairs(self, out: CSR) -> Pairs:
        """Return all candidates as (row, column), for a caller who knows that they are few."""
        x, y = zip(*self.iter_pair_chunks(out))
        return np.concatenate(x), np.concatenate(y)

    def iter_pair_chunks(self, out: CSR) -> Iterator[Pairs]:
        """Yield all candidates as (row, column), a few million at a time."""
        chunk_count = 1 + len(self.rows) * len(self.columns) // _MAX_LISTED_CELLS
        for rows in np.array_split(self.rows, chunk_count):
            yield self.list_row_pairs(out, rows)

    def canonicalize_pairs(self, x: np.ndarray, y: np.ndarray) -> Pairs:
        """Turn (row, column) into (source, target)."""
        if not self.is_unordered:
            return (y, x) if self.is_transposed else (x, y)
        if _STEPS_PER_SEARCH * len(x) < self.node_count:  # too few pairs to repay a mask
            is_shared = is_in_sorted(self.columns, x) & is_in_sorted(self.rows, y)
        else:
            is_shared = self._is_row_and_column[x] & self._is_row_and_column[y]
        is_swapped = np.where(is_shared, y < x, self.is_transposed)
        return np.where(is_swapped, y, x), np.where(is_swapped, x, y)

    def sample(self, graph: Graph, size: int, rng: np.random.Generator) -> Pairs:
        """Draw `size` candidates uniformly with replacement. There must be at least one."""
        density = self.count(graph.out) / (len(self.rows) * len(self.columns))
        if density < _MIN_SAMPLING_DENSITY:
            x, y = self.list_pairs(graph.out)
            drawn = np.sort(rng.integers(len(x), size=size))
            return x[drawn], y[drawn]
        keys = np.empty(0, np.int64)
        while len(keys) < size:
            draw_count = int(1.02 * size / density) + 16
            x = rng.choice(self.rows, draw_count)
            y = rng.choice(self.columns, draw_count)
            is_valid = self._is_owned_by_first(x, y)
            if self.is_right_node is not None:
                is_valid &= self.is_right_node[x] != self.is_right_node[y]
            new_keys = np.sort(encode_pairs(x, y)[is_valid])  # sorted lookups are much faster
            is_available = self.is_available(graph, *decode_pairs(new_keys))
            keys = np.concatenate([keys, new_keys[is_available]])
        surplus = rng.choice(len(keys), len(keys) - size, replace=False)
        return decode_pairs(np.sort(np.delete(keys, surplus)))

    def _rebuild(
        self, rows: np.ndarray, columns: np.ndarray, is_transposed: bool, excluded: np.ndarray
    ) -> Candidates:
        return Candidates(
            self.node_count,
            self.sources,
            self.targets,
            self.directed,
            self.is_right_node,
            self.per_node,
            excluded,
            (rows, columns, is_transposed),
        )

    def _build_mask(self, nodes: np.ndarray) -> np.ndarray:
        if len(nodes) == self.node_count:
            return np.broadcast_to(True, self.node_count)
        mask = np.zeros(self.node_count, bool)
        mask[nodes] = True
        return mask

    @property
    def _is_column(self) -> np.ndarray:
        return self.is_source if self.is_transposed else self.is_target

    @cached_property
    def _is_row_and_column(self) -> np.ndarray:
        """The nodes whose pairs with each other could be in an unordered table twice."""
        nodes = self.rows[self._is_column[self.rows]] if self.is_unordered else self.rows[:0]
        return self._build_mask(nodes)

    @cached_property
    def _column_positions(self) -> np.ndarray:
        """The inverse of `columns`, of shape (n,)."""
        positions = np.zeros(self.node_count, np.uint32)
        positions[self.columns] = np.arange(len(self.columns))
        return positions

    def _is_owned_by_first(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Flag the pairs that are not loops, and that do not belong to the row of y."""
        is_both = self._is_row_and_column
        return (x != y) & ~(is_both[x] & is_both[y] & (y < x))

    def _count_non_neighbors(self, mask: np.ndarray, out: CSR) -> np.ndarray:
        """Count each node's available pairs with the nodes in `mask`, whoever owns them."""
        if (is_right := self.is_right_node) is None:
            counts = mask.sum() - mask.astype(np.int64)
        else:
            counts = np.where(is_right, (mask & ~is_right).sum(), (mask & is_right).sum())
        counts -= (out.degree if mask.all() else out.sum_over_neighbors(mask)).astype(np.int64)
        x, y = decode_pairs(self.excluded_pair_keys)
        counts -= np.bincount(x[mask[y]], minlength=self.node_count)
        return counts

    def _list_excluded_arcs(self, rows: np.ndarray) -> Pairs:
        """Like `CSR.list_arcs`, for the excluded pairs."""
        row_positions, indices = expand_ranges(*self._find_excluded_ranges(rows))
        return row_positions, decode_pairs(self.excluded_pair_keys[indices])[1]

    def _find_excluded_ranges(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the start and the length of each row's range of `excluded_pair_keys`."""
        starts = self.excluded_pair_keys.searchsorted(rows.astype(np.int64) << 32)
        stops = self.excluded_pair_keys.searchsorted((rows.astype(np.int64) + 1) << 32)
        return starts, stops - starts


def _list_sides(nodes: np.ndarray, graph: Graph) -> list[bool]:
    """Return the sides that have any of the `nodes`: False for the left, True for the right."""
    assert graph.is_right_node is not None
    for is_right, side_nodes in zip((False, True), graph.labels.nodes_by_side):
        if nodes is side_nodes:
            return [is_right] if len(nodes) else []
    right_count = int(np.count_nonzero(graph.is_right_node[nodes]))
    has_side = {False: right_count < len(nodes), True: right_count > 0}
    return [is_right for is_right, has_nodes in has_side.items() if has_nodes]
