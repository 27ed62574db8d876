"""The commands, and the options that belong to only one of them."""

from pathlib import Path
from typing import Any

import click

from .. import __version__, plot
from .._evaluation.report import Evaluation
from .._explanation import Explanation
from .._predictor import get_model
from .._registry import INDICES
from .._splitting.plan import DEFAULT_TEST_FRACTION
from .._storage import encode_model, write_model
from . import options
from .destinations import Destinations
from .evaluation import EvaluationOptions, evaluate_input
from .evaluation_report import check_export_dependencies, write_evaluations
from .fitting import build_predictor, read_predictor_input, run_tuning
from .formats import REPORT_FORMATS
from .inputs import BUILT_IN_GRAPHS, SOURCE, TARGET, GraphInput, expand_patterns
from .options import FILE
from .output import Record, ResultWriter
from .plots import PlotFunction, PlotWriter
from .settings import Settings

_GRAPH_HELP = f"GRAPH is a file of edges, a saved model, or one of {', '.join(BUILT_IN_GRAPHS)}."


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, epilog=_GRAPH_HELP)
@click.version_option(__version__)
def cli() -> None:
    """Predict, explain and evaluate the missing links of a graph."""


@cli.command("predict", epilog=_GRAPH_HELP)
@click.argument("graph")
@click.option(
    "-k", "--top", "k", type=click.IntRange(0), default=10, show_default=True, metavar="K"
)
@click.option("--per-node", is_flag=True, help="List the top K for each source.")
@click.option("--exclude", "exclude_path", type=FILE, help="Pairs to omit, such as a past result.")
@options.add_pairs_header_option
@options.add_handle_unknown_option
@click.option("--plot", "plot_path", type=FILE, help="Plot the links and their paths.")
@options.add_index_options
@options.add_node_set_options
@options.add_common_options
def predict_links(
    settings: Settings,
    graph: str,
    k: int,
    per_node: bool,
    exclude_path: str | None,
    plot_path: str | None,
) -> None:
    """List the K likeliest missing links."""
    with Destinations([graph, exclude_path, *settings.list_input_paths()]) as destinations:
        writer = ResultWriter(destinations, settings)
        plot_writer = None if plot_path is None else PlotWriter(destinations, plot_path)
        graph_input = read_predictor_input(graph, settings)
        node_sets = graph_input.read_node_sets()
        excluded_pairs = None
        if exclude_path:
            excluded_pairs = graph_input.read_pairs(exclude_path, allow_unknown=True).pairs
        predictor = build_predictor(graph_input, settings, node_sets)
        links = predictor.top(k, per_node=per_node, exclude=excluded_pairs, **node_sets)
        if not links.is_exact:
            settings.print_status(
                "these are the best of a shortlist: the graph has too many pairs to score"
            )
        if plot_writer:
            plot_writer.write_plot(plot.links, predictor, links)
        writer.write_links(links)


@cli.command("score", epilog=_GRAPH_HELP)
@click.argument("graph")
@click.argument("pairs_path", metavar="PAIRS", type=FILE)
@options.add_pairs_header_option
@options.add_handle_unknown_option
@options.add_index_options
@options.add_common_options
def score_pairs(settings: Settings, graph: str, pairs_path: str) -> None:
    """Score each pair in the file PAIRS, and keep its other columns."""
    with Destinations([graph, pairs_path, *settings.list_input_paths()]) as destinations:
        writer = ResultWriter(destinations, settings)
        graph_input = read_predictor_input(graph, settings)
        table = graph_input.read_pairs(pairs_path)
        predictor = build_predictor(graph_input, settings)
        scores = predictor.score(table.pairs, handle_unknown=settings.handle_unknown)
        writer.write_links(zip(*table.pairs.T, scores.tolist()), table.read_other_columns())


@cli.command("explain", epilog=_GRAPH_HELP)
@click.argument("graph")
@click.argument("u")
@click.argument("v")
@options.add_index_options
@options.add_common_options
def explain_pair(settings: Settings, graph: str, u: str, v: str) -> None:
    """Show why the pair U, V has its score."""
    with Destinations([graph, *settings.list_input_paths()]) as destinations:
        writer = ResultWriter(destinations, settings)
        graph_input = read_predictor_input(graph, settings)
        source = graph_input.get_node(u, SOURCE)
        target = graph_input.get_node(v, TARGET)
        explanation = build_predictor(graph_input, settings).explain(source, target)
        document = {key: value for key, value in vars(explanation).items() if key[0] != "_"}
        writer.write_result(str(explanation), _list_explanation_records(explanation), document)


def _list_explanation_records(explanation: Explanation) -> list[Record]:
    values_by_kind = [
        ("score", {explanation.index: explanation.score}.items()),
        ("term", explanation.terms.items()),
        ("neighbor", explanation.neighbors.items()),
        ("path", [(" - ".join(map(str, path)), None) for path in explanation.paths]),
        ("note", [(note, None) for note in explanation.notes]),
    ]
    return [
        {"kind": kind, "name": name, "value": value}
        for kind, items in values_by_kind
        for name, value in items
    ]


@cli.command("fit", epilog=_GRAPH_HELP)
@click.argument("graph")
@options.add_index_options
@options.add_common_options
def fit_model(settings: Settings, graph: str) -> None:
    """Fit an index and save it with the graph, as the model that --output names."""
    model_path = settings.output_path
    if model_path is None or model_path == "-":
        raise click.UsageError("--output must name the file for the model")
    with Destinations([graph, *settings.list_input_paths()]) as destinations:
        destinations.reserve_path(model_path)
        predictor = build_predictor(read_predictor_input(graph, settings), settings)
        encoded_model = encode_model(get_model(predictor).export())
        with destinations.open_path(model_path) as file:
            write_model(file, encoded_model)


@cli.command("evaluate", epilog=_GRAPH_HELP)
@click.argument("graphs", metavar="GRAPH...", nargs=-1, required=True)
@click.option(
    "-i",
    "--index",
    "indices",
    type=options.INDEX_NAME,
    multiple=True,
    metavar="NAME",
    help="An index to evaluate; repeatable.  [default: the usual ones that apply to the graph]",
)
@click.option(
    "--baseline",
    type=options.INDEX_NAME,
    metavar="NAME",
    help="Test each index for a difference from NAME.",
)
@click.option("--runs", type=click.IntRange(1), help="[default: 10; 3 by time; 1 on given edges]")
@click.option("--fold-count", type=click.IntRange(2), help="Cross-validate with this many folds.")
@click.option(
    "--split",
    type=click.Choice(["random", "time", "source", "target"]),
    help="Hold out random edges, the latest edges, or all edges of some sources or targets.  "
    "[default: time with --time, otherwise random]",
)
@click.option("--test-fraction", type=float, default=DEFAULT_TEST_FRACTION, show_default=True)
@click.option(
    "--include-isolated/--no-include-isolated",
    default=None,
    help="Whether to rank the pairs of nodes that have no training edge.  "
    "[default: only with --fold-count, --test-non-edges or a split by nodes]",
)
@click.option("--test-edges", "test_edges_path", type=FILE, help="Test on these, with no split.")
@click.option(
    "--test-non-edges", "test_non_edges_path", type=FILE, help="Use only these as negatives."
)
@click.option(
    "--negatives-per-edge",
    type=click.IntRange(1),
    metavar="C",
    help="Rank each test edge among its own C consecutive rows of --test-non-edges.",
)
@click.option("--per-node", is_flag=True, help="Rank each source's candidates separately.")
@options.add_pairs_header_option
@click.option(
    "-k", "--top", "k", type=click.IntRange(1), default=100, help="The cutoff of the metrics at K."
)
@click.option("--plot", "plot_path", type=FILE, help="Plot the AUC across runs, or across graphs.")
@click.option("--plot-roc", "roc_path", type=FILE, help="Plot ROC curves.")
@click.option("--plot-pr", "pr_path", type=FILE, help="Plot precision-recall curves.")
@click.option(
    "--plot-calibration", "calibration_path", type=FILE, help="Plot the calibration of learned."
)
@click.option("--latex", "output_format", flag_value="latex", help="Write a LaTeX table.")
@click.option("--markdown", "output_format", flag_value="markdown", help="Write a Markdown table.")
@options.add_parameter_options
@options.add_node_set_options
@options.add_common_options
def evaluate_indices(
    settings: Settings,
    graphs: tuple[str, ...],
    plot_path: str | None,
    roc_path: str | None,
    pr_path: str | None,
    calibration_path: str | None,
    **values: Any,
) -> None:
    """Compare indices on held-out edges."""
    names = expand_patterns(graphs)
    evaluation_options = EvaluationOptions(**values)
    evaluation_options.validate(settings)
    curves: list[tuple[PlotFunction, str | None]] = [
        (plot.roc, roc_path),
        (plot.precision_recall, pr_path),
        (plot.calibration, calibration_path),
    ]
    if len(names) > 1 and any(path for _, path in curves):
        raise click.UsageError("--plot-roc, --plot-pr and --plot-calibration take one graph")

    test_paths = evaluation_options.test_edges_path, evaluation_options.test_non_edges_path
    with Destinations([*names, *test_paths, *settings.list_input_paths()]) as destinations:
        writer = ResultWriter(destinations, settings, REPORT_FORMATS)
        check_export_dependencies(writer.format)
        plot_writers: dict[PlotFunction, PlotWriter] = {
            draw: PlotWriter(destinations, path)
            for draw, path in [(plot.comparison, plot_path), *curves]
            if path is not None
        }
        keeps_directions = all(
            INDICES[name].supports_directed for name in evaluation_options.named_indices
        )
        results = {}
        for name in names:
            graph_input = GraphInput(name, settings, keeps_directions)
            results[name] = evaluate_input(graph_input, settings, evaluation_options)
        plotted = results[names[0]] if len(results) == 1 else _shorten_graph_names(results)
        for draw, plot_writer in plot_writers.items():
            plot_writer.write_plot(draw, plotted)
        write_evaluations(writer, results, evaluation_options.baseline)


def _shorten_graph_names(results: dict[str, Evaluation]) -> dict[str, Evaluation]:
    """Key the results by the stems of their paths, if those are distinct."""
    by_stem = {Path(name).stem: result for name, result in results.items()}
    return by_stem if len(by_stem) == len(results) else results


@cli.command("tune", epilog=_GRAPH_HELP)
@click.argument("graph")
@click.option(
    "--objective",
    type=click.Choice(["validation", "training"]),
    default="validation",
    show_default=True,
)
@click.option("--plot", "plot_path", type=FILE, help="Plot the AUC over alpha and theta.")
@options.add_node_set_options
@options.add_common_options
def tune_parameters(settings: Settings, graph: str, objective: str, plot_path: str | None) -> None:
    """Find DCCLP's best alpha and theta."""
    with Destinations([graph, *settings.list_input_paths()]) as destinations:
        writer = ResultWriter(destinations, settings)
        plot_writer = None if plot_path is None else PlotWriter(destinations, plot_path)
        graph_input = GraphInput(graph, settings, supports_directed=False)
        result = run_tuning(graph_input, settings, graph_input.read_node_sets(), objective)
        if plot_writer:
            plot_writer.write_plot(plot.surface, result)
        record = result.params | {f"{result.objective}_auc": result.auc}
        writer.write_result(str(result), [record], record)
