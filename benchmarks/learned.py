"""Time the "learned" index: against implicit's ALS, on large graphs, and loaded from a file."""

from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from nx_dcclp import Edges, Predictor
from nx_dcclp._parallel import Workers

from .data import build_power_law_graph, print_heading, print_row
from .timing import (
    Peer,
    compare_with_peers,
    mark_missed_target,
    measure_job,
    print_comparison_heading,
)

ALS_PARAMETER_NAMES = ("factors", "regularization", "alpha")
# The best settings of a wider search on the matrix of `build_interaction_matrix`.
TUNED_ALS_SETTINGS = [(64, 100, 10), (64, 30, 5), (64, 300, 30)]
ALS_GRID = list(product((16, 64), (1, 10, 30), (1, 5)))


def build_interaction_matrix(
    user_count=100_000, item_count=20_000, edge_count=2_000_000, genre_count=50, seed=0
):
    """Return a biadjacency matrix with heavy-tailed degrees. Each user prefers three genres."""
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1, user_count)
    popularity = rng.permutation(np.arange(10, item_count + 10) ** -0.9)
    preferred_genres = rng.integers(genre_count, size=(user_count, 3))
    sample_count = int(1.4 * edge_count)
    users = rng.choice(user_count, sample_count, p=activity / activity.sum())
    genres = preferred_genres[users, rng.choice(3, sample_count, p=[0.6, 0.25, 0.15])]
    items = rng.choice(item_count, sample_count, p=popularity / popularity.sum())
    genres[rng.random(sample_count) < 0.2] = -1  # these items depend on popularity alone
    for genre in range(genre_count):
        has_genre = genres == genre
        genre_items = np.arange(genre, item_count, genre_count)
        probabilities = popularity[genre_items] / popularity[genre_items].sum()
        items[has_genre] = rng.choice(genre_items, has_genre.sum(), p=probabilities)
    pair_keys = rng.permutation(np.unique(users * item_count + items))[:edge_count]
    values = np.ones(len(pair_keys), np.float32)
    return sparse.csr_array((values, np.divmod(pair_keys, item_count)), (user_count, item_count))


def build_event_log(node_count, event_count, seed=0):
    """Return rows (source, target, time) with heavy-tailed degrees.

    A fifth of the events repeat an earlier arc, and a tenth reciprocate one.
    """
    rng = np.random.default_rng(seed)
    weights = np.arange(1, node_count + 1) ** (-2 / 3)
    labels = rng.permutation(node_count)
    arcs = labels[rng.choice(node_count, (event_count, 2), p=weights / weights.sum())]
    uniform_samples = rng.random(event_count)
    earlier_events = (np.arange(event_count) * rng.random(event_count) ** 0.2).astype(int)
    is_repeated = uniform_samples < 0.2
    is_reciprocal = uniform_samples > 0.9
    arcs[is_repeated] = arcs[earlier_events[is_repeated]]
    arcs[is_reciprocal] = arcs[earlier_events[is_reciprocal], ::-1]
    return np.column_stack([arcs, np.cumsum(rng.integers(3, size=event_count))])


def _split_matrix(matrix):
    """Return 90% and 10% of the edges, as the `csr_matrix` that implicit requires."""
    endpoints = np.array(matrix.nonzero(), np.int32)
    is_test = np.random.default_rng(0).random(endpoints.shape[1]) < 0.1
    return [
        sparse.csr_matrix((np.ones(mask.sum(), np.float32), endpoints[:, mask]), matrix.shape)
        for mask in (~is_test, is_test)
    ]


def _recommend_with_als(matrix, setting):
    """Return the top 10 items of each user, as an array of shape (user_count, 10)."""
    options = dict(zip(ALS_PARAMETER_NAMES, setting))
    with threadpool_limits(1, "blas"):  # as implicit recommends
        model = AlternatingLeastSquares(
            **options, num_threads=Workers().thread_count, random_state=0
        )
        model.fit(matrix, show_progress=False)
        return model.recommend(np.arange(matrix.shape[0]), matrix, N=10)[0]


def _compute_mrr(items, test_matrix):
    """Rank each test edge among the negatives in its user's row of `items`; 0 if it is absent."""
    is_negative = test_matrix[np.arange(len(items))[:, None], items].toarray() == 0
    return (~is_negative / (1 + is_negative.cumsum(axis=1))).sum() / test_matrix.nnz


def _compare_with_als(name, matrix, settings, target_speedup, includes_search):
    """Compare with the best of `settings`, timed alone or, if `includes_search`, with the rest."""
    train_matrix, test_matrix = _split_matrix(matrix)
    Predictor(train_matrix, "learned", seed=0).top(1, sources=0)  # loads the kernels
    als_runs = [measure_job(partial(_recommend_with_als, train_matrix, s)) for s in settings]
    als_mrrs = [_compute_mrr(run.result, test_matrix) for run in als_runs]
    best_index = int(np.argmax(als_mrrs))
    peer_name = "one ALS fit"
    peer_run = als_runs[best_index]
    if includes_search:
        peer_name = f"{len(settings)} ALS fits"
        peer_run = peer_run._replace(seconds=sum(run.seconds for run in als_runs))

    print_comparison_heading()
    results = []
    compare_with_peers(
        f"fit learned and top 10 per left node, {name}",
        lambda: results.append(Predictor(train_matrix, "learned", seed=0).top(10, per_node=True)),
        {peer_name: Peer(peer_run, target_speedup)},
    )
    mrr = _compute_mrr(np.reshape([item for _, item, _ in results[0]], (-1, 10)), test_matrix)
    print_heading("graph", "MRR at 10 of learned", "of ALS", f"at {', '.join(ALS_PARAMETER_NAMES)}")
    print_row(name, f"{mrr:.4f}", f"{als_mrrs[best_index]:.4f}", settings[best_index])


def time_recommendations(networks):
    name = "100,000 users, 20,000 items, 2M links"
    matrix = build_interaction_matrix()
    _compare_with_als(name, matrix, TUNED_ALS_SETTINGS, target_speedup=1, includes_search=False)


def time_sider(networks):
    edges = np.loadtxt(networks.find_path("sider.csv.gz"), int, delimiter=",", skiprows=1)
    matrix = sparse.csr_array((np.ones(len(edges)), edges.T))
    _compare_with_als("sider", matrix, ALS_GRID, target_speedup=2, includes_search=True)


def _fit_learned(rows):
    """Read `rows` as directed and timed if they have a third column."""
    options = {"directed": True, "time": 2} if rows.shape[1] > 2 else {}
    Predictor(Edges(rows, **options), "learned", seed=0)


def time_event_logs(networks):
    small_log = build_event_log(10**5, 10**6)
    large_log = build_event_log(10**6, 10**7)
    _fit_learned(small_log)  # loads the kernels
    small, large, plain = (
        measure_job(partial(_fit_learned, rows))
        for rows in (small_log, large_log, large_log[:, :2])
    )
    print_heading("fit learned on 10M directed, timed events", "", "against", "", "factor", "limit")
    for unit, value, baseline_name, baseline, max_factor in [
        ("seconds", large.seconds, "the plain graph", plain.seconds, 3),
        ("seconds", large.seconds, "a tenth of the size", small.seconds, 12),
        ("MB", large.megabytes, "a tenth of the size", small.megabytes, 12),
    ]:
        factor = value / baseline
        limit = mark_missed_target(str(max_factor), factor > max_factor)
        print_row(unit, f"{value:.4g}", baseline_name, f"{baseline:.4g}", f"{factor:.3g}", limit)


def _run_first_queries(build_predictor, pair):
    """Return a new predictor and the results of two queries, which include any lazy work."""
    predictor = build_predictor()
    return predictor, predictor.score([pair]).tolist(), predictor.top(10, sources=[pair[0]])


def _compare_loading_with_fitting(name, read_edges, path, index="learned"):
    pair = Predictor(read_edges(), "pa").top(1)[0][:2]
    fitting = measure_job(
        partial(_run_first_queries, lambda: Predictor(read_edges(), index, seed=0), pair)
    )
    predictor, *_ = fitting.result
    predictor.save(path)
    compare_with_peers(
        f"load {index} ({path.stat().st_size / 1e6:,.1f} MB) and query, {name}",
        partial(_run_first_queries, partial(Predictor.load, path), pair),
        {"building, fitting and querying": Peer(fitting, 10)},
        lambda actual, expected: actual[1:] == expected[1:],
    )


def time_saved_models(networks):
    def bind_reader(name, **options):
        return partial(Edges, networks.find_path(name), **options)

    event_log = build_event_log(10**5, 10**6)
    readers = {
        "karate": bind_reader("karate"),
        "pb": bind_reader("pb"),
        "polblogs, directed": bind_reader("polblogs.csv.gz", directed=True),
        "sider, two-mode": bind_reader("sider.csv.gz", two_mode=True),
        "email-enron": bind_reader("email-enron"),
        "2M links, two-mode": partial(Edges, build_interaction_matrix()),
        "1M directed, timed events": partial(Edges, event_log, directed=True, time=2),
        "1M nodes, 10M edges": partial(Edges, build_power_law_graph(10**6, 10**7)),
    }
    print_comparison_heading()
    with TemporaryDirectory() as directory:
        path = Path(directory, "model")
        for name, read_edges in readers.items():
            _compare_loading_with_fitting(name, read_edges, path)
        for index in "dcclp_tuned", "ease":
            _compare_loading_with_fitting("pb", readers["pb"], path, index)


PARTS = {
    "recommend": time_recommendations,
    "sider": time_sider,
    "timed": time_event_logs,
    "saved": time_saved_models,
}
