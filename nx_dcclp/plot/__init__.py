"""Plots of predictions, evaluations and tuning. They require the "plot" extra.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from ._links import links
from ._results import calibration, comparison, precision_recall, roc, surface

__all__ = ["calibration", "comparison", "links", "precision_recall", "roc", "surface"]
