"""Decide whether a kernel call is interpreted or compiled.

Importing numba takes longer than a whole tiny job. So each call passes an estimate of its `work`
in inner-loop steps, and runs as plain Python while that is small and the interpreted calls of the
process have taken little time in total. Otherwise numba is imported, and from then on each kernel
is loaded from the disk cache or compiled at its next call.

An interpreted call is never interrupted, so `work` must not be far too low. A kernel whose number
of iterations is unknown is resumable, and its caller makes short calls until `is_compiled`.
"""

from collections.abc import Callable, Hashable
from hashlib import sha256
from importlib.resources import files
from math import inf
from threading import Lock
from time import perf_counter
from typing import Any

from .._config import thresholds
lazy from .compiler import KernelCompiler, register_inline_function

_MAX_DEFERRED_CALLS = 8

_unregistered_inline_functions: list[Callable[..., Any]] = []
_lock = Lock()


def hash_sources() -> bytes:
    """Hash the modules of this package, which contain everything that is compiled."""
    modules = [file for file in files(__package__).iterdir() if file.name.endswith(".py")]
    hashes = [sha256(file.read_bytes()).digest() for file in modules if file.is_file()]
    return sha256(b"".join(sorted(hashes))).digest()


# Computed now, because an upgrade may replace the files before a kernel is compiled.
_IMPORTED_SOURCE_HASH = hash_sources()


def jit_inline[F: Callable[..., Any]](func: F) -> F:
    """Let kernels call `func`, which is inlined into them and remains a plain Python function.

    Each combination of argument types is compiled separately, without the branches that a test
    ``argument is None`` rules out.
    """
    _unregistered_inline_functions.append(func)
    return func


class Kernel:
    """Decorator for a function that Python code calls. Compiled, it releases the GIL."""

    interpreted_seconds = 0.0  # of all kernels in this process; infinite once numba is imported

    def __init__(self, func: Callable[..., Any]) -> None:
        self.func = func
        self._compiler: KernelCompiler | None = None
        self._compiled_functions: dict[Hashable, Callable[..., Any]] = {}

    @property
    def is_compiled(self) -> bool:
        """Whether all further calls run compiled."""
        return bool(self._compiled_functions)

    def __call__(self, *args: Any, work: float, signature_key: Hashable = None) -> Any:
        """Call the kernel with `args`.

        Parameters
        ----------
        work : float
            An estimate of the number of inner-loop steps.
        signature_key : hashable, optional
            A promise that all calls with an equal key have the same argument types, including
            dtypes and memory layouts. numba then resolves the types once. For arguments with
            dozens of arrays, that resolution takes as long as a whole single-source query.
        """
        function = self._compiled_functions.get(signature_key)
        if function is not None:
            return function(*args)
        if self.is_compiled or not self._should_interpret(args, work):
            return self._compile(args, signature_key)(*args)
        start = perf_counter()
        result = self.func(*args)
        Kernel.interpreted_seconds += perf_counter() - start
        return result

    def _should_interpret(self, args: tuple[Any, ...], work: float) -> bool:
        has_time_left = Kernel.interpreted_seconds < thresholds.max_interpreted_seconds
        return has_time_left and work < thresholds.max_interpreted_work

    def _compile(self, args: tuple[Any, ...], signature_key: Hashable) -> Callable[..., Any]:
        """Return the function that serves `signature_key` from now on."""
        compiler = self._get_compiler()
        function = compiler.dispatcher if signature_key is None else compiler.compile_for(args)
        self._compiled_functions[signature_key] = function
        return function

    def _get_compiler(self) -> KernelCompiler:
        """Import numba if necessary, and return this kernel's compiler."""
        Kernel.interpreted_seconds = inf
        with _lock:
            while _unregistered_inline_functions:
                register_inline_function(_unregistered_inline_functions.pop())
            if self._compiler is None:
                self._compiler = KernelCompiler(self.func, _IMPORTED_SOURCE_HASH, hash_sources)
        return self._compiler


class DeferredKernel(Kernel):
    """A kernel that takes seconds to compile, and is therefore compiled only once it is hot.

    While it is not in the disk cache, calls are interpreted until their work adds up to
    `max_deferred_work`, which takes less time than the compilation, or until there have been
    `_MAX_DEFERRED_CALLS` of them.
    """

    _deferred_work = 0.0
    _deferred_call_count = 0

    def _should_interpret(self, args: tuple[Any, ...], work: float) -> bool:
        if super()._should_interpret(args, work):
            return True
        self._deferred_work += work
        self._deferred_call_count += 1
        return (
            self._deferred_work < thresholds.max_deferred_work
            and self._deferred_call_count <= _MAX_DEFERRED_CALLS
            and not self._get_compiler().is_cached(args)
        )
