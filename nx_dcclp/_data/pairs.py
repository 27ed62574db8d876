"""Pairs of node indices, as two uint32 arrays or as one array of int64 pair keys."""

import numpy as np

type Pairs = tuple[np.ndarray, np.ndarray]


def encode_pairs(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the pair keys, which sort as the pairs (x, y) do."""
    keys = x.astype(np.int64)
    keys <<= 32
    keys |= y
    return keys


def decode_pairs(keys: np.ndarray) -> Pairs:
    x = np.empty(len(keys), np.uint32)
    np.right_shift(keys, 32, out=x, casting="unsafe")
    return x, keys.astype(np.uint32)


def find_run_offsets(values: np.ndarray, *other_values: np.ndarray) -> np.ndarray:
    """Return the start of each run in which all arrays are constant, followed by their length."""
    is_offset = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_offset[1:-1])
    for other in other_values:
        is_offset[1:-1] |= other[1:] != other[:-1]
    return is_offset.nonzero()[0]


def sort_unique(values: np.ndarray) -> np.ndarray:
    """Like `np.unique`, whose hash table takes many times as long as this sort."""
    values = np.sort(values)
    return values[find_run_offsets(values)[:-1]]


def is_in_sorted(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Like ``np.isin(values, ascending)``, by binary search."""
    if len(ascending) == 0:
        return np.zeros(len(values), bool)
    return ascending.take(ascending.searchsorted(values), mode="clip") == values


def renumber_by_appearance(codes: np.ndarray, code_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the codes of pairs, of shape (2, pair_count), in the order in which they first occur.

    Return the old code of each new code, and the new uint32 codes. Unused codes are dropped.
    """
    first_occurrence = np.full(code_count, codes.size)
    for endpoint in 0, 1:
        np.minimum.at(first_occurrence, codes[endpoint], np.arange(endpoint, codes.size, 2))
    order = first_occurrence.argsort()
    new_codes = np.empty(code_count, np.uint32)
    new_codes[order] = np.arange(code_count)
    return order[: np.count_nonzero(first_occurrence < codes.size)], new_codes.take(codes)


def hash_integers(values: np.ndarray) -> np.ndarray:
    """Return a pseudorandom uint64 for each uint64, by the finalizer of SplitMix64."""
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        values = (values ^ (values >> shift)) * multiplier
    return values ^ (values >> 31)


def rank_within_runs(values: np.ndarray) -> np.ndarray:
    """Return the position of each element in its run of equal values, from 0."""
    offsets = find_run_offsets(values)
    return np.arange(len(values)) - offsets[:-1].repeat(np.diff(offsets))
