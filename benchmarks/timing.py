"""Time a job and its peers in other libraries, check that their results agree, and print a row."""

import ctypes
import gc
import re
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from .data import print_heading, print_row

IS_LINUX = sys.platform == "linux"
# A job is repeated until it reaches either limit.
MAX_TOTAL_SECONDS = 0.3
MAX_REPEAT_COUNT = 20


class Measurement(NamedTuple):
    """A job's result, its minimum time, and the rise in resident memory during its first run."""

    result: object
    seconds: float
    megabytes: float


class Peer(NamedTuple):
    """A job of another library, or its measurement, and the speedup over it that is required."""

    job: Callable[[], object] | Measurement
    target_speedup: float


def _read_status_megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure_job(job):
    """Return the `Measurement` of ``job()``. Its memory is NaN except on Linux."""
    gc.collect()
    gc.freeze()  # so that collections during the job skip the benchmark's own graphs
    if IS_LINUX:
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak resident size
        initial_megabytes = _read_status_megabytes("VmRSS")
    times = []
    megabytes = float("nan")
    while sum(times) < MAX_TOTAL_SECONDS and len(times) < MAX_REPEAT_COUNT:
        result = None  # free the previous result outside the timed region
        start = perf_counter()
        result = job()
        times.append(perf_counter() - start)
        if IS_LINUX and len(times) == 1:
            megabytes = _read_status_megabytes("VmHWM") - initial_megabytes
    gc.unfreeze()
    return Measurement(result, min(times), megabytes)


def mark_missed_target(text, is_missed):
    return f"{text} MISSED" if is_missed else text


def print_comparison_heading():
    print_heading("work", "seconds", "MB", "peer", "seconds", "MB", "ratio", "target", "results")


def compare_with_peers(description, job, peers, results_agree=None):
    """Time `job`, and print a row for each entry of `peers`, which maps a name to a `Peer`.

    Exit unless ``results_agree(result, peer_result)``. Pass None if the peers do other work.
    """
    own = measure_job(job)
    for name, (peer_job, target_speedup) in peers.items():
        peer = measure_job(peer_job) if callable(peer_job) else peer_job
        if results_agree and not results_agree(own.result, peer.result):
            raise SystemExit(f"{description}: the result differs from that of {name}")
        speedup = peer.seconds / own.seconds
        print_row(
            *(description, f"{own.seconds:.3g}", f"{own.megabytes:.0f}"),
            *(name, f"{peer.seconds:.3g}", f"{peer.megabytes:.0f}"),
            f"{speedup:.3g}x" if speedup < 1000 else f"{speedup:.0f}x",
            mark_missed_target(f"{target_speedup:.3g}x", speedup < target_speedup),
            "agree" if results_agree else "other work",
        )
