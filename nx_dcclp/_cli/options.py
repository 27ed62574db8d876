"""Decorators that add the shared options to a command."""

import os
from collections.abc import Callable, Collection
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from .._data.edge_arrays import ColumnKey
from .._data.files import FORMATS
from .._data.options import READ_OPTION_NAMES, ReadOptions
from .._registry import INDICES
from .settings import Settings
from .shell_syntax import format_flag

type Callback = Callable[..., None]
type Decorator = Callable[[Callback], Callback]

FILE = click.Path(dir_okay=False, readable=False)
INDEX_NAME = click.Choice(list(INDICES), case_sensitive=False)

# Every other parameter of an index gets an option of type float, so a new one needs no code here.
_NON_FLOAT_PARAMETERS = {"closeness", "weighted", "seed", "keep_connected"}
_OPTIMIZER_PARAMETERS = {"objective", "theta_max", "population", "maxiter"}
_FLOAT_PARAMETERS = sorted(
    {name for definition in INDICES.values() for name in definition.parameters}
    - _NON_FLOAT_PARAMETERS
    - _OPTIMIZER_PARAMETERS
)


def _compose_decorators(*decorators: Decorator) -> Decorator:
    def decorate_callback(callback: Callback) -> Callback:
        for decorator in reversed(decorators):
            callback = decorator(callback)
        return callback

    return decorate_callback


def _pass_settings(callback: Callback) -> Callback:
    """Replace the keywords of the shared options with one `Settings`, as the first argument."""

    @wraps(callback)
    def call_with_settings(**values: Any) -> None:
        def pop_given_values(names: Collection[str]) -> dict[str, Any]:
            popped = {name: values.pop(name, None) for name in names}
            return {name: value for name, value in popped.items() if value is not None}

        read_options = ReadOptions(**pop_given_values(READ_OPTION_NAMES))
        parameters = pop_given_values([*_FLOAT_PARAMETERS, "closeness", "weighted"])
        names = [field.name for field in fields(Settings) if field.name in values]
        others = {name: values.pop(name) for name in names}
        callback(Settings(read_options=read_options, parameters=parameters, **others), **values)

    return call_with_settings


def _to_column_key(text: str) -> ColumnKey:
    return int(text) if text.isdecimal() else text


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _parse_column(
    context: click.Context, option: click.Parameter, text: str | None
) -> ColumnKey | None:
    return None if text is None else _to_column_key(text)


def _parse_columns(
    context: click.Context, option: click.Parameter, text: str | None
) -> list[str] | list[int] | None:
    if text is None:
        return None
    names = _split_names(text)
    return list(map(int, names)) if all(name.isdecimal() for name in names) else names


def _parse_where(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[ColumnKey, list[str]] | None:
    where: dict[ColumnKey, list[str]] = {}
    for text in texts:
        column, separator, value = text.partition("=")
        if not separator:
            raise click.BadParameter(f"expected COLUMN=VALUE, not {text!r}")
        where.setdefault(_to_column_key(column), []).append(value)
    return where or None


def _parse_node_data(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> str | dict[ColumnKey, str] | list[str] | None:
    """Return a path, a mapping from endpoint column to path, or a list of attribute names."""
    if not texts:
        return None
    if len(texts) == 1 and os.path.exists(texts[0]):
        return texts[0]
    if all("=" in text for text in texts):
        items = [text.split("=", 1) for text in texts]
        paths = {_to_column_key(column): path for column, path in items}
        if len(paths) < len(items):
            raise click.BadParameter("each COLUMN may be given only once")
        return paths
    if len(texts) > 1:
        raise click.BadParameter("to give several files, write each as COLUMN=FILE")
    return _split_names(texts[0]) if option.name == "features" else texts[0]


def _make_parameter_option(parameter: str) -> Decorator:
    names = [name for name, definition in INDICES.items() if parameter in definition.parameters]
    return click.option(format_flag(parameter), type=float, help=f"For {', '.join(names)}.")


add_parameter_options = _compose_decorators(*map(_make_parameter_option, _FLOAT_PARAMETERS))

add_index_options = _compose_decorators(
    click.option(
        "-i",
        "--index",
        type=INDEX_NAME,
        metavar="NAME",
        help=f"One of {', '.join(INDICES)}.  "
        "[default: dcclp, or learned if the graph is not plain]",
    ),
    click.option("--tune", is_flag=True, help="Tune alpha and theta on the graph first."),
    add_parameter_options,
)

add_node_set_options = _compose_decorators(
    click.option(
        "--source",
        "source_labels",
        multiple=True,
        metavar="NODE",
        help="Only links from NODE; repeatable.",
    ),
    click.option(
        "--target",
        "target_labels",
        multiple=True,
        metavar="NODE",
        help="Only links to NODE; repeatable.",
    ),
    click.option("--sources-from", "sources_path", type=FILE, help="Sources, one a line."),
    click.option("--targets-from", "targets_path", type=FILE, help="Targets, one a line."),
)

add_pairs_header_option = click.option(
    "--pairs-header/--no-pairs-header", default=None, help="Whether the pairs have a header row."
)

add_handle_unknown_option = click.option(
    "--handle-unknown",
    type=click.Choice(["error", "ignore"]),
    default="error",
    show_default=True,
    help="How to handle a node that is not in the graph.",
)

_add_output_options = _compose_decorators(
    click.option(
        "-o",
        "--output",
        "output_path",
        type=FILE,
        help="A file: .csv, .tsv, .json, .parquet or text. Append .gz or .bz2 to compress it.",
    ),
    click.option("--table", "output_format", flag_value="table", help="Write a table."),
    click.option("--csv", "output_format", flag_value="csv", help="Write CSV."),
    click.option("--json", "output_format", flag_value="json", help="Write JSON."),
)

# One option for each field of `ReadOptions`. Each is None unless it is given.
_add_read_options = _compose_decorators(
    click.option("--directed/--no-directed", default=None, help="Edges go from source to target."),
    click.option("--two-mode/--no-two-mode", default=None, help="Edges join two types of node."),
    click.option("--weight", callback=_parse_column, metavar="COLUMN", help="The edge weights."),
    click.option("--time", callback=_parse_column, metavar="COLUMN", help="The edge timestamps."),
    click.option("--time-format", metavar="FORMAT", help="Such as %d/%m/%Y."),
    click.option(
        "--where",
        multiple=True,
        callback=_parse_where,
        metavar="COLUMN=VALUE",
        help="Keep only such rows. Repeat it for other columns, or for other values.",
    ),
    click.option("--drop-missing", is_flag=True, default=None, help="Drop rows that lack a node."),
    click.option(
        "--features",
        multiple=True,
        callback=_parse_node_data,
        metavar="[COLUMN=]FILE|A,B",
        help="A table of the nodes' features, or one for each side, or names of node attributes.",
    ),
    click.option(
        "--similarity",
        multiple=True,
        callback=_parse_node_data,
        metavar="[COLUMN=]FILE",
        help="A labeled square matrix of the nodes' similarities, or one for each side.",
    ),
    click.option("--format", type=click.Choice(FORMATS, False), help="The graph file's format."),
    click.option("--header/--no-header", default=None, help="Whether it has a header row."),
    click.option(
        "--columns",
        callback=_parse_columns,
        metavar="A,B",
        help="The endpoint columns: names, or positions from 0.",
    ),
    click.option("--delimiter", help='A character, or "tab".'),
    click.option("--comments/--no-comments", default=None, help="Whether # and % start comments."),
    click.option("--encoding", help="The text encoding.  [default: UTF-8]"),
)

# It must be the innermost decorator of a command, whose first parameter is then the `Settings`.
add_common_options = _compose_decorators(
    click.option("--closeness", type=click.Choice(["paper"]), help="Use the paper's scaling."),
    click.option("--weighted/--no-weighted", default=None, help="Whether the index uses --weight."),
    click.option("--keep-connected", is_flag=True, help="Hold out no bridge of a component."),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
    _add_output_options,
    _add_read_options,
    click.option(
        "-j", "--jobs", "n_jobs", type=click.IntRange(1), help="Threads.  [default: all cores]"
    ),
    click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors."),
    _pass_settings,
)
