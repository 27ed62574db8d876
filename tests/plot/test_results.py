"""The plots of evaluations and tuning."""

import io

import networkx as nx
import numpy as np
import pytest

from nx_dcclp import evaluate, plot, split_edges, top_links, tune_dcclp
from nx_dcclp._indices.tuning import map_to_parameters

figure = pytest.importorskip("matplotlib.figure")
to_hex = pytest.importorskip("matplotlib.colors").to_hex
KARATE = nx.karate_club_graph()
SPECIAL_LABELS = ["$x^$", "_hidden"]


@pytest.fixture
def ax():
    axes = figure.Figure().subplots()
    yield axes
    axes.figure.savefig(io.BytesIO())  # a label parsed as mathematics would fail here


@pytest.fixture(scope="module")
def result():
    return evaluate(KARATE, dict(zip(SPECIAL_LABELS, ["ra", "pa"])), runs=3, seed=0)


def test_roc_has_the_area_of_the_first_run(ax, result):
    x, y = plot.roc(result, ax=ax).lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(result["$x^$"].auc.values[0])
    assert [text.get_text().split()[0] for text in ax.get_legend().get_texts()] == SPECIAL_LABELS


def test_precision_recall_has_the_area_of_the_first_run(ax, result):
    x, y = plot.precision_recall(result, ax=ax).lines[0].get_data()
    assert np.diff(x) @ y[1:] == pytest.approx(result["$x^$"].average_precision.values[0])


@pytest.mark.parametrize("draw", [plot.roc, plot.precision_recall, plot.comparison])
def test_legend_can_be_rebuilt_from_the_artists(ax, result, draw):
    texts = [text.get_text() for text in draw(result, ax=ax).legend().get_texts()]
    assert [text.split()[0] for text in texts] == [r"\$x^\$", "_hidden"]


def test_comparison_across_runs(ax, result):
    line = plot.comparison(result, "recall", ax=ax).lines[1]
    assert tuple(line.get_ydata()) == result["_hidden"].recall.values


def test_comparison_across_networks(ax, result):
    plot.comparison(dict.fromkeys(SPECIAL_LABELS, result), ax=ax)
    assert [label.get_text() for label in ax.get_xticklabels()] == SPECIAL_LABELS
    assert list(ax.lines[0].get_ydata()) == [result["$x^$"].auc] * 2


@pytest.mark.parametrize("G", [nx.florentine_families_graph(), nx.star_graph(9)])
def test_surface_marks_the_best_point(ax, G):
    tuned = tune_dcclp(G, seed=0)
    x, y = plot.surface(tuned, ax=ax).lines[0].get_xydata()[0]
    assert map_to_parameters(x, y, 0.1) == pytest.approx((tuned.alpha, tuned.theta), abs=1e-4)


def test_calibration_shows_the_fraction_of_test_edges_at_each_score(ax):
    G = nx.random_geometric_graph(300, 0.12, seed=0)
    train, test = split_edges(G, seed=0)
    result = evaluate(
        train,
        {"$x^$": ("learned", {"seed": 0}), "ra": "ra"},
        test_edges=test,
        include_isolated=True,
    )
    scores, fractions = plot.calibration(result, ax=ax).lines[0].get_data()
    links = top_links(train, 10**6, "learned", **result["$x^$"].params[0])
    cumulative_counts = np.cumsum([G.has_edge(u, v) for u, v, _ in links])
    first_bin = links[: cumulative_counts.searchsorted(-(-len(test) // 10)) + 1]
    assert scores[0] == pytest.approx(np.mean([score for *_, score in first_bin]), abs=0.005)
    assert (
        fractions[0] == cumulative_counts[len(first_bin) - 1] / len(first_bin) and len(scores) == 10
    )
    assert np.abs(scores - fractions).mean() < 0.1
    with pytest.raises(ValueError, match="learned"):
        plot.calibration(evaluate(G, "ra", runs=1, seed=0), ax=ax)


def test_bin_of_one_pair_has_an_error_bar(ax):
    result = evaluate(KARATE, ["learned"], runs=1, seed=0)
    bars = np.array(plot.calibration(result, ax=ax).collections[0].get_segments())[:, :, 1]
    _, positive_counts, pair_counts = result["learned"].compute_calibration_curve()
    fractions = (positive_counts / pair_counts)[:, None]
    # Wilson's bounds are the probabilities from which the fraction is one standard error away.
    assert (bars - fractions) ** 2 == pytest.approx(bars * (1 - bars) / pair_counts[:, None])
    assert (bars[:, 1] > bars[:, 0]).all()


@pytest.mark.parametrize("draw", [plot.roc, plot.precision_recall, plot.comparison])
def test_many_indices_have_distinct_styles_and_an_outside_legend(ax, draw):
    format_label = "an index with a long name, number {} in the list of all that were tried".format
    draw(evaluate(KARATE, {format_label(i): "ra" for i in range(12)}, runs=2, seed=0), ax=ax)
    assert len({(to_hex(line.get_color()), line.get_linestyle()) for line in ax.lines[:12]}) == 12
    assert len({text.get_text() for text in ax.get_legend().get_texts()}) == 12
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


def test_comparison_of_one_run_offsets_the_indices(ax):
    result = evaluate(KARATE, ["ra", "pa"], runs=1, seed=0)
    (x0, y0), (x1, y1) = (line.get_xydata()[0] for line in plot.comparison(result, ax=ax).lines)
    assert x0 < x1 and (y0, y1) == (result["ra"].auc, result["pa"].auc)


def test_title_marks_an_estimated_curve(ax, result):
    sampled = evaluate(
        nx.barabasi_albert_graph(1200, 3, seed=0), ["pa"], runs=1, seed=0, max_pairs=10
    )
    assert "estimated" in plot.roc(sampled, ax=ax).get_title()
    assert "estimated" not in plot.roc(result, ax=ax).get_title()


def test_curves_reject_a_mapping_of_graphs(ax, result):
    with pytest.raises(TypeError, match=r"result\[name\]"):
        plot.roc({"karate": result}, ax=ax)
