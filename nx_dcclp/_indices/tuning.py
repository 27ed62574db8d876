"""Choose the `alpha` and `theta` of DCCLP that maximize its AUC on a graph.

DCCLP is linear in both, so its three terms are computed once for a sample of pairs, and each value
of the objective is a weighted sum and a sort.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from .._data.graph import Graph
from .._data.statistics import GraphStatistics
from .._search.path_scorer import PathScorer, build_formula
from .._splitting.task import Seed, Task
from .._splitting.validation import (
    MIN_EDGE_COUNT,
    ValidationSet,
    compute_false_positive_rates,
    get_split_error,
    iter_validation_sets,
    sample_training_set,
)
from .._validation import check_flag, check_number
from .definition import Params
from .local import bind_dcclp
from .white_shark import white_shark_optimize

MAX_NEGATIVES = 30_000  # in all splits together
MAX_SPLITS = 20


class TermSamples(NamedTuple):
    """The 2-path, 3-path and degree terms of sampled pairs: arrays of shape (3, pair_count)."""

    positive: np.ndarray
    negative: np.ndarray

    def compute_auc(self, alpha: float, theta: float) -> float:
        positive, negative = (
            alpha * terms[0] + theta * terms[1] + (1 - alpha) * terms[2] for terms in self
        )
        rates, counts = compute_false_positive_rates(positive, negative)
        return 1 - float(np.average(rates, weights=counts))


@dataclass(frozen=True)
class TuningResult:
    """The parameters that `tune_dcclp` chose.

    Attributes
    ----------
    alpha, theta : float
    auc : float
        The objective at those values, on sampled pairs. They were chosen to make it high, so it
        is not a test score: `evaluate` with "dcclp_tuned" gives one.
    objective : str
    history : numpy.ndarray
        The best `auc` at the start and after each iteration.
    params : dict
        Keywords for `dcclp_index`, `top_links` and `Predictor`.
    """

    alpha: float
    theta: float
    auc: float
    objective: str
    history: np.ndarray = field(compare=False)
    params: Params
    theta_max: float
    _samples: TermSamples = field(compare=False)

    def auc_at(self, alpha: float, theta: float) -> float:
        """Return the objective at other parameters, on the same pairs."""
        return self._samples.compute_auc(
            check_number("alpha", alpha, 1), check_number("theta", theta)
        )

    def __repr__(self) -> str:
        return (
            f"alpha={self.alpha:.4g}, theta={self.theta:.4g} "
            f"({self.objective} AUC {self.auc:.4f}, not a test score)"
        )


def reject_closeness_mapping(closeness: object) -> None:
    """Raise `ValueError` for given closeness values, where edges are to be held out."""
    if isinstance(closeness, Mapping):
        raise ValueError(
            "closeness cannot be a mapping here: values computed on the whole graph would leak "
            'the held-out edges. Use None or "paper".'
        )


def tune_parameters(
    stats: GraphStatistics,
    task: Task,
    objective: str = "validation",
    closeness: str | None = None,
    weighted: bool = True,
    seed: Seed = 0,
    theta_max: float = 0.1,
    population: int = 80,
    maxiter: int = 12,
) -> TuningResult:
    """Tune DCCLP for `task`. `tune_dcclp` documents the parameters."""
    if objective not in ("validation", "training"):
        raise ValueError(f'objective must be "validation" or "training", not {objective!r}')
    reject_closeness_mapping(closeness)
    theta_max = check_number("theta_max", theta_max)
    rng = np.random.default_rng(seed)
    if error_message := get_split_error(task):
        raise ValueError(error_message)
    fixed_params: Params = {}
    if closeness:
        fixed_params["closeness"] = closeness
    if not check_flag("weighted", weighted):
        fixed_params["weighted"] = False

    if objective == "validation":
        splits = iter_validation_sets(stats, task, MAX_SPLITS, MAX_NEGATIVES, rng)
    else:
        splits = iter([sample_training_set(stats, task, MAX_NEGATIVES, rng)])
    positives, negatives = zip(*(_compute_terms(split, fixed_params) for split in splits))
    samples = TermSamples(np.hstack(positives), np.hstack(negatives))

    def compute_loss(point: np.ndarray) -> float:
        alpha, theta = map_to_parameters(point[0], point[1], theta_max)
        if task.graph.is_right_node is not None and (alpha, theta) == (1, 0):
            return 0  # these parameters give every pair across the sides a score of 0
        return -samples.compute_auc(alpha, theta)

    result = white_shark_optimize(
        compute_loss,
        [(0, 1), (0, 1)],
        population=population,
        maxiter=maxiter,
        seed=rng,
        progress=stats.workers.progress,
    )
    alpha, theta = map(float, map_to_parameters(result.x[0], result.x[1], theta_max))
    params = {"alpha": alpha, "theta": theta} | fixed_params
    return TuningResult(
        alpha, theta, -result.fun, objective, -result.history, params, theta_max, samples
    )


@wraps(tune_parameters, assigned=())  # which declares the defaults
def fit_dcclp(stats: GraphStatistics, task: Task, **options: Any) -> Params:
    """Return the tuned arguments of `bind_dcclp`. `options` are those of `tune_parameters`."""
    return tune_parameters(stats, task, **options).params


def accepts_size(graph: Graph, edge_fraction: float) -> bool:
    """Return whether that fraction of the edges is enough to tune on."""
    return graph.edge_count * edge_fraction >= MIN_EDGE_COUNT


def map_to_parameters[Value: (float, np.ndarray)](
    u: Value, v: Value, theta_max: float
) -> tuple[Value, Value]:
    """Map a point (u, v) of the unit square to (alpha, theta), magnifying their extreme values.

    The three terms differ by orders of magnitude, so the ranking changes with the logarithms of
    their weights. On a linear scale, the best region can be too narrow for the optimizer to find.
    """
    return u**4 / (u**4 + (1 - u) ** 4), theta_max * v**6


def _compute_terms(split: ValidationSet, fixed_params: Params) -> TermSamples:
    """Score the pairs of a split by each of the three terms of DCCLP, with coefficient 1."""
    stats = split.stats
    scorers = [
        bind_dcclp(stats, alpha=1, theta=0, **fixed_params),
        PathScorer(stats, build_formula(stats, three_path_coefficient=1.0)),
        bind_dcclp(stats, alpha=0, theta=0, **fixed_params),
    ]
    terms = np.array([scorer.score(*split.pairs) for scorer in scorers])
    return TermSamples(terms[:, : split.positive_count], terms[:, split.positive_count :])
