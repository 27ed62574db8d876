"""Build the predictor that the options of a command describe."""

import click

from .._functions import tune_dcclp
from .._indices.definition import Params
from .._indices.tuning import TuningResult
from .._predictor import Predictor
from .._registry import INDICES, select_default_index, supports_directed
from .inputs import GraphInput, NodeSets
from .settings import Settings

_ALL_NODES = NodeSets(sources=None, targets=None)


def read_predictor_input(name: str, settings: Settings) -> GraphInput:
    """Read the graph of a command that builds one predictor."""
    keeps_directions = not settings.tune and supports_directed(settings.index, settings.parameters)
    return GraphInput(name, settings, keeps_directions)


def build_predictor(
    graph_input: GraphInput, settings: Settings, node_sets: NodeSets = _ALL_NODES
) -> Predictor:
    """Return the saved predictor or, if the options differ from it, fit one.

    `node_sets` are the pairs that ``--tune`` tunes on.
    """
    saved = graph_input.saved_predictor
    if settings.tune:
        index = "dcclp"
        parameters = _tune_for_prediction(graph_input, settings, node_sets)
    elif saved and not settings.parameters and settings.index in (None, saved.index):
        return saved
    else:
        index, parameters = _select_index(graph_input, settings)
    return Predictor(graph_input.graph, index, **parameters, **settings.worker_options)


def run_tuning(
    graph_input: GraphInput, settings: Settings, node_sets: NodeSets, objective: str = "validation"
) -> TuningResult:
    return tune_dcclp(
        graph_input.graph,
        objective=objective,
        **node_sets,
        **settings.parameters,
        **settings.fit_options,
        **settings.worker_options,
    )


def _tune_for_prediction(
    graph_input: GraphInput, settings: Settings, node_sets: NodeSets
) -> Params:
    has_other_parameters = settings.parameters.keys() - {"closeness", "weighted"}
    if settings.index not in (None, "dcclp") or has_other_parameters:
        raise click.UsageError("--tune chooses the parameters of dcclp: give it no others")
    result = run_tuning(graph_input, settings, node_sets)
    settings.print_status(f"tuned: {result}")
    return result.params


def _select_index(graph_input: GraphInput, settings: Settings) -> tuple[str, Params]:
    """Return the name and the parameters of the given index, the saved one, or the default."""
    index = settings.index
    parameters = settings.parameters
    if index is None:
        if graph_input.saved_predictor:
            index = str(graph_input.saved_predictor.index)
        else:
            index, parameters = select_default_index(graph_input.graph, parameters)
        if index != "dcclp":
            settings.print_status(f"index: {index}")
    return index, parameters | select_parameters(index, settings.fit_options)


def select_parameters(index: str, parameters: Params) -> Params:
    """Return those of `parameters` that `index` takes."""
    return {name: value for name, value in parameters.items() if name in INDICES[index].parameters}
