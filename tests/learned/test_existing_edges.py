"""An existing edge is scored on the graph without its fold."""

import networkx as nx
import numpy as np
import pytest

from nx_dcclp import Edges, Predictor
from nx_dcclp._learned import scorer
from nx_dcclp._splitting.folds import FOLD_COUNT, PairFolds
from tests.kinds import RICH_GRAPH_OPTIONS
from tests.learned.support import LES_MISERABLES, PURCHASES, compute_log_odds, get_scores

pytestmark = pytest.mark.usefixtures("reduce_training")


@pytest.mark.parametrize("options", [{"data": LES_MISERABLES}, RICH_GRAPH_OPTIONS[0]])
def test_edge_scores_as_non_edge_of_graph_without_its_fold(options):
    predictor = Predictor(Edges(**options), "learned", seed=5)
    graph = predictor._model.graph
    x, y = graph.list_edges()
    edges = graph.labels.get_label_pairs(x, y)
    scores = predictor.score(edges)
    folds = PairFolds(graph, 5)
    for fold in 0, 7:
        rows = np.flatnonzero(folds.assign_folds(x, y) == fold)
        smaller = folds.build_graph_without(fold)
        assert smaller.edge_count == graph.edge_count - len(rows)
        expected = predictor.on(smaller).score([edges[row] for row in rows])
        assert scores[rows] == pytest.approx(expected, rel=1e-9)


def test_edges_outscore_non_edges():
    predictor = Predictor(PURCHASES)
    non_edge_scores = get_scores(predictor.top(10**6)[::50])
    assert (predictor.score(PURCHASES)[::10, None] > non_edge_scores).mean() > 0.8


def test_each_fold_is_built_once_for_a_query(monkeypatch):
    predictor = Predictor(LES_MISERABLES, "learned")
    built = []
    build = PairFolds.build_graph_without

    def record_build(self, fold):
        built.append(fold)
        return build(self, fold)

    monkeypatch.setattr(scorer.PairFolds, "build_graph_without", record_build)
    predictor.score([("Myriel", "Javert"), *nx.les_miserables_graph().edges])
    assert built == list(range(FOLD_COUNT))


def test_explanation_says_that_pair_is_an_edge():
    predictor = Predictor(LES_MISERABLES, "learned")
    explanation = predictor.explain("Valjean", "Javert")
    assert "already linked by an edge" in explanation.notes[0]
    assert sum(explanation.terms.values()) == pytest.approx(compute_log_odds(explanation.score))
    assert "already linked" not in str(predictor.explain("Myriel", "Javert"))


def test_arc_and_reverse_share_fold_in_symmetric_digraph():
    graph = Predictor(nx.karate_club_graph().to_directed(), "ra")._model.graph
    remaining = PairFolds(graph, 0).build_graph_without(3)
    assert remaining.is_symmetric_digraph and remaining.edge_count < graph.edge_count


def test_only_edge_of_a_graph_has_a_score():
    transferred = Predictor(LES_MISERABLES, "learned").on(nx.path_graph(2))
    assert 0 <= transferred.score([(0, 1)])[0] <= 1
