"""Which pairs a search considers, and how each is oriented in the result.

The argument `positions` is `SortedTargets.positions`, of shape (n,).
"""

from typing import NamedTuple

import numpy as np

from .csr import contains_value, find_floor_index
from .heap import encode_pair
from .jit import jit_inline

ABSENT = -1  # the position, rank or table row of a node that has none


class Query(NamedTuple):
    """The sources of a search, and which of their targets are candidates.

    If either endpoint of an unordered pair could be its source, the pair belongs to the endpoint
    with the lower position.

    Attributes
    ----------
    sources : ascending array of shape (source_count,)
    per_node : bool
        Each source has its own top k.
    is_unordered : bool
        (x, y) and (y, x) are one candidate.
    has_equal_node_sets : bool
        The query is unordered, and its sources are exactly its targets.
    is_transposed : bool
        `sources` holds the user's targets, so a pair is reported as (y, x).
    is_right_node : bool array of shape (n,), or empty
        If not empty, candidates must join the two sides of this bipartition.
    excluded_pair_keys : ascending int64 array
        The pair keys of non-edges (x, y) that are not candidates.
    """

    sources: np.ndarray
    per_node: bool
    is_unordered: bool
    has_equal_node_sets: bool
    is_transposed: bool
    is_right_node: np.ndarray
    excluded_pair_keys: np.ndarray


@jit_inline
def get_first_position(query: Query, positions: np.ndarray, x: int) -> int:
    """Return a position before which x has no candidate."""
    return positions[x] + 1 if query.has_equal_node_sets else 0


@jit_inline
def _has_interchangeable_endpoints(query: Query, positions: np.ndarray, x: int, y: int) -> bool:
    """Return whether the query also reaches the unordered pair (x, y) from y."""
    if query.has_equal_node_sets:
        return True
    return query.is_unordered and positions[x] != ABSENT and contains_value(query.sources, y)


@jit_inline
def belongs_to_source(query: Query, positions: np.ndarray, x: int, y: int) -> bool:
    """Return whether the pair is searched from x, provided that it is an eligible non-edge."""
    if positions[y] == ABSENT:
        return False
    if len(query.is_right_node) and query.is_right_node[x] == query.is_right_node[y]:
        return False
    return positions[y] > positions[x] or not _has_interchangeable_endpoints(query, positions, x, y)


@jit_inline
def encode_result_pair(query: Query, positions: np.ndarray, x: int, y: int) -> int:
    """Return the pair key of (x, y) in the orientation in which it is reported."""
    is_interchangeable = _has_interchangeable_endpoints(query, positions, x, y)
    is_swapped = y < x if is_interchangeable else query.is_transposed
    return encode_pair(y, x) if is_swapped else encode_pair(x, y)


@jit_inline
def compute_min_pair_key(query: Query, positions: np.ndarray, x: int, y: int) -> int:
    """Return a lower bound on the pair keys of x with y and with all higher nodes.

    Pair keys increase with y among the targets that are also sources, and among the other targets.
    So the minimum is at y or at the next source.
    """
    pair_key = encode_result_pair(query, positions, x, y)
    if query.has_equal_node_sets or not query.is_unordered:
        return pair_key
    index = find_floor_index(query.sources, y)
    index = min(index + int(query.sources[index] < y), len(query.sources) - 1)
    next_source = max(y, query.sources[index])
    return min(pair_key, encode_result_pair(query, positions, x, next_source))
