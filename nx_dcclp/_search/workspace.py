"""A pool of kernel workspaces for each graph, so that a small query allocates nothing of size n."""

import weakref
from collections.abc import Hashable
from typing import Any, Protocol, Self

from .._kernels.csr import CSR
from .._kernels.jit import Kernel


class Workspace(Protocol):
    @classmethod
    def allocate(cls, node_count: int) -> Self: ...


# By the identity of a graph's `degree` array, whose garbage collection removes the entry.
_idle_workspaces: dict[tuple[int, type[Workspace]], list[Workspace]] = {}


def call_with_workspace(
    kernel: Kernel,
    workspace_type: type[Workspace],
    csr: CSR,
    args: tuple[object, ...],
    work: float,
    signature_key: Hashable = None,
) -> Any:
    """Return ``kernel(workspace, *args)``, with a workspace for the graph `csr`.

    Concurrent calls get separate workspaces. A kernel leaves its workspace clean, unless it is
    interrupted by an exception, in which case the workspace is discarded.
    """
    key = (id(csr.degree), workspace_type)
    idle = _idle_workspaces.get(key)
    if idle is None:
        idle = _idle_workspaces.setdefault(key, [])
        weakref.finalize(csr.degree, _idle_workspaces.pop, key, None).atexit = False
    try:
        workspace = idle.pop()
    except IndexError:
        workspace = workspace_type.allocate(csr.node_count)
    result = kernel(workspace, *args, work=work, signature_key=signature_key)
    idle.append(workspace)
    return result
