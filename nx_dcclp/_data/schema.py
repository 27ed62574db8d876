"""Read a table as edges: its endpoints, the rows that are edges, and the kind of graph.

DataFrames, Parquet and text all pass through `select_edge_rows` and `interpret_table`.
"""

from collections.abc import Hashable
from itertools import compress
from typing import Any

import numpy as np

from .._formatting import format_option
from .column_names import (
    are_two_roles,
    are_two_sides,
    find_column,
    get_column_position,
    normalize_name,
)
from .columns import Column, factorize, get_sample, list_accepted_values
from .edge_arrays import Schema, format_count
from .endpoint_checks import check_endpoint_columns
from .endpoints import (
    Endpoints,
    encode_endpoints,
    format_columns_option,
    list_other_columns,
    select_endpoint_columns,
)
from .options import ReadOptions
from .pairs import encode_pairs, renumber_by_appearance
from .parsed_edges import ParsedEdges
from .row_filters import (
    apply_where,
    check_outcomes,
    drop_missing_endpoints,
    select_matrix_entries,
)
from .tables import Table
from .values import is_numeric

MIN_TWO_MODE_ROWS = 10  # for columns whose names do not suggest two types of entity
MIN_SHARED_FRACTION = 0.1  # of a column's labels, which shows that two columns are one type


def read_table(table: Table, options: ReadOptions) -> ParsedEdges:
    """Read a table whose cells have types, as opposed to text."""
    endpoints = encode_endpoints(table, select_endpoint_columns(table, options))
    dropped: list[str] = []
    table, endpoints = select_edge_rows(table, endpoints, options, dropped)
    check_unnamed_width(table, endpoints, options)
    return interpret_table(table, endpoints, options, dropped)


def check_unnamed_width(table: Table, endpoints: Endpoints, options: ReadOptions) -> None:
    """Raise `ValueError` if an array or a list has columns that no option accounts for."""
    is_unnamed = isinstance(table.names, range)
    if is_unnamed and options.columns is None and list_other_columns(table, endpoints, options):
        raise ValueError(
            f"rows of {len(table.names)} values are not pairs; transpose a 2 x m array, pass "
            f"{format_option(format='matrix')} for a matrix, or name the endpoints, as in "
            f"{format_columns_option(0, 1)}"
        )


def select_edge_rows(
    table: Table,
    endpoints: Endpoints,
    options: ReadOptions,
    dropped: list[str],
    are_declared: bool = False,
) -> tuple[Table, Endpoints]:
    """Keep the rows that are edges, and append notes on the others to `dropped`.

    The endpoint columns are validated, unless they `are_declared` by the file's format.
    """
    table, endpoints = apply_where(table, endpoints, options, dropped)
    # Outcomes come first, because `columns`, which resolves the next check, reads every row.
    if options.columns is None:
        check_outcomes(table, endpoints, options)
    if not are_declared:
        check_endpoint_columns(table, endpoints, options)
    return drop_missing_endpoints(table, endpoints, options, dropped)


def interpret_table(
    table: Table, endpoints: Endpoints, options: ReadOptions, dropped: list[str]
) -> ParsedEdges:
    """Determine the sides, directions and schema of a table whose labels are final."""
    names = [table.names[position] for position in endpoints.positions]
    labels = endpoints.labels
    codes = endpoints.codes
    is_right_node = None
    if options.two_mode:  # a label that is in both columns is two nodes
        side_codes = 2 * codes + np.array([[0], [1]], np.uint32)
        order, codes = renumber_by_appearance(side_codes, 2 * len(labels))
        labels = [labels[index] for index in (order // 2).tolist()]
        is_right_node = order % 2 == 1
    elif codes.size:
        _check_label_types(endpoints, names)
        if options.two_mode is None and not options.directed:
            is_right_node = infer_sides(endpoints, names)

    positions = {
        key: _get_attribute_position(table, key, options)
        for key in options.edge_attributes.values()
    }
    role_positions = {role: positions[key] for role, key in options.edge_attributes.items()}
    is_directed: Any = _read_gephi_directions(table)
    weight_position = role_positions.get("weight")
    rows = select_matrix_entries(
        table, endpoints._replace(labels=labels, codes=codes), options, weight_position
    )
    if rows is not None:
        dropped.append(f"{format_count(codes.shape[1] - len(rows), 'row')} of weight 0")
        if weight_position is not None and not (options.directed or "time" in role_positions):
            rows = _drop_mirror_entries(codes, rows, table.get_column(weight_position))
        table = table.select_rows(rows)
        codes = codes[:, rows]
        is_directed = None if is_directed is None else is_directed[rows]

    return ParsedEdges(
        labels,
        codes[0],
        codes[1],
        is_directed,
        is_right_node,
        get_column=lambda key: table.get_column(positions[key]),
        node_attributes=None,
        format_location=table.format_location,
        is_table=True,
        schema=_build_schema(table, names, role_positions, options),
        notes=[f"columns {names[0]!r} and {names[1]!r}"],
        dropped=dropped,
    )


def infer_sides(endpoints: Endpoints, names: list[Hashable]) -> np.ndarray | None:
    """Return `is_right_node` if the labels show that the table is two-mode, or else None.

    Shared strings are evidence of one type of entity, unless the names deny that. Shared integers
    are not, because each type is often numbered from 0.
    """
    are_roles = not all(isinstance(name, str) for name in names) or are_two_roles(*names)
    sampled_sources, sampled_targets = endpoints.sample_codes().tolist()
    if are_roles and not set(sampled_sources).isdisjoint(sampled_targets):
        return None
    first_counts, second_counts = endpoints.count_labels()
    is_shared = (first_counts > 0) & (second_counts > 0)
    has_repeats = first_counts.max() > 1, second_counts.max() > 1
    if are_roles:
        is_large = endpoints.codes.shape[1] >= MIN_TWO_MODE_ROWS
        is_two_mode = is_large and all(has_repeats) and not is_shared.any()
        return second_counts > 0 if is_two_mode else None
    if not is_shared.any():
        return second_counts > 0 if any(has_repeats) else None

    shared_labels = list(compress(endpoints.labels, is_shared))
    label_count = min(np.count_nonzero(first_counts), np.count_nonzero(second_counts))
    evidence_count = 0
    for label in () if are_two_sides(*names) else shared_labels:
        evidence_count += not is_numeric(label)
        if evidence_count >= MIN_SHARED_FRACTION * label_count:
            return None
    raise ValueError(
        f"columns {names[0]!r} and {names[1]!r} share {format_count(len(shared_labels), 'label')}, "
        f"such as {shared_labels[0]!r:.40}; pass {format_option(two_mode=True)} if they identify "
        f"different types of entity, or {format_option(two_mode=False)} if one type"
    )


def _check_label_types(endpoints: Endpoints, names: list[Hashable]) -> None:
    """Raise `ValueError` if one column has integers, and the other the same ids as strings."""
    first_labels = [endpoints.labels[code] for code in endpoints.codes[:, 0]]
    if sum(isinstance(label, str) for label in first_labels) != 1:
        return
    columns = [list(compress(endpoints.labels, counts)) for counts in endpoints.count_labels()]
    if all(len(set(map(type, labels))) == 1 for labels in columns) and (
        shared := set(map(str, columns[0])).intersection(map(str, columns[1]))
    ):
        raise ValueError(
            f"one of the columns {names[0]!r} and {names[1]!r} has the integer {min(shared)} and "
            f"the other the string {min(shared)!r}; convert them to one type, or pass "
            f"{format_option(two_mode=True)} if they identify different types of entity"
        )


def _get_attribute_position(table: Table, key: Hashable, options: ReadOptions) -> int:
    """``weight=True`` is the column "weight", or the third of unnamed columns."""
    is_third = key == "weight" and options.weight is True and 2 in table.names
    return get_column_position(table.names, 2 if is_third else key)


def _read_gephi_directions(table: Table) -> np.ndarray | None:
    """Return whether each row is directed, if a column Type says "Directed" or "Undirected"."""
    position = find_column(table.names, "Type")
    words = {"directed", "undirected"}
    if position is None or words.isdisjoint(
        map(normalize_name, get_sample(table.get_column(position)[:1]))
    ):
        return None
    values, (codes,) = factorize(table.get_column(position))
    row_words = np.array(list(map(normalize_name, values)))[codes]
    return row_words == "directed" if words.issuperset(np.unique(row_words)) else None


def _drop_mirror_entries(codes: np.ndarray, rows: np.ndarray, weights: Column) -> np.ndarray:
    """Of the `rows` of a symmetric matrix, keep one triangle, so that no weight counts twice."""
    x, y = codes[:, rows]
    _, (weight_codes,) = factorize(weights)
    forward = encode_pairs(x, y)
    backward = encode_pairs(y, x)
    forward_order = forward.argsort()
    backward_order = backward.argsort()
    is_symmetric = np.array_equal(forward[forward_order], backward[backward_order]) and (
        np.array_equal(weight_codes[rows[forward_order]], weight_codes[rows[backward_order]])
    )
    return rows[x <= y] if is_symmetric else rows


def get_endpoint_names(first: Hashable, second: Hashable) -> tuple[str, str] | None:
    """Return `Schema.endpoints`: the names, if a later table could be matched by them."""
    if isinstance(first, str) and isinstance(second, str) and first and second:
        return (first, second) if first.casefold() != second.casefold() else None
    return None


def _build_schema(
    table: Table, names: list[Hashable], role_positions: dict[str, int], options: ReadOptions
) -> Schema:
    endpoint_names = get_endpoint_names(*names)
    if endpoint_names is None:
        return Schema()
    role_names = {role: str(table.names[position]) for role, position in role_positions.items()}
    where = {
        str(table.names[get_column_position(table.names, key)]): list_accepted_values(accepted)
        for key, accepted in (options.where or {}).items()
    }
    return Schema(
        endpoint_names,
        weight=role_names.get("weight"),
        time=role_names.get("time"),
        time_format=options.time_format,
        where=where,
        drop_missing=bool(options.drop_missing),
    )
