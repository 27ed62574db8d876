"""Compute the positions of the nodes of a `Subgraph`.

Euclidean distances approximate graph distances, by stress majorization (Gansner, Koren and North
2004). Predictions lie where a graph is densest, so that alone would draw them on top of each other.
The foreground is therefore split into *clusters*, the connected components of its own edges, and
each component of the subgraph is laid out in four steps:

1. A layout of all its nodes gives each cluster an approximate position.
2. Each cluster is laid out by its own edges, and aligned with that position.
3. Overlapping clusters are separated.
4. The background nodes are laid out with the foreground fixed.

`positions` have shape (n, 2). `distances` and `lengths` are symmetric and have shape (n, n), and a
length of 0 means no edge.
"""

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import shortest_path

from ._subgraph import Subgraph

_ASPECT_RATIO = 1.5
_PREDICTED_EDGE_LENGTH = 1.4
_PATH_EDGE_LENGTH = 1.0
_BACKGROUND_EDGE_LENGTH = 0.6
_MAX_BACKGROUND_DIAMETER = 12  # its edges shrink to fit, or a long chain would fill the plot
_MIN_CLUSTER_DISTANCE = 0.9
_MIN_NODE_EDGE_DISTANCE = 0.2
_PREDICTED_EDGE_WEIGHT = 5  # in the stress and in the count of crossings; other pairs weigh 1
_STRESS_ITERATIONS = 100
_SEPARATION_ITERATIONS = 300
_REPULSION_ITERATIONS = 20
_RESTART_COUNT = 8


def compute_layout(subgraph: Subgraph) -> np.ndarray:
    """Return a position in the unit square for each node."""
    node_count = len(subgraph.nodes)
    if not node_count:
        return np.empty((0, 2))
    foreground_lengths = np.zeros((node_count, node_count))
    foreground_lengths[*subgraph.path_edges.T] = _PATH_EDGE_LENGTH
    foreground_lengths[*subgraph.predicted_edges.T] = _PREDICTED_EDGE_LENGTH
    foreground_lengths = np.maximum(foreground_lengths, foreground_lengths.T)
    lengths = np.where(
        foreground_lengths, foreground_lengths, _compute_background_lengths(subgraph)
    )
    distances = _compute_graph_distances(lengths)

    components = _find_components(distances)
    layouts = []
    for component in components:
        block = np.ix_(component, component)
        layouts.append(_lay_out_component(distances[block], foreground_lengths[block]))
    positions = np.empty((node_count, 2))
    positions[np.concatenate(components)] = np.concatenate(_pack_components(layouts))
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    return 0.5 + positions / np.maximum(np.ptp(positions, axis=0), 1)


def _compute_background_lengths(subgraph: Subgraph) -> np.ndarray:
    adjacency = np.zeros((len(subgraph.nodes), len(subgraph.nodes)))
    adjacency[*subgraph.background_edges.T] = 1
    adjacency = np.maximum(adjacency, adjacency.T)
    hop_counts = _compute_graph_distances(adjacency)
    diameter = hop_counts[np.isfinite(hop_counts)].max(initial=1)
    return adjacency * min(_BACKGROUND_EDGE_LENGTH, _MAX_BACKGROUND_DIAMETER / diameter)


def _compute_graph_distances(lengths: np.ndarray) -> np.ndarray:
    return shortest_path(csr_array(lengths))


def _compute_euclidean_distances(positions: np.ndarray) -> np.ndarray:
    """The result is never 0, so that it can be a divisor."""
    x, y = positions.T
    return np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 1e-18)


def _find_components(distances: np.ndarray) -> list[np.ndarray]:
    representatives = np.isfinite(distances).argmax(axis=1)
    return [np.flatnonzero(representatives == node) for node in np.unique(representatives)]


def _lay_out_component(distances: np.ndarray, foreground_lengths: np.ndarray) -> np.ndarray:
    """Run the four steps, and rotate the principal axis to the horizontal."""
    if len(distances) == 1:
        return np.zeros((1, 2))
    positions = _minimize_stress(_compute_classical_mds(distances), distances)
    cluster_distances = _compute_graph_distances(foreground_lengths)
    clusters = [nodes for nodes in _find_components(cluster_distances) if len(nodes) > 1]
    for cluster in clusters:
        block = np.ix_(cluster, cluster)
        layout = _lay_out_cluster(cluster_distances[block], foreground_lengths[block])
        positions[cluster] = _align_procrustes(layout, positions[cluster])
    if clusters:
        is_foreground = foreground_lengths.any(axis=1)
        is_same_cluster = np.isfinite(cluster_distances[np.ix_(is_foreground, is_foreground)])
        positions[is_foreground] = _separate_clusters(positions[is_foreground], is_same_cluster)
        positions = _minimize_stress(positions, distances, is_fixed=is_foreground)
    positions -= positions.mean(axis=0)
    return positions @ np.linalg.svd(positions, full_matrices=False).Vh.T


def _lay_out_cluster(distances: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Minimize the stress from several starts, and keep the layout with the fewest crossings."""
    pair_weights = np.where(lengths == _PREDICTED_EDGE_LENGTH, _PREDICTED_EDGE_WEIGHT, 1)
    edge_weights = pair_weights * (lengths > 0)
    initial_positions = _compute_classical_mds(distances)
    rng = np.random.default_rng(0)
    layouts = (
        _minimize_stress(rng.normal(initial_positions, jitter), distances, pair_weights)
        for jitter in np.linspace(0, 1.5, _RESTART_COUNT)
    )
    best_layout = min(layouts, key=lambda positions: _count_crossings(positions, edge_weights))
    return _repel_nodes_from_edges(best_layout, lengths)


def _count_crossings(positions: np.ndarray, edge_weights: np.ndarray) -> float:
    """Count the pairs of edges that cross, each as the product of their weights."""
    tails, heads = np.nonzero(np.triu(edge_weights))
    dx, dy = (positions[heads] - positions[tails]).T
    offsets = positions[:, None] - positions[tails]
    cross_products = dx * offsets[..., 1] - dy * offsets[..., 0]  # shape (node_count, edge_count)
    straddles = cross_products[tails] * cross_products[heads] < -1e-9
    weights = edge_weights[tails, heads]
    return weights @ (straddles & straddles.T) @ weights


def _compute_classical_mds(distances: np.ndarray) -> np.ndarray:
    """Return positions by multidimensional scaling, with jitter to separate twin nodes."""
    centering = np.eye(len(distances)) - 1 / len(distances)
    eigenvalues, eigenvectors = np.linalg.eigh(-centering @ distances**2 @ centering / 2)
    positions = eigenvectors[:, -2:] * np.sqrt(np.abs(eigenvalues[-2:]))
    return positions + np.random.default_rng(0).normal(0, 0.05, positions.shape)


def _minimize_stress(
    positions: np.ndarray,
    distances: np.ndarray,
    pair_weights: np.ndarray | float = 1,
    is_fixed: np.ndarray | None = None,
) -> np.ndarray:
    """Minimize Σ pair_weights × (Euclidean distance / distances − 1)².

    `is_fixed` masks the nodes that do not move. The default is node 0.
    """
    if is_fixed is None:
        is_fixed = np.arange(len(positions)) == 0
    is_free = ~is_fixed
    positions = positions.copy()
    weights = np.zeros_like(distances)
    np.divide(pair_weights, distances**2, out=weights, where=distances > 0)
    laplacian = (np.diag(weights.sum(axis=1)) - weights)[is_free]
    inverse = np.linalg.inv(laplacian[:, is_free])
    fixed_term = laplacian[:, is_fixed] @ positions[is_fixed]
    for _ in range(_STRESS_ITERATIONS):
        ratios = weights * distances / _compute_euclidean_distances(positions)
        positions[is_free] = inverse @ (_apply_laplacian(ratios, positions)[is_free] - fixed_term)
    return positions


def _apply_laplacian(weights: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return Σj weights[i, j] × (positions[i] − positions[j]) for each i."""
    return weights.sum(axis=1)[:, None] * positions - weights @ positions


def _repel_nodes_from_edges(positions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Move each node away from the edges that pass so close that they appear incident to it."""
    tails, heads = np.nonzero(np.triu(lengths))
    for _ in range(_REPULSION_ITERATIONS):
        edge_vectors = positions[heads] - positions[tails]
        offsets = positions[:, None] - positions[tails]
        projections = (offsets * edge_vectors).sum(axis=2) / (edge_vectors**2).sum(axis=1)
        normals = offsets - projections.clip(0, 1)[..., None] * edge_vectors  # 0 for its endpoints
        distances = np.linalg.norm(normals, axis=2, keepdims=True)
        moves = normals / (distances + 1e-6) * (_MIN_NODE_EDGE_DISTANCE - distances).clip(0)
        positions = positions + moves.sum(axis=1) / 4
    return positions


def _align_procrustes(positions: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Translate, rotate and reflect `positions` to minimize their distance to `reference`."""
    centered = positions - positions.mean(axis=0)
    center = reference.mean(axis=0)
    svd = np.linalg.svd(centered.T @ (reference - center))
    return centered @ svd.U @ svd.Vh + center


def _separate_clusters(positions: np.ndarray, is_same_cluster: np.ndarray) -> np.ndarray:
    """While nodes of two clusters are too close, move those clusters' centroids apart."""
    averaging = is_same_cluster / is_same_cluster.sum(axis=1, keepdims=True)
    for _ in range(_SEPARATION_ITERATIONS):
        is_close = _compute_euclidean_distances(positions) < _MIN_CLUSTER_DISTANCE
        is_overlap = is_close & ~is_same_cluster
        if not is_overlap.any():
            break
        centroids = averaging @ positions
        repulsion = is_overlap / _compute_euclidean_distances(centroids)
        moves = averaging @ _apply_laplacian(repulsion, centroids)
        positions = positions + 0.1 * moves / (np.linalg.norm(moves, axis=1, keepdims=True) + 0.01)
    return positions


def _pack_components(layouts: list[np.ndarray]) -> list[np.ndarray]:
    """Translate the layouts into rows, by next-fit decreasing-height shelf packing."""
    sizes = np.array([np.ptp(layout, axis=0) for layout in layouts]) + _MIN_CLUSTER_DISTANCE
    widths, heights = sizes.T
    row_width = max(np.sqrt(_ASPECT_RATIO * (widths * heights).sum()), widths.max())
    packed = list(layouts)
    left = 0.0
    top = 0.0
    bottom = 0.0
    for i in np.argsort(-heights, kind="stable"):
        if left + widths[i] / 2 > row_width:
            left = 0.0
            top = bottom
        packed[i] = layouts[i] - layouts[i].min(axis=0) + (left, top - heights[i])
        left += widths[i]
        bottom = min(bottom, top - heights[i])
    return packed
