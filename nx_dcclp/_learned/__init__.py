"""The "learned" index: named features of a pair, and a small network fitted on held-out edges.

To add features, write one file in `features` and list its class in `features.FAMILIES`. The plan,
negative sampling, the shortlist, explanations and saved models all follow from that class.
"""

from .plan import TrainingPlan
from .scorer import LearnedScorer
from .training import accepts_size, fit_learned

__all__ = ["LearnedScorer", "TrainingPlan", "accepts_size", "fit_learned"]
