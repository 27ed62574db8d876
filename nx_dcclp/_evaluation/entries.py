"""Parse the `indices` argument of `evaluate` into labeled entries."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any, TypeIs

from .._indices.custom import LinkPredictor, PathIndex, get_index_name
from .._indices.definition import Params
from .._indices.tuning import reject_closeness_mapping
from .._registry import Index, get_definition

type IndexWithParams = tuple[Index, Mapping[str, object]]
type IndexArgument = Index | IndexWithParams
# A label is any hashable value. `Mapping` is invariant in its keys, so `Hashable` would not do.
type Indices = IndexArgument | Iterable[IndexArgument] | Mapping[Any, IndexArgument]
# A function with its parameters applied, or a built-in index with validated parameter names.
type Entry = LinkPredictor | tuple[str | PathIndex, Params]


def parse_entries(indices: Indices) -> dict[Hashable, Entry]:
    """Return the entry of each label, in order."""
    labeled: list[tuple[Hashable, IndexArgument]]
    if isinstance(indices, Mapping):
        labeled = list(indices.items())
    elif isinstance(indices, str) or not isinstance(indices, Iterable) or _has_params(indices):
        labeled = [(_format_label(indices), indices)]
    else:
        labeled = [(_format_label(argument), argument) for argument in indices]
    if not labeled:
        raise ValueError("indices is empty: name at least one index")
    entries: dict[Hashable, Entry] = {}
    for label, argument in labeled:
        if label in entries:
            raise ValueError(f"two indices are labeled {label!r}: pass a mapping of labels")
        entries[label] = _parse_entry(argument)
    return entries


def _parse_entry(argument: IndexArgument) -> Entry:
    index, params = argument if _has_params(argument) else (argument, {})
    if callable(index):
        return partial(index, **params) if params else index
    get_definition(index, params)
    reject_closeness_mapping(params.get("closeness"))
    return index, dict(params)


def _has_params(argument: object) -> TypeIs[IndexWithParams]:
    return (
        isinstance(argument, tuple | list)
        and len(argument) == 2
        and isinstance(argument[1], Mapping)
    )


def _format_label(argument: IndexArgument) -> str:
    if not _has_params(argument):
        return get_index_name(argument)
    index, params = argument
    keywords = ", ".join(f"{name}={value!r}" for name, value in params.items())
    return f"{get_index_name(index)}({keywords})"
