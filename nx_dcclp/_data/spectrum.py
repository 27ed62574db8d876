"""The largest eigenvalue λmax of the adjacency matrix."""

import math

import numpy as np
lazy from scipy.linalg import eigh_tridiagonal
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components
lazy from scipy.sparse.linalg import ArpackError, eigs

from .._blas import limit_blas_threads
from .graph import Graph
from .statistics import GraphStatistics

_MAX_DENSE_NODES = 400  # up to this, all eigenvalues of a directed graph are computed
_MAX_LANCZOS_STEPS = 1000
_RELATIVE_RESIDUAL = 1e-10  # the error of the eigenvalue is about the square of this


def bound_spectral_radius(stats: GraphStatistics) -> float:
    """Return an upper bound on λmax, which is exact on a regular graph."""
    return math.sqrt(stats.two_walk_counts.max(initial=0))


def compute_spectral_radius(graph: Graph) -> float:
    """Return λmax to 12 digits, which hides how the last bits depend on BLAS.

    A graph whose next eigenvalues are nearly as large, such as a long lattice, gets about 6 digits.
    """
    out = graph.out
    matrix = out.to_scipy()
    if not graph.directed:
        return _round_to_12_digits(_run_lanczos(matrix))

    # Only arcs on cycles affect the eigenvalues, and the others would make them ill-conditioned.
    _, components = connected_components(matrix, connection="strong")
    matrix.data[out.repeat_per_arc(components) != components[out.indices]] = 0
    cycle_nodes = np.flatnonzero(matrix.sum(axis=1))
    matrix = matrix[cycle_nodes][:, cycle_nodes]
    degree = matrix.sum(axis=1)
    if len(set(degree.tolist())) < 2:
        return float(degree.max(initial=0))
    if len(cycle_nodes) <= _MAX_DENSE_NODES:
        with limit_blas_threads(1):
            return _round_to_12_digits(np.linalg.eigvals(matrix.toarray()).real.max())
    try:
        with limit_blas_threads(1):  # the import of csgraph has loaded SciPy's BLAS
            [eigenvalue] = eigs(
                matrix, 1, which="LR", v0=degree, maxiter=1000, tol=1e-13, return_eigenvectors=False
            )
    except ArpackError:
        raise ValueError(
            f"λmax of this graph cannot be found: use beta = {0.9 / out.degree.max():.3g} or less"
        ) from None
    return _round_to_12_digits(eigenvalue.real)


def _run_lanczos(matrix: csr_array) -> float:
    """Return λmax of a symmetric matrix, without the restarts that slow ARPACK on a small gap.

    The leading eigenvector has no negative entry, so a constant start vector has a component of at
    least 1/√n along it. Whatever the other eigenvalues, the relative error after t steps is then at
    most about (ln n / t)². At the last step, that is within the margin of Katz below 1/λmax.
    """
    size = matrix.shape[0]
    vector = np.full(size, size**-0.5)
    previous_vector = np.zeros(size)
    norm = 0.0
    diagonal: list[float] = []
    off_diagonal: list[float] = []
    for step in range(_MAX_LANCZOS_STEPS):
        residual = matrix @ vector - norm * previous_vector
        diagonal.append(np.einsum("v,v", residual, vector))
        residual -= diagonal[-1] * vector
        norm = math.sqrt(np.einsum("v,v", residual, residual))
        if step % 8 == 7 or norm <= _RELATIVE_RESIDUAL * diagonal[0]:
            [eigenvalue], eigenvectors = eigh_tridiagonal(
                diagonal, off_diagonal, select="i", select_range=(step, step)
            )
            if norm * abs(eigenvectors[-1, 0]) <= _RELATIVE_RESIDUAL * eigenvalue:
                break
        off_diagonal.append(norm)
        previous_vector = vector
        vector = residual / norm
    return eigenvalue


def _round_to_12_digits(value: float) -> float:
    return float(f"{value:.12g}")
