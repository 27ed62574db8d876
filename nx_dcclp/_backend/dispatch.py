"""The hooks with which networkx's dispatcher decides on this backend, and converts graphs."""

from collections.abc import Hashable
from typing import Any

import networkx as nx

from .._iterators import has_reliable_length

# Costs in microseconds, by which `should_run` compares networkx with this backend.
_NETWORKX_PAIR_COST = 2.0
_NETWORKX_DEGREE_PRODUCT_COST = 0.5
_NETWORKX_BFS_ARC_COST = 0.06
_BACKEND_ARC_COST = 0.15
_BACKEND_PAIR_COST = 0.25
# A fraction of the time it takes to import numba. It is charged even after that import, because
# the choice of backend, and with it the order of the pairs, must not depend on earlier calls.
_BACKEND_SETUP_COST = 25_000

# In networkx, these traverse the whole graph even for one pair.
_TRAVERSING_FUNCTIONS = ("common_neighbor_centrality", "dcclp_index", "katz_index")


class _DiscardingCache(dict[Hashable, object]):
    """Stands in for the dispatcher's cache of converted graphs, which warns on every hit."""

    def __setitem__(self, key: Hashable, value: object) -> None:
        pass

    def __reduce__(self) -> tuple[object, ...]:
        return dict, ()


def convert_from_nx(G: nx.Graph, **_: object) -> nx.Graph:
    """Pass the graph through. Each function reads as much of it as it needs."""
    return G


def convert_to_nx[T](result: T, **_: object) -> T:
    return result


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """Return True, or the reason why not. This is the last hook before the dispatcher's cache."""
    G = args[0] if args else kwargs["G"]
    if (cache := getattr(G, "__networkx_cache__", None)) is not None:
        cache.setdefault("backends", {})["dcclp"] = _DiscardingCache()
    if name == "closeness_centrality":
        arguments = dict(zip(("G", "u", "distance"), args)) | kwargs
        has_distances = any(arguments.get(key) is not None for key in ("distance", "sp"))
        if G.is_directed() or has_distances:
            return "only unweighted, undirected closeness without `sp` is implemented"
    return True


def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """Return True if this backend is expected to be faster than networkx, or else a reason."""
    if name == "closeness_centrality":
        arguments = dict(zip(("G", "u"), args)) | kwargs
        if arguments.get("u") is not None:
            return "networkx is faster for one node"
        return _is_traversal_costly(arguments["G"]) or "networkx is faster on a tiny graph"

    arguments = dict(zip(("G", "ebunch"), args)) | kwargs
    G = arguments["G"]
    ebunch = arguments.get("ebunch")
    if ebunch is not None and not has_reliable_length(ebunch):
        return True  # networkx would exhaust an iterator, and return nothing
    if name in _TRAVERSING_FUNCTIONS and _is_traversal_costly(G):
        return True
    is_product = name == "preferential_attachment"
    pair_cost = _NETWORKX_DEGREE_PRODUCT_COST if is_product else _NETWORKX_PAIR_COST
    pair_count = len(G) ** 2 / 2 if ebunch is None else len(ebunch)
    saving = pair_count * (pair_cost - _BACKEND_PAIR_COST) - _BACKEND_SETUP_COST
    # The first comparison spares a small query the pass that counts the arcs.
    is_faster = saving > len(G) and saving > _count_nodes_and_arcs(G) * _BACKEND_ARC_COST
    return is_faster or "networkx is faster for so few pairs"


def _is_traversal_costly(G: nx.Graph) -> bool:
    """Return whether a search from every node takes networkx longer than this backend's setup."""
    min_size = _BACKEND_SETUP_COST / _NETWORKX_BFS_ARC_COST / max(len(G), 1)
    return len(G) > min_size or _count_nodes_and_arcs(G) > min_size


def _count_nodes_and_arcs(G: nx.Graph) -> int:
    return len(G) + sum(len(neighbors) for _, neighbors in G.adjacency())
