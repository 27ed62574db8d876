"""Two-sided tests of a paired difference, and Holm's correction for several tests."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from .metric import EQUALITY_DECIMALS


class PairedDifference(NamedTuple):
    """A mean difference, and its standard error from `unit_count` independent units."""

    mean: float
    standard_error: float
    unit_count: int

    @property
    def is_constant(self) -> bool:
        """Whether all units have the same difference. A sign test then replaces the t test."""
        return round(self.standard_error, EQUALITY_DECIMALS) == 0

    def compute_p_value(self) -> float:
        if self.is_constant:
            return 0.5 ** (self.unit_count - 1) if self.mean else 1.0
        return float(2 * stdtr(self.unit_count - 1, -abs(self.mean) / self.standard_error))

    def compute_interval(self, confidence: float) -> tuple[float, float]:
        if not self.is_constant:
            margin = float(self.standard_error * stdtrit(self.unit_count - 1, (1 + confidence) / 2))
        elif self.mean == 0 or self.compute_p_value() < 1 - confidence:
            margin = 0.0
        else:
            margin = math.inf
        return self.mean - margin, self.mean + margin


def estimate_mean_difference(first: Sequence[float], second: Sequence[float]) -> PairedDifference:
    """Treat the paired values as independent units. One pair has a standard error of 0."""
    differences = np.subtract(first, second)
    count = len(differences)
    standard_error = float(differences.std(ddof=1)) / math.sqrt(count) if count > 1 else 0.0
    mean = round(float(differences.mean()), EQUALITY_DECIMALS) + 0.0  # the sum turns -0 into 0
    return PairedDifference(mean, standard_error, count)


def apply_holm_correction(p_values: Sequence[float], confidence: float) -> list[bool]:
    """Flag the significant tests, with a family-wise error rate of at most 1 - `confidence`."""
    is_significant = [False] * len(p_values)
    for rank, test_index in enumerate(np.argsort(p_values)):
        if p_values[test_index] * (len(p_values) - rank) >= 1 - confidence:
            break
        is_significant[test_index] = True
    return is_significant


def check_confidence(confidence: float) -> float:
    if not isinstance(confidence, Real) or not 0 < float(confidence) < 1:
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    return float(confidence)
