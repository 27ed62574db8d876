"""An index with its fit, bound to one graph: the immutable state of a `Predictor`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self
from warnings import warn

import networkx as nx

from ._data.graph import Graph
from ._data.statistics import GraphStatistics
from ._indices.custom import get_index_name
from ._indices.definition import MissingFeatureError, OverBudgetError, Params
from ._parallel import Workers
from ._registry import Index, check_graph, get_definition
from ._search.scorer import Scorer
from ._splitting.task import Task
from ._storage import SavedModel, load_model

_PACKAGE_DIRECTORY = (str(Path(__file__).parent),)  # a warning points at the first caller outside


@dataclass(frozen=True)
class Model:
    """A query reads one instance throughout, so replacing it is atomic.

    Attributes
    ----------
    parameters : dict
        The user's, with all defaults.
    fitted : dict or None
        The arguments of `bind`, if the index has a fit. Otherwise `parameters` are those.
    """

    index: Index
    parameters: Params
    fitted: Params | None
    scorer: Scorer

    @classmethod
    def fit(cls, index: Index, params: Params, stats: GraphStatistics, data: object = None) -> Self:
        """Fit and bind `index`. `data` is the graph as the user passed it, for a function."""
        definition = get_definition(index, params, data)
        check_graph(index, stats.graph)
        parameters = definition.resolve_params(params)
        if definition.fit is not None:
            fitted = definition.fit_params(stats, Task.from_graph(stats.graph), parameters)
            return cls(index, parameters, fitted, definition.bind(stats, **fitted))
        scorer = definition.bind(stats, **parameters)
        for name, value in parameters.items():
            if isinstance(value, Mapping) and not callable(index):  # the caller may change it
                nodes = stats.graph.labels.disambiguated.all
                parameters[name] = {node: float(value[node]) for node in nodes}
        return cls(index, parameters, None, scorer)

    @classmethod
    def load(cls, path: str | PathLike[str], workers: Workers) -> Self:
        """Read a saved model. If its fit cannot be used, fit it again from its graph."""
        edges, index, parameters, fitted, cache = load_model(path)
        stats = GraphStatistics(Graph(edges), workers)
        stats.array_cache.entries.update(cache)
        try:
            definition = get_definition(index, parameters)
            if fitted is not None:
                check_graph(index, stats.graph)
                try:
                    return cls(index, parameters, fitted, definition.bind(stats, **fitted))
                except (MissingFeatureError, OverBudgetError) as error:
                    _warn_of_refit(f"{path}: {error}, so the model is refitted from its graph")
            elif definition.fit is not None:
                _warn_of_refit(
                    f"{path}: a {index!r} fit of format 1 is refitted from its stored graph, with "
                    "default parameters: format 1 did not store missing_fraction. Save the "
                    "predictor again to keep the new fit."
                )
            return cls.fit(index, parameters, stats)
        except (
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            nx.NetworkXNotImplemented,
        ) as error:
            raise ValueError(f"{path}: holds a fit that cannot be used ({error})") from None

    @property
    def graph(self) -> Graph:
        return self.scorer.graph

    @cached_property
    def result_graph(self) -> Graph:
        """The graph that results refer to. A cluster holds `graph` for as long as anyone does."""
        if self.scorer.workers.client is None:
            return self.graph
        return Graph(self.graph.events, self.graph.labels)

    def transfer(self, graph: Graph, data: object = None) -> Model:
        """Bind the same fit to another `graph` of the same kind. `data` is as for `fit`."""
        if graph.extras != self.graph.extras:
            expected = ", ".join(self.graph.extras) or "links alone"
            actual = ", ".join(graph.extras) or "links alone"
            raise ValueError(f"the fit is for a graph with {expected}, and this one has {actual}")
        stats = GraphStatistics(graph, self.scorer.workers)
        if self.fitted is not None:
            try:
                scorer = get_definition(self.index).bind(stats, **self.fitted)
                return Model(self.index, self.parameters, self.fitted, scorer)
            except OverBudgetError as error:
                _warn_of_refit(f"{error}, so the model is refitted on it, which takes less time")
        return Model.fit(self.index, self.parameters, stats, data)

    def export(self) -> SavedModel:
        if not isinstance(self.index, str):
            raise ValueError(
                f"{get_index_name(self.index)} cannot be saved, since a saved model holds no code: "
                "build the Predictor anew from the graph"
            )
        cache = dict(self.scorer.stats.array_cache.entries)
        return SavedModel(self.graph.events, self.index, self.parameters, self.fitted, cache)


def _warn_of_refit(message: str) -> None:
    warn(message, skip_file_prefixes=_PACKAGE_DIRECTORY)
