"""The public functions: the indices in the style of networkx, `split_edges` and `tune_dcclp`."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from inspect import cleandoc
from typing import Any, overload

import networkx as nx

from ._data.edges import Edges
from ._data.graph import Graph
from ._data.labels import Link
from ._data.neighborhood import extract_neighborhood
from ._data.statistics import GraphStatistics
from ._evaluation.evaluate import DaskClient
from ._indices.definition import Params
from ._indices.tuning import TuningResult, tune_parameters
from ._iterators import iter_scored_links, normalize_ebunch
from ._parallel import Workers
from ._predictor import Predictor
from ._registry import INDICES, check_graph
from ._search.closeness import Closeness
from ._search.scorer import Scorer
from ._snapshot import get_snapshot
from ._splitting.holdout import copy_without_edges
from ._splitting.plan import SplitOptions, plan_splits
from ._splitting.task import Seed, SplitKind, Task
from ._validation import check_flag

type Ebunch = Iterable[Any] | None
type LabelPair = tuple[Hashable, Hashable]

# The local indices, and what they read of a graph besides the common neighbors of a pair.
_NEIGHBORHOOD_REQUIREMENTS = {
    "cclp": {"clustering": True},
    "lp": {"three_paths": True},
    "tpsr3": {"clustering": True, "three_paths": True},
}

_SHARED_SECTIONS = {
    "{graph}": """Parameters
----------
G : networkx.Graph, Edges, or anything that `Edges` reads
    It is read at the call, and the structure of a networkx graph is cached for the next one.
    Self-loops are ignored, and so are weights unless `Edges` names them.
ebunch : iterable of node pairs, optional
    The pairs to score, kept in their order. The default is every non-edge, lazily.""",
    "{weighted}": """weighted : bool, default True
    Use the weights, if `G` is an `Edges` that names some: $k$ is then strength, and a common
    neighbor counts as often as the mean weight of its two links.""",
    "{common}": """n_jobs : int, optional
    The number of threads. The default is every core.
client : dask.distributed.Client, optional
    Run large jobs on this cluster.

Returns
-------
iterator of (u, v, score)

Raises
------
NetworkXNotImplemented
    If `G` is a networkx DiGraph or multigraph, or an `Edges` with directions that the index
    cannot follow.
NodeNotFound
    If `ebunch` has a node that is not in `G`.
NetworkXAlgorithmError
    If `ebunch` pairs a node with itself.
ValueError
    If a parameter is out of range or an item of `ebunch` is not a pair.""",
}


def _fill_docstring[F: Callable[..., object]](function: F) -> F:
    """Fill in the sections of the docstring that all index functions share."""
    function.__doc__ = cleandoc(function.__doc__ or "")
    for placeholder, text in _SHARED_SECTIONS.items():
        function.__doc__ = function.__doc__.replace(placeholder, text)
    return function


def bind_index(name: str, G: object, ebunch: Ebunch, workers: Workers, params: Params) -> Scorer:
    """Return a scorer for the normalized `ebunch`, reading as little of a networkx graph as it can.

    That is the neighborhood of the pairs if the index is local, or else the cached snapshot.
    """
    definition = INDICES[name]
    if isinstance(G, nx.Graph) and definition.fit is None:
        requirements = _NEIGHBORHOOD_REQUIREMENTS.get(name)
        if requirements and (graph := extract_neighborhood(G, ebunch, **requirements)):
            return definition.bind(GraphStatistics(graph, workers), **params)
        scorer = get_snapshot(G).get_scorer(definition.bind, workers, **params)
        # A snapshot has no sides, which matter only for the choice of the start node.
        if not (scorer.depends_on_start_node and "bipartite" in next(iter(G.nodes.values()), ())):
            return scorer
    return Predictor(G, name, n_jobs=workers.n_jobs, client=workers.client, **params)._model.scorer


def _score_ebunch(
    name: str,
    G: object,
    ebunch: Ebunch,
    n_jobs: int | None,
    client: DaskClient | None,
    **params: object,
) -> Iterator[Link]:
    if isinstance(G, nx.Graph) and (G.is_directed() or G.is_multigraph()):
        graph_type = "directed" if G.is_directed() else "multigraph"
        raise nx.NetworkXNotImplemented(
            f"not implemented for {graph_type} type: pass Edges(G), or Edges(G, directed=False)"
        )
    ebunch = normalize_ebunch(ebunch)
    return iter_scored_links(bind_index(name, G, ebunch, Workers(n_jobs, client), params), ebunch)


@_fill_docstring
def dcclp_index(
    G: object,
    ebunch: Ebunch = None,
    alpha: float = 0.9,
    theta: float = 0.003,
    *,
    closeness: Closeness = None,
    weighted: bool = True,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
) -> Iterator[Link]:
    r"""Compute the DCCLP index of node pairs.

    .. math::

        \alpha \sum_z \frac{1 + C_z + CC_z}{k_z}
        + (1 - \alpha) \frac{k_u k_v}{(n - 1)^2} + \theta L_3

    Here $z$ runs over the common neighbors, $k$ is degree, $C$ clustering, $CC$ closeness, and
    $L_3$ the number of simple paths of three edges from $u$ to $v$ [1]_. No fixed `theta` suits
    every graph: `tune_dcclp` finds the values for yours.

    {graph}
    alpha : float, default 0.9
        The weight of the common neighbors against the degrees, from 0 to 1.
    theta : float, default 0.003
        The weight of the 3-paths, at least 0.
    closeness : "paper" or mapping, optional
        The default is `networkx.closeness_centrality`. "paper" is n - 1 over the sum of finite
        distances, which differs only on a disconnected graph. A mapping gives every node's value.
    {weighted}
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import dcclp_index
    >>> list(dcclp_index(nx.path_graph(3), alpha=0.5))
    [(0, 2, 0.625)]

    References
    ----------
    .. [1] J. Zhu, F. Dai, F. Zhao and W. Guo, "Integrating Node Importance and Network
       Topological Properties for Link Prediction in Complex Network", Symmetry 15(8), 1492, 2023.
    """
    params = {"alpha": alpha, "theta": theta, "closeness": closeness, "weighted": weighted}
    return _score_ebunch("dcclp", G, ebunch, n_jobs, client, **params)


@_fill_docstring
def learned_index(
    G: object,
    ebunch: Ebunch = None,
    *,
    missing_fraction: float = 0.1,
    weighted: bool = True,
    keep_connected: bool = False,
    seed: Seed = 0,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
) -> Iterator[Link]:
    """Score node pairs with a model that learns from the graph itself.

    It holds out some links a few times, and fits a small neural network to tell them from
    non-edges. It uses whatever an `Edges` holds: directions, sides, weights, times, node features
    and similarity. A score is the probability that the pair is a missing link, and an existing edge
    is scored as if it were held out. The graph needs at least 30 edges. Use
    ``Predictor(G, "learned")`` to fit once for many queries.

    With more than 30 million candidate pairs, or more than 50,000 sources or targets, `top_links`
    reranks a shortlist, and so can miss a pair that this function scores higher.

    {graph}
    missing_fraction : float, default 0.1
        The fraction of all links that you believe to be missing. With times, the fraction that is
        still to come in the period of interest. It scales the odds and changes no ranking.
    weighted : bool, default True
        Use the weights that `Edges` names.
    keep_connected : bool, default False
        Hold out no edge that would cut a component. Set it when the missing links cut none.
    seed : int, numpy.random.Generator or None, default 0
        The source of randomness. On one machine, the same seed gives the same scores.
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import learned_index
    >>> G = nx.ring_of_cliques(8, 6)
    >>> G.remove_edge(2, 3)
    >>> max(learned_index(G, seed=0), key=lambda link: link[2])[:2]
    (2, 3)
    """
    params = {"missing_fraction": missing_fraction, "keep_connected": keep_connected, "seed": seed}
    return _score_ebunch("learned", G, ebunch, n_jobs, client, weighted=weighted, **params)


@_fill_docstring
def tpsr3_index(
    G: object,
    ebunch: Ebunch = None,
    theta: float = 0.01,
    *,
    weighted: bool = True,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
) -> Iterator[Link]:
    r"""Compute the TPSR3 index of node pairs.

    .. math:: \sum_z \frac{1 + C_z}{k_z} + \theta L_3

    The symbols and the reference are those of `dcclp_index`, which extends this index.

    {graph}
    theta : float, default 0.01
        The weight of the 3-paths, at least 0.
    {weighted}
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import tpsr3_index
    >>> list(tpsr3_index(nx.path_graph(4)))
    [(0, 2, 0.5), (0, 3, 0.01), (1, 3, 0.5)]
    """
    return _score_ebunch("tpsr3", G, ebunch, n_jobs, client, theta=theta, weighted=weighted)


@_fill_docstring
def cclp_index(
    G: object, ebunch: Ebunch = None, *, n_jobs: int | None = None, client: DaskClient | None = None
) -> Iterator[Link]:
    """Compute the CCLP index of node pairs: the summed clustering of their common neighbors [1]_.

    {graph}
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import cclp_index
    >>> [(u, v, round(score, 3)) for u, v, score in cclp_index(nx.diamond_graph())]
    [(0, 3, 1.333)]

    References
    ----------
    .. [1] Z. Wu, Y. Lin, J. Wang and S. Gregory, "Link prediction with node clustering
       coefficient", Physica A 452, 2016.
    """
    return _score_ebunch("cclp", G, ebunch, n_jobs, client)


@_fill_docstring
def local_path_index(
    G: object,
    ebunch: Ebunch = None,
    epsilon: float = 0.01,
    *,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
) -> Iterator[Link]:
    r"""Compute the local path index of node pairs, $A^2 + \epsilon A^3$ [1]_.

    {graph}
    epsilon : float, default 0.01
        The weight of the walks of three edges, at least 0.
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import local_path_index
    >>> list(local_path_index(nx.path_graph(4), [(0, 2), (0, 3)]))
    [(0, 2, 1.0), (0, 3, 0.01)]

    References
    ----------
    .. [1] L. Lü, C.-H. Jin and T. Zhou, "Similarity index based on local paths for link
       prediction of complex networks", Physical Review E 80, 2009.
    """
    return _score_ebunch("lp", G, ebunch, n_jobs, client, epsilon=epsilon)


@_fill_docstring
def katz_index(
    G: object,
    ebunch: Ebunch = None,
    beta: float | None = None,
    *,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
) -> Iterator[Link]:
    r"""Compute the Katz index of node pairs, $(I - \beta A)^{-1} - I$ [1]_.

    Each score is right to about 14 digits however small it is, down to 1e-300. Without `ebunch`
    the graph may have at most 50,000 nodes.

    {graph}
    beta : float, optional
        The weight of each step, below $1 / \lambda_{max}$. The default is the smaller of 0.01
        and $0.9 / \lambda_{max}$.
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import katz_index
    >>> [(u, v, round(score, 6)) for u, v, score in katz_index(nx.path_graph(3), beta=0.5)]
    [(0, 2, 0.5)]

    References
    ----------
    .. [1] L. Katz, "A new status index derived from sociometric analysis", Psychometrika 18, 1953.
    """
    return _score_ebunch("katz", G, ebunch, n_jobs, client, beta=beta)


@_fill_docstring
def l3_index(
    G: object, ebunch: Ebunch = None, *, n_jobs: int | None = None, client: DaskClient | None = None
) -> Iterator[Link]:
    r"""Compute the L3 index of node pairs [1]_.

    .. math:: \sum_{u - a - b - v} \frac{1}{\sqrt{k_a k_b}}

    The sum is over the simple paths of three edges. It suits graphs in which similar nodes share
    partners without being linked, such as protein interactions and food webs.

    {graph}
    {common}

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import l3_index
    >>> [round(score, 6) for _, _, score in l3_index(nx.path_graph(4))]
    [0.0, 0.5, 0.0]

    References
    ----------
    .. [1] I. A. Kovács et al., "Network-based prediction of protein interactions", Nature
       Communications 10, 2019.
    """
    return _score_ebunch("l3", G, ebunch, n_jobs, client)


@overload
def split_edges[NetworkXGraph: nx.Graph](
    G: NetworkXGraph,
    test_fraction: float = ...,
    *,
    keep_connected: bool = ...,
    split: SplitKind | None = ...,
    seed: Seed = ...,
) -> tuple[NetworkXGraph, list[LabelPair]]: ...
@overload
def split_edges(  # type: ignore[overload-cannot-match,unused-ignore]  # without networkx's stubs
    G: object,
    test_fraction: float = ...,
    *,
    keep_connected: bool = ...,
    split: SplitKind | None = ...,
    seed: Seed = ...,
) -> tuple[Edges, list[LabelPair]]: ...
def split_edges(
    G: object,
    test_fraction: float = 0.1,
    *,
    keep_connected: bool = False,
    split: SplitKind | None = None,
    seed: Seed = None,
) -> tuple[nx.Graph | Edges, list[LabelPair]]:
    """Hold out a fraction of the edges: the latest if they have times, or else some at random.

    This is the split of ``evaluate(G, runs=1)`` with the same options and seed. In a digraph where
    every arc has its reverse, the two are held out together.

    Parameters
    ----------
    G : graph
        The graph, as for `Predictor`. It is not changed.
    test_fraction : float, default 0.1
        The fraction to hold out, rounded to whole edges and at least one. By time, edges
        are ordered by their first event, and those tied at the cut are all held out.
    keep_connected : bool, default False
        Cut no component, by skipping each edge that has become a bridge. Many papers
        do this, but it flatters scores based on degree: no test edge can touch a leaf.
    split : {"random", "time", "source", "target"}, optional
        "random" overrides the times. "source" and "target" hold out every edge of `test_fraction`
        of the sources or the targets, which are the left and the right nodes of a two-mode graph.
    seed : int, numpy.random.Generator or None
        The source of randomness.

    Returns
    -------
    train : networkx graph if `G` is one, or else Edges
        At random, `G` with all its nodes and attributes, without any event of a test edge. By
        time, the events before the cut and the nodes that they name.
    test : list of (u, v)
        Each edge once. By time, those with a node that `train` lacks are left out.

    Raises
    ------
    ValueError
        If the graph is too small, too few edges can be removed without cutting a component, or
        the times are too coarse.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import split_edges
    >>> train, test = split_edges(nx.karate_club_graph(), seed=1)
    >>> train.number_of_edges(), len(test)
    (70, 8)
    """
    graph = Graph.from_data(G)
    options = SplitOptions(
        runs=1, test_fraction=test_fraction, keep_connected=keep_connected, split=split
    )
    plan = plan_splits(graph, options)
    [seeds] = plan.draw_seeds(seed)
    holdout = plan.make_split(0, seeds.split)
    train = holdout.task.graph
    test = holdout.require_test_edges().test if plan.task.is_temporal else holdout.removed_edges
    test_labels = train.labels.get_label_pairs(*test)
    if isinstance(G, nx.Graph):  # it has no times, and is copied to keep its attributes
        return copy_without_edges(G, graph, test), test_labels
    return Edges._from_arrays(train.events), test_labels


def tune_dcclp(
    G: object,
    *,
    objective: str = "validation",
    keep_connected: bool = False,
    include_isolated: bool = False,
    closeness: str | None = None,
    weighted: bool = True,
    seed: Seed = 0,
    sources: object = None,
    targets: object = None,
    theta_max: float = 0.1,
    population: int = 80,
    maxiter: int = 12,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
    progress: bool = False,
) -> TuningResult:
    """Find the `alpha` and `theta` that give DCCLP its best AUC on a graph.

    Parameters
    ----------
    G : graph
        An undirected graph, as for `Predictor`.
    objective : {"validation", "training"}, default "validation"
        "validation" ranks edges that it holds out of `G`: the latest if it has times, or else
        some at random. "training", the paper's objective, ranks the edges that are present,
        which is a different task from finding absent ones.
    keep_connected : bool, default False
        How "validation" splits, as for `split_edges`.
    include_isolated : bool, default False
        Whether "validation" ranks the pairs of a node that has no training edge, as for `evaluate`.
    closeness : "paper", optional
        As for `dcclp_index`. A mapping is rejected: it would leak the held-out edges.
    weighted : bool, default True
        As for `dcclp_index`.
    seed : int, numpy.random.Generator or None, default 0
        The source of randomness.
    sources, targets : node or iterable of nodes, optional
        Tune on the pairs of a source and a target only.
    theta_max : float, default 0.1
        The upper bound on `theta`.
    population, maxiter : int
        The effort of `white_shark_optimize`.
    n_jobs, client, progress
        As for `Predictor`.

    Returns
    -------
    TuningResult
        With `alpha`, `theta`, `auc`, `history`, and `params` for ``dcclp_index(G, **params)``.

    Raises
    ------
    ValueError
        If the graph has fewer than 5 edges or no non-edges, or cannot be split.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import top_links, tune_dcclp
    >>> G = nx.karate_club_graph()
    >>> tuned = tune_dcclp(G, seed=0)
    >>> top_links(G, 1, **tuned.params)[0][:2]
    (2, 33)
    """
    graph = Graph.from_data(G, supports_directed=False)
    stats = GraphStatistics(graph, Workers(n_jobs, client, progress))
    check_graph("dcclp", stats.graph)
    include_isolated = check_flag("include_isolated", include_isolated)
    task = Task.from_graph(graph, sources, targets, keep_connected, None, include_isolated)
    return tune_parameters(
        stats, task, objective, closeness, weighted, seed, theta_max, population, maxiter
    )
