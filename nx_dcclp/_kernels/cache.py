"""A disk cache for compiled kernels, in the directory that numba chooses.

numba's own cache is unsuitable for three reasons:

- It is invalidated by the kernel's file alone, although inline functions and constants come from
  other files.
- A corrupt cache file raises an error in every later run, or is executed as machine code.
- Its index is written before the code, so a failure between the two writes marks old code as new.

Here each signature has one file, which holds a checksum and then the code. The checksum covers the
code and the sources that it was compiled from. A stale, corrupt or truncated file fails this one
test, and the kernel is compiled and saved again.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numba
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_CHECKSUM_BYTES = sha256().digest_size

type ArgumentTypes = tuple[numba.types.Type, ...]


def enable_disk_cache(
    dispatcher: Dispatcher, source_hash: bytes, hash_sources: Callable[[], bytes]
) -> ChecksumCache | None:
    """Do what ``cache=True`` does. Return the cache, or None if no directory is writable.

    `source_hash` is the hash of the sources that this process imported, and `hash_sources` returns
    the hash of the sources that are on disk now.
    """
    try:
        dispatcher._cache = ChecksumCache(dispatcher.py_func, source_hash, hash_sources)
    except RuntimeError, OSError:
        return None
    return dispatcher._cache


class ChecksumCache(FunctionCache):
    """The cache of one kernel. The dispatcher calls `load_overload` and `save_overload`."""

    def __init__(
        self, func: Callable[..., object], source_hash: bytes, hash_sources: Callable[[], bytes]
    ) -> None:
        super().__init__(func)
        self._source_hash = source_hash
        self._hash_sources = hash_sources

    def has_overload(self, signature: ArgumentTypes) -> bool:
        return self._read_code(signature) is not None

    def load_overload(self, signature: ArgumentTypes, context: BaseContext) -> CompileResult | None:
        """Return the compiled code, or None to have it compiled."""
        # Loading needs only numba's runtime. The base class calls `context.refresh()`, which
        # takes 0.2 s to register what only compilation needs.
        rtsys.initialize(context)
        if (code := self._read_code(signature)) is not None:
            with suppress(Exception):  # compiling again repairs any failure
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: ArgumentTypes, compiled: CompileResult) -> None:
        with suppress(OSError):
            # After an upgrade, a running process may hold a mix of old and new modules.
            if self._hash_sources() == self._source_hash and self._impl.check_cachable(compiled):
                code = dumps(self._impl.reduce(compiled))
                path = self._get_path(signature)
                path.unlink(missing_ok=True)  # it may be read-only, or open in another process
                path.write_bytes(self._compute_checksum(code) + code)

    def _read_code(self, signature: ArgumentTypes) -> bytes | None:
        """Return the serialized code, or None if its file is missing or invalid."""
        try:
            content = self._get_path(signature).read_bytes()
        except OSError:
            return None
        code = content[_CHECKSUM_BYTES:]
        return code if content[:_CHECKSUM_BYTES] == self._compute_checksum(code) else None

    def _get_path(self, signature: ArgumentTypes) -> Path:
        """Return a path that is independent of the sources, so that new code replaces old code."""
        processor = cpu_target.target_context.codegen().magic_tuple()
        variant = repr((signature, processor, numba.__version__, sys.implementation.cache_tag))
        variant_hash = sha256(variant.encode()).hexdigest()[:16]
        module_name = self._py_func.__module__.rpartition(".")[2]
        return Path(self.cache_path, f"{module_name}.{self._py_func.__name__}.{variant_hash}.nbc")

    def _compute_checksum(self, code: bytes) -> bytes:
        return sha256(self._source_hash + code).digest()
