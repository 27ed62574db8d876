"""The disk cache never serves stale code, and its failures never cause an error."""

import os
import shutil
from pathlib import Path

import pytest

import nx_dcclp
from tests.support import run_python

pytestmark = pytest.mark.skipif(os.environ.get("NUMBA_DISABLE_JIT") == "1", reason="needs numba")

# Each test adds these two modules to a copy of `_kernels`. They compile quickly.
INLINE_FUNCTION = "from .jit import jit_inline\n@jit_inline\ndef factor():\n    return {}\n"
KERNEL = (
    "from .jit import Kernel\nfrom .factor import factor\n"
    "@Kernel\ndef scale(x):\n    return factor() * x\n"
)
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"


class Install:
    def __init__(self, directory):
        self.directory = directory
        self.cache = directory / "cache"
        source = Path(nx_dcclp.__file__).parent
        package = directory / "nx_dcclp"
        ignore = shutil.ignore_patterns("__pycache__")
        kernels = shutil.copytree(source / "_kernels", package / "_kernels", ignore=ignore)
        shutil.copy(source / "_config.py", package)
        (package / "__init__.py").touch()
        self.kernel = kernels / "scale.py"
        self.kernel.write_text(KERNEL)
        self.inline_function = kernels / "factor.py"
        self.inline_function.write_text(INLINE_FUNCTION.format(2))

    def run(self, setup_code="", work=1e9):
        """Return ten times the factor, and "interpreted", "compiled" or "loaded" for the kernel."""
        code = (
            "import sys; sys.modules['scipy'] = None\n"  # or numba imports its BLAS, slowly
            f"from nx_dcclp._kernels.scale import scale\n{setup_code}\n"
            f"result = scale(10, work={work})\n"
            "is_loaded = scale.is_compiled and scale._compiler.dispatcher.stats.cache_hits\n"
            "print(result, 'loaded' if is_loaded else 'compiled' if scale.is_compiled else "
            "'interpreted')"
        )
        env = {"NUMBA_CACHE_DIR": str(self.cache), "PYTHONDONTWRITEBYTECODE": "1"}
        return run_python(code, cwd=self.directory, **env).strip()

    def list_cache_files(self):
        return sorted(self.cache.rglob("*.nb?"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_change_to_an_inline_function_invalidates_the_cache(install):
    assert [install.run(), install.run()] == ["20 compiled", "20 loaded"]
    files = install.list_cache_files()
    install.inline_function.write_text(INLINE_FUNCTION.format(3))
    assert [install.run(), install.run()] == ["30 compiled", "30 loaded"]
    assert install.list_cache_files() == files


def test_process_running_during_an_upgrade_saves_no_stale_code(install):
    upgrade = f"open({str(install.inline_function)!r}, 'w').write({INLINE_FUNCTION.format(3)!r})"
    assert [install.run(upgrade), install.run()] == ["20 compiled", "30 compiled"]


def test_corrupt_cache_is_rebuilt(install):
    def flip_a_bit(data):
        return data[:1000] + bytes(byte ^ 1 for byte in data[1000:1001]) + data[1001:]

    install.run()
    for corrupt in (lambda data: data[: len(data) // 2]), (lambda data: b""), flip_a_bit:
        for file in install.list_cache_files():
            file.write_bytes(corrupt(file.read_bytes()))
        assert install.run() == "20 compiled"
    assert install.run() == "20 loaded"


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_full_disk_causes_recompilation_without_error(install):
    assert [install.run(FULL_DISK), install.run()] == ["20 compiled", "20 compiled"]
    install.inline_function.write_text(INLINE_FUNCTION.format(3))
    assert [install.run(FULL_DISK), install.run()] == ["30 compiled", "30 compiled"]


def test_deferred_kernel_is_interpreted_unless_it_is_hot_or_cached(install):
    install.kernel.write_text(KERNEL.replace("Kernel", "DeferredKernel"))
    assert install.run(work=1e6) == "20 interpreted"
    assert install.run("[scale(1, work=1e6) for _ in range(8)]", work=1e6) == "20 compiled"
    assert install.run(work=1e6) == "20 loaded"
    install.inline_function.write_text(INLINE_FUNCTION.format(3))
    assert install.run(work=1e6) == "30 interpreted"
    assert install.run("scale(1, work=6e6)", work=6e6) == "30 compiled"
