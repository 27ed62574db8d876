"""Which rows of a table are edges. A row that denies an edge, or omits an endpoint, is not one."""

import re
from dataclasses import replace
from itertools import compress
from math import prod
from typing import Any

import numpy as np

from .._formatting import Placeholder, format_option
from .column_names import (
    are_two_roles,
    get_column_key,
    get_column_position,
    is_outcome_name,
    is_time_name,
)
from .columns import (
    AMBIGUOUS_MISSING_MARKERS,
    MISSING_MARKERS,
    Column,
    factorize,
    get_sample,
    is_null,
    list_distinct_values,
    match_values,
    may_be_missing,
    normalize_value,
)
from .edge_arrays import format_count
from .endpoint_checks import check_endpoint_columns, suggest_endpoint_keys
from .endpoints import (
    Endpoints,
    format_columns_option,
    list_other_columns,
)
from .options import ReadOptions
from .pairs import encode_pairs, sort_unique
from .tables import Table
from .values import is_numeric

_MIN_MATRIX_ROWS = 10  # of a table whose empty cells suggest a matrix
_POSITIVE_OUTCOMES = (1, "yes", "y", "t", "active", "positive", "pos", "+", "clicked")
_is_integer_text = re.compile(r"-?\d+(\.0+)?").fullmatch


def apply_where(
    table: Table, endpoints: Endpoints, options: ReadOptions, dropped: list[str]
) -> tuple[Table, Endpoints]:
    """Keep the rows that `where` selects, and append a note on the others to `dropped`."""
    if not options.where:
        return table, endpoints
    is_kept = np.ones(endpoints.codes.shape[1], bool)
    for key, accepted in options.where.items():
        column = table.get_column(get_column_position(table.names, key))
        is_kept &= match_values(column, key, accepted)
    if is_kept.all():
        return table, endpoints
    if not is_kept.any():
        raise ValueError(f"where selects no row: none matches all of {dict(options.where)!r}")
    dropped.append(f"{format_count(np.count_nonzero(~is_kept), 'row')} by where")
    rows = np.flatnonzero(is_kept)
    return table.select_rows(rows), endpoints.select_rows(rows)


def find_outcome_column(
    table: Table, endpoints: Endpoints, options: ReadOptions
) -> tuple[int, list[Any]] | None:
    """Return a column that seems to say whether each row is an edge, and its distinct cells."""
    others = list_other_columns(table, endpoints, options)
    candidates = list_other_columns(replace(table, level_count=0), endpoints, options)
    if others and not are_two_roles(*(table.names[position] for position in endpoints.positions)):
        candidates += endpoints.positions  # they may be a wrong guess
    selected = {get_column_position(table.names, key) for key in options.where or ()}
    for position in candidates:
        is_named = is_outcome_name(table.names[position])
        if position in selected or not (is_named or others == [position]):
            continue
        column = table.get_column(position)
        sample = get_sample(column)
        if not all(isinstance(cell, str) or is_numeric(cell) for cell in sample):
            continue
        sample_values = set(map(_normalize_outcome, sample))
        if len(sample_values) > 2 or not (is_named or sample_values <= {0, 1, -1}):
            continue
        distinct_cells = [cell for cell in list_distinct_values(column) if not is_null(cell)]
        # A marker such as "-" or "None" may be the second value, or a gap beside the two values.
        for cells in distinct_cells, [c for c in distinct_cells if not may_be_missing(c)]:
            values = set(map(_normalize_outcome, cells))
            if len(values) == 2 and (is_named or values in ({0, 1}, {-1, 1})):
                return position, cells
    return None


def check_outcomes(table: Table, endpoints: Endpoints, options: ReadOptions) -> None:
    """Raise `ValueError` for a table of positive and negative examples."""
    if (outcome := find_outcome_column(table, endpoints, options)) is None:
        return
    position, cells = outcome
    spellings: dict[str | float, list[Any]] = {}
    for value in dict.fromkeys(map(normalize_value, cells)):
        is_whole = not isinstance(value, str) and value % 1 == 0
        spellings.setdefault(_normalize_outcome(value), []).append(
            int(value) if is_whole else value
        )
    positive, negative = (
        spellings[value] for value in sorted(spellings, key=lambda v: v not in _POSITIVE_OUTCOMES)
    )
    key = get_column_key(table.names, position)
    where = {**(options.where or {}), key: positive if len(positive) > 1 else positive[0]}
    keys = [get_column_key(table.names, position) for position in endpoints.positions]
    selection = format_option(where=where)
    filtered_options = replace(options, where=where)
    try:
        check_endpoint_columns(table, endpoints, filtered_options)
    except ValueError:  # `where` alone would not be enough
        suggested_keys = suggest_endpoint_keys(table, filtered_options)
        selection = format_option(columns=suggested_keys, where=where)
        keys = keys if position in endpoints.positions else list(suggested_keys)
    raise ValueError(
        f"column {key!r} holds {positive[0]!r} and {negative[0]!r}, as if to say which rows are "
        f"edges; keep the rows of one value, as in {selection}, or read every row as an edge by "
        f"naming the endpoints, as in {format_columns_option(*keys)}"
    )


def _normalize_outcome(cell: object) -> str | float:
    value = normalize_value(cell)
    return value.strip().casefold() if isinstance(value, str) else value


def drop_missing_endpoints(
    table: Table, endpoints: Endpoints, options: ReadOptions, dropped: list[str]
) -> tuple[Table, Endpoints]:
    """Drop the rows that lack an endpoint if `drop_missing` is set, or else raise `ValueError`."""
    is_missing = _find_missing_cells(endpoints)
    if is_missing is None:
        return table, endpoints
    lacks_endpoint = is_missing.any(axis=0)
    row = int(lacks_endpoint.argmax())
    if lacks_endpoint.all():
        raise ValueError(
            f"{table.format_location(row)} lacks an endpoint, as does every row; check the "
            "endpoint columns or, for text, pass "
            + format_option(delimiter=Placeholder("CHARACTER"))
        )
    if not options.drop_missing:
        label = endpoints.labels[endpoints.codes[is_missing[:, row].argmax(), row]]
        # The text reader replaces an unquoted NA with \N, so that marker is not shown.
        marker = "" if is_null(label) or label == "\\N" else f" ({label!r} is a missing value)"
        raise ValueError(
            f"{table.format_location(row)} lacks an endpoint{marker}; drop such rows with "
            f"{format_option(drop_missing=True)}"
        )
    row_count = np.count_nonzero(lacks_endpoint)
    dropped.append(f"{format_count(row_count, 'row')} with a missing endpoint")
    rows = np.flatnonzero(~lacks_endpoint)
    endpoints = endpoints.select_rows(rows)
    if all(isinstance(label, int | float) and label % 1 == 0 for label in endpoints.labels):
        endpoints = endpoints.relabel(list(map(int, endpoints.labels)))  # NaN made them floats
    return table.select_rows(rows), endpoints


def _find_missing_cells(endpoints: Endpoints) -> np.ndarray | None:
    """Return a mask of the missing cells, of shape (2, row_count), or None if there are none."""
    labels = endpoints.labels
    label_types = set(map(type, labels))
    if label_types <= {int}:
        return None
    markers = {"", *MISSING_MARKERS, *AMBIGUOUS_MISSING_MARKERS}
    if label_types <= {int, str} and markers.isdisjoint(labels):
        return None

    is_missing = np.array([is_null(label) or label in MISSING_MARKERS for label in labels], bool)
    is_ambiguous = np.array([label in AMBIGUOUS_MISSING_MARKERS for label in labels], bool)
    missing_cells = is_missing[endpoints.codes]
    if is_ambiguous.any():
        is_label = ~is_missing & ~is_ambiguous
        for column, counts in enumerate(endpoints.count_labels()):
            column_labels = list(compress(labels, is_label & (counts > 0)))
            column_labels = column_labels or list(compress(labels, is_label))
            if column_labels and all(_is_integer_text(str(label)) for label in column_labels):
                missing_cells[column] |= is_ambiguous[endpoints.codes[column]]
    return missing_cells if missing_cells.any() else None


def select_matrix_entries(
    table: Table, endpoints: Endpoints, options: ReadOptions, weight_position: int | None
) -> np.ndarray | None:
    """If the table is a matrix in long format, return the rows of its edges. Otherwise None.

    Such a table lists every pair, and has zeros in a column. They are non-edges if that column is
    the weight. Without a weight, raise `ValueError`.
    """
    if weight_position is None:
        candidates = list_other_columns(table, endpoints, options)
        outcome = find_outcome_column(table, endpoints, options)  # `columns` has accepted it
        candidates = [
            position
            for position in candidates
            if not is_time_name(table.names[position]) and (not outcome or position != outcome[0])
        ]
    else:
        candidates = [weight_position]
    if not candidates or not _lists_every_pair(endpoints):
        return None

    # A log of events among few nodes lists every pair too, but not each one equally often.
    log_remedy = ""
    if weight_position is None and _has_uneven_repeats(endpoints):
        if options.columns is not None:
            return None
        keys = (get_column_key(table.names, position) for position in endpoints.positions)
        log_remedy = f", or {format_columns_option(*keys)} if each row is an event"

    for position in candidates:
        is_weight = position == weight_position
        is_zero, is_empty = _find_absent_entries(table.get_column(position), is_weight)
        if is_weight:
            return np.flatnonzero(~is_zero) if is_zero.any() else None
        key = get_column_key(table.names, position)
        if is_zero.any():
            raise ValueError(
                f"the table lists every pair and column {key!r} has zeros, like a matrix in long "
                f"format; pass {format_option(weight=key)} to read the zero rows as non-edges"
                + log_remedy
            )
        is_empty &= endpoints.codes[0] != endpoints.codes[1]
        if len(is_empty) >= _MIN_MATRIX_ROWS and is_empty.any():
            raise ValueError(
                f"the table lists every pair and {table.format_location(int(is_empty.argmax()))} "
                f"has no {key!r}, like a matrix in long format; delete the rows that are not "
                f"edges, or fill them with 0 and pass {format_option(weight=key)}{log_remedy}"
            )
    return None


def _has_uneven_repeats(endpoints: Endpoints) -> bool:
    _, pair_counts = np.unique(encode_pairs(*endpoints.codes), return_counts=True)
    return bool(pair_counts.min() < pair_counts.max())


def _lists_every_pair(endpoints: Endpoints) -> bool:
    """Return whether the rows fill a rectangle, or a square or triangle with any diagonal."""
    x, y = endpoints.codes
    node_count = len(endpoints.labels)
    triangle_size = node_count * (node_count - 1) // 2
    min_rectangle_size = prod(len(set(codes)) for codes in endpoints.sample_codes().tolist())
    if len(x) < min(min_rectangle_size, triangle_size):
        return False
    first_count, second_count = np.count_nonzero(endpoints.count_labels(), axis=1).tolist()
    rectangle_size = first_count * second_count
    if min(first_count, second_count) < 2 or len(x) < min(rectangle_size, triangle_size):
        return False
    if len(sort_unique(encode_pairs(x, y))) == rectangle_size:
        return True
    unordered_keys = encode_pairs(np.minimum(x, y), np.maximum(x, y))
    return len(sort_unique(unordered_keys[x != y])) == triangle_size


def _find_absent_entries(column: Column, is_weight: bool) -> tuple[np.ndarray, np.ndarray]:
    """Flag the zeros, and the missing cells, of a numeric column.

    Unless the column `is_weight`, a constant or a row counter has neither.
    """
    no_cells = np.zeros(len(column), bool)
    if not all(map(is_numeric, get_sample(column))):
        return no_cells, no_cells
    values, (codes,) = factorize(column)
    numbers = [normalize_value(str(value).replace(",", ".")) for value in values]
    if not is_weight and (len(values) == 1 or numbers == list(range(len(column)))):
        return no_cells, no_cells
    is_zero = np.array([number == 0 for number in numbers], bool)
    return is_zero[codes], np.array(list(map(may_be_missing, values)), bool)[codes]
