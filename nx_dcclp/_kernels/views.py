"""A view of one row of a CSR structure.

Without reference counting, numba does not let a function return an array view. So this function
cannot be a `jit_inline` function, and `views_codegen` implements it for compiled code.
"""

from typing import Protocol

import numpy as np


class CompressedRows(Protocol):
    @property
    def indptr(self) -> np.ndarray: ...

    @property
    def indices(self) -> np.ndarray: ...


def get_neighbors(csr: CompressedRows, node: int) -> np.ndarray:
    """Return the row of `node` as a view of shape (degree,)."""
    return csr.indices[csr.indptr[node] : csr.indptr[node + 1]]
