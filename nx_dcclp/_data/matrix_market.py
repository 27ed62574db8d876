"""Read Matrix Market files."""

import re

import numpy as np

from .._formatting import format_option
from .graph_formats import make_declared_nodes
from .matrix_entries import check_entries, read_entries
from .options import ReadOptions
from .parsed_edges import ParsedEdges
from .values import parse_numbers
lazy from .delimited import DelimitedText

# Groups: the storage, the field, the symmetry, and the counts of rows, columns and entries.
_MATRIX_MARKET_HEADER = re.compile(
    rb"(?i)\s*%+ ?MatrixMarket +matrix +(coordinate|array) +(\w+) +([\w-]+).*\n(?:\s|%.*)*+"
    rb"(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+(\d{1,18}))?[ \t]*\n"
)


def read_matrix_market(content: bytes, options: ReadOptions) -> ParsedEdges:
    """Read Matrix Market as a table. SciPy's reader crashes on some files and misreads others."""
    header = _MATRIX_MARKET_HEADER.match(content)
    if not header or (header[1].lower() == b"coordinate") != bool(header[6]):
        raise ValueError(
            "has no Matrix Market banner or no size line; if it has one edge in each row, pass "
            f"{format_option(format='edgelist')}"
        )
    is_sparse = bool(header[6])
    is_general = header[3].lower() == b"general"
    diagonal_offset = int(header[3].lower().startswith(b"skew"))
    row_count, column_count = shape = int(header[4]), int(header[5])
    if not is_general and row_count != column_count:
        raise ValueError(
            f"its size line gives {row_count} x {column_count}, but a symmetric matrix is square"
        )
    if is_sparse:
        entry_count = int(header[6])
    elif is_general:
        entry_count = row_count * column_count
    else:
        entry_count = row_count * (row_count + 1) // 2 - row_count * diagonal_offset

    text = DelimitedText(content, " ", header[0].count(b"\n") + 1)
    value_count = {b"pattern": 0, b"complex": 2}.get(header[2].lower(), 1)
    width = max(1, 2 * is_sparse + value_count)
    get_column = text.read_columns(width, None if is_sparse else 0)
    cells = [
        parse_numbers(get_column(i), text.format_location, is_localized=False) for i in range(width)
    ]
    if len(cells[0]) != entry_count:
        raise ValueError(
            f"has {len(cells[0]):,} entries, but its size line declares {entry_count:,}"
        )
    is_valid = ~np.isnan(cells[0])
    for indices, size in zip(cells, shape if is_sparse else ()):
        is_valid &= (indices >= 1) & (indices <= size) & (indices == np.floor(indices))
    if not is_valid.all():
        raise ValueError(
            f"{text.format_location(int(is_valid.argmin()))} is not an entry of a {row_count} x "
            f"{column_count} matrix"
        )

    if is_sparse:
        x, y = (indices.astype(int) - 1 for indices in cells[:2])
        value_columns = cells[2:]
    else:  # stored column by column, and only from the diagonal down unless it is general
        if is_general:
            y, x = np.divmod(np.arange(entry_count), row_count or 1)
        else:
            y, x = np.triu_indices(row_count, diagonal_offset)
        is_nonzero = np.any(cells, axis=0)
        x, y, *value_columns = (array[is_nonzero] for array in (x, y, *cells))
    values = value_columns[0] if len(value_columns) == 1 else None
    is_two_mode = row_count != column_count or options.two_mode
    make_declared_nodes(row_count + column_count if is_two_mode else row_count, x, y)
    rows = range(1, row_count + 1)
    if is_general:
        return read_entries(rows, range(1, column_count + 1), x, y, values, options)
    check_entries(rows, rows, x, y, values)
    if diagonal_offset and values is not None:  # the omitted triangle has the opposite sign
        check_entries(rows, rows, y, x, -values)
    return ParsedEdges(rows, x, y, False, get_column={"weight": values}.get)
