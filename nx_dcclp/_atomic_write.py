"""Atomic file replacement: a reader sees the old content or all of the new content."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

type FilePath = str | os.PathLike[str]


def make_temporary_path(path: FilePath) -> Path:
    """Return an unused path in the directory of the file that `path` resolves to."""
    return Path(os.path.realpath(path)).with_name(f".{uuid4().hex}.part")


@contextmanager
def write_atomically(path: FilePath, temporary_path: Path) -> Iterator[IO[bytes]]:
    """Provide a new file at `temporary_path`, which replaces `path` if the block succeeds.

    The block may close the file. An existing `path` keeps its permissions, and a symbolic link
    keeps pointing to the replaced file. `temporary_path` is removed if anything fails.
    """
    try:
        with add_error_path(path):
            owner = open(temporary_path, "xb", buffering=0)  # noqa: SIM115
        with owner, open(owner.fileno(), "wb", closefd=False) as file:
            with add_error_path(path), suppress(FileNotFoundError):
                shutil.copymode(path, temporary_path)
            yield file
            with add_error_path(path):
                file.close()
                os.fsync(owner.fileno())
        with add_error_path(path):
            temporary_path.replace(os.path.realpath(path))
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def add_error_path(path: FilePath) -> Iterator[None]:
    """Re-raise an `OSError` with `path` as its file name, which is the name the user knows."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
