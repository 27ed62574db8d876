"""Candidate generators, and the top-k of a query that is too large to score exhaustively."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nx_dcclp import Edges, Predictor, evaluate
from nx_dcclp._data.graph import Graph
from nx_dcclp._learned.features.paths import list_path_generators
from nx_dcclp._learned.generators import PopularityGenerator, truncate_rows
from nx_dcclp._splitting.candidates import Candidates
from tests.kinds import RICH_GRAPH_OPTIONS, compute_dense_scores, graph_cases, make_planted_graph
from tests.learned.support import (
    LES_MISERABLES,
    PURCHASES,
    TIMED_PURCHASES,
    build_context,
    compute_log_odds,
    get_pairs,
    get_scores,
)
from tests.support import node_subsets


def draw_query(data, case, graph):
    """Draw candidates, of which a few are excluded. Return them, and their pairs."""
    sources, targets = (data.draw(node_subsets(case.G)) for _ in range(2))
    candidates = Candidates.from_query(graph, sources, targets, data.draw(st.booleans()))
    assume(len(candidates.rows) and len(candidates.columns))
    candidates = candidates.excluding(*(end[::4] for end in candidates.list_pairs(graph.out)))
    x, y = candidates.canonicalize_pairs(*candidates.list_pairs(graph.out))
    if graph.is_right_node is not None:
        crosses_partition = graph.is_right_node[x] != graph.is_right_node[y]
        x = x[crosses_partition]
        y = y[crosses_partition]
    return candidates, x, y


def assert_generates_best_pairs(generator, candidates, x, y, scores, size):
    actual = generator.generate(candidates, size, size)
    pairs = set(zip(actual.x.tolist(), actual.y.tolist()))
    assert pairs <= set(zip(x.tolist(), y.tolist()))
    is_generated = np.array([pair in pairs for pair in zip(x.tolist(), y.tolist())], bool)
    for group in [x == source for source in set(x)] if candidates.per_node else [x >= 0]:
        expected = np.sort(scores[group & (scores > 0)])[::-1][:size]
        generated = np.sort(scores[group & is_generated])[::-1][:size]
        assert_allclose(generated, expected, 1e-5)


@pytest.mark.parametrize("kind", ["one-mode", "directed", "two-mode"])
@given(data=st.data())
def test_l3_generator_is_exact_without_hubs(kind, data, lower_size_thresholds):
    case = data.draw(graph_cases(kind))
    assume(case.G.size())
    context = build_context(case.edges)
    candidates, x, y = draw_query(data, case, context.graph)
    scores = compute_dense_scores(case.G, "l3", False)
    generator = list_path_generators(context)["l3"]()
    assert_generates_best_pairs(generator, candidates, x, y, scores[x, y], 3)


@pytest.mark.parametrize("kind", ["one-mode", "directed", "two-mode"])
@given(data=st.data())
def test_popularity_generator_fills_every_list(kind, data):
    case = data.draw(graph_cases(kind))
    graph = Graph.from_data(case.edges)
    candidates, x, y = draw_query(data, case, graph)
    weights = graph.out.degree + 1
    generator = PopularityGenerator(graph, weights)
    if candidates.per_node:
        assert_generates_best_pairs(generator, candidates, x, y, weights[x] * weights[y], 3)
    else:
        assert len(generator.generate(candidates, 3, 3).x) == min(3, len(x))


def test_hub_rows_keep_their_entries_of_highest_priority(set_thresholds):
    set_thresholds(max_retrieved_row_length=2)
    rows = Graph.from_data(nx.star_graph(4)).out
    matrix = truncate_rows(rows, np.arange(1.0, 9), np.array([1, 9, 1, 1, 1]))
    assert matrix.indptr.tolist() == [0, 2, 3, 4, 5, 6]
    assert matrix.indices.tolist() == [1, 4, 0, 0, 0, 0]
    assert matrix.values.tolist() == [1, 4, 5, 6, 7, 8]


@pytest.mark.parametrize("per_node", [False, True])
def test_shortlist_is_reranked(per_node, reduce_training, set_thresholds):
    predictor = Predictor(LES_MISERABLES, "learned")
    exact = predictor.top(5, per_node=per_node)
    set_thresholds(max_exact_pairs=0, shortlist_size=300, max_shortlist_batch_pairs=900)
    actual = predictor.top(5, per_node=per_node)
    assert exact.is_exact and not actual.is_exact
    assert len(set(get_pairs(actual))) == len(exact)
    assert sum(get_scores(actual)) > 0.98 * sum(get_scores(exact))
    assert get_scores(actual) == pytest.approx(predictor.score(actual), rel=1e-9)
    assert "shortlist" in str(evaluate(LES_MISERABLES, ["learned"], runs=1, max_pairs=500, seed=0))


@pytest.mark.parametrize("signal", ["directed", "time", "words"])
def test_families_add_generators_that_paths_lack(signal, set_thresholds):
    set_thresholds(max_split_count=6, max_training_steps=400)
    predictor = Predictor(make_planted_graph(signal)[0])
    exact = set(get_pairs(predictor.top(40)))
    set_thresholds(max_exact_pairs=0, shortlist_size=1000)
    recalled_count = len(exact & set(get_pairs(predictor.top(40))))
    generators = predictor._model.scorer.shortlist.generators
    for name in generators.keys() - {"l3", "resource_allocation", "popularity"}:
        del generators[name]
    assert recalled_count >= max(28, len(exact & set(get_pairs(predictor.top(40)))) + 8)


@pytest.mark.parametrize("edges", [PURCHASES, TIMED_PURCHASES])
def test_latent_factors_and_item_knn_find_the_best_pairs(edges, reduce_training, set_thresholds):
    set_thresholds(budget_factor=0, max_training_steps=300)
    predictor = Predictor(edges)
    queries = [{}, {"per_node": True}, {"sources": [0, 400, 401], "per_node": True}]
    queries += [{"exclude": predictor.top(60, sources=3), "sources": 3}]
    queries += [{"sources": range(50), "targets": range(400, 500, 3)}]
    expected = [set(get_pairs(predictor.top(5, **query))) for query in queries]
    set_thresholds(max_exact_pairs=0, shortlist_size=1000)
    for query, exact in zip(queries, expected):
        assert len(exact & set(get_pairs(predictor.top(5, **query)))) >= 0.8 * len(exact)
    explanation = predictor.explain(*predictor.top(1)[0][:2])
    assert {"similar nodes", "3-paths"} <= set(explanation.terms) and explanation.paths
    assert sum(explanation.terms.values()) == pytest.approx(compute_log_odds(explanation.score))


@pytest.mark.parametrize("max_exact_pairs", [0, 10**6])
def test_excluded_pairs_are_replaced_by_the_next(max_exact_pairs, reduce_training, set_thresholds):
    set_thresholds(max_exact_pairs=max_exact_pairs)
    predictor = Predictor(Edges(**RICH_GRAPH_OPTIONS[1]))
    pairs = get_pairs(predictor.top(20))
    assert get_pairs(predictor.top(10, exclude=np.array(pairs[:10]))) == pairs[10:]
