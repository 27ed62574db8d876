"""Indices that users define: a `PathIndex`, or a function in the style of networkx."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, fields
from functools import partial
from numbers import Real
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from .._data.distances import compute_closeness
from .._data.graph import Graph
from .._data.pairs import decode_pairs
from .._data.statistics import GraphStatistics
from .._kernels.csr import Adjacency
from .._kernels.paths import NO_PATHS, WEIGHTED_SUM
from .._parallel import Workers
from .._search.attribution import Attribution, make_canonical_pair
from .._search.path_scorer import PathScorer, build_formula
from .._search.scorer import Scorer, WorkEstimate
from .._splitting.candidates import Candidates
from .._validation import check_number

MAX_FUNCTION_PAIRS = 10**9  # in one ranking, which takes about an hour for the fastest functions
_MAX_WEIGHT = 1e50  # a product of three, summed over all paths of a pair, still has a tie key
_MAX_FUNCTION_SCORE = 1e300  # scores are clipped to this, because infinity has no tie key

# ``predict(G, ebunch, **params)`` yields (u, v, score), as networkx's link predictors do.
type LinkPredictor = Callable[..., Iterable[tuple[Hashable, Hashable, float]]]
type NodeValues = float | Callable[[NodeStatistics], ArrayLike]


class NodeStatistics:
    """What the functions of a `PathIndex` are given: arrays in the order of the graph's nodes.

    Each is computed on first use, and ignores weights.
    """

    def __init__(self, stats: GraphStatistics) -> None:
        self._stats = stats

    @property
    def degree(self) -> np.ndarray:
        """The number of neighbors, as floats."""
        return self._stats.degree.copy()

    @property
    def clustering(self) -> np.ndarray:
        """The local clustering coefficient."""
        return self._stats.clustering.copy()

    @property
    def closeness(self) -> np.ndarray:
        """That of `networkx.closeness_centrality`. It costs a search from every node."""
        distances = self._stats.distances
        distances.compute(np.arange(self._stats.node_count))
        return compute_closeness(
            distances.distance_sums, distances.reached_counts, self._stats.node_count, "networkx"
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class PathIndex:
    r"""Your own index for undirected graphs, with the speed and the exact top-k of a built-in one.

    .. math::

        \sum_{u - z - v} \mathrm{common}(z)
        + \mathrm{paths} \sum_{u - a - b - v} \mathrm{via}(a) \, \mathrm{via}(b)
        + \mathrm{degrees} \cdot k_u k_v

    The sums are over simple paths, and $k$ is degree. Weights are not used. It goes wherever the
    name of an index goes, but a `Predictor` of it cannot be saved.

    Parameters
    ----------
    common : float or function, default 0
        What a common neighbor counts. A function is given an object whose `degree`, `clustering`
        and `closeness` are arrays with a value for each node, and returns such an array.
    via : float or function, default 1
        What each of the two inner nodes of a 3-path counts, in the same way.
    paths : float, default 0
        The weight of the 3-paths.
    degrees : float, default 0
        The weight of the product of the two degrees.

    Raises
    ------
    ValueError
        If a number is not from 0 to 1e50. The functions are checked when they are called: their
        values must be such numbers too, except at nodes that lie inside no path, such as leaves.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import PathIndex, top_links
    >>> tpsr3 = PathIndex(common=lambda s: (1 + s.clustering) / s.degree, paths=0.01)
    >>> top_links(nx.path_graph(4), 3, tpsr3)
    [(0, 2, 0.5), (1, 3, 0.5), (0, 3, 0.01)]
    """

    common: NodeValues = 0
    via: NodeValues = 1
    paths: float = 0
    degrees: float = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in ("paths", "degrees") or not callable(value):
                check_number(name, value, _MAX_WEIGHT)

    def __repr__(self) -> str:
        arguments = [
            f"{field.name}={get_index_name(value)}"
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        ]
        return f"PathIndex({', '.join(arguments)})"


def get_index_name(index: object) -> str:
    """Return the name of a function, or the string form of anything else."""
    return index if isinstance(index, str) else getattr(index, "__name__", str(index))


def bind_path_index(index: PathIndex, stats: GraphStatistics) -> PathScorer:
    """Evaluate the functions of `index` on a graph, and return the scorer of its formula."""
    is_on_two_path = stats.degree > 1
    neighbor_weights = _evaluate_node_values("common", index.common, stats, is_on_two_path)
    if callable(index.via):
        is_on_three_path = is_on_two_path & (stats.out.sum_over_neighbors(is_on_two_path) > 0)
        weights = _evaluate_node_values("via", index.via, stats, is_on_three_path)
        inner_weights = weights, weights
        three_path_coefficient = index.paths
    else:
        inner_weights = None
        three_path_coefficient = index.paths * float(index.via) ** 2
    has_paths = three_path_coefficient > 0 or neighbor_weights.any()
    formula = build_formula(
        stats,
        neighbor_weights,
        two_path_term=WEIGHTED_SUM if has_paths else NO_PATHS,
        three_path_coefficient=three_path_coefficient,
        inner_weights=inner_weights,
        degree_coefficient=index.degrees,
    )
    return PathScorer(stats, formula)


def _evaluate_node_values(
    name: str, source: NodeValues, stats: GraphStatistics, is_inner_node: np.ndarray
) -> np.ndarray:
    """Return the field `name` of a `PathIndex` as an array of shape (n,).

    It is 0 outside the mask `is_inner_node`. Elsewhere it must not be negative, or the bounds of
    the top-k search would not hold.
    """
    with np.errstate(all="ignore"):  # 1 / degree is infinite at nodes that are on no path
        values = np.asarray(source(NodeStatistics(stats)) if callable(source) else float(source))
    if values.dtype.kind not in "biuf" or values.shape not in ((), (stats.node_count,)):
        raise ValueError(
            f"{name} must return an array of {stats.node_count:,} real numbers, one for each node, "
            f"not {values.dtype} of shape {values.shape}"
        )
    values = np.where(is_inner_node, values, 0).astype(float)
    is_valid = (values >= 0) & (values <= _MAX_WEIGHT)
    if not is_valid.all():
        node = int(is_valid.argmin())
        raise ValueError(
            f"{name} must be from 0 to {_MAX_WEIGHT:g} at every node that lies on a path, but is "
            f"{values[node]:g} at node {stats.graph.labels.all[node]!r}. For scores of any sign, "
            "pass a function in the style of networkx instead."
        )
    return values


class FunctionModel(NamedTuple):
    """The `PairModel` of a user's function. `G` is `graph` as a networkx graph."""

    predict: LinkPredictor
    name: Hashable
    graph: Graph
    G: nx.Graph

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score the pairs in one call of `predict`, and validate its result.

        The pairs are passed in sorted order, which cannot reveal which of them are test edges.
        """
        if len(x) == 0:
            return np.empty(0)
        labels = self.graph.labels.disambiguated
        requested, positions = np.unique(self.graph.encode_edges(x, y), return_inverse=True)
        rows = list(self.predict(self.G, labels.get_label_pairs(*decode_pairs(requested))))
        try:
            sources = [row[0] for row in rows]
            targets = [row[1] for row in rows]
            values = [row[2] for row in rows]
        except TypeError, LookupError:
            raise ValueError(f"predictor {self.name!r} must yield (u, v, score) tuples") from None

        returned = self.graph.encode_edges(
            labels.sources.get_indices(sources), labels.targets.get_indices(targets)
        )
        order = np.argsort(returned)
        if not np.array_equal(returned[order], requested):
            raise ValueError(f"predictor {self.name!r} must score exactly the pairs it is given")
        if not all(issubclass(kind, Real | np.bool_) for kind in set(map(type, values))):
            raise ValueError(f"predictor {self.name!r} returned a score that is not a number")
        scores = np.array(values, float)
        if np.isnan(scores).any():
            row = np.isnan(scores).argmax()
            raise ValueError(
                f"predictor {self.name!r} returned NaN for ({sources[row]!r}, {targets[row]!r})"
            )
        return scores[order[positions]].clip(-_MAX_FUNCTION_SCORE, _MAX_FUNCTION_SCORE)


class FunctionScorer(Scorer):
    """A user's function as an index. It has no bounds, so top-k scores every candidate.

    `data` is the graph as the user passed it. If it is a networkx graph, `predict` receives a copy,
    because some predictors read node attributes.
    """

    has_negative_scores = True
    ranks_negative_scores = True

    def __init__(
        self, predict: LinkPredictor, data: object, stats: GraphStatistics, /, **params: object
    ) -> None:
        super().__init__(stats)
        # The function need not be thread-safe or picklable.
        self.workers = Workers(n_jobs=1, progress=stats.workers.progress)
        G = data.copy() if isinstance(data, nx.Graph) else self.graph.events.to_networkx()
        name = get_index_name(predict)
        self._model = FunctionModel(partial(predict, **params), name, self.graph, G)

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> FunctionModel:
        return self._model

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        return WorkEstimate(np.ones(len(sources)))

    def check_candidate_count(self, candidates: Candidates) -> None:
        if (count := candidates.count(self.graph.out)) > MAX_FUNCTION_PAIRS:
            raise ValueError(
                f"ranking by a function is limited to {MAX_FUNCTION_PAIRS:,} pairs, and this query "
                f"has {count:,}. Pass sources or targets, or write the index as a PathIndex."
            )

    def explain(self, x: int, y: int) -> Attribution:
        score = float(self.score(*make_canonical_pair(self.graph, x, y))[0])
        return Attribution({str(self._model.name): score}, np.empty(0, int), np.empty(0), [])
