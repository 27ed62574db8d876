"""Read networkx graphs."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np

from .labels import build_index_table
from .pairs import encode_pairs
from .parsed_edges import ParsedEdges

_SIDE_SPELLINGS = {"false": "0", "0.0": "0", "true": "1", "1.0": "1"}


def read_networkx(G: nx.Graph) -> ParsedEdges:
    """Return one row for each edge of `G`, in the order of ``G.edges``."""
    nodes = list(G)
    neighbor_dicts = list(map(dict(G.adjacency()).__getitem__, nodes))
    degrees = np.fromiter(map(len, neighbor_dicts), np.int64, len(nodes))
    x = np.arange(len(nodes), dtype=np.uint32).repeat(degrees)
    labels, y = _index_nodes(nodes, chain.from_iterable(neighbor_dicts), len(x))

    is_kept = np.ones(len(x), bool) if G.is_directed() else x <= y
    is_balanced = G.is_directed() or np.count_nonzero(is_kept) == np.count_nonzero(x >= y)
    if not (is_balanced and set(map(type, neighbor_dicts)) <= {dict}):
        # A filtered view may list an edge at only one of its endpoints.
        is_kept |= ~np.isin(encode_pairs(y, x), encode_pairs(x, y))
    x = x.compress(is_kept)
    y = y.compress(is_kept)
    is_multigraph = G.is_multigraph()

    def iter_edge_dicts() -> Iterator[Mapping[Hashable, Any]]:
        return compress(_chain_values(neighbor_dicts), is_kept.tobytes())

    def get_column(name: Hashable) -> list[object]:
        edge_dicts = _chain_values(iter_edge_dicts()) if is_multigraph else iter_edge_dicts()
        return [attributes.get(name) for attributes in edge_dicts]

    if is_multigraph:
        multiplicities = np.fromiter(map(len, iter_edge_dicts()), np.int64)
        x = x.repeat(multiplicities)
        y = y.repeat(multiplicities)
    is_right_node = read_bipartite_attribute(map(itemgetter(1), G.nodes(data=True)), x, y)
    return ParsedEdges(labels, x, y, G.is_directed(), is_right_node, get_column, G.nodes.values())


def read_bipartite_attribute(
    node_attributes: Iterable[Mapping[Hashable, object]], x: np.ndarray, y: np.ndarray
) -> np.ndarray | None:
    """Return `is_right_node` if each node has one of two `bipartite` values and all edges cross."""
    node_attributes = iter(node_attributes)
    first = next(node_attributes, None)
    if first is None or "bipartite" not in first:
        return None
    texts = [str(attributes.get("bipartite")) for attributes in chain([first], node_attributes)]
    sides = {text: _SIDE_SPELLINGS.get(text.lower(), text.lower()) for text in set(texts)}
    distinct_sides = set(sides.values())
    if len(distinct_sides) != 2 or not distinct_sides.isdisjoint(["none", "nan"]):
        return None
    left_side = "0" if "0" in distinct_sides else sides[texts[0]]
    is_right = {text: side != left_side for text, side in sides.items()}
    is_right_node = np.fromiter(map(is_right.get, texts), bool, len(texts))
    return is_right_node if (is_right_node[x] != is_right_node[y]).all() else None


def _chain_values[T](mappings: Iterable[Mapping[Hashable, T]]) -> Iterator[T]:
    return chain.from_iterable(mapping.values() for mapping in mappings)


def _index_nodes(
    labels: list[Hashable], nodes: Iterable[Hashable], count: int
) -> tuple[Sequence[Hashable], np.ndarray]:
    """Return the labels, as a range if they are 0..n-1, and the indices of `count` `nodes`."""
    node_count = len(labels)
    if set(map(type, labels)) == {int} and labels == list(range(node_count)):
        return range(node_count), np.fromiter(nodes, np.int64, count).astype(np.uint32)
    if (index_table := build_index_table(labels)) is not None:
        return labels, index_table.take(np.fromiter(nodes, np.int64, count))
    indices = dict(zip(labels, range(node_count)))
    return labels, np.fromiter(map(indices.__getitem__, nodes), np.uint32, count)
