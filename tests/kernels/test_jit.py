"""When a kernel is interpreted, and the compilation of inline functions."""

import os

import networkx as nx
import numpy as np
import pytest

import nx_dcclp
from nx_dcclp import Edges, Predictor, evaluate
from nx_dcclp._kernels.jit import Kernel, jit_inline
from tests.kinds import RICH_GRAPH_OPTIONS
from tests.support import run_python

pytestmark = pytest.mark.skipif(os.environ.get("NUMBA_DISABLE_JIT") == "1", reason="needs numba")

# Prints the result of a query, and then the names of the kernels that it compiled.
REPORT_CODE = """
import gc, networkx as nx, nx_dcclp
from nx_dcclp._kernels.jit import Kernel
print({query})
kernels = [value for value in gc.get_objects() if issubclass(type(value), Kernel)]
print(*(kernel.func.__name__ for kernel in kernels if kernel.is_compiled))
"""


def run_query(query, **env):
    result, kernel_names = run_python(REPORT_CODE.format(query=query), **env).split("\n")[:2]
    return result, kernel_names.split()


def add_one(x):
    return x + 1


@jit_inline
def subtract_integers(a, b):
    return a - b


def subtract_elements(values):
    return subtract_integers(values[0], values[1])


@pytest.mark.parametrize(
    ("work", "interpreted_seconds", "is_compiled"), [(10, 0, False), (1e6, 0, True), (10, 1, True)]
)
def test_kernel_is_compiled_for_much_work_or_after_the_time_limit(
    work, interpreted_seconds, is_compiled, set_thresholds, monkeypatch
):
    set_thresholds(max_interpreted_seconds=0.5)
    monkeypatch.setattr(Kernel, "interpreted_seconds", interpreted_seconds)
    kernel = Kernel(add_one)
    assert kernel(1, work=work) == 2
    assert kernel.is_compiled == is_compiled
    assert Kernel.interpreted_seconds > interpreted_seconds


def test_inline_function_receives_unsigned_integers_as_int64():
    assert Kernel(subtract_elements)(np.array([3, 2**32 - 1], np.uint32), work=1e9) == 4 - 2**32


@pytest.mark.parametrize(
    ("query", "kernel_name"),
    [
        ("nx_dcclp.top_links(nx.path_graph(300), 10)", "advance_bfs"),
        ("nx_dcclp.top_links(nx.cycle_graph(30), 1, 'katz', beta=0.4998)", "solve_walk_sums"),
        ("nx_dcclp.top_links(nx.path_graph(2000), 100_000, 'pa')[-1]", "search_sources"),
    ],
)
def test_long_job_on_a_small_graph_switches_to_compiled_code(query, kernel_name):
    result, kernel_names = run_query(query)
    assert kernel_name in kernel_names
    assert result == repr(eval(query, {"nx": nx, "nx_dcclp": nx_dcclp}))


@pytest.mark.parametrize("n_jobs", [1, 64])
def test_first_small_query_does_not_compile_the_search(n_jobs, tmp_path):
    query = f"nx_dcclp.top_links(nx.barabasi_albert_graph(4000, 4, 0), 3, 'lp', n_jobs={n_jobs})"
    result, kernel_names = run_query(query, NUMBA_CACHE_DIR=str(tmp_path))
    assert "search_sources" not in kernel_names
    assert result == repr(Predictor(nx.barabasi_albert_graph(4000, 4, 0), "lp").top(3))


def test_signature_key_determines_the_argument_types(monkeypatch, lower_size_thresholds):
    """A call with a key skips numba's type check, so other types would corrupt memory."""
    signatures = {}
    call = Kernel.__call__

    def record_signature(kernel, *args, work, signature_key=None):
        if signature_key is not None:
            types = kernel._get_compiler()._get_types(args)
            signatures.setdefault((kernel.func.__name__, signature_key), set()).add(types)
        return call(kernel, *args, work=work)

    monkeypatch.setattr(Kernel, "__call__", record_signature)
    for edges in [Edges(nx.karate_club_graph()), *(Edges(**o) for o in RICH_GRAPH_OPTIONS[1:3])]:
        for index in "ra", "pa", "l3", "lp" if edges.to_networkx().is_directed() else "dcclp":
            predictor = Predictor(edges, index)
            links = predictor.top(3, per_node=True)
            predictor.top(3, sources=[1, 2], exclude=links)
            predictor.top(3, targets=np.arange(30)[::2])
            predictor.explain(*links[0][:2])
            evaluate(edges, [index], runs=1, seed=0, max_pairs=50, k=2)
    kernel_names = {name for name, _ in signatures}
    assert kernel_names == {"list_common_neighbors", "score_pairs", "search_sources"}
    assert [len(types) for types in signatures.values()] == [1] * 5
