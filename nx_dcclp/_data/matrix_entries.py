"""Turn the nonzero entries of a matrix into edges."""

from collections.abc import Hashable, Sequence

import numpy as np

from .options import ReadOptions
from .pairs import encode_pairs
from .parsed_edges import ParsedEdges


def read_entries(
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray | None,
    options: ReadOptions,
) -> ParsedEdges:
    """Read the entries (x, y): two-mode if rectangular, undirected if symmetric, else directed."""
    check_entries(rows, columns, x, y, values)
    if len(rows) != len(columns) or options.two_mode:
        is_right_node = np.arange(len(rows) + len(columns)) >= len(rows)
        labels = [*rows, *columns]
        return ParsedEdges(labels, x, y + len(rows), None, is_right_node, {"weight": values}.get)

    is_upper = x <= y
    is_lower = x >= y
    upper_x = x.compress(is_upper)
    upper_y = y.compress(is_upper)
    upper_keys = encode_pairs(upper_x, upper_y)
    lower_keys = encode_pairs(y.compress(is_lower), x.compress(is_lower))
    is_symmetric = np.array_equal(np.sort(upper_keys), np.sort(lower_keys))
    if values is None or not options.attribute_columns:
        return (
            ParsedEdges(rows, upper_x, upper_y, False)
            if is_symmetric
            else ParsedEdges(rows, x, y, True)
        )
    upper_values = values[is_upper]
    if is_symmetric and np.array_equal(
        upper_values[upper_keys.argsort()], values[is_lower][lower_keys.argsort()]
    ):
        return ParsedEdges(rows, upper_x, upper_y, False, get_column={"weight": upper_values}.get)
    return ParsedEdges(rows, x, y, True, get_column={"weight": values}.get)


def check_entries(
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    x: np.ndarray,
    y: np.ndarray,
    values: np.ndarray | None,
) -> None:
    """Raise `ValueError` for an entry that is negative, and so may deny an edge."""
    if values is None or values.dtype.kind not in "if":
        return
    for i in np.flatnonzero(values < 0)[:1]:
        raise ValueError(
            f"the matrix has the negative entry {values[i]:g} in row {rows[x[i]]!r} and column "
            f"{columns[y[i]]!r}; filter it so that only the edges are nonzero, for instance with "
            "A > 0 or abs(A)"
        )
