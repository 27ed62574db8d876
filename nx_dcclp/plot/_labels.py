"""Greedy label placement without overlaps. Importing this module requires matplotlib.

Text has a size in points while nodes scale with the axes, so a change of the figure's size, layout
or zoom invalidates a placement. The labels are therefore positioned on every draw.

All lengths are in points. A box is a center and a half size, and its *gap* is its Chebyshev
distance from the anchor, the point that it labels.
"""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation

from ._axes import LITERAL_TEXT

EDGE_GAPS = (2.0, 5.0)
NEAR_GAPS = (6.0, 9.0)
_LEADER_GAPS = (16.0, 24.0, 34.0, 46.0, 60.0, 80.0, 105.0, 135.0)  # these get a leader line
ALL_GAPS = NEAR_GAPS + _LEADER_GAPS

_NODE_RADIUS = 4.5
_PADDING = 1.0
_SAMPLES_PER_EDGE = 24
# The cost of a candidate is its gap plus these multiples of its center's distance from the anchor,
# of the square root of the edge samples that it covers, and of the other nodes near it.
_CENTER_DISTANCE_COST = 0.1
_EDGE_OVERLAP_COST = 1.5
_NEARBY_NODE_COST = 5.0

_ANGLES = np.pi / 2 + np.arange(24) * np.pi / 12
_UNIT_VECTORS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_DIRECTIONS = _UNIT_VECTORS / np.abs(_UNIT_VECTORS).max(axis=1, keepdims=True)  # on a square


class _Placement(NamedTuple):
    """Offsets from the anchor. `leader_offset` is that of the leader line's end, if it has one."""

    center_offset: np.ndarray
    leader_offset: np.ndarray | None


class LabelPlacer(Artist):
    """Positions each label, in insertion order, at its valid candidate of lowest cost.

    A candidate is valid if it is inside the axes and overlaps no label and no node. A label without
    one is hidden.

    Parameters
    ----------
    node_positions : array of shape (n, 2)
    edge_segments : array of shape (m, 2, 2)
        Both in data coordinates.
    """

    def __init__(self, ax: Axes, node_positions: np.ndarray, edge_segments: np.ndarray) -> None:
        super().__init__()
        self._ax = ax
        self._node_positions = node_positions
        self._edge_segments = edge_segments
        self._labels: list[tuple[Annotation, tuple[float, ...]]] = []
        self._leaders = LineCollection([], colors="0.1", linewidths=0.8, linestyles=":", zorder=4)
        self.set(zorder=0, in_layout=False)  # so that `draw` runs before the labels are drawn
        ax.add_artist(self)
        ax.add_collection(self._leaders, autolim=False)

    def add_label(
        self, text: str, anchor: np.ndarray, gaps: tuple[float, ...], **style: Any
    ) -> None:
        """Label a point in data coordinates, at one of the ascending `gaps`."""
        box = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
        style = {"ha": "center", "va": "center", "bbox": box, "zorder": 6, **style, **LITERAL_TEXT}
        label = self._ax.annotate(text, tuple(anchor), (0, 0), textcoords="offset points", **style)
        label.set_in_layout(False)
        self._labels.append((label, gaps))

    def draw(self, renderer: RendererBase) -> None:
        pixels_per_point = np.asarray(renderer.points_to_pixels(1.0))
        transform = self._ax.transData
        obstacles = _Obstacles(
            self._ax.bbox.get_points() / pixels_per_point,
            transform.transform(self._node_positions) / pixels_per_point,
            transform.transform(self._edge_segments.reshape(-1, 2)) / pixels_per_point,
        )
        leaders = []
        for label, gaps in self._labels:
            label.set_visible(True)  # a hidden label has no extent
            size = np.asarray(label.get_window_extent(renderer).size) / pixels_per_point
            half_size = size / 2 + _PADDING
            anchor = transform.transform(label.xy) / pixels_per_point
            placement = obstacles.find_placement(anchor, half_size, gaps)
            if placement is None:
                label.set_visible(False)
                continue
            label.xyann = tuple(placement.center_offset)
            obstacles.add_box(anchor + placement.center_offset, half_size)
            if placement.leader_offset is not None:
                leader = np.array([anchor, anchor + placement.leader_offset])
                leaders.append(transform.inverted().transform(leader * pixels_per_point))
        self._leaders.set_segments(leaders)


class _Obstacles:
    """What a label avoids, during one draw.

    `bounds` holds the two corners of the axes, and `edge_endpoints` two rows for each edge.
    """

    def __init__(self, bounds: np.ndarray, nodes: np.ndarray, edge_endpoints: np.ndarray) -> None:
        self._bounds = bounds
        self._nodes = nodes
        samples = np.linspace(edge_endpoints[0::2], edge_endpoints[1::2], _SAMPLES_PER_EDGE)
        self._edge_samples = samples.reshape(-1, 2)
        self._box_centers = nodes
        self._box_half_sizes = np.full_like(nodes, _NODE_RADIUS)

    def add_box(self, center: np.ndarray, half_size: np.ndarray) -> None:
        self._box_centers = np.vstack([self._box_centers, center])
        self._box_half_sizes = np.vstack([self._box_half_sizes, half_size])

    def find_placement(
        self, anchor: np.ndarray, half_size: np.ndarray, allowed_gaps: tuple[float, ...]
    ) -> _Placement | None:
        """Return the valid candidate of lowest cost, if there is one."""
        gaps = np.repeat(allowed_gaps, len(_DIRECTIONS))
        directions = np.tile(_DIRECTIONS, (len(allowed_gaps), 1))
        border_offsets = gaps[:, None] * directions
        center_offsets = border_offsets + half_size * directions
        centers = anchor + center_offsets
        overlap_counts = _count_overlaps(
            centers, self._box_centers, half_size + self._box_half_sizes
        )
        candidates = np.flatnonzero(self._is_inside(centers, half_size) & (overlap_counts == 0))
        if not len(candidates) or not self._is_inside(anchor, 0):
            return None

        candidates = candidates[gaps[candidates] <= gaps[candidates[0]] + _LEADER_GAPS[0]]
        other_nodes = self._nodes[(self._nodes != anchor).any(axis=1)]
        sample_counts = _count_overlaps(centers[candidates], self._edge_samples, half_size)
        node_counts = _count_overlaps(centers[candidates], other_nodes, half_size + NEAR_GAPS[-1])
        costs = (
            gaps[candidates]
            + _CENTER_DISTANCE_COST * np.hypot(*center_offsets[candidates].T)
            + _EDGE_OVERLAP_COST * np.sqrt(sample_counts)
            + _NEARBY_NODE_COST * node_counts
        )
        best = candidates[costs.argmin()]
        leader_offset = border_offsets[best] if gaps[best] in _LEADER_GAPS else None
        return _Placement(center_offsets[best], leader_offset)

    def _is_inside(self, centers: np.ndarray, half_size: np.ndarray | float) -> np.ndarray:
        lower, upper = self._bounds
        return ((lower <= centers - half_size) & (centers + half_size <= upper)).all(axis=-1)


def _count_overlaps(centers: np.ndarray, points: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """For each of `centers`, count the `points` that are closer than `extents` on both axes.

    `extents` has shape (2,), or that of `points`.
    """
    is_close_in_x = np.abs(centers[:, :1] - points[:, 0]) < extents[..., 0]
    is_close_in_y = np.abs(centers[:, 1:] - points[:, 1]) < extents[..., 1]
    return (is_close_in_x & is_close_in_y).sum(axis=1)
