"""What a reader finds in the data, and how the read options turn that into `EdgeArrays`."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._formatting import Placeholder, format_option
from .columns import Column, match_values
from .edge_arrays import NO_SCHEMA, EdgeArrays, Schema, disambiguate_labels, format_count
from .options import ReadOptions
from .values import parse_times, parse_weights


@dataclass
class ParsedEdges:
    """The nodes and rows of some data, with what the data declares about them.

    Attributes
    ----------
    x, y : integer arrays of shape (row_count,)
        The indices in `labels` of the endpoints.
    is_directed : bool, a sequence of one bool for each row, or None if undeclared
    is_right_node : bool array of shape (n,), or None
    get_column : callable
        Returns the rows' values of an attribute, or None if there is no such attribute.
    node_attributes : iterable of mappings, or None if only the rows define the nodes
    format_location : callable, optional
        Describes where the user finds a row.
    is_table : bool
        The reader has applied `where`, and numbers may be written for a locale.
    schema, notes, dropped
        As in `EdgeArrays`.
    """

    labels: Sequence[Hashable]
    x: np.ndarray
    y: np.ndarray
    is_directed: bool | Sequence[bool] | np.ndarray | None = None
    is_right_node: np.ndarray | None = None
    get_column: Callable[[Any], Column | None] = {}.get
    node_attributes: Iterable[Mapping[Any, Any]] | None = ()
    format_location: Callable[[int], str] | None = None
    is_table: bool = False
    schema: Schema = NO_SCHEMA
    notes: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


def apply_read_options(parsed: ParsedEdges, options: ReadOptions) -> EdgeArrays:
    """Resolve the sides and directions, and read the weights and times that are requested."""
    labels = parsed.labels
    is_right_node = parsed.is_right_node
    x = np.ascontiguousarray(parsed.x, np.uint32)
    y = np.ascontiguousarray(parsed.y, np.uint32)
    dropped = []
    if is_right_node is None:
        if options.two_mode:
            raise ValueError(
                "two_mode needs the attribute 'bipartite' on every node, and only edges that join "
                "the two sides"
            )
    elif options.directed or options.two_mode is False:
        labels = disambiguate_labels(labels, is_right_node)
        is_right_node = None
        dropped.append("sides")
    else:
        starts_right = is_right_node[x]
        x, y = np.where(starts_right, y, x), np.where(starts_right, x, y)

    declares_directions = bool(np.asarray(parsed.is_directed).any())
    if options.directed is None:
        directed = declares_directions and is_right_node is None
    else:
        directed = bool(options.directed)
    if declares_directions and not directed:
        dropped.append("directions")
    dropped += parsed.dropped

    rows = _select_rows(parsed, options, dropped)
    values = {
        role: _read_edge_attribute(parsed, role, key, rows, options.time_format)
        for role, key in options.edge_attributes.items()
    }
    if rows is not None:
        x = x[rows]
        y = y[rows]

    has_undirected_rows = parsed.is_directed is not None and not np.all(parsed.is_directed)
    if directed and has_undirected_rows:  # among arcs, an undirected row runs both ways
        is_undirected = np.broadcast_to(~np.asarray(parsed.is_directed, bool), len(parsed.x))
        is_undirected = is_undirected if rows is None else is_undirected[rows]
        copies = np.repeat(np.arange(len(x)), 1 + ((x != y) & is_undirected))
        is_reversed = np.diff(copies, prepend=-1) == 0
        x = x[copies]
        y = y[copies]
        x, y = np.where(is_reversed, y, x), np.where(is_reversed, x, y)
        values = {role: column[copies] for role, column in values.items()}

    attribute_notes = [f"{role} {key!r}" for role, key in options.edge_attributes.items()]
    return EdgeArrays(
        labels,
        x,
        y,
        directed,
        is_right_node,
        values.get("weight"),
        values.get("time"),
        schema=parsed.schema,
        is_row_oriented=not has_undirected_rows,
        notes=(*parsed.notes, *attribute_notes),
        dropped=tuple(dropped),
    )


def _select_rows(
    parsed: ParsedEdges, options: ReadOptions, dropped: list[str]
) -> np.ndarray | None:
    """Return the rows of a graph that `where` keeps, or None for all. Record what is dropped."""
    if parsed.is_table or not options.where:
        return None
    is_kept = np.ones(len(parsed.x), bool)
    for key, values in options.where.items():
        is_kept &= match_values(_get_attribute(parsed, "where", key), key, values)
    if not is_kept.all():
        dropped.append(f"{format_count(np.count_nonzero(~is_kept), 'row')} by where")
    return np.flatnonzero(is_kept)


def _get_attribute(parsed: ParsedEdges, option: str, key: Hashable) -> Column:
    column = parsed.get_column(key)
    if column is None:
        raise ValueError(f"the edges have no attribute {key!r}; check the value of {option}")
    return column


def _read_edge_attribute(
    parsed: ParsedEdges, role: str, key: Hashable, rows: np.ndarray | None, time_format: str | None
) -> np.ndarray:
    """Return the weights or the times of `rows`."""
    column = _get_attribute(parsed, role, key)
    if rows is not None:
        column = [column[row] for row in rows.tolist()]

    def format_location(row: int) -> str:
        row = row if rows is None else int(rows[row])
        if parsed.format_location is not None:
            return parsed.format_location(row)
        return f"the edge {(parsed.labels[parsed.x[row]], parsed.labels[parsed.y[row]])!r}"

    if role == "time":
        return parse_times(column, format_location, time_format, parsed.is_table)
    zero_remedy = ""
    if parsed.is_table:
        zero_remedy = "; if rows with such a value are not edges, select the others with "
        zero_remedy += format_option(where={key: Placeholder("VALUES")}) + " or filter the data"
    return parse_weights(column, format_location, parsed.is_table, zero_remedy)
