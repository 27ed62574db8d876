"""Values that are derived from the structure of a networkx graph, cached with that graph.

They live in ``G.__networkx_cache__``, which networkx's mutators clear when they return. A mutator
that raises midway does not clear it, and neither does a write to an attribute. So every value is
stored with a fingerprint of what it depends on, and none may depend on an attribute.
"""

from collections.abc import Callable, Hashable
from typing import Any

import networkx as nx

_KEY = "nx_dcclp"  # not under "backends", where the dispatcher warns on each hit

type AdjacencyDict = dict[Hashable, dict[Hashable, object]]  # as networkx stores it


class _Entries(dict[Hashable, tuple[object, Any]]):
    """Maps a key to (fingerprint, value), for one sequence of nodes.

    A node that is added comes last and gets a new dict of neighbors. So the nodes and their order
    are unchanged as long as their number and the identity of the last such dict are.
    """

    def __init__(self, adjacency: AdjacencyDict) -> None:
        self._node_count = len(adjacency)
        self._last_neighbors = next(reversed(adjacency.values()), None)

    def has_same_nodes(self, adjacency: AdjacencyDict) -> bool:
        last_neighbors = next(reversed(adjacency.values()), None)
        return len(adjacency) == self._node_count and last_neighbors is self._last_neighbors

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle and copy as an empty dict, which loads without this package."""
        return dict, ()


def get_node_positions(G: nx.Graph) -> dict[Hashable, int]:
    """Return the position of each node. A cache hit takes constant time."""
    return _get_value(G, "positions", lambda _: None, lambda G: dict(zip(G, range(len(G)))))


def get_structural_value[T](G: nx.Graph, compute: Callable[[nx.Graph], T]) -> T:
    """Return ``compute(G)``, which may depend on the nodes and edges. A cache hit takes O(n).

    A failed mutator only adds or only removes, so it changes some degree if it changes any edge.
    """
    return _get_value(G, compute, lambda adjacency: list(map(len, adjacency.values())), compute)


def _get_value[T](
    G: nx.Graph,
    key: Hashable,
    get_fingerprint: Callable[[AdjacencyDict], object],
    compute: Callable[[nx.Graph], T],
) -> T:
    cache = getattr(G, "__networkx_cache__", None)
    adjacency = G._adj
    # A view is frozen, and its cache is not cleared when its parent changes.
    if (
        cache is None
        or not nx.config.cache_converted_graphs
        or nx.is_frozen(G)
        or type(adjacency) is not dict
    ):
        return compute(G)
    entries = cache.get(_KEY)
    if not (isinstance(entries, _Entries) and entries.has_same_nodes(adjacency)):
        entries = cache[_KEY] = _Entries(adjacency)
    fingerprint = get_fingerprint(adjacency)
    entry = entries.get(key)
    if entry is None or entry[0] != fingerprint:
        entry = entries[key] = fingerprint, compute(G)
    return entry[1]
