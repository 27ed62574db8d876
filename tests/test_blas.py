"""The limit on BLAS threads, also where the contexts of several threads overlap."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import networkx as nx
import pytest
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits

from nx_dcclp import Predictor
from nx_dcclp._blas import limit_blas_threads
from nx_dcclp._indices import ease


def get_thread_counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def start_with_three_threads():
    with threadpool_limits(3, "blas"):
        if get_thread_counts() != {3}:
            pytest.skip("this BLAS has no adjustable threads")
        yield


def test_limit_never_raises_the_count_and_is_restored_after_an_error():
    with limit_blas_threads(8):
        assert get_thread_counts() == {3}
    with pytest.raises(KeyError), limit_blas_threads(1):
        assert get_thread_counts() == {1}
        raise KeyError
    assert get_thread_counts() == {3}


def test_overlapping_limits_of_two_threads_end_in_any_order():
    with ThreadPoolExecutor(1) as other_thread, ExitStack() as own_stack:
        other_stack = ExitStack()
        other_thread.submit(other_stack.enter_context, limit_blas_threads(1)).result()
        assert other_thread.submit(get_thread_counts).result() == {1}
        own_stack.enter_context(limit_blas_threads(2))
        other_thread.submit(other_stack.close).result()
        assert get_thread_counts() == {2}
    assert get_thread_counts() == {3}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_n_jobs_limits_the_inversion_of_ease(n_jobs, monkeypatch):
    observed = set()

    def get_recording_functions(*args):
        factorize, invert = scipy.linalg.get_lapack_funcs(*args)

        def record_and_factorize(*args, **options):
            observed.update(get_thread_counts())
            return factorize(*args, **options)

        return record_and_factorize, invert

    monkeypatch.setattr(ease, "get_lapack_funcs", get_recording_functions)
    Predictor(nx.karate_club_graph(), "ease", penalty=1, n_jobs=n_jobs)
    assert observed == {n_jobs}
