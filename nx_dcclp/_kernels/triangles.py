"""Count the triangles through each node in O(m^1.5), by the forward algorithm.

Each edge is directed toward its endpoint of higher degree. Every triangle is then found exactly
once, from its corner of lowest degree, and no node has more than O(√m) successors.
"""

import numpy as np

from .csr import CSR
from .jit import Kernel
from .views import get_neighbors


@Kernel
def orient_edges_by_rank(
    csr: CSR, rank: np.ndarray, out_degrees: np.ndarray, out_heads: np.ndarray
) -> None:
    """Direct each edge toward its endpoint of higher rank, as input for `CSR.from_degrees`.

    `rank` is a permutation of shape (n,). `out_degrees` has shape (n,), and `out_heads` has shape
    (edge_count + 1,).
    """
    count = 0
    for x in range(len(out_degrees)):
        row_start = count
        for u in get_neighbors(csr, x):
            out_heads[count] = u
            count += int(rank[x] < rank[u])
        out_degrees[x] = count - row_start


@Kernel
def count_triangles(
    oriented: CSR, nodes: np.ndarray, is_successor: np.ndarray, out: np.ndarray
) -> None:
    """Increment `out` at all three corners of each triangle whose lowest corner is in `nodes`.

    `oriented` comes from `orient_edges_by_rank`. `out` and the workspace `is_successor` have shape
    (n,), and the workspace is zero before and after the call.
    """
    for x in nodes:
        successors = get_neighbors(oriented, x)
        for u in successors:
            is_successor[u] = 1
        for u in successors:
            for v in get_neighbors(oriented, u):
                if is_successor[v]:
                    out[x] += 1
                    out[u] += 1
                    out[v] += 1
        for u in successors:
            is_successor[u] = 0
