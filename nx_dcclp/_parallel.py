"""Run blocks of work on the calling thread, on a thread pool or on a Dask cluster.

Each call creates and shuts down its own thread pool, so `fork` never inherits one.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
lazy import distributed
lazy from tqdm import tqdm

from ._config import thresholds
from ._kernels.csr import Adjacency
from ._resources import count_usable_cores
from ._validation import check_integer
lazy from ._dask import check_client, open_cluster_pool

_BLOCKS_PER_THREAD = 4  # for load balancing
_SETUP_AMORTIZATION = 4  # a block's work is at least this many times its setup work

type _Client = distributed.Client  # evaluated lazily, since Dask is an optional dependency
# A function that submits one block, and the number of threads that run blocks.
type Pool[Block, Result] = tuple[Callable[[Block], Future[Result]], int]

_thread_state = threading.local()


def raise_if_cancelled() -> None:
    """Raise `CancelledError` on a pool thread whose caller has exited by Ctrl-C or an error."""
    cancelled = getattr(_thread_state, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


@dataclass(frozen=True)
class Workers:
    """Where blocks run, which never affects a result. The fields are those of `Predictor`."""

    n_jobs: int | None = None
    client: _Client | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.n_jobs not in (None, -1):
            check_integer("n_jobs", self.n_jobs, 1)
        if self.client is not None:
            check_client(self.client)

    def __deepcopy__(self, memo: object) -> Workers:
        """Share the client, which is a connection and cannot be copied."""
        return self

    def __reduce__(self) -> tuple[type[Workers], tuple[int | None, None, bool]]:
        """Pickle without the client, which belongs to this process."""
        return Workers, (self.n_jobs, None, self.progress)

    @property
    def thread_count(self) -> int:
        if self.n_jobs is not None and self.n_jobs > 0:
            return self.n_jobs
        return count_usable_cores()

    def split_into_blocks(
        self, work: np.ndarray, setup_work: float = 0, pair_counts: np.ndarray | None = None
    ) -> list[slice]:
        """Partition items into consecutive blocks of similar work.

        Parameters
        ----------
        work : array of shape (item_count,)
            The work of each item.
        setup_work : float
            The work that each block adds, whatever its size.
        pair_counts : array of shape (item_count,), optional
            The number of pairs that each item holds in memory, which also limits a block.
        """
        total_work = work.sum()
        min_block_work = thresholds.min_threaded_work / 2
        fits_in_cache = pair_counts is None or pair_counts.sum() < thresholds.max_block_pairs
        if total_work < min_block_work and fits_in_cache:
            return [slice(0, len(work))] if len(work) else []

        balanced_work = total_work / (_BLOCKS_PER_THREAD * self.thread_count)
        block_work = min(balanced_work, thresholds.max_block_work)
        block_work = max(block_work, min_block_work, _SETUP_AMORTIZATION * setup_work)
        block_fractions = work / block_work
        if pair_counts is not None:
            block_pairs = max(thresholds.max_block_pairs, setup_work)
            block_fractions = np.maximum(block_fractions, pair_counts / block_pairs)

        cumulative = np.cumsum(block_fractions)
        offsets = [0]
        while offsets[-1] < len(work):
            assigned = cumulative[offsets[-1] - 1] if offsets[-1] else 0
            last_item = int(cumulative.searchsorted(assigned + 1))
            offsets.append(min(last_item + 1, len(work)))
        return [slice(start, stop) for start, stop in pairwise(offsets)]

    def map_blocks[Shared, Block, Result](
        self,
        func: Callable[[Adjacency, Shared, Block], Result],
        adjacency: Adjacency,
        shared: Shared,
        blocks: Iterable[Block],
        work: float,
        label: str,
    ) -> Iterator[Result]:
        """Yield ``func(adjacency, shared, block)`` for each block, in order.

        `blocks` is consumed only a few items ahead of the results, so a generator can use earlier
        results to prune later blocks. All arguments must be picklable. `work` is the total work,
        and `label` the title of the progress bar.
        """
        if self.client is not None and work >= thresholds.min_cluster_work:
            pool = open_cluster_pool(self.client, func, adjacency, shared)
            results = _map_in_order(pool, blocks)
        else:
            results = self.map_locally(partial(func, adjacency, shared), blocks, work)
        block_count = len(blocks) if isinstance(blocks, list) else None
        return self.track_progress(results, label, block_count)

    def map_locally[Block, Result](
        self, func: Callable[[Block], Result], blocks: Iterable[Block], work: float
    ) -> Iterator[Result]:
        """Yield ``func(block)`` for each block, in order, without using the cluster."""
        if work >= thresholds.min_threaded_work and self.thread_count > 1:
            yield from _map_in_order(_open_thread_pool(self.thread_count, func), blocks)
            return
        for block in blocks:
            raise_if_cancelled()
            yield func(block)

    def track_progress[T](self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
        """Iterate over `items`, with a progress bar if `progress` is set."""
        if not self.progress:
            return iter(items)
        delay = 0 if sys.stderr.isatty() else 0.5  # only a terminal can erase a finished bar
        return iter(tqdm(items, desc=label, total=total, delay=delay, leave=False))


def _map_in_order[Block, Result](
    pool: AbstractContextManager[Pool[Block, Result]], blocks: Iterable[Block]
) -> Iterator[Result]:
    """Yield the results in submission order, with at most two pending blocks for each thread."""
    with pool as (submit, thread_count):
        pending: deque[Future[Result]] = deque()
        for block in blocks:
            pending.append(submit(block))
            if len(pending) >= 2 * thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _open_thread_pool[Block, Result](
    thread_count: int, func: Callable[[Block], Result]
) -> Iterator[Pool[Block, Result]]:
    """Provide a thread pool. On an exception, cancel its work and do not wait for it."""
    cancelled = threading.Event()

    def initialize_thread() -> None:
        _thread_state.cancelled = cancelled

    executor = ThreadPoolExecutor(thread_count, "nx-dcclp", initialize_thread)
    try:
        yield (lambda block: executor.submit(func, block)), thread_count
    except BaseException:
        cancelled.set()
        executor.shutdown(wait=False, cancel_futures=True)
        raise
    executor.shutdown()
