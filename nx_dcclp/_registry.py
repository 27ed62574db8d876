"""Every index by name. One entry here provides scoring, top-k, evaluation and the command line."""

from collections.abc import Collection, Mapping
from functools import partial

import networkx as nx

from . import _learned
from ._data.graph import Graph
from ._data.options import READ_OPTION_NAMES
from ._data.statistics import GraphStatistics
from ._formatting import format_option
from ._indices import custom, ease, local, pagerank, tuning, walks
from ._indices.definition import IndexDefinition, Params
from ._kernels import paths
from ._parallel import Workers
from ._search.scorer import Scorer
from ._splitting.candidates import Candidates

type Index = str | custom.PathIndex | custom.LinkPredictor

_UNDIRECTED_PARAMETERS = ("alpha", "theta", "closeness")  # of DCCLP, and of no other default
_DCCLP_PARAMETERS = (*_UNDIRECTED_PARAMETERS, "weighted")
_TUNING_PARAMETERS = (
    *("objective", "closeness", "weighted", "seed", "theta_max", "population", "maxiter"),
    "keep_connected",
)

# What `evaluate` compares by default: on any graph, and also on one with directions or sides.
COMPARED_INDICES = ("dcclp", "dcclp_tuned", "learned", "ra", "aa", "l3")
EXTRA_COMPARED_INDICES = ("pagerank", "ease")

INDICES = {
    "dcclp": IndexDefinition(local.bind_dcclp, _DCCLP_PARAMETERS),
    "dcclp_tuned": IndexDefinition(
        local.bind_dcclp, _TUNING_PARAMETERS, fit=tuning.fit_dcclp, accepts_size=tuning.accepts_size
    ),
    "learned": IndexDefinition(
        _learned.LearnedScorer,
        ("missing_fraction", "weighted", "seed", "keep_connected"),
        fit=_learned.fit_learned,
        supports_directed=True,
        returns_probabilities=True,
        accepts_size=_learned.accepts_size,
    ),
    "tpsr3": IndexDefinition(local.bind_tpsr3, ("theta", "weighted")),
    "cclp": IndexDefinition(local.bind_cclp),
    "cn": IndexDefinition(local.bind_common_neighbors, ("weighted",), supports_directed=True),
    "aa": IndexDefinition(local.bind_adamic_adar, ("weighted",), supports_directed=True),
    "ra": IndexDefinition(local.bind_resource_allocation, ("weighted",), supports_directed=True),
    "jaccard": IndexDefinition(partial(local.bind_overlap_ratio, paths.COUNT_OVER_UNION)),
    "salton": IndexDefinition(partial(local.bind_overlap_ratio, paths.COUNT_OVER_GEOMETRIC_MEAN)),
    "sorensen": IndexDefinition(partial(local.bind_overlap_ratio, paths.COUNT_OVER_MEAN)),
    "hpi": IndexDefinition(partial(local.bind_overlap_ratio, paths.COUNT_OVER_MINIMUM)),
    "hdi": IndexDefinition(partial(local.bind_overlap_ratio, paths.COUNT_OVER_MAXIMUM)),
    "lhn": IndexDefinition(partial(local.bind_overlap_ratio, paths.COUNT_OVER_PRODUCT)),
    "pa": IndexDefinition(
        local.bind_preferential_attachment, ("weighted",), supports_directed=True
    ),
    "lp": IndexDefinition(local.bind_local_path, ("epsilon",), supports_directed=True),
    "katz": IndexDefinition(walks.bind_katz, ("beta",), supports_directed=True),
    "l3": IndexDefinition(local.bind_l3, supports_directed=True),
    "pagerank": IndexDefinition(
        pagerank.bind_pagerank, ("alpha", "weighted"), supports_directed=True
    ),
    "ease": IndexDefinition(
        ease.EaseScorer,
        ("penalty", "seed", "keep_connected"),
        fit=ease.fit_ease,
        supports_directed=True,
        accepts_size=ease.accepts_size,
    ),
    "tpsr2": IndexDefinition(local.bind_tpsr2),
    "tpsr4": IndexDefinition(walks.bind_tpsr4, ("theta",)),
    "cn2d": IndexDefinition(local.bind_cn2d, ("beta",)),
    "ccn": IndexDefinition(local.bind_ccn, ("epsilon",)),
    "ccnc": IndexDefinition(local.bind_ccnc, ("closeness",)),
}


def get_definition(
    index: Index, parameter_names: Collection[str] = (), data: object = None
) -> IndexDefinition:
    """Resolve a name, a `PathIndex` or a function. `data` is as for `FunctionScorer`.

    Raise `ValueError` for an unknown index, or if it lacks one of the `parameter_names`.
    """
    if callable(index):
        return IndexDefinition(partial(custom.FunctionScorer, index, data), supports_directed=True)
    if isinstance(index, custom.PathIndex):
        definition = IndexDefinition(partial(custom.bind_path_index, index))
    elif isinstance(index, str) and index in INDICES:
        definition = INDICES[index]
    else:
        raise ValueError(
            f"unknown index {index!r}; choose from {', '.join(INDICES)}, or pass a PathIndex or "
            "a function"
        )
    check_no_read_options(parameter_names)
    for name in parameter_names:
        if name not in definition.parameters:
            valid_names = ", ".join(definition.parameters) or "none"
            raise ValueError(f"index {index!r} has no parameter {name!r}; it takes {valid_names}")
    return definition


def check_no_read_options(parameter_names: Collection[str]) -> None:
    """Raise `ValueError` if an option of `Edges` was passed as a parameter of an index."""
    for name in parameter_names:
        if name in READ_OPTION_NAMES:
            raise ValueError(
                f"{name} is an option of the data, not of an index: pass Edges(data, {name}=...) "
                "as the graph"
            )


def supports_directed(index: Index | None, params: Mapping[str, object]) -> bool:
    """Return whether `index`, or the default for `params` if it is None, has a directed form."""
    if index is None:
        return params.keys().isdisjoint(_UNDIRECTED_PARAMETERS)
    return get_definition(index).supports_directed


def select_default_index(graph: Graph, params: Mapping[str, object]) -> tuple[str, Params]:
    """Return the index for a user who names none, and the parameters to use with it.

    That is DCCLP on a plain graph or if one of its parameters is given, and otherwise an index
    that can use all the data. On a directed graph, `weighted` is not a parameter of DCCLP.
    """
    selecting_names = _UNDIRECTED_PARAMETERS if graph.directed else _DCCLP_PARAMETERS
    if not graph.extras or not params.keys().isdisjoint(selecting_names):
        return "dcclp", dict(params)
    if is_applicable("learned", graph):
        return "learned", dict(params)
    fit_names = set(INDICES["learned"].parameters) - set(INDICES["pagerank"].parameters)
    return "pagerank", {name: value for name, value in params.items() if name not in fit_names}


def select_compared_indices(graph: Graph, edge_fraction: float = 1) -> list[str]:
    """Return the default indices of `evaluate`, if it trains on that fraction of the edges."""
    names = list(COMPARED_INDICES)
    if graph.directed or graph.is_right_node is not None:
        names += EXTRA_COMPARED_INDICES
    return [name for name in names if is_applicable(name, graph, edge_fraction)]


def is_applicable(name: str, graph: Graph, edge_fraction: float = 1) -> bool:
    """Return whether an index can rank the default candidates, given that fraction of the edges."""
    definition = INDICES[name]
    if graph.directed and not definition.supports_directed:
        return False
    if definition.accepts_size is not None:
        return definition.accepts_size(graph, edge_fraction)
    if graph.is_right_node is not None and definition.fit is None:
        # The answer does not depend on the graph, so bind to the cheapest one.
        stats = GraphStatistics(Graph.from_data(nx.path_graph(2)), Workers())
        return definition.bind(stats).can_rank(crosses_partition=True)
    return True


def check_graph(index: Index, graph: Graph) -> None:
    """Raise `NetworkXNotImplemented` if `graph` is directed and `index` does not support that."""
    if graph.directed and not get_definition(index).supports_directed:
        names = [name for name, definition in INDICES.items() if definition.supports_directed]
        raise nx.NetworkXNotImplemented(
            f"index {index!r} is not implemented for directed graphs: use one of "
            f"{', '.join(names)}, or drop the directions with {format_option(directed=False)}"
        )


def check_candidates(index: Index, scorer: Scorer, candidates: Candidates) -> None:
    """Raise `ValueError` if the graph is two-mode and `index` gives all `candidates` 0."""
    if scorer.graph.is_right_node is None:
        return
    crossings = candidates.get_crossings(scorer.graph)
    if crossings == {True} and not scorer.can_rank(crosses_partition=True):
        raise ValueError(
            f"index {index!r} is 0 for every pair across the sides of a two-mode graph: use "
            '"l3", "ease" or "learned". For pairs within a side, give both sources and targets, '
            f"or {format_option(two_mode=False)}."
        )
    if crossings == {False} and not scorer.can_rank(crosses_partition=False):
        raise ValueError(
            f"index {index!r} cannot rank pairs within one side of a two-mode graph: use "
            '"ra", "jaccard" or "pagerank"'
        )
