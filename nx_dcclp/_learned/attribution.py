"""Explain one score of the network: its terms in log-odds, the paths, and notes."""

import numpy as np

from .._search.attribution import (
    Attribution,
    list_three_paths,
    list_two_paths,
    make_canonical_pair,
    select_strongest_paths,
)
from .extractor import FeatureExtractor
from .features.family import COMMON_NEIGHBORS, Term
from .mlp import MLP

_MIN_NOTED_CONTRIBUTION = 0.3  # in log-odds, which changes the odds by about a third
_EDGE_NOTE = "{u} and {v} are already linked by an edge, which is held out for this score"
_REVERSE_ARC_NOTE = "{v} already links to {u}"


def explain_same_side() -> Attribution:
    no_nodes = np.empty(0, int)
    return Attribution({"sides": -np.inf}, no_nodes, no_nodes, [], ("{u} and {v} are on one side",))


def attribute_pair(
    extractor: FeatureExtractor, network: MLP, x: int, y: int, is_edge: bool
) -> Attribution:
    """Explain (x, y), which is a non-edge of the graph of `extractor`."""
    graph = extractor.graph
    pair = make_canonical_pair(graph, x, y)
    features = extractor.model._replace(reduce=None).score(graph.adjacency, *pair)[:, 0]
    baseline, contributions = network.attribute(features)
    totals: dict[Term, float] = {}
    for term, contribution in zip(extractor.terms, contributions.tolist()):
        assert term is not None
        totals[term] = totals.get(term, 0) + contribution
    totals = dict(sorted(totals.items(), key=lambda item: -abs(item[1])))

    notes = [_EDGE_NOTE] if is_edge else []
    if graph.directed and graph.has_edges(*pair[::-1])[0]:
        notes.append(_REVERSE_ARC_NOTE)
    for term, total in totals.items():
        note = term.positive_note if total > 0 else term.negative_note
        if note and abs(total) >= _MIN_NOTED_CONTRIBUTION:
            notes.append(note)

    # Paths are ranked, and the term of the common neighbors is divided, by their path sums.
    undirected = extractor.context.undirected
    path_groups = []
    for list_paths in list_two_paths, list_three_paths:
        inner_nodes = list_paths(undirected.adjacency, x, y).inner_nodes
        path_groups.append((inner_nodes, 1 / undirected.degree[inner_nodes].prod(axis=1)))
    common_neighbors, path_sums = path_groups[0]
    return Attribution(
        {term.name: total for term, total in totals.items()} | {"baseline": baseline},
        common_neighbors[:, 0],
        totals.get(COMMON_NEIGHBORS, 0) * path_sums / path_sums.sum(),
        select_strongest_paths(x, y, *path_groups),
        tuple(notes),
    )
