"""Plots of an evaluation or a tuning."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.container import Container

from .._evaluation.index_result import IndexResult
from .._evaluation.metric import Metric, format_metric, format_metric_name
from .._evaluation.ranking import MetricName, check_metric_name
from .._evaluation.report import Evaluation
from .._indices.tuning import TuningResult, map_to_parameters
from .._validation import import_extra
from ._axes import LITERAL_TEXT, add_legend, get_or_create_axes, shorten_labels

type Options = dict[str, Any]  # keyword arguments for matplotlib
type Curve = tuple[np.ndarray, np.ndarray]

_COLOR_COUNT = 10  # in matplotlib's default cycle
_LINE_STYLES = ("-", "--", "-.")
_MARKERS = "os^DvP*X<"
_MAX_INSIDE_LEGEND_ENTRIES = 6  # a longer legend would cover the curves
_MAX_FULL_SIZE_LEGEND_ENTRIES = 15
_MAX_LEGEND_ROWS = 22
_MAX_HORIZONTAL_TICK_CHARACTERS = 45
_DIAGONAL_STYLE: Options = {"linestyle": ":", "color": "0.6"}


def roc(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw each index's ROC curve on the first split of an evaluation.

    Parameters
    ----------
    result : Evaluation
        What `evaluate` returned for one graph.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    """
    ax = _draw_curves(result, ax, "auc", IndexResult.compute_roc_curve, "lower right")
    ax.plot([0, 1], [0, 1], **_DIAGONAL_STYLE)
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    ax.set_title(_format_title("ROC", result))
    return ax


def precision_recall(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw each index's precision-recall curve on the first split of an evaluation.

    Parameters
    ----------
    result, ax
        As for `roc`.
    """

    def compute_curve(index_result: IndexResult) -> Curve:
        precisions, recalls = index_result.compute_precision_recall_curve()
        return np.append(0, recalls), np.append(precisions[0], precisions)

    ax = _draw_curves(result, ax, "average_precision", compute_curve, "best", drawstyle="steps")
    ax.set(xlabel="recall", ylabel="precision", title=_format_title("Precision and recall", result))
    return ax


def calibration(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Draw the fraction of test edges against the score, on the first split of an evaluation.

    Only "learned" is drawn, since no other index gives probabilities. Each point has a tenth of
    the test edges, and its bar is Wilson's interval of one standard error. Calibrated scores lie on
    the diagonal.

    Parameters
    ----------
    result, ax
        As for `roc`.

    Raises
    ------
    ValueError
        If the evaluation is per node or per test edge, or has no "learned".
    """
    _check_single_graph(result)
    curves = {
        label: index_result.compute_calibration_curve()
        for label, index_result in result.items()
        if index_result.returns_probabilities
    }
    if not curves or result.per_node:
        raise ValueError('calibration requires an evaluation of "learned" that is not per node')
    ax = get_or_create_axes(ax)
    handles = []
    for (scores, positive_counts, pair_counts), name in zip(
        curves.values(), shorten_labels(curves)
    ):
        fractions = positive_counts / pair_counts
        # Unlike the normal approximation, Wilson's interval is not empty for a bin of one pair.
        centers = (positive_counts + 0.5) / (pair_counts + 1)
        radii = np.sqrt(positive_counts * (1 - fractions) + 0.25) / (pair_counts + 1)
        errors = np.abs([centers - radii, centers + radii] - fractions)
        handles.append(
            ax.errorbar(
                scores,
                fractions,
                errors,
                fmt="o-",
                elinewidth=0.8,
                label=_escape_artist_label(name),
            )
        )
    ax.set(xscale="log", yscale="log", title=_format_title("Calibration", result))
    ax.set(xlabel="predicted probability", ylabel="fraction that are test edges")
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), 1.2
    ax.plot(limits, limits, **_DIAGONAL_STYLE)
    ax.set(xlim=limits, ylim=limits)
    add_legend(ax, handles, shorten_labels(curves), loc="upper left")
    return ax


def comparison(
    results: Evaluation | Mapping[Any, Evaluation], metric: str = "auc", *, ax: Axes | None = None
) -> Axes:
    """Compare indices across the runs of one evaluation, or across networks.

    Parameters
    ----------
    results : Evaluation, or mapping from network name to Evaluation
        Across networks, each point is a mean with its standard deviation.
    metric : str, default "auc"
        One of "auc", "precision", "recall", "average_precision", "mrr", "hits" and "ndcg".
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    """
    metric = check_metric_name(metric)
    networks = {"": results} if isinstance(results, Evaluation) else results
    if not networks:
        raise ValueError("there are no evaluations to compare")
    is_by_run = isinstance(results, Evaluation) and results.runs > 1
    series: dict[Hashable, dict[int, Metric]] = {}  # by label, and then by network position
    for position, evaluation in enumerate(networks.values()):
        for label, value in evaluation.get_metrics(metric).items():
            series.setdefault(label, {})[position] = value
    width_inches = np.clip(2.5 + 0.09 * len(networks) * (len(series) + 1), 6.4, 16)
    ax = get_or_create_axes(ax, (width_inches, 4.8))

    handles: list[Artist | Container] = []
    names = []
    for i, (points, name) in enumerate(zip(series.values(), shorten_labels(series))):
        values = list(points.values())
        names.append(f"{name} (estimated)" if any(value.sampled for value in values) else name)
        style = _get_line_style(i)
        style |= {"marker": _MARKERS[i % len(_MARKERS)], "markersize": 5}
        style["label"] = _escape_artist_label(names[-1])
        if is_by_run:
            handles += ax.plot(np.arange(len(values[0].values)) + 1, values[0].values, **style)
        else:
            x = np.array(list(points)) + 0.8 * ((i + 0.5) / len(series) - 0.5)
            style |= {"linestyle": "", "elinewidth": 0.8}
            handles.append(ax.errorbar(x, values, [value.std for value in values], **style))
    if is_by_run:
        ax.set_xlabel("run")
        ax.locator_params("x", integer=True)
    else:
        _draw_network_columns(ax, shorten_labels(networks))
    ax.set_ylabel(format_metric_name(metric, next(iter(networks.values())).k))
    ax.grid(axis="y", color="0.9")
    add_legend(ax, handles, names, **_get_outside_legend_options(len(names)))
    return ax


def surface(tuned: TuningResult, *, ax: Axes | None = None) -> Axes:
    """Draw the objective of `tune_dcclp` over alpha and theta, with its best point.

    The axes are stretched near their ends, as they are for the optimizer.

    Parameters
    ----------
    tuned : TuningResult
        What `tune_dcclp` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    """
    ax = get_or_create_axes(ax)
    grid = np.linspace(0, 1, 31)
    alphas, thetas = map_to_parameters(grid, grid, tuned.theta_max)
    aucs = np.array([[tuned.auc_at(alpha, theta) for alpha in alphas] for theta in thetas])
    levels = _select_contour_levels(aucs)
    colormap = import_extra("matplotlib", "plot").colormaps["viridis"]
    colors = colormap(np.linspace(0, 1, len(levels) - 1))
    contours = ax.contourf(grid, grid, aucs, levels, colors=colors)
    ax.figure.colorbar(contours, ax=ax, label=f"{tuned.objective} AUC (not a test score)")

    # Invert `map_to_parameters` by interpolation, to position the ticks and the best point.
    coordinates = np.linspace(0, 1, 1001)
    alphas, thetas = map_to_parameters(coordinates, coordinates, tuned.theta_max)
    alpha_ticks = np.array([0, 0.001, 0.1, 0.5, 0.9, 0.99, 1])
    theta_ticks = tuned.theta_max * np.array([0, 1e-4, 1e-3, 0.01, 0.1, 1])
    for axis, ticks, scale in (ax.xaxis, alpha_ticks, alphas), (ax.yaxis, theta_ticks, thetas):
        axis.set_ticks(np.interp(ticks, scale, coordinates), [f"{tick:g}" for tick in ticks])
    x = np.interp(tuned.alpha, alphas, coordinates)
    y = np.interp(tuned.theta, thetas, coordinates)
    ax.plot(x, y, "*", color="C3", markeredgecolor="white", markersize=18, clip_on=False, zorder=5)
    ax.set(xlabel="α", ylabel="θ")
    ax.set_title(f"Best found: α = {tuned.alpha:.4g}, θ = {tuned.theta:.4g}", pad=12)
    return ax


def _select_contour_levels(values: np.ndarray) -> np.ndarray:
    """Combine quantiles, which resolve a plateau, with even steps, which resolve a narrow ridge."""
    quantiles = np.quantile(values, np.arange(0, 31, 4) / 30)
    even_steps = np.linspace(values.min(), values.max(), 6)
    levels = np.unique(np.append(quantiles, even_steps).round(4))
    return np.union1d(levels[1:-1], [levels[0] - 1e-4, levels[-1] + 1e-4])


def _draw_curves(
    result: Evaluation,
    ax: Axes | None,
    metric: MetricName,
    compute_curve: Callable[[IndexResult], Curve],
    legend_location: str,
    drawstyle: str = "default",
) -> Axes:
    """Draw a curve for each index. The legend gives its area, which is `metric`."""
    _check_single_graph(result)
    ax = get_or_create_axes(ax)
    lines = []
    names = []
    for i, (index_result, name) in enumerate(zip(result.values(), shorten_labels(result))):
        area = index_result.get_metric(metric)
        names.append(f"{name} ({format_metric(Metric(area.values[:1], area.sampled), 3)})")
        style = _get_line_style(i)
        style |= {
            "drawstyle": drawstyle,
            "label": _escape_artist_label(names[-1]),
        }
        lines += ax.plot(*compute_curve(index_result), **style)
    options: Options = {"loc": legend_location}
    if len(lines) > _MAX_INSIDE_LEGEND_ENTRIES:
        options = _get_outside_legend_options(len(lines))
    add_legend(ax, lines, names, title=f"index ({format_metric_name(metric, result.k)})", **options)
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    return ax


def _draw_network_columns(ax: Axes, names: Sequence[str]) -> None:
    """Label a column for each network, and shade every other one."""
    options = dict(LITERAL_TEXT)
    if len(names) * max(map(len, names)) > _MAX_HORIZONTAL_TICK_CHARACTERS:
        options |= {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), names, **options)
    ax.tick_params(axis="x", length=0)
    ax.set_xlim(-0.5, len(names) - 0.5)
    for column in range(1, len(names), 2):
        ax.axvspan(column - 0.5, column + 0.5, color="0.96", linewidth=0, zorder=0)


def _check_single_graph(result: object) -> None:
    if not isinstance(result, Evaluation):
        raise TypeError(
            f"expected the evaluation of one graph, not {type(result).__name__}: "
            "of several, pass result[name]"
        )


def _escape_artist_label(name: str) -> str:
    """Return an artist's label that a later call of `Axes.legend` neither parses nor hides."""
    escaped = name.replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _get_line_style(series_index: int) -> Options:
    """Change the line style each time that the colors repeat."""
    line_style = _LINE_STYLES[series_index // _COLOR_COUNT % len(_LINE_STYLES)]
    return {"color": f"C{series_index}", "linestyle": line_style}


def _get_outside_legend_options(entry_count: int) -> Options:
    """Place a legend to the right of the axes, and make it fit their height."""
    return {
        "loc": "upper left",
        "bbox_to_anchor": (1, 1),
        "fontsize": "small" if entry_count > _MAX_FULL_SIZE_LEGEND_ENTRIES else None,
        "ncols": math.ceil(entry_count / _MAX_LEGEND_ROWS),
    }


def _format_title(name: str, result: Evaluation) -> str:
    is_estimate = any(index_result.auc.sampled for index_result in result.values())
    return f"{name}, first split (estimated)" if is_estimate else f"{name}, first split"
