"""What an index is: something that is fitted to a task, and then bound to a graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np

from .._data.graph import Graph
from .._data.statistics import GraphStatistics
from .._search.scorer import Scorer
from .._splitting.task import Task

type Params = dict[str, Any]


class MissingFeatureError(ValueError):
    """Raised by `bind` if a fit names a feature that cannot be computed on the graph."""


class OverBudgetError(ValueError):
    """Raised by `bind` if the graph is so large that a new fit is faster than using this one."""


@dataclass(frozen=True)
class IndexDefinition:
    """Everything that the rest of the package knows about an index.

    Attributes
    ----------
    bind : callable
        ``bind(stats, **fitted)`` returns the `Scorer` for a graph. `fitted` is plain data, which
        can be saved, or bound to another graph.
    parameters : tuple of str
        The parameters that a user may pass. `keep_connected` applies to the task; the others go
        to `fit` or, if there is none, to `bind`.
    fit : callable, optional
        ``fit(stats, task, **parameters)`` returns `fitted`.
    supports_directed : bool
    returns_probabilities : bool
    accepts_size : callable, optional
        ``accepts_size(graph, edge_fraction)`` says whether the index can be fitted on that fraction
        of the edges of a graph. The default is any size.
    """

    bind: Callable[..., Scorer]
    parameters: tuple[str, ...] = ()
    fit: Callable[..., Params] | None = None
    supports_directed: bool = False
    returns_probabilities: bool = False
    accepts_size: Callable[[Graph, float], bool] | None = None

    def resolve_params(self, params: Mapping[str, Any]) -> Params:
        """Return `params` with all defaults, and with a seed of any kind replaced by an integer."""
        declared = signature(self.fit or self.bind).parameters
        resolved = {name: declared[name].default for name in self.parameters if name in declared}
        if "keep_connected" in self.parameters:
            resolved["keep_connected"] = False
        resolved |= params
        if self.fit is not None and not isinstance(resolved["seed"], Integral):
            resolved["seed"] = int(np.random.default_rng(resolved["seed"]).integers(2**63))
        return resolved

    def fit_params(self, stats: GraphStatistics, task: Task, params: Mapping[str, Any]) -> Params:
        """Return the keyword arguments of `bind`, given the user's `params`."""
        if self.fit is None:
            return dict(params)
        resolved = self.resolve_params({"keep_connected": task.keep_connected, **params})
        task = task.with_keep_connected(resolved.pop("keep_connected"))
        return self.fit(stats, task, **resolved)
