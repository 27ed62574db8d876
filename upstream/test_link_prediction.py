"""Tests written for ``networkx/algorithms/tests/test_link_prediction.py``."""

import math
from functools import partial

import networkx as nx
import pytest


def _score_pair(func, G, u, v, **params):
    [(_, _, score)] = func(G, [(u, v)], **params)
    return score


class TestSimpleGraphIndices:
    """The behavior shared by the indices that ignore self-loops."""

    @pytest.fixture(params=["cclp_index", "tpsr3_index", "dcclp_index", "katz_index"])
    def func(self, request):
        if request.param == "katz_index":
            pytest.importorskip("scipy")
        return getattr(nx, request.param)

    @pytest.mark.parametrize("graph_type", [nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
    def test_notimplemented(self, func, graph_type):
        with pytest.raises(nx.NetworkXNotImplemented):
            func(graph_type([(0, 1), (1, 2)]), [(0, 2)])

    @pytest.mark.parametrize("pair", [(0, 4), (4, 0), (4, 4)])
    def test_node_not_found(self, func, pair):
        with pytest.raises(nx.NodeNotFound):
            func(nx.path_graph(3), [pair])

    def test_equal_nodes(self, func):
        with pytest.raises(nx.NetworkXAlgorithmError):
            func(nx.path_graph(3), [(1, 1)])

    def test_all_nonexistent_edges(self, func):
        pairs = [sorted((u, v)) for u, v, _ in func(nx.path_graph(4))]
        assert sorted(pairs) == [[0, 2], [0, 3], [1, 3]]

    def test_generator_keeps_order_and_repeats(self, func):
        pairs = [(3, 0), (0, 2), (3, 0)]
        result = func(nx.path_graph(4), iter(pairs))
        assert [(u, v) for u, v, _ in result] == pairs

    @pytest.mark.parametrize("item", [0, (0,), (0, 1, 2)])
    def test_item_is_not_a_pair(self, func, item):
        with pytest.raises(ValueError, match="pair"):
            func(nx.path_graph(3), [item])

    @pytest.mark.parametrize("n", [0, 1, 2, 5])
    def test_complete_graph_has_no_pairs(self, func, n):
        assert list(func(nx.complete_graph(n))) == []

    def test_no_edges(self, func):
        assert _score_pair(func, nx.empty_graph(2), 0, 1) == 0

    def test_self_loops_and_weights_are_ignored(self, func):
        G = nx.krackhardt_kite_graph()
        pairs = [(u, v) for u in G for v in G if u != v]
        expected = [p for _, _, p in func(G, pairs)]
        G.add_edges_from((u, u) for u in G)
        nx.set_edge_attributes(G, 5, "weight")
        assert [p for _, _, p in func(G, pairs)] == pytest.approx(expected)

    def test_view(self, func):
        view = nx.restricted_view(nx.krackhardt_kite_graph(), [0], [(3, 5)])
        pairs = [(u, v) for u in view for v in view if u != v]
        expected = [p for _, _, p in func(nx.Graph(view), pairs)]
        assert [p for _, _, p in func(view, pairs)] == pytest.approx(expected)


class TestCCLPIndex:
    def test_diamond(self):
        score = _score_pair(nx.cclp_index, nx.diamond_graph(), 0, 3)
        assert score == pytest.approx(4 / 3)

    def test_no_triangles(self):
        assert _score_pair(nx.cclp_index, nx.cycle_graph(4), 0, 2) == 0


class TestTPSR3Index:
    def test_diamond(self):
        score = _score_pair(nx.tpsr3_index, nx.diamond_graph(), 0, 3)
        assert score == pytest.approx(10 / 9 + 0.02)

    def test_no_common_neighbor(self):
        score = _score_pair(nx.tpsr3_index, nx.path_graph(4), 0, 3, theta=0.5)
        assert score == pytest.approx(0.5)

    @pytest.mark.parametrize("theta", [-1, math.inf, math.nan, "0.1", None])
    def test_invalid_theta(self, theta):
        with pytest.raises(ValueError, match="theta"):
            nx.tpsr3_index(nx.path_graph(3), theta=theta)


class TestDCCLPIndex:
    @classmethod
    def setup_class(cls):
        cls.score = staticmethod(
            partial(_score_pair, nx.dcclp_index, alpha=0.5, theta=0.01)
        )

    def test_diamond(self):
        score = self.score(nx.diamond_graph(), 0, 3, alpha=0.8)
        assert score == pytest.approx(0.8 * 16 / 9 + 0.2 * 4 / 9 + 0.02)

    def test_existing_edge_counts_paths_not_walks(self):
        assert self.score(nx.path_graph(4), 1, 2) == pytest.approx(2 / 9)

    def test_isolated_node(self):
        G = nx.path_graph(3)
        G.add_node(3)
        assert self.score(G, 0, 3) == 0
        assert self.score(G, 0, 2) == pytest.approx(17 / 36)

    def test_published_auc(self):
        # Table 4 of https://doi.org/10.3390/sym15081492 gives an AUC of 0.7925
        # on the karate club at these parameters, as the mean of 100 random
        # splits that hold out 10% of the edges. It is reproduced by splits
        # that keep the graph connected. Such a mean has a standard error of
        # about 0.008.
        params = {"alpha": 0.0784, "theta": 0.096}
        rng = nx.utils.create_py_random_state(42)
        non_edges = list(nx.non_edges(nx.karate_club_graph()))
        aucs = []
        for _ in range(100):
            G = nx.karate_club_graph()
            test_edges = []
            while len(test_edges) < 8:
                u, v = rng.choice(list(G.edges))
                G.remove_edge(u, v)
                if nx.has_path(G, u, v):
                    test_edges.append((u, v))
                else:
                    G.add_edge(u, v)
            predictions = nx.dcclp_index(G, test_edges + non_edges, **params)
            scores = [p for _, _, p in predictions]
            wins = [(p > q) + (p == q) / 2 for p in scores[:8] for q in scores[8:]]
            aucs.append(sum(wins) / len(wins))
        assert sum(aucs) / len(aucs) == pytest.approx(0.7925, abs=0.025)

    def test_default_parameters(self):
        score = _score_pair(nx.dcclp_index, nx.diamond_graph(), 0, 3)
        assert score == pytest.approx(0.9 * 16 / 9 + 0.1 * 4 / 9 + 0.003 * 2)

    def test_disconnected(self):
        G = nx.Graph([(0, 1), (1, 2), (3, 4)])
        assert self.score(G, 0, 2) == pytest.approx(0.40625)
        assert self.score(G, 1, 3) == pytest.approx(0.0625)

    @pytest.mark.parametrize(("value", "expected"), [(0, 0.375), (2, 0.875)])
    def test_given_closeness(self, value, expected):
        score = self.score(nx.path_graph(3), 0, 2, closeness={0: 9, 1: value, 2: 9})
        assert score == pytest.approx(expected)

    @pytest.mark.parametrize(
        ("name", "value"),
        [
            ("alpha", -0.5),
            ("alpha", 1.5),
            ("alpha", math.nan),
            ("alpha", "0.5"),
            ("theta", -1),
            ("closeness", "paper"),
            ("closeness", [0, 1, 2]),
            ("closeness", {0: 1, 1: 1}),
            ("closeness", {0: 1, 1: 1, 2: -1}),
            ("closeness", {0: 1, 1: 1, 2: math.inf}),
            ("closeness", {0: 1, 1: 1, 2: math.nan}),
            ("closeness", {0: 1, 1: 1, 2: "1"}),
        ],
    )
    def test_invalid_parameter(self, name, value):
        with pytest.raises(ValueError, match=name):
            nx.dcclp_index(nx.path_graph(3), **{name: value})


class TestKatzIndex:
    @classmethod
    def setup_class(cls):
        pytest.importorskip("scipy")
        cls.score = staticmethod(partial(_score_pair, nx.katz_index))

    def test_published_example(self):
        # R. Zafarani, M. A. Abbasi and H. Liu, Social Media Mining: An
        # Introduction (2014), Example 3.4, p. 57. Eq. 3.22 is the graph, and
        # Eq. 3.23 is 0.2 times the row sums of (I - 0.25 A)^-1, truncated to
        # two decimals.
        published = [1.14, 1.31, 1.31, 1.14, 0.85]
        G = nx.complete_graph([1, 2, 3, 4])
        G.add_edges_from([(2, 5), (3, 5)])
        for u, expected in zip([1, 2, 3, 4, 5], published):
            row = {v: self.score(G, u, v, beta=0.25) for v in G if v != u}
            # A closed walk is empty, or ends with an edge from a neighbor.
            diagonal = 1 + 0.25 * sum(row[v] for v in G[u])
            row_sum = diagonal + sum(row.values())
            assert expected <= 0.2 * row_sum < expected + 0.01

    @pytest.mark.parametrize("beta", [0, 0.01, 0.14])
    def test_equals_matrix_inverse(self, beta):
        np = pytest.importorskip("numpy")
        G = nx.karate_club_graph()
        A = nx.to_numpy_array(G, weight=None)
        expected = np.linalg.inv(np.eye(len(G)) - beta * A)
        for u, v, p in nx.katz_index(G, [*G.edges, *nx.non_edges(G)], beta):
            assert p == pytest.approx(expected[u, v], rel=1e-10, abs=0)

    @pytest.mark.parametrize(("n", "beta"), [(5, 0.01), (101, 0.009)])
    def test_default_beta(self, n, beta):
        # The largest eigenvalue of the complete graph is n - 1.
        expected = beta / ((1 + beta) * (1 - (n - 1) * beta))
        assert self.score(nx.complete_graph(n), 0, 1) == pytest.approx(expected)

    def test_default_beta_depends_on_eigenvalue_not_degree(self):
        expected = 0.01**2 / (1 - 400 * 0.01**2)
        assert self.score(nx.star_graph(400), 1, 2) == pytest.approx(expected)

    def test_distant_pair_has_small_relative_error(self):
        score = self.score(nx.path_graph(51), 0, 50, beta=1e-5)
        assert score == pytest.approx(1e-250, rel=1e-6, abs=0)

    def test_different_components(self):
        assert self.score(nx.Graph([(0, 1), (2, 3)]), 0, 2) == 0

    @pytest.mark.parametrize("beta", [0.24999, 0.25, 1])
    def test_beta_too_large(self, beta):
        with pytest.raises(ValueError, match=r"max = 0\.25 "):
            nx.katz_index(nx.complete_graph(5), beta=beta)

    @pytest.mark.parametrize("beta", [-1, math.inf, math.nan, "0.1"])
    def test_invalid_beta(self, beta):
        with pytest.raises(ValueError, match="beta"):
            nx.katz_index(nx.path_graph(3), beta=beta)
