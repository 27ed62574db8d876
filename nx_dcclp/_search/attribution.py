"""The decomposition of one pair's score, and the paths that it is attributed to."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse.csgraph import breadth_first_order

from .._data.graph import Graph
from .._data.pairs import Pairs
from .._kernels.csr import CSR, Adjacency
from .._kernels.views import get_neighbors

MAX_REPORTED_PATHS = 5

type Path = tuple[int, ...]


class Attribution(NamedTuple):
    """The parts of the score of a pair (x, y).

    Attributes
    ----------
    terms : dict
        The value of each named term.
    nodes, contributions : arrays of shape (node_count,)
        Usually the common neighbors, and what each contributes.
    paths : list of tuple
        The strongest paths from x to y.
    notes : tuple of str
        Format strings, in which {u} and {v} stand for the endpoints.
    """

    terms: dict[str, float]
    nodes: np.ndarray
    contributions: np.ndarray
    paths: list[Path]
    notes: tuple[str, ...] = ()


class PathArrays(NamedTuple):
    """All simple paths of one length from x to y.

    Attributes
    ----------
    inner_nodes : array of shape (path_count, length - 1)
    leading_arcs : array of shape (path_count, length - 1)
        The indices in `Adjacency.out` of all arcs but the last.
    last_arcs : array of shape (path_count,)
        The indices in `Adjacency.into` of the last arcs.
    """

    inner_nodes: np.ndarray
    leading_arcs: np.ndarray
    last_arcs: np.ndarray


def make_canonical_pair(graph: Graph, x: int, y: int) -> Pairs:
    """Return one pair as arrays of shape (1,), in its canonical orientation."""
    return graph.canonicalize_pairs(np.array([x], np.uint32), np.array([y], np.uint32))


def list_two_paths(adjacency: Adjacency, x: int, y: int) -> PathArrays:
    """List x → z → y by ascending z."""
    out, into = adjacency
    common, x_positions, y_positions = np.intersect1d(
        get_neighbors(out, x), get_neighbors(into, y), return_indices=True
    )
    first_arcs = out.indptr[x] + x_positions
    return PathArrays(common[:, None], first_arcs[:, None], into.indptr[y] + y_positions)


def list_three_paths(
    adjacency: Adjacency, x: int, y: int, reverse_second_arc: bool = False
) -> PathArrays:
    """List x → a → b → y, or else x → a ← b → y, whose second arcs index `Adjacency.into`."""
    out, into = adjacency
    second_rows = into if reverse_second_arc else out
    x_neighbors = get_neighbors(out, x)
    y_neighbors = get_neighbors(into, y)
    x_positions, second_arcs = second_rows.get_arc_indices(x_neighbors)
    a = x_neighbors[x_positions]
    b = second_rows.indices[second_arcs]
    is_path = np.isin(b, y_neighbors) & (a != y) & (b != x)
    return PathArrays(
        inner_nodes=np.column_stack([a, b])[is_path],
        leading_arcs=np.column_stack([out.indptr[x] + x_positions, second_arcs])[is_path],
        last_arcs=into.indptr[y] + y_neighbors.searchsorted(b[is_path]),
    )


def select_strongest_paths(x: int, y: int, *groups: tuple[np.ndarray, np.ndarray]) -> list[Path]:
    """Return the paths with the largest positive contributions, largest first.

    Each of the `groups` is a `PathArrays.inner_nodes` and the contribution of each of its rows.
    """
    paths = [
        (contributions[i], (x, *inner_nodes[i].tolist(), y))
        for inner_nodes, contributions in groups
        for i in np.argsort(-contributions, kind="stable")[:MAX_REPORTED_PATHS]
        if contributions[i] > 0
    ]
    paths.sort(key=lambda item: -item[0])
    return [path for _, path in paths[:MAX_REPORTED_PATHS]]


def find_shortest_path(out: CSR, x: int, y: int) -> list[Path]:
    """Return a list of one shortest path from x to y, or an empty list if y is unreachable."""
    _, predecessors = breadth_first_order(out.to_scipy(), x)
    path = [y]
    while path[-1] != x and path[-1] >= 0:
        path.append(int(predecessors[path[-1]]))
    return [tuple(reversed(path))] if path[-1] == x else []
