"""Check a guess of the endpoint columns against the rest of the table."""

from collections.abc import Hashable
from contextlib import suppress
from itertools import combinations

import numpy as np

from .._formatting import format_option
from .column_names import (
    are_generated_names,
    find_header_names,
    find_recognized_endpoints,
    get_column_key,
    is_attribute_name,
    is_measure_name,
    normalize_name,
)
from .columns import (
    Column,
    factorize,
    get_sample,
    list_distinct_values,
    may_be_missing,
    normalize_value,
    take_cells,
    to_list,
)
from .endpoints import (
    PLACEHOLDERS,
    Endpoints,
    cast_whole_numbers,
    find_attribute_positions,
    find_named_endpoints,
    format_columns_option,
    list_other_columns,
)
from .options import ReadOptions
from .pairs import encode_pairs, sort_unique
from .tables import Table
from .values import is_date, is_numeric

MIN_DISTINCT_VALUES = 10  # of a column that could hold endpoints
_MAX_COMPARED_COLUMNS = 12
_MIN_RIVAL_OVERLAP = 0.25
_SCREENED_ROWS = 800
_SMALL_TABLE_ROWS = 100
_MAX_CHECKED_WORDS = 2_000  # cells of each further column of space-delimited text


def suggest_endpoint_keys(table: Table, options: ReadOptions) -> tuple[Hashable, ...]:
    """Return a value for `columns`: two roles, the only two columns left, or else placeholders."""
    positions = find_header_names([str(name) for name in table.names])
    if not positions or any(_holds_dates(table.get_column(position)) for position in positions):
        used = find_attribute_positions(table, options)
        levels_first = [*range(table.column_count, len(table.names)), *range(table.column_count)]
        positions = [
            position
            for position in levels_first[:_MAX_COMPARED_COLUMNS]
            if position not in used
            and not is_measure_name(table.names[position])
            and _could_hold_nodes(table.get_column(position))
        ]
    if len(positions) != 2:
        return PLACEHOLDERS
    return tuple(get_column_key(table.names, position) for position in positions)


def check_endpoint_columns(table: Table, endpoints: Endpoints, options: ReadOptions) -> None:
    """Raise `ValueError` if the endpoints are a guess, and something contradicts it."""
    if find_named_endpoints(table, options) or endpoints.codes.size == 0:
        return
    others = list_other_columns(table, endpoints, options)
    is_recognized = find_recognized_endpoints(table.names) and not are_generated_names(table.names)
    # Beside a column that could hold nodes, the dates under "from" and "to" are a period.
    may_be_period = not all(is_measure_name(table.names[position]) for position in others)
    if is_recognized and not (
        may_be_period and _holds_dates(table.get_column(endpoints.positions[0]))
    ):
        return

    own_keys = tuple(get_column_key(table.names, position) for position in endpoints.positions)
    if problem := _find_contradiction(table, endpoints, others, options):
        keys = suggest_endpoint_keys(table, options)
        remedy = format_columns_option(*keys)
    elif rival := _find_rival_pair(table, endpoints, others):
        keys = tuple(get_column_key(table.names, position) for position in rival)
        problem = "columns {!r} and {!r} share many values".format(*keys)
        remedy = f"{format_columns_option(*keys)} or {format_columns_option(*own_keys)}"
    else:
        return
    if table.column_count > 2 and len(others) > 1:
        remedy += (
            f"; or pass {format_option(format='matrix')} for a matrix, or "
            f"{format_option(format='adjlist')} for adjacency lists"
        )
    if table.is_space_delimited and _find_word(table, others):
        remedy += "; if labels contain spaces, quote them"
    raise ValueError(
        f"columns {own_keys[0]!r} and {own_keys[1]!r} may not be the endpoints, because {problem}; "
        f"if each row is one edge, name the endpoints, as in {remedy}"
    )


def _find_contradiction(
    table: Table, endpoints: Endpoints, others: list[int], options: ReadOptions
) -> str | None:
    """Return a reason, other than a rival pair, why the guessed columns are not endpoints."""
    used = find_attribute_positions(table, options)
    for position in endpoints.positions:
        name = table.names[position]
        if not normalize_name(name):
            return "one has no name"
        if position in used or is_measure_name(name):
            return f"column {name!r} describes an edge"
        if _holds_dates(table.get_column(position)):
            return f"column {name!r} holds dates"

    if table.level_count != 2:
        levels = [i for i in range(table.column_count, len(table.names)) if i not in used]
        columns = map(table.get_column, levels)
        if len(levels) > 1 or not all(_holds_dates(each) or _is_unique(each) for each in columns):
            return f"the index {', '.join(repr(table.names[i]) for i in levels)} may hold nodes"
    if not others or endpoints.positions[0] >= table.column_count:
        return None

    first_name = table.names[endpoints.positions[0]]
    if (
        isinstance(first_name, str)
        and not find_recognized_endpoints(table.names)
        and not all(is_attribute_name(table.names[position]) for position in others)
        and endpoints.has_unique_sources()
    ):
        return "the first repeats no value, like an id or the row labels of a matrix"
    for position in endpoints.positions:
        sample = get_sample(table.get_column(position))
        if 2 * sum(map(_is_fractional, sample)) > len(sample) and any(
            _could_hold_nodes(table.get_column(other)) for other in others[:_MAX_COMPARED_COLUMNS]
        ):
            return f"column {table.names[position]!r} holds fractions"
    if table.is_space_delimited and (word := _find_word(table, others)):
        return f"a further column has {word!r:.40}, which may be part of a label"
    return _describe_matrix(table, endpoints, others)


def _find_word(table: Table, positions: list[int]) -> str | None:
    """Return a cell of these text columns that is neither a number, a date nor missing."""
    for position in positions:
        for cell in list_distinct_values(table.get_column(position)[:_MAX_CHECKED_WORDS]):
            is_infinite = cell.lstrip("+-").casefold() in ("inf", "infinity")
            if not (is_numeric(cell) or is_infinite or is_date(cell) or may_be_missing(cell)):
                return cell
    return None


def _describe_matrix(table: Table, endpoints: Endpoints, others: list[int]) -> str | None:
    """Return how a table with `others` resembles a matrix whose values show no overlap."""
    if 0 in endpoints.labels[:1000]:
        zero_count = np.count_nonzero(endpoints.codes == endpoints.labels.index(0))
        if 3 * zero_count > endpoints.codes.size:
            return "they are full of zeros, like a matrix"
    if len(others) < 2:
        return None
    positions = [*endpoints.positions, *others[:_MAX_COMPARED_COLUMNS]]
    first, *samples = (get_sample(table.get_column(position)) for position in positions)
    cells = [cell for sample in samples[1:] for cell in sample]
    is_ragged = len(samples[-1]) < len(first)
    if (len(others) > 2 or is_ragged) and endpoints.has_unique_sources():
        labels = set(map(normalize_value, endpoints.labels[:1000]))
        if 4 * sum(normalize_value(cell) in labels for cell in cells) > len(cells):
            return "the further columns repeat their values, like adjacency lists or a matrix"
    if not all(sample and all(map(is_numeric, sample)) for sample in samples):
        return None
    row_count = endpoints.codes.shape[1]
    has_fractions = [any(map(_is_fractional, sample)) for sample in [first, *samples]]
    if all(has_fractions):
        return "every column has fractions, like a matrix"
    if row_count <= 3 < len(others) and not any(has_fractions):
        return "the table has far more columns than rows, like a 2 x m array"
    has_row_labels = not any(map(is_numeric, first)) and endpoints.has_unique_sources()
    if has_row_labels and row_count > 3:
        return "the first has unique labels and all others have numbers, like a matrix"
    return None


def _find_rival_pair(table: Table, endpoints: Endpoints, others: list[int]) -> list[int]:
    """Return two columns that could be the endpoints instead, or an empty list.

    The *overlap* of two columns is Σ min(count in one, count in the other) over their values, as a
    fraction of the rows. It is high for endpoints of one type. It is also high for the columns of a
    count matrix or of adjacency lists, and low for a leading column of layers or times.
    """
    if not others or endpoints.positions[0] >= table.column_count:
        return []
    row_count = endpoints.codes.shape[1]
    candidates = [*endpoints.positions, *others[:_MAX_COMPARED_COLUMNS]]
    candidates = [i for i in candidates if _could_hold_nodes(table.get_column(i))]
    pairs = [pair for pair in combinations(candidates, 2) if list(pair) != endpoints.positions]
    if row_count > 10 * _SCREENED_ROWS:
        pairs = _screen_pairs(table, pairs, row_count)
    if not pairs:
        return []
    counts = _count_values(table, {position for pair in pairs for position in pair})
    own_overlap = np.minimum(*endpoints.count_labels()).sum() / row_count

    are_counts = _resemble_small_counts(endpoints)
    best_pair: list[int] = []
    best_overlap = min(0.5, max(_MIN_RIVAL_OVERLAP, 1.5 * own_overlap))
    for first, second in pairs:
        if first not in counts or second not in counts:
            continue
        # Few distinct values suggest ratings or categories. But they may be the nodes of a small
        # graph if the guessed columns share almost nothing, or the entries of a count matrix.
        distinct_count = min(np.count_nonzero(counts[first]), np.count_nonzero(counts[second]))
        is_small_graph = row_count < _SMALL_TABLE_ROWS or first in endpoints.positions
        allows_few_values = are_counts or (own_overlap < 0.1 and is_small_graph)
        if distinct_count < (2 if allows_few_values else MIN_DISTINCT_VALUES):
            continue
        overlap = np.minimum(counts[first], counts[second]).sum() / row_count
        if overlap > best_overlap:
            best_pair = [first, second]
            best_overlap = overlap
    return best_pair


def _screen_pairs(
    table: Table, pairs: list[tuple[int, int]], row_count: int
) -> list[tuple[int, int]]:
    """Drop the pairs of columns whose overlap is too low to be worth counting every value.

    Merging values into bins cannot lower an overlap. So that of a few bins, which a sample of the
    rows estimates well, is an upper bound.
    """
    rows = np.random.default_rng(0).integers(row_count, size=_SCREENED_ROWS)
    sort_keys = {}
    for position in {position for pair in pairs for position in pair}:
        cells = to_list(cast_whole_numbers(take_cells(table.get_column(position), rows)))
        sort_keys[position] = np.array([str(cell)[:20].rjust(20) for cell in cells])

    def estimate_bound(first: int, second: int) -> float:
        keys = sort_keys[first], sort_keys[second]
        bin_edges = np.sort(np.concatenate(keys))[:: _SCREENED_ROWS // 16]
        one, other = (
            np.bincount(bin_edges.searchsorted(each), minlength=len(bin_edges) + 1) for each in keys
        )
        return float(np.minimum(one, other).sum() / _SCREENED_ROWS)

    return [pair for pair in pairs if estimate_bound(*pair) > _MIN_RIVAL_OVERLAP / 2]


def _resemble_small_counts(endpoints: Endpoints) -> bool:
    """Return whether there are few numbers, and many rows would be self-loops or duplicates."""
    x, y = endpoints.codes
    if len(endpoints.labels) > 2 * MIN_DISTINCT_VALUES or len(x) < MIN_DISTINCT_VALUES:
        return False
    loop_count = np.count_nonzero(x == y)
    duplicate_count = len(x) - len(sort_unique(encode_pairs(x, y)))
    is_redundant = 20 * loop_count >= len(x) and duplicate_count > 0
    return bool(is_redundant) and all(map(is_numeric, endpoints.labels))


def _count_values(table: Table, positions: set[int]) -> dict[int, np.ndarray]:
    """Return, for each column, the count of each value that occurs in any of the columns."""
    value_codes: dict[Hashable, int] = {"": 0, None: 0}
    columns = {}
    for position in positions:
        with suppress(ValueError):  # unhashable cells
            values, (codes,) = factorize(cast_whole_numbers(table.get_column(position)))
            shared_codes = [value_codes.setdefault(value, len(value_codes)) for value in values]
            columns[position] = shared_codes, np.bincount(codes, minlength=len(values))
    counts = {}
    for position, (shared_codes, own_counts) in columns.items():
        counts[position] = np.bincount(shared_codes, own_counts, len(value_codes))[1:]
    return counts


def _holds_dates(column: Column) -> bool:
    sample = get_sample(column)
    return bool(sample) and all(map(is_date, sample))


def _is_unique(column: Column) -> bool:
    return len(list_distinct_values(column)) == len(column)


def _is_fractional(cell: object) -> bool:
    """Return whether a cell is a float that is not whole, as an object or as text."""
    with suppress(ValueError, OverflowError):
        return is_numeric(cell) and not float(str(cell).replace(",", ".")).is_integer()
    return False


def _could_hold_nodes(column: Column) -> bool:
    return not (_holds_dates(column) or any(map(_is_fractional, get_sample(column))))
