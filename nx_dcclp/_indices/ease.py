"""EASE (Steck 2019): each node's edges, predicted by ridge regression from its other edges.

With P = (AᵀA + λI)⁻¹ and B = I − P diag(P)⁻¹, the score of (x, y) is Σ B[z, y] over the arcs
x → z. On an undirected one-mode graph, it is averaged with the score of (y, x).
"""

from functools import cache
from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import get_lapack_funcs

from .._blas import limit_blas_threads
from .._data.graph import Graph
from .._data.pairs import find_run_offsets
from .._data.statistics import GraphStatistics
from .._kernels.csr import CSR, Adjacency
from .._kernels.ease import (
    accumulate_gram_rows,
    compute_backward_sums,
    compute_forward_sums,
    gather_ease_scores,
    score_pairs_by_inverse,
)
from .._kernels.simd import LANES, allocate_vectors
from .._kernels.views import get_neighbors
from .._resources import get_memory_limit
from .._search.attribution import (
    Attribution,
    list_three_paths,
    make_canonical_pair,
    select_strongest_paths,
)
from .._search.scorer import Scorer, WorkEstimate
from .._search.targets import invert_index_map
from .._splitting.task import Seed, Task
from .._splitting.validation import (
    compute_false_positive_rates,
    get_split_error,
    iter_validation_sets,
)
from .._validation import check_number
from .definition import Params
from .walks import iter_source_batches

MAX_COLUMNS = 20_000
INITIAL_PENALTY_FACTOR = 4  # times the mean degree of a column
_MAX_DOUBLINGS = 6  # or halvings, of the initial penalty
_MAX_VALIDATION_SPLITS = 5
_VALIDATION_NEGATIVES = 200_000
_MIRRORED_ROWS = 256  # at a time, which bounds the size of a temporary copy


def fit_ease(
    stats: GraphStatistics, task: Task, penalty: float | None = None, seed: Seed = 0
) -> Params:
    """Unless `penalty` is given, double or halve it while that ranks held-out edges higher."""
    column_nodes = list_column_nodes(stats.graph)
    _check_column_count(len(column_nodes))
    if penalty is not None:
        if check_number("penalty", penalty) == 0:
            raise ValueError("penalty must be above 0")
        return {"penalty": float(penalty)}

    mean_degree = float(stats.in_degree[column_nodes].mean()) if len(column_nodes) else 1.0
    initial_penalty = INITIAL_PENALTY_FACTOR * mean_degree
    task = task.with_all_nodes()
    if get_split_error(task):
        return {"penalty": initial_penalty}
    rng = np.random.default_rng(seed)
    splits = list(
        iter_validation_sets(stats, task, _MAX_VALIDATION_SPLITS, _VALIDATION_NEGATIVES, rng)
    )

    @cache
    def compute_loss(doublings: int) -> float:
        """Return the sum of the log ranks of the edges, which weights the top more than AUC."""
        loss = 0.0
        for split in stats.workers.track_progress(splits, "choosing a penalty", len(splits)):
            scorer = EaseScorer(split.stats, initial_penalty * 2.0**doublings)
            positive, negative = np.split(scorer.score(*split.pairs), [split.positive_count])
            rates, counts = compute_false_positive_rates(positive, negative)
            loss += np.log1p(rates * len(negative)) @ counts
        return loss

    best = 0
    for step in -1, 1:
        while abs(best + step) <= _MAX_DOUBLINGS and compute_loss(best + step) < compute_loss(best):
            best += step
    return {"penalty": initial_penalty * 2.0**best}


def accepts_size(graph: Graph, edge_fraction: float) -> bool:
    return len(list_column_nodes(graph)) <= MAX_COLUMNS


def list_column_nodes(graph: Graph) -> np.ndarray:
    """Return the columns of A: the nodes with an incoming arc, on the smaller side if two-mode."""
    is_column = graph.adjacency.into.degree > 0
    if graph.is_right_node is not None:
        is_right_smaller = 2 * graph.is_right_node.sum() <= graph.node_count
        is_column &= graph.is_right_node == is_right_smaller
    return np.flatnonzero(is_column)


def _check_column_count(column_count: int) -> None:
    """Raise `ValueError` if the dense matrix would exceed MAX_COLUMNS or the memory limit."""
    required_bytes = 8 * column_count**2
    limit_bytes = get_memory_limit()
    if column_count > MAX_COLUMNS or required_bytes > limit_bytes:
        raise ValueError(
            f'"ease" inverts a dense matrix with a column for each of {column_count:,} nodes, '
            f"which takes {required_bytes / 1e9:,.1f} GB. The limit is {MAX_COLUMNS:,} columns, "
            f'and the {limit_bytes / 1e9:,.1f} GB of this machine: use "l3" or "learned".'
        )


def compute_gram_matrix(
    stats: GraphStatistics, column_nodes: np.ndarray, dtype: type = float
) -> np.ndarray:
    """Return AᵀA as a dense array of shape (len(column_nodes), len(column_nodes))."""
    adjacency = stats.adjacency
    columns = invert_index_map(column_nodes, stats.node_count)
    matrix: np.ndarray = np.zeros((len(column_nodes), len(column_nodes)), dtype)
    row_work = adjacency.into.sum_over_neighbors(stats.degree)[column_nodes] + len(column_nodes)
    work = row_work.sum()

    def fill_rows(rows: slice) -> None:
        accumulate_gram_rows(adjacency, columns, column_nodes[rows], matrix[rows], work=work)

    list(stats.workers.map_locally(fill_rows, stats.workers.split_into_blocks(row_work), work))
    return matrix


def invert_regularized(matrix: np.ndarray, penalty: float, thread_count: int) -> np.ndarray:
    """Overwrite the symmetric `matrix` with the inverse of ``matrix + penalty * I``. Return it."""
    if matrix.size == 0:
        return matrix
    diagonal = slice(None, None, len(matrix) + 1)
    matrix.flat[diagonal] += penalty
    # LAPACK works on the transpose. It fills the lower triangle of `matrix` and zeros the rest.
    factorize, invert = get_lapack_funcs(["potrf", "potri"], [matrix])
    with limit_blas_threads(thread_count):
        status = factorize(matrix.T, overwrite_a=True)[1] or invert(matrix.T, overwrite_c=True)[1]
    if status:
        raise ValueError(f"penalty = {penalty:g} is too small to invert this graph's matrix")
    for start in range(0, len(matrix), _MIRRORED_ROWS):
        stop = start + _MIRRORED_ROWS
        matrix[:stop, start:stop] += matrix[start:stop, :stop].T.copy()
    matrix.flat[diagonal] /= 2
    return matrix


class EaseModel(NamedTuple):
    """The arguments of the kernels in `_kernels/ease.py`.

    Attributes
    ----------
    columns : array of shape (n,)
    inverse : array of shape (column_count, column_count)
        P with a diagonal of zeros.
    scales : array of shape (n,)
        -1 / P[v, v], halved if the two directions are averaged, or 0 for a node without a column.
    is_undirected : bool
    """

    columns: np.ndarray
    inverse: np.ndarray
    scales: np.ndarray
    is_undirected: bool

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score grouped pairs one by one or, if the sources have many targets, by whole rows."""
        node_count = adjacency.node_count
        sources = x[find_run_offsets(x)[:-1]]
        has_backward_sums = self.is_undirected and bool((self.columns[sources] >= 0).any())
        # The number of pairs that take as long, one by one, as the sums for all targets.
        break_even_count = len(sources) * len(self.inverse) / 4
        if has_backward_sums:
            break_even_count += 2 * node_count * (1 + len(sources) // LANES)

        scores = np.zeros(len(x))
        work = len(x) * (10 + 4 * adjacency.arc_count / node_count)
        if len(x) > break_even_count > 0:
            self._score_by_rows(adjacency.out, x, y, has_backward_sums, work, scores)
        else:
            score_pairs_by_inverse(adjacency.out, *self, x, y, scores, work=work)
        return scores

    def _score_by_rows(
        self,
        csr: CSR,
        x: np.ndarray,
        y: np.ndarray,
        has_backward_sums: bool,
        work: float,
        out: np.ndarray,
    ) -> None:
        """Score grouped pairs from the sums for all targets, LANES sources at a time."""
        columns, inverse, scales, _ = self
        forward = np.empty((LANES, len(inverse)))
        backward = allocate_vectors(csr.node_count if has_backward_sums else 0, "float64")
        source_columns = allocate_vectors(len(inverse) + 1 if has_backward_sums else 0, "float64")
        for sources, offsets in iter_source_batches(x):
            compute_forward_sums(csr, columns, inverse, sources, forward, work=work)
            if has_backward_sums:
                source_columns[:-1, : len(sources)] = inverse[columns[sources]].T
                compute_backward_sums(csr, columns, source_columns, backward, work=work)
            gather_ease_scores(
                columns, scales, forward, backward, sources, offsets, y, out, work=work
            )


class EaseScorer(Scorer):
    """EASE with λ = `penalty`."""

    has_negative_scores = True

    def __init__(self, stats: GraphStatistics, penalty: float) -> None:
        super().__init__(stats)
        graph = stats.graph
        column_nodes = list_column_nodes(graph)
        _check_column_count(len(column_nodes))
        gram = compute_gram_matrix(stats, column_nodes)
        inverse = invert_regularized(gram, penalty, stats.workers.thread_count)
        is_averaged = not graph.directed and graph.is_right_node is None
        scales = np.zeros(graph.node_count)
        scales[column_nodes] = (-0.5 if is_averaged else -1) / inverse.diagonal()
        np.fill_diagonal(inverse, 0)
        columns = invert_index_map(column_nodes, graph.node_count)
        self._model = EaseModel(columns, inverse, scales, is_undirected=not graph.directed)

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> EaseModel:
        return self._model

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        work_per_neighbor = 1 + len(self._model.inverse) if all_targets else 1
        return WorkEstimate(
            per_source=10 + self.stats.degree[sources] * work_per_neighbor,
            per_pair=10 + 2 * self.adjacency.arc_count // max(self.graph.node_count, 1),
            source_batch_size=LANES,
        )

    def can_rank(self, crosses_partition: bool) -> bool:
        return crosses_partition

    def explain(self, x: int, y: int) -> Attribution:
        """Attribute the score to the neighbors of each endpoint, by their entries of B."""
        columns, inverse, scales, is_undirected = self._model
        out = self.adjacency.out
        nodes = [np.empty(0, np.uint32)]
        contributions = [np.empty(0)]
        path_groups = []
        for source, target in [(x, y), (y, x)] if is_undirected else [(x, y)]:
            if columns[target] < 0:
                continue
            neighbors = get_neighbors(out, source)
            neighbors = neighbors[columns[neighbors] >= 0]
            similarities = inverse[columns[target], columns[neighbors]] * scales[target]
            nodes.append(neighbors)
            contributions.append(similarities)

            # B[a, target] derives from the nodes b that link to both. Divide it among them in
            # proportion to 1 / k_b.
            paths = list_three_paths(self.adjacency, source, target, reverse_second_arc=True)
            a, b = paths.inner_nodes.T
            positions = neighbors.searchsorted(a)
            weights = 1 / out.degree[b]
            weights *= similarities[positions] / np.bincount(positions, weights)[positions]
            path_groups.append((np.column_stack([a, b] if source == x else [b, a]), weights))

        score = float(self._model.score(self.adjacency, *make_canonical_pair(self.graph, x, y))[0])
        distinct_nodes, positions = np.unique(np.concatenate(nodes), return_inverse=True)
        totals = np.bincount(positions, np.concatenate(contributions)).astype(float)
        distinct_paths = list(dict.fromkeys(select_strongest_paths(x, y, *path_groups)))
        return Attribution({"similar neighbors": score}, distinct_nodes, totals, distinct_paths)
