"""EASE, which predicts each edge from all the others by ridge regression, from both endpoints.

For an adjacency matrix A and P = (AᵀA + λI)⁻¹, EASE gives a non-edge (x, y) the score
-(AP)[x, y] / P[y, y]. Regressing rows on rows, with Q = (AAᵀ + λI)⁻¹, gives -(QA)[x, y] / Q[x, x].
Since QA = AP and λQ = I - APAᵀ, one inverse serves both: that of the smaller side.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._indices.ease import compute_gram_matrix, invert_regularized, list_column_nodes
from ..._kernels.csr import CSR
from ..._kernels.heap import ScoredPairs
from ..._kernels.simd import LANES, allocate_vectors
from ..._kernels.walks import extend_walks
from ..._parallel import Workers
from ..._search.targets import invert_index_map
from ..context import FeatureContext
from ..negative_samplers import NegativeSampler, build_list_sampler
from ..products import PairBatch
from .family import (
    SIMILAR_LINKS,
    Feature,
    FeatureFamily,
    GeneratorFactories,
    PairValues,
    Role,
    compress_range,
)
from .paths import list_path_generators

MAX_ENTRIES = 4e7  # of the inverse and one table together
_MIN_RESIDUAL = 2.0**-16  # exceeds the rounding errors of float32
_SAMPLED_PAIRS_PER_DRAW = 16
_THRESHOLD_SAMPLE_SIZE = 50_000


class Setting(NamedTuple):
    """λ as a multiple of a column's mean degree, and whether each node is linked to itself.

    Self-loops bring in the paths of even length.
    """

    penalty: float
    has_loops: bool = False

    @property
    def name(self) -> str:
        return f"ease/{self.penalty:g}{'+loops' if self.has_loops else ''}"


ONE_MODE_SETTINGS = Setting(2), Setting(1, has_loops=True)
TWO_MODE_SETTINGS = Setting(0.4), Setting(2), Setting(12)


class EaseSolution(NamedTuple):
    """The solution for one `Setting`. A last row and column stand for the nodes that have none.

    Attributes
    ----------
    table : float32 array of shape (row_count + 1, column_count + 1)
        -λAP.
    row_residuals, column_residuals : arrays
        The diagonals of λQ and λP. They are near 1 if the other nodes predict little about a node.
    """

    table: np.ndarray
    row_residuals: np.ndarray
    column_residuals: np.ndarray


class EaseFeatures(FeatureFamily):
    name = "ease"
    role = Role.PRIMARY

    def __init__(self, context: FeatureContext) -> None:
        graph = context.graph
        self._settings = _list_settings(context)
        self._row_nodes, self._column_nodes = nodes = _list_rows_and_columns(context)
        self._rows, self._columns = (invert_index_map(each, graph.node_count) for each in nodes)
        # The left nodes are the columns if they are the smaller side.
        self._is_transposed = (
            graph.is_right_node is not None and not graph.is_right_node[self._column_nodes[0]]
        )
        height, width = (len(each) + 1 for each in nodes)
        shapes = [(height, width), (height,), (width,)] * len(self._settings)
        arrays = context.array_cache.get_arrays(
            f"EASE solutions {[setting.name for setting in self._settings]}",
            1,
            lambda: list(chain(*_solve(context, *nodes))),
            *shapes,
        )
        self._solutions = [EaseSolution(*arrays[i : i + 3]) for i in range(0, len(arrays), 3)]

        _, row_residuals, column_residuals = self._solutions[0]
        as_row = np.log(row_residuals)[self._rows]
        as_column = np.log(column_residuals)[self._columns]
        if graph.directed:
            self.node_values = {"log_out_residual": as_row, "log_in_residual": as_column}
        else:
            self.node_values = {"log_residual": np.where(self._rows < 0, as_column, as_row)}

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        names = [setting.name for setting in _list_settings(context)]
        if context.graph.directed:
            names += ["log_out_residual", "log_in_residual"]
        else:
            names.append("log_residual")
        return [Feature(name, SIMILAR_LINKS, True) for name in names]

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        row_count, column_count = map(len, _list_rows_and_columns(context))
        entry_count = row_count * column_count
        inversion_cost = 0.015 * column_count**3
        table_cost = 0.15 * context.graph.edge_count * column_count + 4 * entry_count
        cost = len(_list_settings(context)) * (inversion_cost + table_cost)
        # The cost rises steeply above MAX_ENTRIES, so that the budget also bounds the memory.
        return cost * max(1, (entry_count + column_count**2) / MAX_ENTRIES) ** 6

    @classmethod
    def estimate_split_cost(cls, context: FeatureContext, positive_count: float) -> float:
        """An inversion holds the GIL, so it also stalls the splits on other threads."""
        return 3 * cls.estimate_cost(context)

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        row_nodes, column_nodes = (batch.y, batch.x) if self._is_transposed else (batch.x, batch.y)
        rows = self._rows.take(row_nodes)
        columns = self._columns.take(column_nodes)
        entries = np.ravel_multi_index((rows, columns), self._solutions[0].table.shape, mode="wrap")
        for setting, solution in zip(self._settings, self._solutions):
            products = solution.table.take(entries)
            by_row = compress_range(products / solution.row_residuals.take(rows))
            by_column = compress_range(products / solution.column_residuals.take(columns))
            yield setting.name, (by_column, by_row) if self._is_transposed else (by_row, by_column)

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        """Draw from the highest entries of the last table, in proportion to their squares."""
        table = self._solutions[-1].table
        entries = table.ravel()
        sample = entries[rng.integers(table.size, size=min(_THRESHOLD_SAMPLE_SIZE, table.size))]
        top_count = min(
            len(sample) * _SAMPLED_PAIRS_PER_DRAW * draw_count // table.size + 1, len(sample)
        )
        threshold = max(np.partition(sample, -top_count)[-top_count], _MIN_RESIDUAL)
        positions = np.flatnonzero(entries >= threshold)
        rows, columns = np.divmod(positions, table.shape[1])
        scores = np.square(entries[positions], dtype=float)
        pairs = ScoredPairs(self._row_nodes[rows], self._column_nodes[columns], scores)
        yield build_list_sampler(pairs, draw_count, rng)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        return list_path_generators(context)


def _list_settings(context: FeatureContext) -> tuple[Setting, ...]:
    return TWO_MODE_SETTINGS if context.is_two_mode else ONE_MODE_SETTINGS


def _list_rows_and_columns(context: FeatureContext) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of the rows and of the columns of A. An isolated node is neither."""
    graph = context.graph
    is_row = graph.has_any_edge.copy()
    if not context.is_two_mode:
        return np.flatnonzero(is_row), np.flatnonzero(is_row)
    column_nodes = list_column_nodes(graph)
    is_row[column_nodes] = False
    return np.flatnonzero(is_row), column_nodes


def _solve(
    context: FeatureContext, row_nodes: np.ndarray, column_nodes: np.ndarray
) -> Iterator[EaseSolution]:
    """Yield the solution of each setting. Only the last may have loops."""
    out = context.graph.out
    rows, heads = out.list_arcs(row_nodes)
    columns = invert_index_map(column_nodes, out.node_count)[heads]
    mean_degree = max(len(rows) / len(column_nodes), 1)
    matrix = CSR.from_degrees(out.degree[row_nodes].astype(np.int64), columns.astype(np.uint32))
    if context.is_small:
        dense = out.to_dense()[np.ix_(row_nodes, column_nodes)]
        gram = dense.T @ dense
    else:
        gram = compute_gram_matrix(context.stats, column_nodes, np.float32)

    settings = _list_settings(context)
    for setting in settings:
        penalty = setting.penalty * mean_degree
        if setting.has_loops:  # (A + I)ᵀ (A + I) = AᵀA + A + Aᵀ + I
            gram[rows, columns] += 1
            gram[columns, rows] += 1
        shift = penalty + setting.has_loops
        table = np.zeros((len(row_nodes) + 1, len(column_nodes) + 1), np.float32)
        if context.is_small:
            inverse = np.linalg.inv(gram + shift * np.eye(len(gram)))
            table[:-1, :-1] = -penalty * (dense @ inverse)
        else:
            inverse = invert_regularized(gram if setting is settings[-1] else gram.copy(), shift, 1)
            _multiply_by_strips(matrix, inverse, -penalty, context.workers, table[:-1, :-1])
        inverse *= penalty

        row_sums = np.zeros(len(table))
        if setting.has_loops:
            table[:-1, :-1] -= inverse
            row_sums += table.diagonal()
        row_sums += np.bincount(rows, table[rows, columns], len(table))
        residuals = 1 + row_sums / penalty, np.append(inverse.diagonal(), 1.0)
        yield EaseSolution(table, *(np.maximum(each, _MIN_RESIDUAL) for each in residuals))


def _multiply_by_strips(
    matrix: CSR, factor: np.ndarray, scale: float, workers: Workers, out: np.ndarray
) -> None:
    """Write ``scale * matrix @ factor`` to `out`, LANES columns at a time.

    Such a strip stays in the CPU cache.
    """
    scales = np.full(matrix.node_count, scale, np.float32)
    strip_work = 2 * (len(matrix.indices) + 4 * matrix.node_count)

    def fill_strips(strips: slice) -> None:
        strip = allocate_vectors(len(factor), "float32")
        product = allocate_vectors(matrix.node_count, "float32")
        for start in range(strips.start * LANES, strips.stop * LANES, LANES):
            width = min(LANES, len(factor) - start)
            strip[:, :width] = factor[:, start : start + width]
            extend_walks(matrix, scales, strip, product, work=work.sum())
            out[:, start : start + width] = product[:, :width]

    work = np.full(-(-len(factor) // LANES), strip_work)
    list(workers.map_locally(fill_strips, workers.split_into_blocks(work), work.sum()))
