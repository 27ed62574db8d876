"""The options with which data is read."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from .._formatting import format_option
from .edge_arrays import ColumnKey


@dataclass
class ReadOptions:
    """The keywords of `Edges`. None leaves a choice to the data."""

    columns: Sequence[ColumnKey] | None = None
    directed: bool | None = None
    two_mode: bool | None = None
    weight: Hashable = None
    time: Hashable = None
    features: Any = None
    similarity: Any = None
    where: Mapping[Any, Any] | None = None
    drop_missing: bool | None = None
    time_format: str | None = None
    encoding: str | None = None
    format: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    comments: bool | None = None

    def __post_init__(self) -> None:
        if self.columns is not None:
            columns = tuple(self.columns) if np.iterable(self.columns) else ()
            if isinstance(self.columns, str) or len(columns) != 2 or columns[0] == columns[1]:
                raise ValueError(
                    f"columns must be two different names or positions, not {self.columns!r}"
                )
            self.columns = columns
        if self.where is not None and not isinstance(self.where, Mapping):
            raise ValueError(
                f"where must map columns to values, as in {format_option(where={'label': 1})}, "
                f"not {self.where!r}"
            )
        if self.directed and self.two_mode:
            raise ValueError(
                f"a two-mode graph has no directions; pass either {format_option(directed=True)} "
                f"or {format_option(two_mode=True)}"
            )

    @property
    def edge_attributes(self) -> dict[str, Hashable]:
        """The column of "weight" and of "time", for those that are requested."""
        requested = {"weight": self.weight, "time": self.time}
        return {
            role: role if key is True else key
            for role, key in requested.items()
            if key is not None and key is not False
        }

    @property
    def attribute_columns(self) -> list[Hashable]:
        """The columns that `weight`, `time` and `where` refer to."""
        return [*self.edge_attributes.values(), *(self.where or ())]


READ_OPTION_NAMES = frozenset(option.name for option in fields(ReadOptions))


@dataclass
class LaterTableOptions(ReadOptions):
    """The options for a table that refers to an existing graph.

    Attributes
    ----------
    known_columns : pair of str, or None
        The endpoint columns of that graph, which are used if the table has them.
    is_node : callable
        Whether a text is the label of a node. A first row of two nodes is not a header.
    """

    known_columns: tuple[str, str] | None = None
    is_node: Callable[[str], bool] = field(default=lambda text: False)


def format_header_remedy() -> str:
    """Return the advice for a first row that may be a header or an edge."""
    return (
        f"pass {format_option(header=True)} to skip it, or {format_option(header=False)} to read "
        "it as an edge"
    )
