"""Imports, threads, fork, read-only installs and Ctrl-C."""

import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

import nx_dcclp
from nx_dcclp import Predictor, dcclp_index, evaluate, top_links
from nx_dcclp._validation import import_extra
from tests.support import run_python

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
G = nx.powerlaw_cluster_graph(1500, 4, 0.3, seed=1)
GRAPH_SETUP_CODE = (
    "import networkx as nx, nx_dcclp\nG = nx.powerlaw_cluster_graph(1500, 4, 0.3, seed=1)\n"
)


def run_queries(**workers):
    small = G.subgraph(range(300))
    return (
        top_links(G, 30, **workers),
        top_links(G, 2, per_node=True, **workers),
        top_links(small, 30, "katz", **workers),
        list(dcclp_index(small, **workers)),
        list(dcclp_index(G, G.edges, **workers)),
        evaluate(small, ["dcclp", "l3"], runs=2, seed=0, **workers).to_records(),
    )


def test_tiny_job_imports_neither_numba_nor_scipy_and_gives_the_same_bits():
    output = run_python(
        "import sys, networkx as nx, nx_dcclp\n"
        "G = nx.karate_club_graph()\n"
        "print((list(nx_dcclp.dcclp_index(G)), nx_dcclp.top_links(G, 20)))\n"
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    karate = nx.karate_club_graph()
    assert output.strip() == repr((list(dcclp_index(karate)), top_links(karate, 20)))


def test_results_do_not_depend_on_the_process_or_its_hash_seed():
    code = (
        "import networkx as nx, nx_dcclp as d\n"
        "G = nx.florentine_families_graph()\n"
        "print(list(d.dcclp_index(G)), d.top_links(G, 3, 'cn', sources=set(G), per_node=True))\n"
        "print(d.split_edges(G, seed=1, keep_connected=True)[1], d.tune_dcclp(G, seed=1).params)\n"
        "print(d.evaluate(G, ['ra', 'dcclp'], seed=1, runs=2).to_records())"
    )
    assert run_python(code, PYTHONHASHSEED="1") == run_python(code, PYTHONHASHSEED="2")


def test_results_are_independent_of_thread_count():
    assert run_queries(n_jobs=1) == run_queries(n_jobs=2) == run_queries(n_jobs=5)


def test_threads_sharing_a_predictor_get_the_serial_results():
    def run_query(predictor, i):
        return predictor.top(5, sources=range(i, 1500, 50)), predictor.explain(i, 1499)

    shared = Predictor(G)
    with ThreadPoolExecutor(6) as threads:
        actual = list(threads.map(run_query, [shared] * 12, range(12)))
    assert actual == [run_query(Predictor(G), i) for i in range(12)]


@needs_posix
def test_queries_and_iterators_work_after_fork():
    code = GRAPH_SETUP_CODE + (
        "import os, signal\n"
        "before, links = nx_dcclp.top_links(G, 5, n_jobs=2), nx_dcclp.dcclp_index(G, n_jobs=2)\n"
        "next(links)\n"
        "if not os.fork():\n"
        "    signal.alarm(60)\n"
        "    print(nx_dcclp.top_links(G, 5, n_jobs=2) == before, 1 + sum(1 for _ in links))\n"
        "else:\n"
        "    os.wait()"
    )
    assert run_python(code).split() == ["True", str(1500 * 1499 // 2 - G.number_of_edges())]


@needs_posix
def test_read_only_install_works_without_a_cache_directory(tmp_path):
    # A file where each cache directory would go blocks writing even for root.
    source = os.path.dirname(nx_dcclp.__file__)
    copy = shutil.copytree(source, tmp_path / "nx_dcclp", ignore=shutil.ignore_patterns("__pyc*"))
    (copy / "_kernels" / "__pycache__").touch()
    code = GRAPH_SETUP_CODE + "print(nx_dcclp.__file__, list(nx_dcclp.cclp_index(G))[9])"
    unwritable_paths = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], "/dev/null/none"
    )
    output = run_python(code, cwd=tmp_path, **unwritable_paths)
    assert output.strip() == f"{copy / '__init__.py'} {list(nx_dcclp.cclp_index(G))[9]}"


# Each solve starts only after the main thread has handled SIGINT. The signal is sent repeatedly,
# because Python does not notice one that arrives just before a thread blocks on a lock.
CTRL_C_CODE = """
import atexit, signal, threading
from concurrent.futures import CancelledError
from contextlib import suppress
from nx_dcclp._indices.walks import WalkSumModel

compute_walk_sums = WalkSumModel.compute_walk_sums
is_interrupted = threading.Event()
outcomes = []

def interrupt_once(*_):
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt

def solve_after_interrupt(*args):
    while not is_interrupted.wait(timeout=0.05):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    try:
        walk_sums = compute_walk_sums(*args)
    except CancelledError:
        outcomes.append("cancelled")
        raise
    outcomes.append("solved")
    return walk_sums

signal.signal(signal.SIGINT, interrupt_once)
WalkSumModel.compute_walk_sums = solve_after_interrupt
with suppress(KeyboardInterrupt):
    nx_dcclp.top_links(G, 5, "katz", n_jobs=2)
is_interrupted.set()
atexit.register(lambda: print(*outcomes))  # runs after the threads have exited
"""


@needs_posix
def test_ctrl_c_cancels_running_and_pending_blocks():
    assert run_python(GRAPH_SETUP_CODE + CTRL_C_CODE) in ("cancelled\n", "cancelled cancelled\n")


def test_import_error_names_the_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="'pandas' extra"):
        import_extra("pandas", "pandas")


def test_no_thread_outlives_a_call():
    top_links(G, 5, per_node=True, n_jobs=3)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("nx-dcclp")]
