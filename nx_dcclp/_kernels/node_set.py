"""A sparse set of nodes, which is cleared in time proportional to its size."""

from typing import NamedTuple, Self

import numpy as np

from .jit import jit_inline


class NodeSet(NamedTuple):
    """The members are ``nodes[:size]``. Callers keep `size` in a local variable, and so a register.

    Attributes
    ----------
    is_member : uint8 array of shape (n,)
    nodes : uint32 array of shape (n + 1,)
    """

    is_member: np.ndarray
    nodes: np.ndarray

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        return cls(np.zeros(node_count, np.uint8), np.empty(node_count + 1, np.uint32))


@jit_inline
def add_to_set(node_set: NodeSet, size: int, node: int) -> int:
    """Add a node to a set of `size` members, and return the new size."""
    node_set.nodes[np.uint64(size)] = node
    size += int(node_set.is_member[node] == 0)
    node_set.is_member[node] = 1
    return size


@jit_inline
def add_all_to_set(node_set: NodeSet, size: int, nodes: np.ndarray) -> int:
    """Add nodes to a set of `size` members, and return the new size."""
    for node in nodes:
        size = add_to_set(node_set, size, node)
    return size


@jit_inline
def clear_set(node_set: NodeSet, size: int) -> None:
    for node in node_set.nodes[:size]:
        node_set.is_member[node] = 0
