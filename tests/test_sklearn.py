"""The scikit-learn transformer, and the sampler of labeled pairs."""

import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chisquare
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nx_dcclp import Edges, PathIndex, Predictor
from nx_dcclp._registry import INDICES
from nx_dcclp.sklearn import PairFeatureTransformer, sample_labeled_pairs
from tests.support import ROOT

KARATE = nx.karate_club_graph()
DIGRAPH = nx.gnm_random_graph(30, 200, seed=0, directed=True)
BIPARTITE = nx.bipartite.gnmk_random_graph(20, 15, 60, seed=0)
PURCHASES = pd.DataFrame([(u, v - 20) for u, v in BIPARTITE.edges], columns=["user", "item"])
EVENTS = [(u, v, time) for time, (u, v) in enumerate([*KARATE.edges] * 2)]

UNDIRECTED_DEFAULTS = ["cn", "ra", "jaccard", "cclp", "pa", "lp", "l3"]
UNWEIGHTED_DEFAULTS = [f"{name}(weighted=False)" for name in ("cn", "ra", "pa")]
GRAPH_KINDS = {
    "plain": (KARATE, UNDIRECTED_DEFAULTS),
    "multigraph": (nx.MultiGraph([*KARATE.edges, (0, 1), (2, 2)]), UNDIRECTED_DEFAULTS),
    "directed": (DIGRAPH, ["cn", "ra", "pa", "lp", "l3"]),
    "two_mode": (BIPARTITE, ["pa", "lp", "l3"]),
    "shared_labels": (Edges(PURCHASES, two_mode=True), ["pa", "lp", "l3"]),
    "weighted": (Edges(KARATE, weight="weight"), UNDIRECTED_DEFAULTS + UNWEIGHTED_DEFAULTS),
    "timed": (Edges(EVENTS, time=2), UNDIRECTED_DEFAULTS),
}
LABEL_FUNCTIONS = {
    "strings": lambda node: f"node {node}",
    "tuples": lambda node: divmod(node, 6),
    "mixed": lambda node: [node, str(node), (node, "x"), frozenset([node])][node % 4],
    "large_integers": lambda node: 2**63 + node,
    "identity": lambda node: object(),
}


def detect_edges(G, ebunch):
    return ((u, v, G.has_edge(u, v)) for u, v in ebunch)


def get_club_match(G, ebunch, scale=1):
    return ((u, v, scale * (G.nodes[u]["club"] == G.nodes[v]["club"])) for u, v in ebunch)


def record_calls(G, pairs, seed=0):
    """Return the graph and the pairs of each pass that transforming `pairs` makes."""
    calls = []

    def record_call(graph, ebunch):
        calls.append((graph, list(ebunch)))
        return detect_edges(graph, ebunch)

    PairFeatureTransformer(G, [record_call], seed).fit_transform(pairs)
    return calls


def list_folds(G, pairs, seed=0):
    return sorted(ebunch for _, ebunch in record_calls(G, pairs, seed))


def build_pipeline(G):
    return make_pipeline(PairFeatureTransformer(G), StandardScaler(), LogisticRegression())


class TestSampleLabeledPairs:
    @pytest.mark.parametrize("negative_ratio", [0.5, 2, 3.2])
    @pytest.mark.parametrize("G", [KARATE, DIGRAPH, BIPARTITE], ids=["plain", "arcs", "two_mode"])
    def test_returns_all_edges_and_distinct_non_edges(self, G, negative_ratio):
        pairs, y = sample_labeled_pairs(G, negative_ratio)
        assert pairs.dtype == np.int64
        assert y.tolist() == [G.has_edge(u, v) for u, v in pairs]
        assert y.sum() == len(G.edges)
        assert (y == 0).sum() == round(negative_ratio * len(G.edges))
        assert len(type(G)(pairs.tolist()).edges) == len(pairs)
        assert (pairs[:, 0] != pairs[:, 1]).all()

    def test_orientation_does_not_reveal_the_label(self):
        pairs, _ = sample_labeled_pairs(KARATE)
        assert (pairs[:, 0] < pairs[:, 1]).all()

    def test_two_mode_pairs_start_with_the_left_node(self):
        pairs, _ = sample_labeled_pairs(BIPARTITE, 2)
        assert pairs[:, 0].max() < 20 <= pairs[:, 1].min()

    @pytest.mark.parametrize("negative_ratio", [0.5, 2], ids=["rejection", "enumeration"])
    def test_non_edges_are_uniform(self, negative_ratio):
        G = Edges(nx.lollipop_graph(3, 5))
        counts = Counter()
        for seed in range(300):
            pairs, y = sample_labeled_pairs(G, negative_ratio, seed)
            counts.update(map(tuple, pairs[y == 0].tolist()))
        assert len(counts) == 20
        assert chisquare(list(counts.values())).pvalue > 0.001

    def test_rows_are_shuffled(self):
        _, y = sample_labeled_pairs(KARATE)
        assert all(0.05 < y[rows].mean() < 0.3 for _, rows in KFold().split(y))

    def test_seed_determines_the_sample(self):
        first, repeated, other = (sample_labeled_pairs(KARATE, seed=seed)[0] for seed in (1, 1, 2))
        assert np.array_equal(first, repeated)
        assert not np.array_equal(first, other)

    def test_dense_graph_returns_all_non_edges_with_a_warning(self):
        with pytest.warns(UserWarning, match="requires 20 non-edges, but G has only 2"):
            pairs, y = sample_labeled_pairs(nx.cycle_graph(4))
        assert sorted(pairs[y == 0].tolist()) == [[0, 2], [1, 3]]

    @pytest.mark.parametrize(
        ("G", "message"), [(nx.complete_graph(4), "no non-edges"), (nx.empty_graph(4), "no edges")]
    )
    def test_rejects_a_graph_with_one_class(self, G, message):
        with pytest.raises(ValueError, match=message):
            sample_labeled_pairs(G)

    @pytest.mark.parametrize("negative_ratio", [0, -1, np.nan, np.inf, "5"])
    def test_rejects_invalid_negative_ratio(self, negative_ratio):
        with pytest.raises(ValueError, match="negative_ratio"):
            sample_labeled_pairs(KARATE, negative_ratio)


class TestCrossFitting:
    @pytest.mark.parametrize("G", [KARATE, DIGRAPH], ids=["plain", "directed"])
    def test_each_fold_is_scored_without_exactly_its_edges(self, G):
        pairs = sample_labeled_pairs(G, 2)[0][20:]
        indices = ["ra", "pa", "l3", "katz"]
        features = PairFeatureTransformer(G, indices).fit_transform(pairs)
        features_by_pair = dict(zip(map(tuple, pairs.tolist()), features))
        folds = list_folds(G, pairs)
        assert len(folds) == 10
        assert sorted(pair for fold in folds for pair in fold) == sorted(features_by_pair)
        for fold in folds:
            fold_graph = G.copy()
            fold_graph.remove_edges_from(fold)
            expected = np.column_stack([Predictor(fold_graph, i).score(fold) for i in indices])
            np.testing.assert_allclose([features_by_pair[pair] for pair in fold], expected)

    def test_non_edges_are_scored_in_one_pass_on_the_whole_graph(self):
        pairs = list(nx.non_edges(KARATE))
        [(graph, _)] = record_calls(KARATE, pairs)
        assert nx.utils.graphs_equal(graph, KARATE)
        path_index = PathIndex(common=2, paths=0.5)
        indices = {"a": "dcclp", "b": ("lp", {"epsilon": 0.5}), "c": path_index}
        expected = [
            Predictor(KARATE, "dcclp").score(pairs),
            Predictor(KARATE, "lp", epsilon=0.5).score(pairs),
            Predictor(KARATE, path_index).score(pairs),
        ]
        features = PairFeatureTransformer(KARATE, indices).fit_transform(pairs)
        np.testing.assert_array_equal(features.T, expected)

    def test_folds_depend_on_the_seed_and_not_on_the_labels(self):
        pairs = list(nx.complete_graph(34).edges)
        folds = list_folds(KARATE, pairs)
        assert folds == list_folds(nx.gnm_random_graph(34, 200, seed=0), pairs)
        assert folds != list_folds(KARATE, pairs, seed=1)
        assert chisquare([len(fold) for fold in folds]).pvalue > 0.001

    def test_duplicate_and_reversed_rows_have_equal_features(self):
        pairs, _ = sample_labeled_pairs(KARATE)
        transformer = PairFeatureTransformer(KARATE).fit()
        features = transformer.transform(np.vstack([pairs, pairs[::-1], pairs[:, ::-1]]))
        expected = transformer.transform(pairs)
        np.testing.assert_array_equal(features, np.vstack([expected, expected[::-1], expected]))

    def test_symmetric_digraph_holds_out_both_arcs(self):
        G = KARATE.to_directed()
        for pairs in list(KARATE.edges), list(G.edges):
            calls = record_calls(G, pairs)
            assert not any(graph.has_edge(v, u) for graph, ebunch in calls for u, v in ebunch)
            assert sum(len(G.edges) - len(graph.edges) for graph, _ in calls) == len(G.edges)

    @pytest.mark.parametrize("name", ["dcclp_tuned", "ease", "learned"])
    def test_fitted_index_never_sees_the_scored_edge(self, name):
        G = nx.gnm_random_graph(20, 40, seed=0)
        edge = next(iter(G.edges))
        reduced_graph = G.copy()
        reduced_graph.remove_edge(*edge)
        entry = (name, {"population": 5, "maxiter": 5}) if name == "dcclp_tuned" else name
        features = PairFeatureTransformer(G, [entry]).fit_transform([edge])
        expected = PairFeatureTransformer(reduced_graph, [entry]).fit_transform([edge])
        np.testing.assert_allclose(features, expected)

    def test_fitted_index_is_not_refitted_for_non_edges(self, monkeypatch):
        transformer = PairFeatureTransformer(KARATE, ["ease"]).fit()
        failing_definition = replace(INDICES["ease"], fit=lambda *_, **__: pytest.fail("refitted"))
        monkeypatch.setitem(INDICES, "ease", failing_definition)
        assert transformer.transform([(0, 33)]).shape == (1, 1)

    def test_function_receives_attributes_and_parameters(self):
        transformer = PairFeatureTransformer(KARATE, [(get_club_match, {"scale": 3})])
        assert transformer.fit_transform([(0, 1), (0, 33)]).tolist() == [[3], [0]]
        assert transformer.get_feature_names_out().tolist() == ["get_club_match(scale=3)"]

    @pytest.mark.parametrize("directed", [False, True])
    def test_isolated_endpoint_reveals_the_label_only_if_included(self, directed):
        G = nx.gnm_random_graph(2000, 2000, seed=0, directed=directed)
        G.remove_nodes_from(list(nx.isolates(G)))

        def compute_auc(**options):
            pairs, y = sample_labeled_pairs(G, 2, **options)
            degree_products = PairFeatureTransformer(G, ["pa"]).fit_transform(pairs)[:, 0]
            return roc_auc_score(y, degree_products == 0)

        assert compute_auc() > 0.555
        assert compute_auc(include_isolated=False) < 0.535

    def test_excluding_isolated_nodes_keeps_pairs_whose_endpoints_have_other_edges(self):
        G = nx.lollipop_graph(3, 1)
        G.add_node(4)
        for graph in G, G.to_directed():
            pairs, y = sample_labeled_pairs(graph, 0.5, include_isolated=False)
            assert set(pairs[y == 1].ravel()) == {0, 1, 2} and 4 not in pairs
        with pytest.raises(ValueError, match="degree 1"):
            sample_labeled_pairs(nx.star_graph(4), include_isolated=False)

    def test_random_graph_has_chance_auc(self):
        # With fewer nodes, a classifier learns the chance structure of the one sampled graph.
        G = nx.gnm_random_graph(1000, 5000, seed=0)
        pairs, y = sample_labeled_pairs(G, 2)
        scores = cross_val_score(build_pipeline(G), pairs, y, scoring="roc_auc", cv=3)
        assert scores.mean() == pytest.approx(0.5, abs=0.03)


class TestInput:
    @pytest.mark.parametrize(("G", "expected_names"), GRAPH_KINDS.values(), ids=GRAPH_KINDS)
    def test_default_indices_vary_on_each_kind_of_graph(self, G, expected_names):
        pairs, _ = sample_labeled_pairs(G, 2)
        transformer = PairFeatureTransformer(G)
        features = transformer.fit_transform(pairs)
        assert transformer.get_feature_names_out().tolist() == expected_names
        assert (features.std(axis=0) > 0).all()
        assert np.unique(features, axis=1).shape == (len(pairs), len(expected_names))

    @pytest.mark.parametrize("kind", GRAPH_KINDS)
    def test_function_never_sees_the_scored_edges(self, kind):
        G, _ = GRAPH_KINDS[kind]
        pairs, _ = sample_labeled_pairs(G, 1)
        assert not PairFeatureTransformer(G, [detect_edges]).fit_transform(pairs).any()

    @pytest.mark.parametrize("get_label", LABEL_FUNCTIONS.values(), ids=LABEL_FUNCTIONS)
    def test_labels_survive_model_selection(self, get_label):
        def compute_scores(G):
            pairs, y = sample_labeled_pairs(G, 2)
            assert pairs.shape == (len(y), 2)
            pairs, _, y, _ = train_test_split(pairs, y, random_state=0)
            return cross_val_score(build_pipeline(G), pairs, y, scoring="roc_auc", cv=2).tolist()

        G = nx.relabel_nodes(KARATE, {node: get_label(node) for node in KARATE})
        assert compute_scores(G) == compute_scores(KARATE)

    @pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
    def test_data_frame_is_matched_by_column_name(self, library):
        G = Edges(PURCHASES, two_mode=True)
        pairs, y = sample_labeled_pairs(G, 2)
        table = library.DataFrame({"label": y, "item": pairs[:, 1], "user": pairs[:, 0]})
        transformer = PairFeatureTransformer(G)
        assert np.array_equal(transformer.fit_transform(table), transformer.transform(pairs))

    def test_accepts_an_iterator(self):
        transformer = PairFeatureTransformer(BIPARTITE)
        features = transformer.fit_transform(iter(BIPARTITE.edges))
        assert np.array_equal(features, transformer.transform(BIPARTITE.edges))

    def test_accepts_no_pairs(self):
        assert PairFeatureTransformer(BIPARTITE).fit_transform([]).shape == (0, 3)

    def test_accepts_pairs_within_one_side(self):
        features = PairFeatureTransformer(BIPARTITE, ["cn"]).fit_transform([(0, 1)])
        assert features.tolist() == [[len(nx.common_neighbors(BIPARTITE, 0, 1))]]

    @pytest.mark.parametrize(
        ("pairs", "error"),
        [([(0, 99)], nx.NodeNotFound), ([(1, 1)], nx.NetworkXAlgorithmError), ([1], ValueError)],
    )
    def test_rejects_invalid_pairs(self, pairs, error):
        with pytest.raises(error):
            PairFeatureTransformer(KARATE).fit_transform(pairs)


class TestEstimatorInterface:
    @pytest.mark.parametrize(
        ("G", "indices", "error", "message"),
        [
            (KARATE, ["unknown"], ValueError, "unknown index"),
            (KARATE, [], ValueError, "indices is empty"),
            (KARATE, [("ra", {"alpha": 1})], ValueError, "no parameter 'alpha'"),
            (KARATE, [("dcclp", {"alpha": 2})], ValueError, "alpha must be"),
            (KARATE, [("dcclp", {"closeness": {0: 1}})], ValueError, "closeness"),
            (DIGRAPH, ["jaccard"], nx.NetworkXNotImplemented, "directed"),
            (BIPARTITE, ["ra"], ValueError, "0 for every pair"),
            (None, None, TypeError, "expected a networkx graph"),
        ],
    )
    def test_parameters_are_validated_in_fit(self, G, indices, error, message):
        transformer = PairFeatureTransformer(G, indices)
        with pytest.raises(error, match=message):
            transformer.fit([(0, 25), (26, 1)])
        with pytest.raises(NotFittedError):
            transformer.transform([(0, 25)])

    def test_set_output_keeps_the_index_and_names_the_columns(self):
        table = pd.DataFrame({"source": [0, 0], "target": [1, 33]}, index=["a", "b"])
        transformer = PairFeatureTransformer(KARATE, {"shared": "cn", 2: "pa"})
        features = clone(transformer.set_output(transform="pandas")).fit_transform(table)
        assert features.to_dict() == {"shared": {"a": 7, "b": 4}, "2": {"a": 120, "b": 272}}

    def test_clone_is_unfitted_and_shares_the_graph(self):
        transformer = PairFeatureTransformer(KARATE, ["ra"], seed=3).fit()
        cloned = clone(transformer)
        assert cloned.get_params() == {"G": KARATE, "indices": ["ra"], "seed": 3}
        assert transformer.G is KARATE
        with pytest.raises(NotFittedError):
            cloned.get_feature_names_out()

    def test_grid_search_over_indices(self):
        grid = {"pairfeaturetransformer__indices": [["pa"], ["ra"]]}
        G = nx.connected_caveman_graph(6, 5)
        search = GridSearchCV(build_pipeline(G), grid, scoring="roc_auc", cv=2)
        search.fit(*sample_labeled_pairs(G))
        assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["ra"]

    def test_pickle_preserves_the_features(self):
        indices = ["dcclp", "ease", get_club_match]
        transformer = PairFeatureTransformer(KARATE, indices, seed=None).fit()
        pairs = [(0, 1), *nx.non_edges(KARATE)]
        expected = transformer.transform(pairs)
        restored = pickle.loads(pickle.dumps(transformer))
        np.testing.assert_array_equal(restored.transform(pairs), expected)

    def test_mutation_takes_effect_at_the_next_fit(self):
        G = KARATE.copy()
        pairs, _ = sample_labeled_pairs(G, 1)
        transformer = PairFeatureTransformer(G, ["pa", nx.jaccard_coefficient, get_club_match])
        expected = transformer.fit_transform(pairs)
        G.clear_edges()
        G.nodes[0]["club"] = "other"
        np.testing.assert_array_equal(transformer.transform(pairs), expected)
        assert not transformer.fit_transform(pairs)[:, :2].any()


def test_scikit_learn_is_optional():
    code = (
        "import sys, nx_dcclp; assert 'sklearn' not in sys.modules; "
        "sys.modules['sklearn'] = None; import nx_dcclp.sklearn"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    message = result.stderr.splitlines()[-1]
    assert message.startswith("ImportError")
    assert "'sklearn' extra" in message
