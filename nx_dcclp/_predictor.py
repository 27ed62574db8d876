"""`Predictor` and `top_links`: scores, top-k links and explanations on one graph."""

from collections.abc import Hashable, Iterator
from os import PathLike
from typing import Any, Literal, Self

import numpy as np

from ._data.graph import Graph
from ._data.labels import UNKNOWN
from ._data.later_tables import flatten_pairs, read_newer_graph
from ._data.statistics import GraphStatistics
from ._evaluation.evaluate import DaskClient
from ._explanation import Explanation
from ._indices.custom import get_index_name
from ._kernels.heap import ScoredPairs
from ._learned import LearnedScorer, TrainingPlan
from ._model import Model
from ._parallel import Workers
from ._predicted_links import PredictedLinks
from ._registry import (
    Index,
    check_candidates,
    check_no_read_options,
    get_definition,
    select_default_index,
    supports_directed,
)
from ._resources import check_result_memory
from ._search.ranking import find_top_k, is_top_k_exact
from ._splitting.candidates import Candidates
from ._storage import save_model
from ._validation import check_integer

type HandleUnknown = Literal["error", "ignore"]

_MAX_UNCOUNTED_RESULTS = 10_000  # this many are allocated without counting the candidates


class Predictor:
    """An index on a snapshot of a graph, for many queries at the cost of one setup.

    Later changes to `G` do not reach it. Threads may share one.

    Parameters
    ----------
    G : Edges, or anything that `Edges` reads
        A networkx graph, a table, a list of pairs, a SciPy sparse matrix or the path of a file.
        Self-loops are ignored, and so are weights and times unless `Edges` names them. An index
        without a directed form reads a bare path as undirected.
    index : str, PathIndex or function, optional
        One of "dcclp", "dcclp_tuned", "learned", "tpsr3", "cclp", "cn", "aa", "ra", "jaccard",
        "salton", "sorensen", "hpi", "hdi", "lhn", "pa", "lp", "katz", "l3", "pagerank", "ease",
        "tpsr2", "tpsr4", "cn2d", "ccn" and "ccnc". Or your own: a `PathIndex`, or a function that
        is called as ``func(G, ebunch, **params)`` like networkx's predictors. Top-k has to call a
        function on every candidate, which it does in blocks.

        The default is "dcclp" for a plain graph, or if one of its parameters is given. For any
        other graph it is "learned", or "pagerank" if there is too little to learn from. The
        attribute `index` says which. An index that is fitted uses `seed` 0 unless you pass another.
    n_jobs : int, optional
        The number of threads. The default is every core.
    client : dask.distributed.Client, optional
        Run large jobs on this cluster.
    progress : bool, default False
        Show progress bars for long work on standard error.
    **params
        The parameters of the index, such as `alpha` and `theta`.

    Raises
    ------
    NetworkXNotImplemented
        If `G` is directed and the index has no meaning there.
    TypeError
        If `G` is of no kind that `Edges` reads.
    ValueError
        For an unknown index, a bad parameter, or data that cannot be read.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import Predictor
    >>> predictor = Predictor(nx.path_graph(4), "ra")
    >>> predictor.score([(0, 2), (0, 3)])
    array([0.5, 0. ])
    >>> predictor.top(1)
    [(0, 2, 0.5)]
    """

    def __init__(
        self,
        G: object,
        index: Index | None = None,
        *,
        n_jobs: int | None = None,
        client: DaskClient | None = None,
        progress: bool = False,
        **params: Any,
    ) -> None:
        if index is None:  # validate the arguments before the time it takes to read the graph
            check_no_read_options(params)
        else:
            get_definition(index, params)
        workers = Workers(n_jobs, client, progress)
        graph = Graph.from_data(G, supports_directed(index, params))
        if index is None:
            index, params = select_default_index(graph, params)
        self._model = Model.fit(index, params, GraphStatistics(graph, workers), G)

    @classmethod
    def _from_model(cls, model: Model) -> Self:
        predictor = cls.__new__(cls)
        predictor._model = model
        return predictor

    def __repr__(self) -> str:
        graph = self._model.graph
        size = f"{graph.node_count:,} nodes and {graph.edge_count:,} edges"
        return f"<Predictor {get_index_name(self.index)!r} on {size}>"

    @property
    def index(self) -> Index:
        """The index that was given, or the name of the default."""
        return self._model.index

    @property
    def training_plan(self) -> TrainingPlan | None:
        """The feature families and the splits that "learned" chose. None for any other index."""
        scorer = self._model.scorer
        return scorer.plan if isinstance(scorer, LearnedScorer) else None

    @property
    def nodes(self) -> list[Hashable]:
        """The nodes, in order. If two sides share labels, each is (side, label), from side 0."""
        return list(self._model.graph.labels.disambiguated.all)

    @property
    def left_nodes(self) -> list[Hashable]:
        """The nodes of a two-mode graph's first column."""
        return self._list_side_nodes(0)

    @property
    def right_nodes(self) -> list[Hashable]:
        """The nodes of a two-mode graph's second column."""
        return self._list_side_nodes(1)

    def _list_side_nodes(self, side: int) -> list[Hashable]:
        graph = self._model.graph
        if graph.is_right_node is None:
            raise AttributeError("only a two-mode graph has left_nodes and right_nodes; use nodes")
        return graph.labels.get_labels(graph.labels.nodes_by_side[side])

    def on(self, G: object) -> Predictor:
        """Return a predictor with the same fit on another graph, such as a newer one.

        A table that has the endpoint columns of the original data is matched by name, and read with
        the original options. Nothing is trained or tuned again, with one exception: if `G` is so
        much larger that the features of a "learned" fit would take longer than a new fit, it is
        refitted with a warning.

        Raises
        ------
        ValueError
            If only one of the graphs has directions, sides, weights, times, features or
            similarity, or if `G` lacks a column of features that the fit uses.
        """
        model = self._model
        return self._from_model(model.transfer(read_newer_graph(G, model.graph), G))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the graph, its labels and the fit to exactly `path`, atomically.

        Raises
        ------
        ValueError
            If a label is not a string, an integer, a float or a tuple of them, or if the index
            is your own.
        """
        save_model(path, self._model.export())

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        *,
        n_jobs: int | None = None,
        client: DaskClient | None = None,
        progress: bool = False,
    ) -> Self:
        """Return the predictor that `save` wrote, which gives the same scores.

        A "learned" model of format 1, or one that names a feature that has since been removed, is
        refitted from its stored graph, with a warning.

        Raises
        ------
        ValueError
            If the file is damaged, or of a later version of the format.
        """
        return cls._from_model(Model.load(path, Workers(n_jobs, client, progress)))

    def score(self, pairs: object, *, handle_unknown: HandleUnknown = "error") -> np.ndarray:
        """Return the score of each pair, in order, as an array of floats.

        "learned" scores an existing edge as if it were held out.

        Parameters
        ----------
        pairs : iterable of node pairs, array of shape (m, 2), table, path or PredictedLinks
            A table that has the graph's endpoint columns is matched by name. An array is quickest,
            if the nodes are integers.
        handle_unknown : {"error", "ignore"}
            With "ignore", a pair with a node that is not in the graph scores NaN.

        Raises
        ------
        NodeNotFound
            If a node is not in the graph.
        NetworkXAlgorithmError
            If a pair joins a node to itself.
        """
        scorer = self._model.scorer
        labels = scorer.graph.labels
        ignore_unknown = _should_ignore_unknown(handle_unknown)
        endpoints = flatten_pairs(pairs, scorer.graph)
        if not ignore_unknown:
            return scorer.score(*labels.get_pair_indices(endpoints))
        x, y = labels.find_pair_indices(endpoints)
        is_known = (x != UNKNOWN) & (y != UNKNOWN)
        labels.check_no_loops(x[is_known], y[is_known])
        scores = np.full(len(x), np.nan)
        scores[is_known] = scorer.score(x[is_known], y[is_known])
        return scores

    def top(
        self,
        k: int,
        *,
        sources: object = None,
        targets: object = None,
        per_node: bool = False,
        exclude: object = None,
        handle_unknown: HandleUnknown = "error",
    ) -> PredictedLinks:
        """Return the `k` best missing links. See `top_links` for the arguments."""
        k = check_integer("k", k, 0)
        model = self._model
        scorer = model.scorer
        graph = scorer.graph
        ignore_unknown = _should_ignore_unknown(handle_unknown)
        candidates = Candidates.from_query(graph, sources, targets, per_node, ignore_unknown)
        check_candidates(model.index, scorer, candidates)
        if exclude is not None:
            candidates = _exclude_pairs(candidates, graph, exclude)
        row_count = len(candidates.rows)
        column_count = len(candidates.columns)
        k = min(k, column_count if per_node else row_count * column_count)
        max_result_count = k * row_count if per_node else k
        if max_result_count > _MAX_UNCOUNTED_RESULTS:
            candidate_count = candidates.count(graph.out)
            k = min(k, candidate_count)
            max_result_count = min(max_result_count, candidate_count)
            check_result_memory(max_result_count)
        top = find_top_k(scorer, candidates, k) if max_result_count else ScoredPairs.empty(0)
        return PredictedLinks._from_pairs(
            model.result_graph,
            top,
            get_index_name(model.index),
            is_top_k_exact(scorer, candidates),
            candidates.per_node,
        )

    def top_is_exact(
        self, *, sources: object = None, targets: object = None, per_node: bool = False
    ) -> bool:
        """Whether `top` considers every candidate. Only "learned" on a large graph does not."""
        scorer = self._model.scorer
        return is_top_k_exact(
            scorer, Candidates.from_query(scorer.graph, sources, targets, per_node)
        )

    def explain(self, u: Hashable, v: Hashable) -> Explanation:
        """Return the terms of a pair's score, the paths that carry it, and what else counted.

        Examples
        --------
        >>> import networkx as nx
        >>> Predictor(nx.path_graph(3), alpha=0.5).explain(0, 2)
        dcclp(0, 2)       0.625
        common neighbors    0.5
        3-paths               0
        degree product    0.125
        through 1           0.5
        """
        scorer = self._model.scorer
        labels = scorer.graph.labels
        x, y = labels.get_pair_indices([u, v])
        attribution = scorer.explain(int(x[0]), int(y[0]))
        order = np.argsort(-abs(attribution.contributions), kind="stable")
        neighbors = labels.get_labels(attribution.nodes[order])
        return Explanation(
            u,
            v,
            get_index_name(self.index),
            float(scorer.score(x, y)[0]),
            attribution.terms,
            dict(zip(neighbors, attribution.contributions[order].tolist())),
            [tuple(labels.get_labels(np.array(path))) for path in attribution.paths],
            [note.format(u=repr(u), v=repr(v)) for note in attribution.notes],
            get_definition(self.index).returns_probabilities,
        )


def get_model(predictor: Predictor) -> Model:
    """Return the immutable state of `predictor`, for the layers of this package above it."""
    return predictor._model


def top_links(
    G: object,
    k: int,
    index: Index | None = None,
    *,
    sources: object = None,
    targets: object = None,
    per_node: bool = False,
    exclude: object = None,
    handle_unknown: HandleUnknown = "error",
    **params: Any,
) -> PredictedLinks:
    """Return the `k` missing links with the highest scores, best first.

    The search is exact over all non-edges, at any distance, and never enumerates them.
    (The "learned" index reranks a shortlist on large graphs: see `learned_index`.) Scores that
    agree to about 12 digits are tied, and tied pairs come in the order of the nodes in `G`.

    Parameters
    ----------
    G : graph
        The graph, as for `Predictor`.
    k : int
        How many links to return. A pair that scores 0 or less is no prediction, so there may
        be fewer. But if your own function gives any candidate a negative score, all are ranked.
    index : str, PathIndex or function, optional
        The index, as for `Predictor`.
    sources, targets : node or iterable of nodes, optional
        Consider only the pairs of a source and a target. The source comes first in each. On a
        two-mode graph the pairs go across the sides, from the left by default, unless both are
        given.
    per_node : bool, default False
        Return the best `k` for each source, with the sources in the order of `G`.
    exclude : pairs as for `Predictor.score`, or iterable of (u, v, score), optional
        Pairs to leave out, such as those already shown or rejected. Unknown nodes are ignored.
    handle_unknown : {"error", "ignore"}
        With "ignore", sources and targets that are not in the graph are omitted.
    **params
        The parameters of the index, and `n_jobs`, `client` and `progress` as for `Predictor`.

    Returns
    -------
    PredictedLinks
        A list of (u, v, score).

    Raises
    ------
    NodeNotFound
        If a source or a target is not in the graph.
    ValueError
        If the index is 0 for every pair that is asked about, as "ra" is across two sides.
    MemoryError
        At once, if the list could not fit in memory.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import top_links
    >>> for u, v, score in top_links(nx.karate_club_graph(), 2):
    ...     print(u, v, round(score, 3))
    2 33 2.5
    0 33 1.622
    """
    check_integer("k", k, 0)
    predictor = Predictor(G, index, **params)
    return predictor.top(
        k,
        sources=sources,
        targets=targets,
        per_node=per_node,
        exclude=exclude,
        handle_unknown=handle_unknown,
    )


def _exclude_pairs(candidates: Candidates, graph: Graph, exclude: object) -> Candidates:
    if isinstance(exclude, list | tuple | set | Iterator):  # perhaps with scores
        exclude = [
            link[:2] if isinstance(link, tuple) and len(link) == 3 else link for link in exclude
        ]
    x, y = graph.labels.find_pair_indices(flatten_pairs(exclude, graph))
    is_valid = (x != UNKNOWN) & (y != UNKNOWN) & (x != y)
    x = x[is_valid]
    y = y[is_valid]
    is_non_edge = ~graph.has_edges(x, y)
    return candidates.excluding(x[is_non_edge], y[is_non_edge])


def _should_ignore_unknown(handle_unknown: HandleUnknown) -> bool:
    if handle_unknown not in ("error", "ignore"):
        raise ValueError(f'handle_unknown must be "error" or "ignore", not {handle_unknown!r}')
    return handle_unknown == "ignore"
