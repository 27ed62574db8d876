"""The options of the command `evaluate`, and its call to the library."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from warnings import warn

import click
import numpy as np

from .._evaluation.evaluate import evaluate
from .._evaluation.report import Evaluation
from .._evaluation.runner import EvaluationSettings, Runner
from .._indices.definition import Params
from .._parallel import Workers
from .._predictor import get_model
from .._registry import COMPARED_INDICES, EXTRA_COMPARED_INDICES, INDICES, is_applicable
from .._splitting.plan import SplitOptions, plan_splits
from .._splitting.task import SplitKind
from .fitting import select_parameters
from .inputs import GraphInput
from .settings import Settings
from .shell_syntax import format_flag, replace_keywords_with_flags


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    """The options that only `evaluate` has. None leaves the default to the library."""

    indices: tuple[str, ...]
    baseline: str | None
    runs: int | None
    fold_count: int | None
    split: SplitKind | None
    test_fraction: float
    include_isolated: bool | None
    test_edges_path: str | None
    test_non_edges_path: str | None
    negatives_per_edge: int | None
    per_node: bool
    k: int

    @property
    def named_indices(self) -> list[str]:
        """The indices of ``--index`` and of ``--baseline``."""
        return [name for name in (*self.indices, self.baseline) if name is not None]

    def validate(self, settings: Settings) -> None:
        """Raise `click.UsageError` for options that conflict or would have no effect."""
        names = self.named_indices
        if not self.indices:
            names += [*COMPARED_INDICES, *EXTRA_COMPARED_INDICES]
        for parameter in settings.parameters:
            if not any(parameter in INDICES[name].parameters for name in names):
                raise click.UsageError(f"none of the chosen indices takes {format_flag(parameter)}")
        if set(self.indices) == {self.baseline}:
            raise click.UsageError("--baseline needs another --index to compare with it")
        if self.negatives_per_edge and not self.test_non_edges_path:
            raise click.UsageError("--negatives-per-edge needs --test-non-edges")
        try:
            self.build_split_options(settings)
        except ValueError as error:
            keywords = [field.name for field in fields(SplitOptions)]
            raise click.UsageError(replace_keywords_with_flags(str(error), keywords)) from None

    def build_split_options(self, settings: Settings) -> SplitOptions:
        """Return the options that do not depend on the graph. The test data are still paths."""
        return SplitOptions(
            runs=self.runs,
            test_fraction=self.test_fraction,
            keep_connected=settings.keep_connected,
            split=self.split,
            fold_count=self.fold_count,
            include_isolated=self.include_isolated,
            test_edges=self.test_edges_path,
            test_non_edges=self.test_non_edges_path,
        )


def evaluate_input(
    graph_input: GraphInput, settings: Settings, options: EvaluationOptions
) -> Evaluation:
    node_sets = graph_input.read_node_sets()
    test_edges, test_non_edges = _read_test_pairs(graph_input, options)
    split_options = replace(
        options.build_split_options(settings),
        test_edges=test_edges,
        test_non_edges=test_non_edges,
        **node_sets,
    )
    names = options.named_indices
    if not options.indices:
        names = _select_default_indices(graph_input, settings, split_options) + names
    return evaluate(
        graph_input.graph,
        {name: (name, _get_parameters(name, graph_input, settings)) for name in names},
        k=options.k,
        per_node=options.per_node,
        seed=settings.seed,
        **vars(split_options),
        **settings.worker_options,
    )


def _select_default_indices(
    graph_input: GraphInput, settings: Settings, split_options: SplitOptions
) -> list[str]:
    """Return the indices of ``evaluate(indices=None)``, and that of a saved model.

    They are needed by name, so that each can be given its parameters.
    """
    plan = plan_splits(graph_input.graph, split_options)
    unused_settings = EvaluationSettings(k=1, per_node=False, max_pairs=1, workers=Workers(1))
    runner = Runner(graph_input.graph, plan, plan.draw_seeds(settings.seed), unused_settings)
    names = runner.select_default_indices()
    if "learned" not in names:
        settings.print_status("learned is omitted: there are too few edges to train on")
    if graph_input.saved_predictor:
        saved_index = str(graph_input.saved_predictor.index)
        if saved_index not in COMPARED_INDICES and is_applicable(saved_index, graph_input.graph):
            names.append(saved_index)
    return names


def _get_parameters(index: str, graph_input: GraphInput, settings: Settings) -> Params:
    """Return the command line's parameters for `index` or, if it has none, the saved model's.

    The saved seed and defaults are omitted, because `evaluate` derives some from each split.
    """
    parameters = select_parameters(index, settings.parameters)
    saved = graph_input.saved_predictor
    if parameters or saved is None or saved.index != index:
        return parameters
    defaults = INDICES[index].resolve_params({})
    for name, value in get_model(saved).parameters.items():
        if isinstance(value, Mapping):
            warn(f"the model's {name} is ignored: it would leak the test edges", stacklevel=1)
        elif name != "seed" and value != defaults[name]:
            parameters[name] = value
    return parameters


def _read_test_pairs(
    graph_input: GraphInput, options: EvaluationOptions
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Return labels of shape (m, 2), and of shape (n, 2) or (m, negatives_per_edge, 2)."""
    if options.test_edges_path is None:
        return None, None
    edges = graph_input.read_pairs(
        options.test_edges_path, allow_unknown=True, are_edges=True
    ).pairs
    if options.test_non_edges_path is None:
        return edges, None
    # The negatives of a test edge that is left out may name its unknown node.
    is_per_edge = options.negatives_per_edge is not None
    non_edges = graph_input.read_pairs(options.test_non_edges_path, allow_unknown=is_per_edge).pairs
    if options.negatives_per_edge is None:
        return edges, non_edges
    expected_count = len(edges) * options.negatives_per_edge
    if len(non_edges) != expected_count:
        raise ValueError(
            f"{options.test_non_edges_path}: has {len(non_edges):,} pairs, but {len(edges):,} test "
            f"edges with --negatives-per-edge {options.negatives_per_edge} need {expected_count:,}"
        )
    return edges, non_edges.reshape(len(edges), options.negatives_per_edge, 2)
