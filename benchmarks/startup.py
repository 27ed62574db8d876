"""Time whole processes with an empty kernel cache, against one that compiles nothing."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from .data import print_heading, print_row

CHECKOUT = Path(__file__).parents[1]
REFERENCE_JOB = "top_links(nx.karate_club_graph(), 3)"
# Each job, and the highest accepted ratio of its time to that of the reference job.
JOBS = {
    "top_links(nx.powerlaw_cluster_graph(3000, 4, 0.3, 1), 3)": 10,
    "top_links(nx.path_graph(300), 10)": 10,
    "top_links(nx.powerlaw_cluster_graph(30000, 4, 0.3, 1), 100)": None,
    "top_links(nx.les_miserables_graph(), 10, 'learned', seed=0)": 3,
    "top_links(nx.powerlaw_cluster_graph(20000, 4, 0.3, 1), 10, 'learned', seed=0)": 18,
}


def time_process(job, checkout, cache_directory):
    """Return the seconds that a new process takes to run `job` with the package in `checkout`."""
    code = f"import networkx as nx; from nx_dcclp import top_links; {job}"
    environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
    start = perf_counter()
    subprocess.run([sys.executable, "-c", code], cwd=checkout, env=environment, check=True)
    return perf_counter() - start


def time_first_and_second_run(job, checkout):
    with TemporaryDirectory() as cache_directory:
        return [time_process(job, checkout, cache_directory) for _ in range(2)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--baseline",
        type=Path,
        help="another checkout, which runs the reference job and is timed beside this one",
    )
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    args = parser.parse_args()

    checkouts = {"this": CHECKOUT} | ({"baseline": args.baseline} if args.baseline else {})
    reference_times = []
    times = {(job, name): [] for job in JOBS for name in checkouts}
    for _ in range(args.repeats):  # interleaved, so that a change of load affects all rows
        for job, name in times:
            reference_times += time_first_and_second_run(REFERENCE_JOB, args.baseline or CHECKOUT)
            times[job, name].append(time_first_and_second_run(job, checkouts[name]))

    reference_seconds = median(reference_times)
    print(f"{REFERENCE_JOB}: {reference_seconds:.2f} s")
    print_heading("job", "checkout", "first run, s", "second run, s", "first / reference", "target")
    for (job, name), runs in times.items():
        first, second = map(median, zip(*runs))
        ratio = first / reference_seconds
        target = ""
        if name == "this" and JOBS[job] is not None:
            target = f"{JOBS[job]}x" + (" MISSED" if ratio > JOBS[job] else "")
        print_row(job, name, f"{first:.2f}", f"{second:.2f}", f"{ratio:.1f}x", target)


if __name__ == "__main__":
    main()
