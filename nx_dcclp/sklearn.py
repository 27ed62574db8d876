"""Labeled pairs and their features, for a scikit-learn classifier. Needs the "sklearn" extra.

An edge that is scored while it is in the graph raises the degrees of its endpoints and lies on
walks between them, so its features reveal its label. The transformer therefore cross-fits: a hash
assigns each pair to a fold, and all pairs of a fold are scored on the graph without those of them
that are edges. The hash does not read the label, so the edges and the non-edges of a fold are
treated alike.
"""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Self
from warnings import warn

import networkx as nx
import numpy as np

from ._data.graph import Graph
from ._data.labels import Labels
from ._data.later_tables import flatten_pairs
from ._data.pairs import Pairs, decode_pairs, encode_pairs, sort_unique
from ._data.statistics import GraphStatistics
from ._evaluation.entries import Indices, parse_entries
from ._indices.definition import Params
from ._parallel import Workers
from ._registry import (
    Index,
    check_candidates,
    check_graph,
    get_definition,
    is_applicable,
    supports_directed,
)
from ._search.scorer import Scorer
from ._splitting.candidates import Candidates
from ._splitting.folds import FOLD_COUNT, PairFolds
from ._splitting.holdout import add_reverse_arcs, copy_without_edges
from ._splitting.task import Seed, Task
from ._validation import check_flag, check_number, import_extra

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils import Tags  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

__all__ = ["PairFeatureTransformer", "sample_labeled_pairs"]

# None of these is fitted, or reads more than three steps around a pair.
_DEFAULT_INDICES = ("cn", "ra", "jaccard", "cclp", "pa", "lp", "l3")

type _Column = tuple[Index, Params]


def sample_labeled_pairs(
    G: object, negative_ratio: float = 5, seed: Seed = 0, *, include_isolated: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return every edge and a uniform sample of distinct non-edges, shuffled, and their labels.

    Parameters
    ----------
    G : graph
        The graph, as for `Predictor`. On a two-mode graph, each pair is (left node, right node).
    negative_ratio : float, default 5
        The number of non-edges for each edge. If `G` has fewer, all are returned, with a warning.
    seed : int, numpy.random.Generator or None, default 0
        The source of randomness.
    include_isolated : bool, default True
        If False, omit the pairs with an endpoint that has no other edge. Holding out such an edge
        isolates a node, which reveals its label, so pass False to cross-validate on a sparse graph.

    Returns
    -------
    pairs : array of shape (pair_count, 2)
        The nodes, as int64 if all are integers, and otherwise as objects.
    y : int64 array of shape (pair_count,)
        1 for an edge, and 0 for a non-edge.

    Raises
    ------
    ValueError
        If `negative_ratio` is not positive, or `G` has no edges or no non-edges.

    Examples
    --------
    >>> import networkx as nx
    >>> pairs, y = sample_labeled_pairs(nx.karate_club_graph(), negative_ratio=2)
    >>> pairs.shape, int(y.sum())
    ((234, 2), 78)
    """
    if check_number("negative_ratio", negative_ratio) == 0:
        raise ValueError("negative_ratio must be above 0")
    rng = np.random.default_rng(seed)
    graph = Graph.from_data(G)
    if graph.edge_count == 0:
        raise ValueError("G has no edges, so there are no positive pairs")
    x, y = graph.list_edges()
    candidates = Candidates.from_query(graph)
    if not check_flag("include_isolated", include_isolated):
        degrees = graph.out.degree
        if graph.directed and not graph.is_symmetric_digraph:
            degrees = degrees + graph.adjacency.into.degree
        is_kept = (degrees[x] > 1) & (degrees[y] > 1)
        if not is_kept.any():
            raise ValueError(
                "every edge of G has an endpoint of degree 1: pass include_isolated=True"
            )
        x, y = x[is_kept], y[is_kept]
        candidates = candidates.among_nodes(graph.has_any_edge)
    negative_count = max(1, round(float(negative_ratio) * len(x)))
    negative_keys = _sample_non_edge_keys(graph, candidates, negative_count, rng)
    if len(negative_keys) < negative_count:
        warn(
            f"negative_ratio={negative_ratio!r} requires {negative_count:,} non-edges, but G has "
            f"only {len(negative_keys):,}; all of them are returned",
            stacklevel=2,
        )
    keys = np.append(encode_pairs(x, y), negative_keys)
    order = rng.permutation(len(keys))
    pairs = _build_label_array(graph.labels)[np.column_stack(decode_pairs(keys[order]))]
    return pairs, (order < len(x)).astype(np.int64)


def _sample_non_edge_keys(
    graph: Graph, candidates: Candidates, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw up to `size` non-edges without replacement, as keys that are oriented like edges."""
    available_count = candidates.count(graph.out)
    if available_count == 0:
        raise ValueError("G has no non-edges, so there are no negative pairs")
    if available_count <= 2 * size:
        keys = graph.encode_edges(*candidates.list_pairs(graph.out))
    else:
        keys = np.empty(0, np.int64)
        while len(keys) < size:  # over half of the non-edges are still not drawn
            drawn = candidates.sample(graph, 2 * (size - len(keys)), rng)
            keys = sort_unique(np.append(keys, graph.encode_edges(*drawn)))
    return rng.choice(keys, min(size, len(keys)), replace=False)


def _build_label_array(labels: Labels) -> np.ndarray:
    """Return the labels with shape (n,), as int64 if that preserves them, or else as objects."""
    if set(map(type, labels.all)) <= {int, np.int32, np.int64}:
        with suppress(OverflowError):
            return labels.object_array.astype(np.int64)
    return labels.object_array


class PairFeatureTransformer(TransformerMixin, BaseEstimator):
    """Transform pairs of nodes into the scores of link-prediction indices, without label leakage.

    `transform` partitions the pairs into ten folds. It scores each fold, non-edges included, on
    `G` without that fold's edges. If no pair is an edge, that is one pass on `G`.

    Parameters
    ----------
    G : graph
        The graph, as for `Predictor`. `fit` takes a snapshot, which later changes do not affect.
    indices : list, or mapping from feature name to entry, optional
        One entry for each output column, as for `evaluate`. An index that tunes or learns is fitted
        again for each fold, and a function receives the fold's graph. The default is those of
        "cn", "ra", "jaccard", "cclp", "pa", "lp" and "l3" that apply to the kind of graph. On a
        weighted graph, those that use the weights are also included with ``weighted=False``.
    seed : int, numpy.random.Generator or None, default 0
        The source of randomness for the folds, and for indices that tune or learn.

    Attributes
    ----------
    indices_ : dict
        The entry of each output column, by feature name.

    Examples
    --------
    >>> import networkx as nx
    >>> transformer = PairFeatureTransformer(nx.path_graph(4), ["cn", "pa"])
    >>> transformer.fit_transform([(0, 2), (0, 3)])
    array([[1., 2.],
           [0., 1.]])

    An edge does not count toward the degrees of its own endpoints:

    >>> transformer.transform([(1, 2)])
    array([[0., 1.]])
    """

    def __init__(self, G: object, indices: Indices | None = None, seed: Seed = 0) -> None:
        self.G = G
        self.indices = indices
        self.seed = seed

    def fit(self, X: object = None, y: object = None) -> Self:
        """Read `G`, and validate and fit the indices.

        Parameters
        ----------
        X : pairs, optional
            As for `transform`. They are only used to check the indices of a two-mode graph.
        y : ignored

        Raises
        ------
        ValueError
            For an unknown index or parameter, or an index that is 0 for all pairs of the sides in
            `X`, as "ra" is across the sides.
        NetworkXNotImplemented
            If `G` is directed and an index is not.
        """
        rng = np.random.default_rng(self.seed)
        if self.indices is None:
            graph = Graph.from_data(self.G)
            columns = _parse_columns(_list_default_indices(graph))
        else:
            columns = _parse_columns(self.indices)
            can_be_directed = all(supports_directed(*column) for column in columns.values())
            graph = Graph.from_data(self.G, can_be_directed)
        extractor = _FeatureExtractor(self.G, graph, list(columns.values()), rng)
        if graph.is_right_node is not None and not (X is None or isinstance(X, Iterator)):
            extractor.check_sides(*_read_pairs(X, graph))
        self._extractor = extractor
        self.indices_ = columns
        return self

    def transform(self, X: object) -> np.ndarray:
        """Return the features, as an array of shape (pair_count, index_count).

        Parameters
        ----------
        X : iterable of node pairs, array of shape (pair_count, 2), or table
            A table that has the graph's endpoint columns is matched by name.

        Raises
        ------
        NodeNotFound
            If a node is not in the graph.
        NetworkXAlgorithmError
            If a pair joins a node to itself.
        """
        check_is_fitted(self)
        return self._extractor.compute_features(*_read_pairs(X, self._extractor.graph))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Return the name of each output column. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array([str(name) for name in self.indices_], object)

    def __sklearn_clone__(self) -> Self:
        """Share `G`. A deep copy is slow, and replaces nodes that are compared by identity."""
        template = copy(self)
        template.G = None
        clone = BaseEstimator.__sklearn_clone__(template)
        clone.G = self.G
        return clone

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        return tags


def _list_default_indices(graph: Graph) -> list[str | _Column]:
    names = [name for name in _DEFAULT_INDICES if is_applicable(name, graph)]
    if not graph.weighted:
        return [*names]
    weighted_names = [name for name in names if "weighted" in get_definition(name).parameters]
    return [*names, *((name, {"weighted": False}) for name in weighted_names)]


def _parse_columns(indices: Indices) -> dict[Hashable, _Column]:
    return {
        name: (entry, {}) if callable(entry) else entry
        for name, entry in parse_entries(indices).items()
    }


def _read_pairs(pairs: object, graph: Graph) -> Pairs:
    return graph.labels.get_pair_indices(flatten_pairs(pairs, graph))


class _FeatureExtractor:
    """The fitted state of a transformer: a snapshot of the graph, and the indices fitted on it.

    `data` is the graph as the user passed it, and `graph` is what was read from it.
    """

    def __init__(
        self, data: object, graph: Graph, columns: list[_Column], rng: np.random.Generator
    ) -> None:
        for index, _ in columns:
            check_graph(index, graph)
        self.graph = graph
        self._columns = columns
        fold_seed, self._fit_seed = rng.integers(2**63, size=2).tolist()
        self._folds = PairFolds(graph, fold_seed)
        # A function may read attributes, which only the networkx graph has.
        has_function = any(callable(index) for index, _ in columns)
        self._networkx_graph = data.copy() if has_function and isinstance(data, nx.Graph) else None
        stats = GraphStatistics(graph, Workers())
        self._fitted_columns = self._fit_columns(stats)
        self._scorers = list(_bind_columns(self._fitted_columns, stats, self._networkx_graph))

    def __getstate__(self) -> Mapping[str, object]:
        """Omit the scorers, which may hold large tables and are rebuilt on first use."""
        return {name: value for name, value in vars(self).items() if name != "_scorers"}

    @cached_property
    def _scorers(self) -> list[Scorer]:
        """The scorer of each column on the whole graph."""
        stats = GraphStatistics(self.graph, Workers())
        return list(_bind_columns(self._fitted_columns, stats, self._networkx_graph))

    def check_sides(self, x: np.ndarray, y: np.ndarray) -> None:
        """Raise `ValueError` if an index cannot rank the sides that these two-mode pairs join."""
        sources, targets = map(sort_unique, self.graph.canonicalize_pairs(x, y))
        candidates = Candidates(self.graph.node_count, sources, targets, self.graph.directed)
        for (index, _), scorer in zip(self._columns, self._scorers):
            check_candidates(index, scorer, candidates)

    def compute_features(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the cross-fitted scores of the pairs, with shape (pair_count, column_count)."""
        features = np.empty((len(x), len(self._columns)))
        for rows, scorers in self._iter_folds(x, y):
            pairs = x[rows], y[rows]
            features[rows] = np.column_stack([scorer.score(*pairs) for scorer in scorers])
        return features

    def _iter_folds(
        self, x: np.ndarray, y: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Iterator[Scorer]]]:
        """Yield the row indices and the scorers of each fold. Folds without edges are merged."""
        folds = self._folds.assign_folds(x, y)
        is_edge = self.graph.has_edges(x, y)
        has_edges = np.bincount(folds[is_edge], minlength=FOLD_COUNT) > 0
        for fold in np.flatnonzero(has_edges):
            rows = np.flatnonzero(folds == fold)
            edge_rows = rows[is_edge[rows]]
            yield rows, self._bind_without_edges(x[edge_rows], y[edge_rows])
        remaining_rows = np.flatnonzero(~has_edges[folds])
        if len(remaining_rows):
            yield remaining_rows, iter(self._scorers)

    def _bind_without_edges(self, x: np.ndarray, y: np.ndarray) -> Iterator[Scorer]:
        """Fit and bind each column on the graph without these edges."""
        if self.graph.is_symmetric_digraph:  # the reverse of an arc would reveal its label
            x, y = add_reverse_arcs(x, y)
        graph = self.graph.without_edges(self.graph.build_pair_set(x, y))
        networkx_graph = self._networkx_graph
        if networkx_graph is not None:
            networkx_graph = copy_without_edges(networkx_graph, self.graph, (x, y))
        stats = GraphStatistics(graph, Workers())
        return _bind_columns(self._fit_columns(stats), stats, networkx_graph)

    def _fit_columns(self, stats: GraphStatistics) -> list[_Column]:
        """Return each index with the parameters of its `bind`, fitted on the graph of `stats`."""
        fitted_columns = []
        for index, params in self._columns:
            definition = get_definition(index)
            if definition.fit is not None:
                task = Task.from_graph(stats.graph)
                params = definition.fit_params(stats, task, {"seed": self._fit_seed} | params)
            fitted_columns.append((index, params))
        return fitted_columns


def _bind_columns(
    fitted_columns: list[_Column], stats: GraphStatistics, networkx_graph: nx.Graph | None
) -> Iterator[Scorer]:
    """Yield the scorers one at a time, so that a caller need not hold all of their tables."""
    for index, params in fitted_columns:
        yield get_definition(index, data=networkx_graph).bind(stats, **params)
