"""Checks of arguments, and of optional dependencies."""

from importlib import import_module
from numbers import Integral, Real
from types import ModuleType

import numpy as np

MAX_MAGNITUDE = 1e100  # keeps every score, and its tie key, finite


def check_number(name: str, value: object, maximum: float = MAX_MAGNITUDE) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= maximum:
        raise ValueError(f"{name} must be a finite number from 0 to {maximum:g}, not {value!r}")
    return float(value)


def check_integer(name: str, value: object, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}")
    return int(value)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra of this package provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module.partition('.')[0]}: install nx-dcclp with its '{extra}' extra, "
            f'for instance pip install ".[{extra}]" in a clone'
        ) from error
