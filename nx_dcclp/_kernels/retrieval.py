"""The highest entries of a matrix product, without forming the product.

The kernels write pairs to `out`, best first within each ranking, and return their number.
"""

from typing import NamedTuple

import numpy as np

from .csr import CSR, contains_value
from .heap import (
    MAX_PAIR_KEY,
    MIN_TIE_KEY,
    Heap,
    ScoredPairs,
    encode_pair,
    get_threshold,
    pop_all_sorted,
    push_bounded,
    reset_heap,
)
from .jit import Kernel, jit_inline
from .products import ProductWorkspace, WeightedCSR, accumulate_product_row, clear_product_row
from .simd import LANES, has_nonzero_lane, load_vector, store_vector
from .views import get_neighbors

UNROLLED_COLUMNS = 4  # are multiplied together, so that their additions do not wait for each other


class CandidateFilter(NamedTuple):
    """Which pairs (x, y) may be retrieved. A pair with x = y never is.

    Attributes
    ----------
    edges : CSR
    omits_edges : bool
    excluded_pair_keys : ascending int64 array
    targets : ascending uint32 array
        The valid y, or empty if all are valid.
    """

    edges: CSR
    omits_edges: bool
    excluded_pair_keys: np.ndarray
    targets: np.ndarray


class SortedColumns(NamedTuple):
    """Vectors by descending norm, padded with zero vectors to a multiple of UNROLLED_COLUMNS."""

    vectors: np.ndarray  # float32, shape (column_count, dimension)
    norms: np.ndarray
    nodes: np.ndarray


class TileWorkspace(NamedTuple):
    """The state of LANES sources, one in each lane.

    Attributes
    ----------
    vectors : vectors, one row for each dimension
    products : vectors, UNROLLED_COLUMNS rows
    bounds : vectors, 2 rows
        The threshold of each heap, and the norm of each source's vector.
    heaps : Heap
        Its arrays have a leading axis of length LANES.
    """

    vectors: np.ndarray
    products: np.ndarray
    bounds: np.ndarray
    heaps: Heap


@jit_inline
def _push_if_candidate(
    candidate_filter: CandidateFilter, heap: Heap, x: int, y: int, score: float
) -> None:
    pair_key = encode_pair(x, y)
    neighbors = get_neighbors(candidate_filter.edges, x)
    if x == y or (candidate_filter.omits_edges and contains_value(neighbors, y)):
        return
    if contains_value(candidate_filter.excluded_pair_keys, pair_key):
        return
    if len(candidate_filter.targets) == 0 or contains_value(candidate_filter.targets, y):
        push_bounded(heap, score, pair_key)


@Kernel
def retrieve_from_sparse_product(
    workspace: ProductWorkspace,
    first: WeightedCSR,
    second: WeightedCSR,
    rows: np.ndarray,
    sources: np.ndarray,
    candidate_filter: CandidateFilter,
    per_node: bool,
    heap: Heap,
    out: ScoredPairs,
) -> int:
    """Rank the entries of ``first @ second``, for each source if `per_node` or else together.

    Row ``rows[i]`` of `first` belongs to ``sources[i]``.
    """
    result_count = 0
    reset_heap(heap, MIN_TIE_KEY, MAX_PAIR_KEY)
    for i in range(len(sources)):
        count = accumulate_product_row(workspace, first, second, rows[i])
        for y in workspace.touched.nodes[:count]:
            if workspace.sums[y] > get_threshold(heap):
                _push_if_candidate(candidate_filter, heap, sources[i], y, workspace.sums[y])
        clear_product_row(workspace, count)
        if per_node or i + 1 == len(sources):
            result_count = pop_all_sorted(heap, out, result_count)
            reset_heap(heap, MIN_TIE_KEY, MAX_PAIR_KEY)
    return result_count


@jit_inline
def _get_lane_heap(tile: TileWorkspace, lane: int) -> Heap:
    return Heap(tile.heaps.scores[lane], tile.heaps.pair_keys[lane], tile.heaps.size[lane])


@jit_inline
def _load_sources(tile: TileWorkspace, vectors: np.ndarray, sources: np.ndarray) -> None:
    """Start a tile. A lane without a source gets a zero vector, which beats no threshold."""
    for lane in range(LANES):
        squared_norm = 0.0
        for i in range(len(tile.vectors)):
            tile.vectors[i, lane] = vectors[sources[lane], i] if lane < len(sources) else 0
            squared_norm += tile.vectors[i, lane] ** 2
        tile.bounds[0, lane] = 0
        tile.bounds[1, lane] = 1.001 * squared_norm**0.5  # with a margin for rounding errors
        reset_heap(_get_lane_heap(tile, lane), MIN_TIE_KEY, MAX_PAIR_KEY)


@jit_inline
def _multiply_columns(tile: TileWorkspace, vectors: np.ndarray, start: int) -> None:
    """Fill ``tile.products`` for the UNROLLED_COLUMNS `vectors` from index `start`."""
    sum_0 = sum_1 = sum_2 = sum_3 = load_vector(tile.vectors, 0) * 0.0
    for i in range(len(tile.vectors)):
        components = load_vector(tile.vectors, i)
        sum_0 = sum_0 + components * vectors[start, i]
        sum_1 = sum_1 + components * vectors[start + 1, i]
        sum_2 = sum_2 + components * vectors[start + 2, i]
        sum_3 = sum_3 + components * vectors[start + 3, i]
    store_vector(tile.products, 0, sum_0)
    store_vector(tile.products, 1, sum_1)
    store_vector(tile.products, 2, sum_2)
    store_vector(tile.products, 3, sum_3)


@Kernel
def retrieve_by_inner_product(
    tile: TileWorkspace,
    vectors: np.ndarray,
    columns: SortedColumns,
    candidate_filter: CandidateFilter,
    sources: np.ndarray,
    out: ScoredPairs,
) -> int:
    """Rank the `columns` for each source, by their inner product with its row of `vectors`.

    An inner product is at most the product of the two norms. The scan therefore stops at the first
    column whose norm is too small to beat the threshold of any lane.
    """
    result_count = 0
    for first in range(0, len(sources), LANES):
        _load_sources(tile, vectors, sources[first : first + LANES])
        for start in range(0, len(columns.nodes), UNROLLED_COLUMNS):
            thresholds = load_vector(tile.bounds, 0)
            if not has_nonzero_lane(
                load_vector(tile.bounds, 1) * columns.norms[start] > thresholds
            ):
                break
            _multiply_columns(tile, columns.vectors, start)
            for i in range(UNROLLED_COLUMNS):
                if not has_nonzero_lane(load_vector(tile.products, i) > thresholds):
                    continue
                for lane in range(LANES):
                    if tile.products[i, lane] > tile.bounds[0, lane]:
                        heap = _get_lane_heap(tile, lane)
                        x = sources[first + lane]
                        y = columns.nodes[start + i]
                        score = np.float64(tile.products[i, lane])
                        _push_if_candidate(candidate_filter, heap, x, y, score)
                        tile.bounds[0, lane] = get_threshold(heap)
        for lane in range(LANES):
            result_count = pop_all_sorted(_get_lane_heap(tile, lane), out, result_count)
    return result_count
