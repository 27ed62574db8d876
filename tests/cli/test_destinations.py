"""Files, descriptors, pipes and signals: a command loses no data and leaves no partial file."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from nx_dcclp._cli import commands, delimited, streams
from tests.cli.support import PREDICT, PREDICT_OUTPUT

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")
OLD_TEXT = "old\n"


@pytest.fixture(autouse=True)
def write_old_file(use_temporary_directory, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    Path("old").write_text(OLD_TEXT)


def assert_directory_unchanged():
    assert sorted(os.listdir()) == ["old", "path.csv"]
    assert Path("old").read_text() == OLD_TEXT


def run_shell(script):
    """Return the status, stdout and stderr of a script, in which `predict` runs `PREDICT`."""
    script = f'predict() {{ {shlex.quote(sys.executable)} -m nx_dcclp {PREDICT} "$@"; }}; {script}'
    process = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    return process.returncode, process.stdout, process.stderr


@pytest.mark.parametrize(
    "line",
    [
        "predict path.csv -o path.csv",
        "predict path.csv -o ./hard_link",
        "predict path.csv --features old -o old",
        "predict path.csv --sources-from old -o old",
        "predict path.csv --exclude old -o old",
        "score karate path.csv -o hard_link",
        "fit path.csv -o hard_link",
        "evaluate karate --test-edges old -o old",
        "predict path.csv --csv -o new.png --plot ./new.png",
    ],
)
def test_output_cannot_be_an_input_or_another_output(run_command, line):
    if "--plot" in line:
        pytest.importorskip("matplotlib")
    os.link("path.csv", "hard_link")
    assert "already reads or writes it" in run_command(line, status=1).err


def test_keyboard_interrupt_keeps_the_old_file(run_command, monkeypatch):
    def raise_interrupt(value):
        raise KeyboardInterrupt

    monkeypatch.setattr(delimited, "escape_formula", raise_interrupt)
    run_command(f"{PREDICT} -o old", status=130)
    assert_directory_unchanged()


def test_no_temporary_file_or_signal_handler_exists_during_computation(run_command, monkeypatch):
    """Then even SIGKILL leaves no file, and SIGTERM ends the process inside compiled code."""
    build_predictor = commands.build_predictor
    expected_handler = signal.getsignal(signal.SIGTERM)

    def check_and_build(*args):
        assert_directory_unchanged()
        assert signal.getsignal(signal.SIGTERM) == expected_handler
        return build_predictor(*args)

    monkeypatch.setattr(commands, "build_predictor", check_and_build)
    run_command(f"{PREDICT} -o old")
    assert Path("old").read_text() == PREDICT_OUTPUT


@requires_linux
def test_symlink_and_file_mode_are_preserved(run_command):
    Path("old").chmod(0o600)
    Path("link").symlink_to("old")
    run_command(f"{PREDICT} -o link")
    assert Path("link").is_symlink()
    assert Path("old").read_text() == PREDICT_OUTPUT
    assert Path("old").stat().st_mode & 0o777 == 0o600


@requires_linux
@pytest.mark.parametrize("path", ["/dev/fd/{}", "/proc/self/fd/{}", "link", "descriptors/{}"])
def test_descriptor_shares_its_offset_with_other_writers(run_command, path):
    with open("log", "wb", buffering=0) as file:
        Path("descriptors").symlink_to("/dev/fd")
        Path("inner_link").symlink_to(f"/dev/fd/{file.fileno()}")
        Path("link").symlink_to("inner_link")
        file.write(b"before\n")
        run_command(f"{PREDICT} -o {path.format(file.fileno())}")
        file.write(b"after\n")
    assert Path("log").read_text() == f"before\n{PREDICT_OUTPUT}after\n"


@requires_linux
def test_descriptor_of_another_process_is_appended_to(run_command):
    with (
        open("old", "a") as file,
        subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=file) as cat,
    ):
        run_command(f"{PREDICT} -o /proc/{cat.pid}/fd/1")
    assert Path("old").read_text() == OLD_TEXT + PREDICT_OUTPUT


@requires_linux
def test_terminal_device_gets_a_table(run_command):
    controller, terminal = os.openpty()
    with open(controller, "rb", buffering=0) as reader, open(terminal, "wb"):
        run_command(f"{PREDICT} -o /dev/fd/{terminal}")
        assert reader.readline() == b"source  target  score\r\n"


@requires_linux
@pytest.mark.parametrize(
    ("target", "mode", "message"),
    [("old", "rb", "Bad file descriptor"), ("/dev/full", "wb", "No space left on device")],
)
def test_unwritable_descriptor_gives_one_line(run_command, target, mode, message):
    with open(target, mode) as file:
        path = f"/dev/fd/{file.fileno()}"
        err = run_command(f"{PREDICT} -o {path}", status=1).err
    assert err == f"nx-dcclp: error: {path}: {message}\n"
    assert_directory_unchanged()


@requires_linux
def test_broken_pipe_does_not_discard_the_plot(run_command):
    pytest.importorskip("matplotlib")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb"):
        assert run_command(f"{PREDICT} -o /dev/fd/{writer} --plot links.png", status=141).err == ""
    assert Path("links.png").read_bytes().endswith(b"IEND\xaeB`\x82")


@requires_linux
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("predict >&-", "standard output: is closed"),
        ("predict -o /dev/stdout >&-", "/dev/stdout: Bad file descriptor"),
        ("predict > /dev/full", "standard output: No space left on device"),
        ("ulimit -f 0; predict -o old", "old: File too large"),
        ("ulimit -f 0; predict -o new.parquet", "new.parquet: File too large"),
    ],
)
def test_write_error_gives_one_line(script, message):
    assert run_shell(script) == (1, "", f"nx-dcclp: error: {message}\n")
    assert_directory_unchanged()


@requires_linux
def test_file_output_needs_no_standard_stream():
    assert run_shell("predict -o old <&- >&- 2>&-") == (0, "", "")
    assert Path("old").read_text() == PREDICT_OUTPUT


@requires_linux
def test_no_file_gets_the_descriptor_of_a_closed_standard_stream():
    saved_stdin = os.dup(0)
    os.close(0)
    try:
        with streams.guard_standard_streams(), open("old") as file:
            assert file.fileno() > 2
    finally:
        os.dup2(saved_stdin, 0)
        os.close(saved_stdin)


@requires_linux
def test_exit_status_does_not_depend_on_stderr():
    assert run_shell("predict --unknown 2> /dev/full") == (2, "", "")


@pytest.mark.parametrize("is_closed", [False, True])
def test_results_do_not_depend_on_stderr(run_command, monkeypatch, is_closed):
    def raise_os_error(text):
        raise OSError

    if is_closed:
        monkeypatch.setattr(sys, "stderr", None)
    else:
        monkeypatch.setattr(sys.stderr, "write", raise_os_error)
    assert run_command("predict path.csv -i cn").out == PREDICT_OUTPUT


def run_with_signal_during_write(name, setup, *arguments):
    """Run `PREDICT` in a process that executes `setup`, and raises the signal `name` in a write."""
    code = f"""
import atexit, signal
from nx_dcclp._cli import delimited, main

{setup}
delimited.escape_formula = lambda value: signal.raise_signal(signal.{name}) or value
main()
"""
    command = [sys.executable, "-c", code, *PREDICT.split(), "-o", "old", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@requires_linux
def test_termination_signal_removes_all_temporary_files():
    pytest.importorskip("matplotlib")
    process = run_with_signal_during_write("SIGTERM", "", "--plot", "links.svg")
    assert process.returncode == -signal.SIGTERM
    assert_directory_unchanged()


@requires_linux
def test_second_sigint_gives_no_traceback():
    setup = "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    setup += "atexit.register(signal.raise_signal, signal.SIGINT)"
    process = run_with_signal_during_write("SIGINT", setup)
    assert process.stderr.strip() == "nx-dcclp: error: interrupted"
    assert_directory_unchanged()


@requires_linux
@pytest.mark.parametrize("is_ignored", [False, True])
def test_sighup_ends_the_command_unless_ignored(run_command, monkeypatch, is_ignored):
    def raise_sighup(value):
        signal.raise_signal(signal.SIGHUP)
        return value

    monkeypatch.setattr(delimited, "escape_formula", raise_sighup)
    handler = signal.SIG_IGN if is_ignored else lambda number, frame: None
    previous_handler = signal.signal(signal.SIGHUP, handler)
    try:
        run_command(f"{PREDICT} -o old", status=0 if is_ignored else 128 + signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, previous_handler)
    assert sorted(os.listdir()) == ["old", "path.csv"]
    assert Path("old").read_text() == (PREDICT_OUTPUT if is_ignored else OLD_TEXT)
