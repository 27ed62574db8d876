"""Limit the threads of the BLAS libraries that NumPy and SciPy load.

The limit of the usual OpenBLAS applies to the whole process, and threadpoolctl lets only one thread
change it. Threads that share a `Predictor` would thus run unlimited, or end each other's limit.
Here the lowest of all active limits applies, and the original setting returns when the last ends.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

lazy from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

_lock = Lock()
_active_limits: list[int] = []
_original_thread_counts: dict[str, int] = {}  # by the path of each library, while a limit is active


@contextmanager
def limit_blas_threads(thread_count: int) -> Iterator[None]:
    """Apply a limit to the libraries that are loaded, so import `scipy.linalg` before entering."""
    per_thread = [(library, library.num_threads) for library in _list_libraries(is_per_thread=True)]
    try:
        with _lock:
            _active_limits.append(thread_count)
            _update_process_limits()
        for library, original in per_thread:
            library.set_num_threads(min(original, thread_count))
        yield
    finally:
        for library, original in per_thread:
            library.set_num_threads(original)
        with _lock:
            _active_limits.remove(thread_count)
            _update_process_limits()


def _update_process_limits() -> None:
    for library in _list_libraries(is_per_thread=False):
        current = library.num_threads
        original = _original_thread_counts.setdefault(library.filepath, current)
        if (limit := min([original, *_active_limits])) != current:
            OpenBLASController.clear_controlling_thread(force=True)
            library.set_num_threads(limit)
            OpenBLASController.clear_controlling_thread()
    if not _active_limits:
        _original_thread_counts.clear()


def _list_libraries(is_per_thread: bool) -> list[LibController]:
    return _scan_libraries(is_per_thread, "scipy.linalg._flapack" in sys.modules)


@cache
def _scan_libraries(is_per_thread: bool, is_scipy_loaded: bool) -> list[LibController]:
    """A scan takes milliseconds, so it is repeated only when `is_scipy_loaded` changes."""
    return [
        library
        for library in ThreadpoolController().select(user_api="blas").lib_controllers
        if is_per_thread
        == (library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp")
    ]
