"""Dask clusters give the same results, and keep no plugins or tasks afterward."""

import copy
import gc
import os
import pickle
import time

import numpy as np
import pytest

from nx_dcclp import Edges, Predictor, dcclp_index, evaluate, top_links
from tests.kinds import RICH_GRAPH_OPTIONS
from tests.support import run_python
from tests.test_parallel import GRAPH_SETUP_CODE, G, run_queries

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


def list_plugins(client):
    """Return the names of this package's plugins, on the scheduler and on the workers."""
    scheduler = client.cluster.scheduler
    on_workers = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    names = set().union(scheduler.plugins.copy(), scheduler.worker_plugins.copy(), *on_workers)
    return {name for name in names if "dcclp" in name}


def list_broadcast_plugins(client):
    registered = client.cluster.scheduler.worker_plugins
    return {name for name in list_plugins(client) if name in registered and client.id in name}


def wait_until(condition):
    for _ in range(200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_cluster_matches_single_thread(client, set_thresholds):
    set_thresholds(min_cluster_work=0)
    assert run_queries(client=client) == run_queries(n_jobs=1)


@pytest.mark.parametrize(
    ("options", "budget_factor"),
    [*((options, 1) for options in RICH_GRAPH_OPTIONS), (RICH_GRAPH_OPTIONS[0], 0)],
)
def test_learned_per_node_top_k_matches_single_thread(
    options, budget_factor, client, set_thresholds
):
    set_thresholds(max_split_count=2, max_window_count=1, max_training_steps=100)
    set_thresholds(min_cluster_work=0, max_dense_node_count=0, budget_factor=budget_factor)
    local, remote = (
        Predictor(Edges(**options), n_jobs=1),
        Predictor(Edges(**options), client=client),
    )
    for exact_pairs in 10**6, 0:
        set_thresholds(max_exact_pairs=exact_pairs)
        assert remote.top(3, per_node=True) == local.top(3, per_node=True) != []
    assert list_broadcast_plugins(client)


def test_copy_shares_the_client_and_pickle_drops_it(client):
    predictor = Predictor(G, "ra", client=client)
    copied = copy.deepcopy(predictor)
    unpickled = pickle.loads(pickle.dumps(predictor))
    assert copied.top(3) == unpickled.top(3) == predictor.top(3)
    assert copied._model.scorer.workers.client is client
    assert unpickled._model.scorer.workers.client is None


def test_graph_is_broadcast_once_and_small_jobs_run_locally(client, set_thresholds):
    before, predictor = list_broadcast_plugins(client), Predictor(G, "ra", client=client)
    predictor.top(3)
    assert list_broadcast_plugins(client) <= before
    set_thresholds(min_cluster_work=0)
    predictor.top(3)
    graph = list_broadcast_plugins(client) - before
    predictor.top(3, per_node=True)
    assert len(graph) == 1 and list_broadcast_plugins(client) - before == graph


def test_job_survives_worker_killed_during_blocks(client, monkeypatch, set_thresholds):
    set_thresholds(min_cluster_work=0, max_block_work=2e5)
    pids, submit, submitted = set(client.run(os.getpid).values()), client.submit, []

    def submit_then_kill(*args, **kwargs):
        submitted.append(submit(*args, **kwargs))
        if len(submitted) == 8:
            os.kill(min(pids), 9)
        return submitted[-1]

    monkeypatch.setattr(client, "submit", submit_then_kill)
    actual = top_links(G, 5, per_node=True, client=client)
    assert len(submitted) > 12
    assert actual == top_links(G, 5, per_node=True)
    client.wait_for_workers(2, timeout=60)
    assert set(client.run(os.getpid).values()) != pids


def test_job_survives_worker_killed_during_broadcast(client, monkeypatch, set_thresholds):
    set_thresholds(min_cluster_work=0)
    pids, register = set(client.run(os.getpid).values()), client.register_plugin

    def kill_then_register(*args, **kwargs):
        monkeypatch.setattr(client, "register_plugin", register)
        os.kill(min(pids), 9)
        return register(*args, **kwargs)

    monkeypatch.setattr(client, "register_plugin", kill_then_register)
    assert top_links(G, 5, "ra", client=client) == top_links(G, 5, "ra")
    client.wait_for_workers(2, timeout=60)
    assert set(client.run(os.getpid).values()) != pids


def test_client_of_wrong_type_raises_type_error():
    with pytest.raises(TypeError, match="Client"):
        top_links(G, 1, client="tcp://scheduler")


@pytest.mark.parametrize("outcome", ["completed", "partly consumed", "error"])
def test_plugins_and_tasks_are_removed_when_client_closes(
    cluster, client, monkeypatch, set_thresholds, outcome
):
    set_thresholds(min_cluster_work=0)
    with distributed.Client(cluster) as other_client:
        if outcome == "completed":
            retained = Predictor(G, client=other_client)
            retained.top(3, per_node=True)
        elif outcome == "partly consumed":
            retained = dcclp_index(G, client=other_client)
            next(retained)
        else:
            monkeypatch.setattr(other_client, "submit", lambda *args, **kwargs: 1 / 0)
            with pytest.raises(ZeroDivisionError) as retained:
                top_links(G, 3, client=other_client)
        assert list_plugins(client)
    assert wait_until(lambda: not list_plugins(client) and not cluster.scheduler.tasks)


def test_plugins_are_removed_when_client_is_killed(cluster, client):
    code = GRAPH_SETUP_CODE + (
        "import distributed, os, sys\n"
        "from nx_dcclp._config import thresholds\n"
        "thresholds.min_cluster_work = 0\n"
        "predictor = nx_dcclp.Predictor(G, 'ra', client=distributed.Client(sys.argv[1]))\n"
        "predictor.top(3)\n"
        "os._exit(0)"
    )
    run_python(code, cluster.scheduler_address)
    assert wait_until(lambda: not list_plugins(client))


def test_graph_plugin_lives_until_predictor_is_collected(cluster, client, set_thresholds):
    set_thresholds(min_cluster_work=0)
    predictor = Predictor(G, "ra", client=client)
    expected, graph = predictor.top(3), list_broadcast_plugins(client)
    with distributed.Client(cluster) as other_client:
        top_links(G, 3, "ra", client=other_client)
    assert wait_until(lambda: not any(other_client.id in name for name in list_plugins(client)))
    assert list_broadcast_plugins(client) == graph
    client.unregister_worker_plugin(*graph)  # as when the client is briefly disconnected
    assert predictor.top(3) == expected
    del predictor
    gc.collect()
    assert wait_until(lambda: not list_broadcast_plugins(client))


@pytest.mark.parametrize(
    ("options", "indices"),
    [
        ({"directed": True, "weight": 2}, ["ra", "l3", "katz", "pagerank", "ease"]),
        ({"two_mode": True, "weight": 2}, ["dcclp", "pagerank", "ease"]),
        ({"time": 2}, ["ra", "dcclp_tuned"]),
    ],
)
def test_results_are_independent_of_workers_for_every_graph_kind(
    options, indices, client, set_thresholds
):
    set_thresholds(min_cluster_work=0, min_threaded_work=1)
    edges = Edges(np.random.default_rng(0).integers(1, 90, (600, 3)), **options)

    def compute_results(**workers):
        lists = [top_links(edges, 2, i, per_node=True, **workers) for i in indices if "_" not in i]
        if "ease" in indices:  # the last list, whose last bits depend on the threads of BLAS
            lists[-1] = [(u, v, round(score, 9)) for u, v, score in lists[-1]]
        evaluation = evaluate(edges, indices[:2], runs=1, per_node=True, k=3, seed=0, **workers)
        return lists, evaluation.to_records()

    assert compute_results(client=client) == compute_results(n_jobs=1) == compute_results(n_jobs=3)
