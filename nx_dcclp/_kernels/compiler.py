"""Compile kernels with numba. Importing this module imports numba.

`numba.extending.register_jitable` would optimize every inline function and generate machine code
for it, and repeat both for each caller up the call chain. Here an inline function stays LLVM IR,
and is optimized only if it is a leaf of the call graph. The rest is done once for each kernel.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompileResult, Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin

from . import simd_codegen, views_codegen  # noqa: F401  (they register operations with numba)
from .cache import enable_disk_cache


class KernelCompiler:
    """The numba dispatcher of one kernel, with its disk cache.

    `source_hash` and `hash_sources` are as for `enable_disk_cache`.
    """

    def __init__(
        self, func: Callable[..., Any], source_hash: bytes, hash_sources: Callable[[], bytes]
    ) -> None:
        self.dispatcher = numba.njit(
            func,
            nogil=True,
            # Kernels allocate nothing. Reference counting would cost two atomic operations for
            # each array that is passed to an inline function.
            _nrt=False,
            error_model="numpy",  # no test for division by zero
            fastmath=False,  # it would reorder sums, and so change the bits of scores
            no_cfunc_wrapper=True,
            no_rewrites=True,
        )
        self._cache = None
        if not numba.config.DISABLE_JIT:
            self._cache = enable_disk_cache(self.dispatcher, source_hash, hash_sources)

    def is_cached(self, args: tuple[Any, ...]) -> bool:
        """Return whether the disk cache has valid code for the types of `args`."""
        return self._cache is not None and self._cache.has_overload(self._get_types(args))

    def compile_for(self, args: tuple[Any, ...]) -> Callable[..., Any]:
        """Return the compiled function for the types of `args`. It does not check types."""
        if numba.config.DISABLE_JIT:
            return self.dispatcher
        return self.dispatcher.compile(self._get_types(args))

    def _get_types(self, args: tuple[Any, ...]) -> tuple[types.Type, ...]:
        return tuple(map(self.dispatcher.typeof_pyval, args))


class _LinkOnlyLibrary(JITCodeLibrary):
    """LLVM IR that is only ever linked into other libraries, and is never executed by itself."""

    def _optimize_final_module(self) -> None:
        # Functions that call no other inline function are cheap to optimize, and the final pass
        # alone leaves kernels up to 30% slower.
        if not any(isinstance(library, _LinkOnlyLibrary) for library in self._linking_libraries):
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        self._finalized = True


def register_inline_function(func: Callable[..., Any]) -> None:
    """Make `func` callable from compiled code, with positional arguments only."""

    @cache
    def lower_function(argument_types: tuple[types.Type, ...]) -> CompileResult:
        flags = Flags()
        flags.nrt = False
        flags.error_model = "numpy"
        flags.forceinline = True
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        library = _LinkOnlyLibrary(cpu_target.target_context.codegen(), func.__name__)
        contexts = cpu_target.typing_context, cpu_target.target_context
        return compile_extra(*contexts, func, argument_types, None, flags, {}, library)

    @infer_global(func)
    class CallTemplate(AbstractTemplate):
        def generic(self, args: tuple[types.Type, ...], keywords: object) -> Signature:
            return lower_function(tuple(map(_generalize_type, args))).signature

    @lower_builtin(func, types.VarArg(types.Any))
    def emit_call(context: Any, builder: Any, signature: Signature, args: Any) -> Any:
        lowered = lower_function(signature.args)
        context.add_linking_libs([lowered.library])
        return context.call_internal(builder, lowered.fndesc, signature, args)


def _generalize_type(argument_type: types.Type) -> types.Type:
    """Map integers of any width, and literals, to one type, so that they share one lowering."""
    if isinstance(argument_type, types.Integer):
        return types.int64
    return types.unliteral(argument_type)
