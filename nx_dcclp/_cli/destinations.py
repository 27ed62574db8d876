"""Open the files and streams that a command writes.

A file is written to a temporary path in its directory, which replaces it once the whole command has
succeeded. No temporary file exists until there are results, so during the computation any signal
may end the process at once, even inside compiled code, and leave no file.
"""

import errno
import io
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import IO, Self, TextIO

from .._atomic_write import add_error_path, make_temporary_path, write_atomically
from .streams import ENCODING_ERRORS, select_encoding

type _FileIdentity = tuple[int, int] | str
type _SignalHandler = Callable[[int, FrameType | None], object] | int | None

_STDOUT_NAME = "standard output"
_DESCRIPTOR_PATH = re.compile(r"(?:/dev|/proc/(?P<pid>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MAX_SYMLINK_DEPTH = 40  # as in Linux
_TERMINATION_SIGNALS = [
    member.value
    for member in signal.Signals
    if member.name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU")
]
_BROKEN_PIPE_STATUS = 141  # 128 + SIGPIPE


class Destinations:
    """The outputs of one command. Its files are replaced when the context exits without error."""

    def __init__(self, input_paths: Iterable[str | None]) -> None:
        self._stack = ExitStack()
        self._used_files = {_identify_file(path) for path in input_paths if path}
        self._open_streams: dict[str, IO[bytes]] = {}
        self._has_broken_pipe = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        self._stack.__exit__(error_type, *details)  # type: ignore[arg-type]
        if self._has_broken_pipe and error_type is None:
            sys.exit(_BROKEN_PIPE_STATUS)

    def reserve_stdout(self) -> None:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "is closed", _STDOUT_NAME)

    def reserve_path(self, path: str) -> None:
        """Check that `path` is writable and not in use. Call it before the computation."""
        is_special_file = os.path.exists(path) and not os.path.isfile(path)
        identity = _identify_file(path)
        if not is_special_file and identity in self._used_files:
            raise ValueError(f"{path}: this command already reads or writes it; choose another")
        self._used_files.add(identity)
        with add_error_path(path):
            descriptor = _match_descriptor_path(path)
            if descriptor and descriptor["pid"] in (None, str(os.getpid())):
                # Reopened by name, the file would not share its offset with the shell.
                number = int(descriptor["number"])
                os.write(number, b"")  # fails unless it is open for writing
                self._open_streams[path] = self._stack.enter_context(open(os.dup(number), "wb"))  # noqa: SIM115
            elif descriptor or is_special_file:
                self._open_streams[path] = self._stack.enter_context(open(path, "ab"))  # noqa: SIM115
            else:
                with _reserve_temporary_path(path) as temporary_path:
                    temporary_path.touch(exist_ok=False)
                    temporary_path.unlink()

    @contextmanager
    def open_path(self, path: str) -> Iterator[IO[bytes]]:
        """Provide the file of a reserved path. Write all of it in one ``with`` block."""
        with self._handle_write_errors(path):
            if path in self._open_streams:
                with self._open_streams[path] as stream:
                    yield stream
            else:
                temporary_path = self._stack.enter_context(_reserve_temporary_path(path))
                with self._stack.enter_context(write_atomically(path, temporary_path)) as file:
                    yield file

    @contextmanager
    def open_stdout(self) -> Iterator[TextIO]:
        with self._handle_write_errors(_STDOUT_NAME):
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding=select_encoding(sys.stdout), errors=ENCODING_ERRORS)
            yield sys.stdout
            sys.stdout.flush()

    @contextmanager
    def _handle_write_errors(self, name: str) -> Iterator[None]:
        try:
            with add_error_path(name):
                yield
        except BrokenPipeError:  # as after `| head`; the other outputs are still written
            self._has_broken_pipe = True


def _identify_file(path: str) -> _FileIdentity:
    """Return a key that is equal for all names of a file: links, and spellings in another case."""
    try:
        status = os.stat(path)
    except OSError:
        status = None
    if status and status.st_ino:  # some network file systems have no inode numbers
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def _match_descriptor_path(path: str) -> re.Match[str] | None:
    """Follow symbolic links until one names a descriptor, as /dev/stdout leads to /dev/fd/1."""
    for _ in range(_MAX_SYMLINK_DEPTH):
        directory = os.path.realpath(os.path.dirname(path))
        match = _DESCRIPTOR_PATH.fullmatch(os.path.join(directory, os.path.basename(path)))
        if match or not os.path.islink(path):
            return match
        path = os.path.join(directory, os.readlink(path))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


@contextmanager
def _reserve_temporary_path(path: str) -> Iterator[Path]:
    """Provide a temporary path for `path`, whose file is removed on a termination signal."""
    temporary_path = make_temporary_path(path)
    previous_handlers: dict[int, _SignalHandler] = {}

    def remove_file_and_terminate(signal_number: int, frame: FrameType | None) -> None:
        temporary_path.unlink(missing_ok=True)
        signal.signal(signal_number, previous_handlers[signal_number])  # perhaps another file's
        signal.raise_signal(signal_number)
        sys.exit(128 + signal_number)  # the default action does not end PID 1 of a container

    if threading.current_thread() is threading.main_thread():
        for number in _TERMINATION_SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # nohup ignores SIGHUP
                previous_handlers[number] = signal.signal(number, remove_file_and_terminate)
    try:
        yield temporary_path
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
