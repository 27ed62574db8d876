"""Entries of matrix products at given pairs, without forming the product."""

from typing import NamedTuple, Self

import numpy as np

from .jit import Kernel, jit_inline
from .node_set import NodeSet, add_to_set
from .simd import LANES, load_vector, store_vector


class WeightedCSR(NamedTuple):
    """A sparse matrix of positive values. Unlike those of `CSR`, its rows may be in any order.

    Attributes
    ----------
    indptr : int64 array of shape (row_count + 1,)
    indices : uint32 array of shape (entry_count,)
    values : float32 array of shape (entry_count,)
    """

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray


class ProductWorkspace(NamedTuple):
    """A sparse accumulator for one row of a product. It is zero and empty between rows."""

    sums: np.ndarray  # shape (n,)
    touched: NodeSet

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        return cls(np.zeros(node_count), NodeSet.allocate(node_count))


@jit_inline
def accumulate_product_row(
    workspace: ProductWorkspace, first: WeightedCSR, second: WeightedCSR, row: int
) -> int:
    """Add a row of ``first @ second`` to the workspace, and return its number of entries."""
    count = 0
    for i in range(first.indptr[row], first.indptr[row + 1]):
        factor = np.float64(first.values[i])
        entries = slice(second.indptr[first.indices[i]], second.indptr[first.indices[i] + 1])
        values = second.values[entries]
        for j, y in enumerate(second.indices[entries]):
            count = add_to_set(workspace.touched, count, y)
            workspace.sums[y] += factor * values[j]
    return count


@jit_inline
def clear_product_row(workspace: ProductWorkspace, count: int) -> None:
    for y in workspace.touched.nodes[:count]:
        workspace.sums[y] = 0
        workspace.touched.is_member[y] = 0


@Kernel
def gather_sparse_product(
    workspace: ProductWorkspace,
    first: WeightedCSR,
    second: WeightedCSR,
    x: np.ndarray,
    y: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write ``(first @ second)[x[i], y[i]]`` to ``out[i]``. The pairs are grouped by `x`."""
    count = 0
    for i in range(len(x)):
        if i == 0 or x[i] != x[i - 1]:
            clear_product_row(workspace, count)
            count = accumulate_product_row(workspace, first, second, x[i])
        out[i] = workspace.sums[y[i]]
    clear_product_row(workspace, count)


@Kernel
def gather_dot_products(
    left: np.ndarray,
    right: np.ndarray,
    width: int,
    x: np.ndarray,
    y: np.ndarray,
    lane_sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the dot product of vector ``x[i]`` of `left` and ``y[i]`` of `right` to ``out[i]``.

    `left` and `right` hold SIMD vectors, `width` consecutive rows for each node. The workspace
    `lane_sums` has one row. `x` and `y` are intp arrays.
    """
    for i in range(len(x)):
        left_row = x[i] * width
        right_row = y[i] * width
        total = load_vector(left, left_row) * load_vector(right, right_row)
        for part in range(1, width):
            total = total + load_vector(left, left_row + part) * load_vector(
                right, right_row + part
            )
        store_vector(lane_sums, 0, total)
        even = odd = np.float32(0)  # two sums, because each addition waits for the previous one
        for lane in range(0, LANES, 2):
            even += lane_sums[0, lane]
            odd += lane_sums[0, lane + 1]
        out[i] = even + odd
