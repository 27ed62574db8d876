"""The Gram matrix that EASE inverts, and scores from its inverse P.

The score of (x, y) is ``scales[y] * Σ P[z, y]`` over the neighbors z of x: the *forward* sum. In
an undirected graph, the *backward* sum from the neighbors of y is added likewise.

`score_pairs_by_inverse` computes the sums pair by pair. For sources with many targets it is faster
to compute them for all targets, with `compute_forward_sums` and `compute_backward_sums`. Both
methods add the same numbers in the same order, and so give the same bits.

Arguments
---------
columns : array of shape (n,)
    The column of each node in the matrices, or -1 if it has none.
inverse : symmetric array of shape (column_count, column_count)
scales : array of shape (n,)
    It is 0 for a node without a column, so any entry may be read in place of that column.
"""

import numpy as np

from .csr import CSR, Adjacency
from .jit import Kernel, jit_inline
from .pairs import find_group_end
from .simd import load_vector, store_vector
from .views import get_neighbors


@Kernel
def accumulate_gram_rows(
    adjacency: Adjacency, columns: np.ndarray, nodes: np.ndarray, out: np.ndarray
) -> None:
    """Add the rows of AᵀA for `nodes` to `out`, of shape (len(nodes), column_count)."""
    for i, v in enumerate(nodes):
        row = out[i]
        for predecessor in get_neighbors(adjacency.into, v):
            for z in get_neighbors(adjacency.out, predecessor):
                row[columns[z]] += 1


@jit_inline
def _combine_sums(forward: float, y_scale: float, backward: float, x_scale: float) -> float:
    return forward * y_scale + backward * x_scale + 0.0  # the addition turns -0.0 into 0.0


@Kernel
def score_pairs_by_inverse(
    csr: CSR,
    columns: np.ndarray,
    inverse: np.ndarray,
    scales: np.ndarray,
    is_undirected: bool,
    sources: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Score pairs that are grouped by source. `out` has shape (pair_count,) and must be zero."""
    start = 0
    while start < len(sources):
        x = sources[start]
        stop = find_group_end(sources, start)
        for z in get_neighbors(csr, x):
            if columns[z] >= 0:
                row = inverse[columns[z]]
                for i in range(start, stop):
                    out[i] += row[max(columns[targets[i]], 0)]
        for i in range(start, stop):
            y = targets[i]
            backward = 0.0
            if is_undirected and columns[x] >= 0:
                row = inverse[columns[x]]
                for z in get_neighbors(csr, y):
                    if columns[z] >= 0:
                        backward += row[columns[z]]
            out[i] = _combine_sums(out[i], scales[y], backward, scales[x])
        start = stop


@Kernel
def compute_forward_sums(
    csr: CSR, columns: np.ndarray, inverse: np.ndarray, sources: np.ndarray, out: np.ndarray
) -> None:
    """Set ``out[i]`` to the sum of the rows of `inverse` over the neighbors of ``sources[i]``."""
    for i, x in enumerate(sources):
        total = out[i]
        for column in range(len(total)):
            total[column] = 0.0
        for z in get_neighbors(csr, x):
            if columns[z] >= 0:
                row = inverse[columns[z]]
                for column in range(len(total)):
                    total[column] += row[column]


@Kernel
def compute_backward_sums(
    csr: CSR, columns: np.ndarray, source_columns: np.ndarray, out: np.ndarray
) -> None:
    """Set ``out[y]`` to the sum of the rows of `source_columns` over the neighbors of y.

    `source_columns` holds one source's column of the inverse in each lane, above a row of zeros.
    `out` holds vectors, one row for each node.
    """
    for y in range(len(columns)):
        total = load_vector(source_columns, len(source_columns) - 1)
        for z in get_neighbors(csr, y):
            if columns[z] >= 0:
                total = total + load_vector(source_columns, columns[z])
        store_vector(out, y, total)


@Kernel
def gather_ease_scores(
    columns: np.ndarray,
    scales: np.ndarray,
    forward_sums: np.ndarray,
    backward_sums: np.ndarray,
    sources: np.ndarray,
    pair_offsets: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Score the pairs of up to LANES sources from their sums. `backward_sums` may be empty.

    The pairs of ``sources[i]`` are the range from ``pair_offsets[i]`` to ``pair_offsets[i + 1]``
    of `targets` and `out`.
    """
    for lane, x in enumerate(sources):
        forward = forward_sums[lane]
        pairs = slice(pair_offsets[lane], pair_offsets[lane + 1])
        scores = out[pairs]
        for i, y in enumerate(targets[pairs]):
            backward = backward_sums[y, lane] if len(backward_sums) else 0.0
            scores[i] = _combine_sums(forward[max(columns[y], 0)], scales[y], backward, scales[x])
