"""Rows of a 2-D array as SIMD vectors, so that one operation serves many sources.

Each column, or *lane*, belongs to one source. Interpreted, a vector is a NumPy row. Compiled, it is
an LLVM vector (see `simd_codegen`), which supports ``vector op vector`` and ``vector op scalar``
for ``| & ^ >> +`` on bytes and for ``+ - * >`` on floats. A comparison gives 0 or 1 in each lane.
"""

import numpy as np

BYTE_LANES = 64
LANES = 16  # of a float vector
LANE_COUNTS = {"uint8": BYTE_LANES, "float32": LANES, "float64": LANES}
_CACHE_LINE_BYTES = 64


def allocate_vectors(count: int, dtype: str) -> np.ndarray:
    """Return zeros of shape (count, LANE_COUNTS[dtype]), aligned to a cache line."""
    byte_count = count * LANE_COUNTS[dtype] * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + _CACHE_LINE_BYTES, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(dtype).reshape(count, LANE_COUNTS[dtype])


def load_vector(vectors: np.ndarray, row: int) -> np.ndarray:
    return vectors[row].copy()


def store_vector(vectors: np.ndarray, row: int, vector: np.ndarray) -> None:
    vectors[row] = vector


def has_nonzero_lane(vector: np.ndarray) -> bool:
    return bool(vector.any())
