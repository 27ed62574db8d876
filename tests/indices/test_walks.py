"""How Katz, PageRank and EASE are computed: the optimizations preserve bits and accuracy."""

import math

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

from nx_dcclp import Edges, Predictor
from nx_dcclp._data.graph import Graph
from nx_dcclp._data.spectrum import compute_spectral_radius
from nx_dcclp._indices import ease, pagerank, walks
from tests.support import find_top_by_brute_force


def make_clustered_graph(n=400):
    return nx.powerlaw_cluster_graph(n, 3, 0.5, seed=1)


def list_source_pairs(sources, n):
    return np.array([(u, v) for u in sources for v in range(n) if u != v])


def compute_exact_pagerank(G, alpha=0.85):
    A = nx.to_numpy_array(G)
    ranks = (1 - alpha) * np.linalg.inv(np.eye(len(A)) - alpha * A / A.sum(axis=1)[:, None])
    return ranks + ranks.T


@pytest.fixture
def solved_sources(monkeypatch):
    """Provide a list that receives the sources of each solve."""
    recorded = []
    compute_walk_sums = walks.WalkSumModel.compute_walk_sums

    def record_sources(self, g, sources):
        recorded.extend(sources.tolist())
        return compute_walk_sums(self, g, sources)

    monkeypatch.setattr(walks.WalkSumModel, "compute_walk_sums", record_sources)
    return recorded


@pytest.mark.parametrize("alpha", [0.3, 0.85, 0.99])
def test_pagerank_l1_error_of_a_source_is_below_1e_9(alpha):
    G = make_clustered_graph()
    pairs = list_source_pairs([0, 200, 399], 400)
    actual = Predictor(G, "pagerank", alpha=alpha).score(pairs)
    errors = np.abs(actual - compute_exact_pagerank(G, alpha)[tuple(pairs.T)])
    assert errors.reshape(3, -1).sum(axis=1).max() < 1e-9


def test_pagerank_of_few_sources_solves_for_few_other_nodes(solved_sources):
    predictor = Predictor(make_clustered_graph(), "pagerank")
    sources = range(384, 400)
    predictor.score(list_source_pairs(sources, 400)[:, ::-1])
    predictor.top(10, sources=sources, per_node=True)
    assert 32 <= len(solved_sources) < 64


def test_directed_top_k_solves_once_for_each_source(solved_sources):
    Predictor(make_clustered_graph(40).to_directed(), "pagerank").top(
        3, sources=[5, 6], per_node=True
    )
    assert solved_sources == [5, 6]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("spacing_coefficient", "max_differing"), [(2.0**-34, 2), (2.0**-46, 700)])
def test_pagerank_from_either_endpoint_differs_by_at_most_one_grid_step(
    weighted, spacing_coefficient, max_differing, monkeypatch
):
    """The finer grid puts more of the 7,140 pairs near a rounding boundary."""
    monkeypatch.setattr(pagerank, "_MAX_SPACING_COEFFICIENT", spacing_coefficient)
    G = make_clustered_graph(120)
    weights = np.random.default_rng(0).lognormal(size=G.size())
    nx.set_edge_attributes(G, dict(zip(G.edges, weights)), "weight")
    predictor = Predictor(Edges(G, weight=weighted), "pagerank")
    scores = np.zeros((120, 120))
    for u in range(120):
        scores[u, np.arange(120) != u] = predictor.score(list_source_pairs([u], 120))
    max_spacings = spacing_coefficient * np.sqrt(np.maximum(scores, scores.T))
    assert (np.abs(scores - scores.T) <= max_spacings).all()
    assert np.count_nonzero(scores > scores.T) <= max_differing
    assert all(scores[u, v] == score for u, v, score in predictor.top(20, per_node=True))


def test_pagerank_ties_automorphic_nodes():
    G = nx.wheel_graph(60)
    actual = Predictor(G, "pagerank").top(5, per_node=True)
    assert actual == find_top_by_brute_force(G, 5, "pagerank", per_node=True)
    assert len({score for *_, score in actual}) == 3


def test_pagerank_has_six_digits_for_distant_pairs():
    # Far from the ends of a path, each step multiplies the score by the same ratio.
    actual = Predictor(nx.path_graph(900), "pagerank").score(
        [(800, v) for v in range(700, 150, -1)]
    )
    assert 0 < actual[-1] < 1e-160
    assert_allclose(actual[1:] / actual[:-1], (1 - math.sqrt(1 - 0.85**2)) / 0.85, 1e-6)


def test_pagerank_restarts_if_over_relaxation_diverges():
    G = make_clustered_graph(60)
    scorer = Predictor(G, "pagerank")._model.scorer
    settings = scorer.walk_model.settings._replace(relaxation_factor=2.1)
    model = scorer.walk_model._replace(settings=settings, max_relaxed_sweeps=300)
    x, y = list_source_pairs([3, 50], 60).T.astype(np.uint32, order="C")
    assert_allclose(model.score(scorer.adjacency, x, y), compute_exact_pagerank(G)[x, y], 1e-12)


@pytest.mark.parametrize(("index", "params"), [("pagerank", {}), ("katz", {"beta": 0.3})])
def test_directed_walk_sums_are_exact_and_independent_of_batching(index, params, set_thresholds):
    G = nx.gnm_random_graph(300, 480, seed=2, directed=True)
    G.add_edges_from([(v, u) for u, v in list(G.edges)[::25]])
    predictor = Predictor(G, index, **params)
    pairs = list_source_pairs(range(20), 300)
    assert len(predictor._model.scorer.walk_model.settings.component_offsets) > 4
    actual = predictor.score(pairs).reshape(20, -1)
    A = nx.to_numpy_array(G)
    step = 0.3 * A if params else 0.85 * A / np.maximum(A.sum(axis=1), 1)[:, None]
    exact = np.linalg.inv(np.eye(300) - step)
    exact /= 1 if params else exact.sum(axis=1)[:, None]
    assert_allclose(actual.ravel(), exact[tuple(pairs.T)], 1e-11, 1e-15)
    set_thresholds(max_block_work=1)
    for u in range(20):
        assert predictor.score(list_source_pairs([u], 300)).tolist() == actual[u].tolist()


def test_katz_sums_all_chunks_of_a_hub():
    actual = Predictor(nx.star_graph(2000), "katz", beta=0.02).score([(1, 2)])
    assert actual == pytest.approx(0.02**2 / (1 - 2000 * 0.02**2), rel=1e-12)


@pytest.mark.parametrize(
    ("G", "radius", "error"),
    [
        (nx.star_graph(900), 30, 1e-11),
        (nx.wheel_graph(901), 1 + math.sqrt(901), 1e-11),
        (nx.complete_graph(9), 8, 0),
        (nx.disjoint_union(nx.cycle_graph(3000), nx.star_graph(5)), math.sqrt(5), 1e-11),
        (nx.path_graph(300), 2 * math.cos(math.pi / 301), 1e-11),
        (nx.path_graph(4000), 2 * math.cos(math.pi / 4001), 1e-6),
    ],
)
def test_spectral_radius_equals_closed_form(G, radius, error):
    assert compute_spectral_radius(Graph.from_data(G)) == pytest.approx(radius, rel=error, abs=0)


@pytest.mark.parametrize("kind", ["plain", "directed", "few left", "few right"])
def test_ease_rows_have_the_bits_of_single_pairs(kind, monkeypatch):
    sides = {"few left": (40, 70), "few right": (70, 40)}.get(kind)
    G = nx.gnm_random_graph(110, 400, seed=0, directed=kind == "directed")
    G = nx.bipartite.gnmk_random_graph(*sides, 400, seed=0) if sides else G
    predictor = Predictor(G, "ease", penalty=3)
    calls = []
    score_by_rows = ease.EaseModel._score_by_rows
    monkeypatch.setattr(
        ease.EaseModel, "_score_by_rows", lambda *a: calls.append(score_by_rows(*a))
    )
    actual = predictor.top(3, per_node=True)
    assert calls and len(actual) > 100
    calls.clear()
    assert [predictor.score([(u, v)])[0] for u, v, _ in actual] == [score for *_, score in actual]
    assert not calls
