"""The plot of predicted links."""

from collections.abc import Iterable
from typing import Any, Literal

import networkx as nx
import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import to_rgb
lazy from matplotlib.lines import Line2D

from .._data.graph import Graph
from .._data.labels import Link
from .._data.later_tables import flatten_pairs
from .._predictor import Predictor, get_model
from ._axes import add_legend, get_or_create_axes, shorten_labels
from ._layout import compute_layout
from ._subgraph import Subgraph
lazy from ._labels import ALL_GAPS, EDGE_GAPS, NEAR_GAPS, LabelPlacer

_MAX_LINKS = 100
_MAX_LINKS_WITH_SCORE_LABELS = 10
_MAX_NODES_WITH_BACKGROUND_LABELS = 50
_MAX_LABEL_LENGTH = 24

_PREDICTED_COLOR = "#d62728"
_PATH_COLOR = "#4d5b6a"
_BACKGROUND_COLOR = "#dde0e4"
_SIDE_STYLES = {"left": ("#1f77b4", "o"), "right": ("#e69f00", "s")}  # color and marker

# Marker areas, in square points.
_ENDPOINT_SIZE = 70
_PATH_NODE_SIZE = 30
_BACKGROUND_NODE_SIZE = 12
# The arguments of `np.interp` that shrink markers and text as the endpoints increase.
_MARKER_SCALE_BY_ENDPOINT_COUNT = ((20, 100), (1, 0.5))
_FONT_SIZE_BY_CHARACTER_COUNT = ((250, 800), (9, 6.5))

_SCORE_CLEARANCE = 0.06  # from other links, in data coordinates; more is no better
_ARC_CURVATURE = 0.12  # separates a predicted arc from its reverse


def links(G: object, predicted: Iterable[Link], *, ax: Axes | None = None) -> Axes:
    """Draw predicted links with the paths that explain them, and fade the rest of the graph.

    Arcs are arrows, the sides of a two-mode graph have two colors, and the edges of a path are
    wider if they weigh more. Of a graph with over 300 nodes, only the neighborhood of the paths is
    drawn. The more links there are, the fewer paths each one gets, so five to twenty are clearest.

    Labels never overlap. The endpoints of the best links have priority, and a label that does not
    fit in the axes is omitted. A long one is truncated in the middle.

    Parameters
    ----------
    G : Predictor, or a graph as for `Predictor`
        A predictor shows the paths of its own `Predictor.explain`, of up to six edges. A graph
        has no index, so it shows the paths of two or three edges, in any direction, through the
        nodes of lowest degree.
    predicted : iterable of (u, v, score)
        The result of `top_links`. The first 100 are drawn, the higher scores wider. If there are
        ten or fewer, they are labeled with their scores.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Raises
    ------
    NodeNotFound
        If an endpoint of a link is not in the graph.
    ValueError
        If an item of `predicted` is not two nodes and a finite score.
    """
    all_links = list(predicted)
    drawn_links = all_links[:_MAX_LINKS]
    scores = np.array([_get_finite_score(link) for link in drawn_links])
    if isinstance(G, Predictor):
        model = get_model(G)
        graph = model.graph
        path_label = "path that explains it"
    else:
        graph = Graph.from_data(G)
        # "ccn" weights each path of two or three edges by 1/degree of its inner nodes.
        model = get_model(Predictor(graph.to_undirected(), "ccn"))
        path_label = "path between its endpoints"
    endpoints = flatten_pairs(link[:2] for link in drawn_links)
    pairs = np.column_stack(graph.labels.get_pair_indices(endpoints))
    paths = [model.scorer.explain(x, y).paths for x, y in pairs.tolist()]
    subgraph = Subgraph.from_links(graph, pairs, paths)

    ax = get_or_create_axes(ax, (8, 6))
    link_plot = _LinkPlot(ax, graph, subgraph, scores)
    link_plot.draw_edges()
    link_plot.draw_nodes()
    link_plot.draw_labels()
    link_plot.draw_legend(path_label)
    link_count = _format_count(len(drawn_links), len(all_links), "predicted link")
    node_count = _format_count(len(subgraph.nodes), graph.node_count, "node")
    ax.set(title=f"{link_count}, {node_count}", xlim=(-0.07, 1.07), ylim=(-0.06, 1.06))
    ax.set_axis_off()
    return ax


def _get_finite_score(link: Link) -> float:
    try:
        _, _, score = link
        if np.isfinite(score):
            return float(score)
    except TypeError, ValueError:
        pass
    raise ValueError(f"expected a link as (u, v, score) with a finite score, not {link!r}")


def _format_count(drawn_count: int, total_count: int, noun: str) -> str:
    total = f"1 {noun}" if total_count == 1 else f"{total_count:,} {noun}s"
    return f"{drawn_count:,} of {total}" if drawn_count < total_count else total


class _LinkPlot:
    """Draws the layers of the plot. `scores` has a value for each predicted edge of `subgraph`."""

    def __init__(self, ax: Axes, graph: Graph, subgraph: Subgraph, scores: np.ndarray) -> None:
        self.ax = ax
        self.graph = graph
        self.subgraph = subgraph
        self.scores = scores
        self.positions = compute_layout(subgraph)

    @property
    def _predicted_line_style(self) -> Literal["-", "--"]:
        """Dashes would break an arrowhead, and curvature already distinguishes a predicted arc."""
        return "-" if self.graph.directed else "--"

    def draw_edges(self) -> None:
        self._draw_edge_layer(
            "background",
            self.subgraph.select_drawn_background_edges(),
            zorder=1,
            arrow_style={"arrowsize": 6, "node_size": _BACKGROUND_NODE_SIZE},
            edge_color=_BACKGROUND_COLOR,
            width=0.5,
        )
        self._draw_edge_layer(
            "path",
            self.subgraph.path_edges,
            zorder=2,
            arrow_style={"arrowsize": 10, "node_size": _ENDPOINT_SIZE},
            edge_color=_PATH_COLOR,
            width=self._compute_path_widths(),
        )
        curve = f"arc3,rad={_ARC_CURVATURE}"
        relative_scores = self.scores.clip(0) / (self.scores.max(initial=0) or 1)
        self._draw_edge_layer(
            "predicted",
            self.subgraph.predicted_edges,
            zorder=3,
            arrow_style={
                "arrowsize": 14,
                "node_size": 2 * _ENDPOINT_SIZE,
                "connectionstyle": curve,
            },
            edge_color=_PREDICTED_COLOR,
            width=1 + 1.4 * relative_scores,
            style=self._predicted_line_style,
        )

    def _draw_edge_layer(
        self, name: str, edges: np.ndarray, zorder: int, arrow_style: dict[str, Any], **style: Any
    ) -> None:
        """`style` and, for arcs, `arrow_style` are keywords of `nx.draw_networkx_edges`."""
        if not len(edges):
            return
        positions = dict(enumerate(self.positions))
        pairs = list(map(tuple, edges))
        if self.graph.directed:
            style |= arrow_style
            artists = nx.draw_networkx_edges(nx.DiGraph(), positions, pairs, ax=self.ax, **style)
        else:
            artists = [nx.draw_networkx_edges(nx.Graph(), positions, pairs, ax=self.ax, **style)]
        for artist in artists:
            artist.set(label=f"_{name}", zorder=zorder, in_layout=False)

    def _compute_path_widths(self) -> np.ndarray | float:
        edges = self.subgraph.nodes[self.subgraph.path_edges]
        if not self.graph.weighted or not len(edges):
            return 0.9
        weights = self.graph.edge_weights[self.graph.find_edge_indices(*edges.T)]
        return 0.4 + 2 * np.sqrt(weights / weights.max())

    def draw_nodes(self) -> None:
        subgraph = self.subgraph
        indices = np.arange(len(subgraph.nodes))
        is_foreground = indices < subgraph.foreground_count
        roles = [indices < subgraph.endpoint_count, is_foreground]
        scale = np.interp(subgraph.endpoint_count, *_MARKER_SCALE_BY_ENDPOINT_COUNT)
        sizes = scale * np.select(roles, [_ENDPOINT_SIZE, _PATH_NODE_SIZE], _BACKGROUND_NODE_SIZE)
        white_fractions = np.select(roles, [0, 0.35], 0.75)[:, None]
        is_right = np.zeros(len(indices), bool)
        if self.graph.is_right_node is not None:
            is_right = self.graph.is_right_node[subgraph.nodes]

        for is_on_side, (side, (color, marker)) in zip((~is_right, is_right), _SIDE_STYLES.items()):
            colors = white_fractions + (1 - white_fractions) * np.array(to_rgb(color))
            for is_in_layer, zorder in (~is_foreground, 1.5), (is_foreground, 5):
                is_drawn = is_on_side & is_in_layer
                if is_drawn.any():
                    self.ax.scatter(
                        self.positions[is_drawn, 0],
                        self.positions[is_drawn, 1],
                        sizes[is_drawn],
                        colors[is_drawn],
                        marker=marker,
                        edgecolors="white",
                        linewidths=0.5,
                        label=f"_{side}",
                        zorder=zorder,
                    )

    def draw_labels(self) -> None:
        """Add the labels in order of priority: endpoints, scores, path nodes, background."""
        subgraph = self.subgraph
        positions = self.positions
        label_count = len(positions)
        if label_count > _MAX_NODES_WITH_BACKGROUND_LABELS:
            label_count = subgraph.foreground_count
        labels = self.graph.labels.get_labels(subgraph.nodes[:label_count])
        texts = shorten_labels(labels, _MAX_LABEL_LENGTH)
        character_count = sum(len(text) + 3 for text in texts[: subgraph.endpoint_count])
        font_size = float(np.interp(character_count, *_FONT_SIZE_BY_CHARACTER_COUNT))
        foreground_edges = np.concatenate([subgraph.predicted_edges, subgraph.path_edges])
        placer = LabelPlacer(self.ax, positions[:label_count], positions[foreground_edges])

        def add_node_labels(start: int, stop: int, gaps: tuple[float, ...], **style: Any) -> None:
            for text, position in zip(texts[start:stop], positions[start:stop]):
                placer.add_label(text, position, gaps, **style)

        path_start = subgraph.endpoint_count
        background_start = subgraph.foreground_count
        add_node_labels(0, path_start, ALL_GAPS, size=font_size, weight="bold", color="0.1")
        if len(self.scores) <= _MAX_LINKS_WITH_SCORE_LABELS:
            for anchor, score in zip(self._find_score_anchors(), self.scores):
                text = f"{score:.3g}"
                placer.add_label(
                    text, anchor, EDGE_GAPS, size=font_size - 1, color=_PREDICTED_COLOR
                )
        size = font_size - 1.5
        add_node_labels(path_start, background_start, NEAR_GAPS, size=size, color=_PATH_COLOR)
        add_node_labels(
            background_start, label_count, NEAR_GAPS, size=size, color="0.6", zorder=1.5
        )

    def _find_score_anchors(self) -> list[np.ndarray]:
        """Return a point on each link: its midpoint, unless another link passes close to that."""
        segments = self.positions[self.subgraph.predicted_edges]
        t = np.linspace(0.1, 0.9, 17)[:, None]
        vectors = segments[:, 1:] - segments[:, :1]
        samples = segments[:, :1] + t * vectors  # shape (link_count, len(t), 2)
        if self.graph.directed:  # a quadratic Bézier curve
            samples += 2 * _ARC_CURVATURE * t * (1 - t) * vectors[..., ::-1] * (1, -1)
        anchors = []
        for link_index, own_samples in enumerate(samples):
            other_samples = np.delete(samples, link_index, axis=0).reshape(-1, 2)
            distances = np.linalg.norm(own_samples[:, None] - other_samples, axis=2)
            clearances = distances.min(axis=1, initial=_SCORE_CLEARANCE) / _SCORE_CLEARANCE
            anchors.append(own_samples[np.argmax(clearances - 2 * np.abs(t[:, 0] - 0.5))])
        return anchors

    def draw_legend(self, path_label: str) -> None:
        line_style = self._predicted_line_style
        handles = {
            "predicted link": Line2D([], [], color=_PREDICTED_COLOR, ls=line_style, linewidth=2),
            path_label: Line2D([], [], color=_PATH_COLOR, linewidth=1),
        }
        if self.graph.is_right_node is not None:
            for side, (color, marker) in _SIDE_STYLES.items():
                handles[side] = Line2D([], [], color=color, marker=marker, linestyle="")
        add_legend(
            self.ax,
            list(handles.values()),
            handles,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=len(handles),
            frameon=False,
            fontsize=9,
        )
