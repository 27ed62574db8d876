"""Compute named columns of features for pairs of one graph, in parallel blocks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._blas import limit_blas_threads
from .._data.graph import canonicalize_pairs
from .._kernels.csr import Adjacency
from .._kernels.simd import LANES
from .._search.scorer import PairFunction, WorkEstimate, apply_model
from . import features
from .context import FeatureContext
from .features.family import Feature, FeatureFamily, PairValues, Term
from .products import PairBatch

_WORK_PER_VALUE = 20

# Maps features of shape (column_count, pair_count), and their pairs, to an array whose last axis
# has length pair_count. It runs on the workers, and must be picklable.
type Reduction = Callable[[np.ndarray, PairBatch], np.ndarray]


class Column(NamedTuple):
    """The origin of a column. `term` is as in `Feature`."""

    family: type[FeatureFamily]
    term: Term | None


def list_columns(context: FeatureContext) -> dict[str, Column]:
    """Return every column that can be computed on the graph, by name."""
    suffixes = _get_endpoint_suffixes(context)
    return {
        name: Column(family, feature.term)
        for family in features.FAMILIES
        for feature in family.list_features(context)
        for name in _list_column_names(feature, suffixes)
    }


def _get_endpoint_suffixes(context: FeatureContext) -> tuple[str, str]:
    """The endpoints of an undirected one-mode pair have no roles, so their values are sorted."""
    if context.graph.directed:
        return "source", "target"
    return ("left", "right") if context.is_two_mode else ("min", "max")


def _list_column_names(feature: Feature, suffixes: tuple[str, str]) -> list[str]:
    if feature.is_per_endpoint:
        return [f"{feature.name}[{suffix}]" for suffix in suffixes]
    return [feature.name]


class FeatureModel(NamedTuple):
    """The `PairModel` that computes the features of grouped non-edges, and reduces them.

    Attributes
    ----------
    rows : dict
        For each feature, the row of each of its columns, or None for an unused column.
    is_reversed : bool
        The graph is directed, and the pairs are given as (target, source).
    """

    families: list[FeatureFamily]
    rows: dict[str, list[int | None]]
    column_count: int
    is_directed: bool
    is_right_node: np.ndarray | None
    dtype: type
    reduce: Reduction | None
    is_reversed: bool = False

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        batch = self._build_batch(x, y)
        is_symmetric = not self.is_directed and self.is_right_node is None
        matrix: np.ndarray = np.empty((self.column_count, len(x)), self.dtype)
        for name, values in self._iter_values(batch):
            if not isinstance(values, tuple):
                columns: Sequence[np.ndarray] = [values]
            else:
                columns = (np.minimum(*values), np.maximum(*values)) if is_symmetric else values
            for row, column in zip(self.rows[name], columns, strict=True):
                if row is not None:
                    matrix[row] = column
        return matrix if self.reduce is None else self.reduce(matrix, batch)

    def _build_batch(self, start: np.ndarray, end: np.ndarray) -> PairBatch:
        if self.is_directed:
            x, y = (end, start) if self.is_reversed else (start, end)
        else:
            x, y = canonicalize_pairs(start, end, self.is_right_node)
        start = np.ascontiguousarray(start, np.uint32)
        end = np.ascontiguousarray(end, np.uint32)
        return PairBatch(x.astype(np.intp), y.astype(np.intp), start, end, x != start)

    def _iter_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        for family in self.families:
            for name, values in family.node_values.items():
                yield name, (values.take(batch.x), values.take(batch.y))
            yield from family.compute_pair_values(batch)


class FeatureExtractor(PairFunction):
    """The columns `names` on one graph, in that order. It builds only the families that they need.

    Without `reduce`, the result for a batch of pairs is its float32 matrix of features.
    """

    def __init__(
        self, context: FeatureContext, names: Sequence[str], reduce: Reduction | None = None
    ) -> None:
        super().__init__(context.stats)
        self.context = context
        columns = list_columns(context)
        self.terms = [columns[name].term for name in names]
        family_types = sorted({columns[name].family for name in names}, key=lambda each: each.name)
        with limit_blas_threads(1):  # so that no result depends on the number of threads
            self.families = [family_type(context) for family_type in family_types]

        row_by_name = {name: row for row, name in enumerate(names)}
        suffixes = _get_endpoint_suffixes(context)
        rows = {
            feature.name: list(map(row_by_name.get, _list_column_names(feature, suffixes)))
            for family_type in family_types
            for feature in family_type.list_features(context)
        }
        graph = context.graph
        dtype = np.float32 if reduce is None else np.float64
        self.model = FeatureModel(
            self.families, rows, len(names), graph.directed, graph.is_right_node, dtype, reduce
        )
        self._has_global_family = any(family.is_global for family in self.families)

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> FeatureModel:
        return self.model

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        work = np.ones(len(sources))
        for family in self.families:
            work += family.estimate_source_work(self.context, sources)
        pair_work = _WORK_PER_VALUE * self.model.column_count
        return WorkEstimate(work, pair_work, LANES if self._has_global_family else 1)

    def evaluate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the one value that `reduce` gives each of these non-edges."""
        results = np.empty(len(x))
        for positions, values in self._iter_results(x, y):
            results[positions] = values
        return results

    def compute_features(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a permutation of these non-edges, and the matrix of their features in it."""
        parts = list(self._iter_results(x, y))
        if len(parts) == 1:
            return parts[0]
        empty = np.empty(0, int), np.empty((self.model.column_count, 0), np.float32)
        positions, matrices = zip(empty, *parts)
        return np.concatenate(positions), np.hstack(matrices)

    def _iter_results(
        self, x: np.ndarray, y: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Evaluate non-edges in any order. Yield the positions of some pairs, and their results."""
        is_swapped = self._should_start_from_y(x, y)
        start = np.where(is_swapped, y, x).astype(np.uint32, copy=False)
        end = np.where(is_swapped, x, y).astype(np.uint32, copy=False)
        jobs: list[tuple[PairFunction, np.ndarray]] = [(self, np.arange(len(x)))]
        if self.graph.directed:
            jobs = [
                (self, np.flatnonzero(~is_swapped)),
                (_ReversedExtractor(self), np.flatnonzero(is_swapped)),
            ]
        for function, positions in jobs:
            if len(positions):
                positions = positions[start[positions].argsort()]
                yield positions, apply_model(function, start[positions], end[positions])

    def _should_start_from_y(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Choose the start nodes that minimize the work of the most expensive family."""
        graph = self.graph
        if not self._has_global_family:  # one traversal from a hub serves all its pairs
            degree = self.context.undirected.degree
            return degree[y] > degree[x]
        x_counts, y_counts = (np.bincount(each, minlength=graph.node_count) for each in (x, y))
        if graph.directed:
            return np.full(len(x), np.count_nonzero(y_counts) < np.count_nonzero(x_counts) / 2)
        priorities: np.ndarray = x_counts + y_counts
        if graph.is_right_node is not None:  # start from the side with fewer distinct nodes
            distinct_counts = np.bincount(graph.is_right_node, priorities > 0, 2)
            priorities = -distinct_counts[graph.is_right_node.view(np.uint8)]
        return (priorities[y] > priorities[x]) | ((priorities[y] == priorities[x]) & (y < x))


class _ReversedExtractor(PairFunction):
    """An extractor of a directed graph, for pairs that are grouped by their targets."""

    def __init__(self, extractor: FeatureExtractor) -> None:
        super().__init__(extractor.stats)
        self._extractor = extractor

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> FeatureModel:
        return self._extractor.model._replace(is_reversed=True)

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        return self._extractor.estimate_work(sources, all_targets)
