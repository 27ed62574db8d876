"""Run the blocks of `_parallel` on a Dask cluster.

Arrays are broadcast as worker plugins. The scheduler stores a plugin and sends it once to every
worker, including replacement workers, whereas scattered data is lost with the worker that holds it.

A plugin outlives the client that registered it, so each is unregistered explicitly:

- a job's arrays when the job ends;
- a graph when it is garbage-collected in this process;
- anything left over by the scheduler when the client disconnects, which covers a killed client.
"""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock, Thread
from time import sleep
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from ._kernels.csr import Adjacency
from ._validation import import_extra

if TYPE_CHECKING:
    import distributed
else:
    distributed = import_extra("distributed", "dask")

_RETRY_COUNT = 2
_RETRY_DELAY_SECONDS = 0.5

# The plugin name of each broadcast graph, by client id and by the identity of its `indices` array.
_graph_plugin_names: dict[tuple[str, int], str] = {}
_graph_lock = Lock()


class BroadcastPlugin(distributed.WorkerPlugin):
    """Holds one value on every worker."""

    def __init__(self, value: object) -> None:
        self.value = value


class CleanupPlugin(distributed.SchedulerPlugin):
    """Unregisters a client's broadcast plugins, and then itself, when that client disconnects."""

    def __init__(self, client_id: str) -> None:
        self.client_id = client_id

    def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
        if client == self.client_id:
            for name in _list_broadcast_plugins(scheduler, client):
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)
            scheduler.remove_plugin(_get_plugin_prefix(client))


def check_client(client: object) -> None:
    if not isinstance(client, distributed.Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}")


@contextmanager
def open_cluster_pool[Shared, Block](
    client: distributed.Client,
    func: Callable[[Adjacency, Shared, Block], object],
    adjacency: Adjacency,
    shared: Shared,
) -> Iterator[tuple[Callable[[Block], Any], int]]:
    """Provide a function that submits one block, and the cluster's number of threads.

    The function returns a future of ``func(adjacency, shared, block)``.
    """
    graph_name = _broadcast_graph(client, adjacency)
    job_name = _make_plugin_name(client)
    _broadcast_value(client, shared, job_name)
    futures: weakref.WeakSet[distributed.Future] = weakref.WeakSet()

    def submit_block(block: Block) -> distributed.Future:
        # The block is wrapped because Dask would traverse a bare tuple in search of tasks.
        wrapped_block = BroadcastPlugin(block)
        future = client.submit(_run_block, func, graph_name, job_name, wrapped_block, pure=False)
        futures.add(future)
        return future

    try:
        yield submit_block, max(1, sum(client.nthreads().values()))
    finally:
        if client.status == "running":
            client.cancel([future for future in futures if not future.done()])
        _unregister_plugin(client, job_name)


def _run_block(
    func: Callable[..., object], graph_name: str, job_name: str, block: BroadcastPlugin
) -> object:
    """Run one block on a worker."""
    plugins: Any = distributed.get_worker().plugins
    return func(plugins[graph_name].value, plugins[job_name].value, block.value)


def _broadcast_graph(client: distributed.Client, adjacency: Adjacency) -> str:
    """Broadcast a graph unless the cluster has it already, and return its plugin name."""
    key = (client.id, id(adjacency.out.indices))
    with _graph_lock:
        if key not in _graph_plugin_names:
            _graph_plugin_names[key] = _make_plugin_name(client)
            client_reference = weakref.ref(client)
            finalizer = weakref.finalize(
                adjacency.out.indices, _release_graph, client_reference, key
            )
            finalizer.atexit = False
        name = _graph_plugin_names[key]
        # Ask the scheduler, because it drops the graph if the client is briefly disconnected.
        if name not in client.run_on_scheduler(_register_client, client.id):
            _broadcast_value(client, adjacency, name)
        return name


def _release_graph(client_reference: weakref.ref[distributed.Client], key: tuple[str, int]) -> None:
    """Unregister the plugin of a graph that has been garbage-collected."""
    name = _graph_plugin_names.pop(key)
    client = client_reference()
    if client is not None:
        # Garbage collection can run on the client's event loop, where a blocking call deadlocks.
        Thread(target=_unregister_plugin, args=(client, name), daemon=True).start()


def _broadcast_value(client: distributed.Client, value: object, name: str) -> None:
    """Register `value` as the plugin `name` on every worker."""
    try:
        for _ in range(_RETRY_COUNT):
            with suppress(OSError):  # a worker has died, and the scheduler has not noticed yet
                client.register_plugin(BroadcastPlugin(value), name=name)
                return
            sleep(_RETRY_DELAY_SECONDS)
        client.register_plugin(BroadcastPlugin(value), name=name)
    except BaseException:  # the scheduler keeps a plugin even if a worker has rejected it
        _unregister_plugin(client, name)
        raise


def _unregister_plugin(client: distributed.Client, name: str) -> None:
    # The scheduler drops its copy first. A worker that then fails is dead or never had the plugin.
    if client.status == "running":
        with suppress(Exception):
            client.unregister_worker_plugin(name)


def _register_client(client_id: str, dask_scheduler: distributed.Scheduler) -> list[str]:
    """On the scheduler: add the client's `CleanupPlugin`, and list its broadcast plugins."""
    name = _get_plugin_prefix(client_id)
    dask_scheduler.add_plugin(CleanupPlugin(client_id), name=name, idempotent=True)
    return _list_broadcast_plugins(dask_scheduler, client_id)


def _list_broadcast_plugins(scheduler: distributed.Scheduler, client_id: str) -> list[str]:
    prefix = _get_plugin_prefix(client_id)
    return [name for name in scheduler.worker_plugins if name.startswith(prefix)]


def _make_plugin_name(client: distributed.Client) -> str:
    return _get_plugin_prefix(client.id) + uuid4().hex


def _get_plugin_prefix(client_id: str) -> str:
    return f"nx-dcclp-{client_id}-"
