"""One call of a networkx link predictor: its pairs, and as much of its graph as they need."""

from collections.abc import Callable, Iterable, Iterator

import networkx as nx
import numpy as np

from .._data.labels import Labels, Link
from .._data.neighborhood import extract_neighborhood
from .._data.statistics import GraphStatistics
from .._iterators import Ebunch, Postprocess, get_score_values, iter_scored_links, normalize_ebunch
from .._parallel import Workers
from .._search.path_scorer import PathScorer, build_formula
from .._search.scorer import apply_model
from .._snapshot import get_snapshot

WORKERS = Workers()


class PairQuery:
    """The pairs of `ebunch` on `G` or, if the index `is_local`, perhaps on their neighborhood.

    Unlike the rest of the package, networkx counts a self-loop as 2 in a degree, and scores (u, u).

    Attributes
    ----------
    stats : GraphStatistics
    neighbor_counts, has_loop : arrays of shape (n,)
        The number of other nodes that are adjacent in `G`, and whether the node itself is.
    """

    def __init__(self, G: nx.Graph, ebunch: Ebunch, is_local: bool = True) -> None:
        self._G = G
        self._ebunch = normalize_ebunch(ebunch)
        if is_local and (graph := extract_neighborhood(G, self._ebunch)):
            nodes = graph.labels.all
            self.stats = GraphStatistics(graph, WORKERS)
            self.has_loop = np.array([node in G._adj[node] for node in nodes])
            self.neighbor_counts = np.array([len(G._adj[node]) for node in nodes]) - self.has_loop
        else:
            snapshot = get_snapshot(G)
            self.stats = snapshot.get_statistics(WORKERS)
            self.has_loop = snapshot.has_loop
            self.neighbor_counts = self.stats.degree.astype(np.int64)

    @property
    def degree(self) -> np.ndarray:
        return self.neighbor_counts + 2 * self.has_loop

    def iter_links(
        self, scorer: PathScorer, postprocess: Postprocess = get_score_values
    ) -> Iterator[Link]:
        node_order = None
        if self._ebunch is None:
            node_order = get_non_edge_order(self._G, self.stats.graph.labels)
        return iter_scored_links(
            scorer, self._ebunch, allow_loops=True, postprocess=postprocess, node_order=node_order
        )

    def score_subset(self, scorer: PathScorer, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score some pairs of a batch again. The default pairs are already grouped by source."""
        return apply_model(scorer, x, y) if self._ebunch is None else scorer.score(x, y)


def bind_neighbor_sum(stats: GraphStatistics, weights: np.ndarray | float = 1.0) -> PathScorer:
    """Return the scorer that sums `weights`, of shape (n,), over the common neighbors."""
    return PathScorer(stats, build_formula(stats, weights))


def get_non_edge_order(G: nx.Graph, labels: Labels) -> np.ndarray:
    """Return the nodes in the order in which `networkx.non_edges` pops them from a set."""
    return labels.sources.get_indices(list(set(G)))


def iter_until_invalid(
    values: np.ndarray, is_invalid: np.ndarray, make_error: Callable[[int], Exception]
) -> Iterable[float]:
    """Yield `values` up to the first invalid pair, and raise its error there, as networkx does."""
    if not is_invalid.any():
        return values.data
    position = int(is_invalid.argmax())

    def iter_valid_values() -> Iterator[float]:
        yield from values.data[:position]
        raise make_error(position)

    return iter_valid_values()
