"""The White Shark Optimizer, with which the DCCLP paper chooses its parameters."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import Bounds, OptimizeResult

from .._parallel import Workers, raise_if_cancelled
from .._splitting.task import Seed
from .._validation import MAX_MAGNITUDE, check_integer

# The published constants.
_TAU = 4.125
_CONSTRICTION_FACTOR = 2 / abs(2 - _TAU - math.sqrt(_TAU**2 - 4 * _TAU))
_WAVE_FREQUENCY = 0.07 + (0.75 - 0.07) / (0.75 + 0.07)


def white_shark_optimize(
    func: Callable[..., float],
    bounds: ArrayLike | Bounds,
    *,
    args: tuple[object, ...] = (),
    population: int = 30,
    maxiter: int = 1000,
    seed: Seed = None,
    progress: bool = False,
) -> OptimizeResult:
    """Minimize a function over a box with the White Shark Optimizer [1]_.

    Parameters
    ----------
    func : callable
        Called as ``func(x, *args)`` with a 1-D array inside the box. It may return infinity.
    bounds : sequence of (low, high), or scipy.optimize.Bounds
        Finite limits for each coordinate.
    args : tuple, optional
        Further arguments for `func`.
    population : int, default 30
        The number of sharks.
    maxiter : int, default 1000
        The number of iterations. All of them are run.
    seed : int, numpy.random.Generator or None
        The source of randomness.
    progress : bool, default False
        Show a progress bar.

    Returns
    -------
    scipy.optimize.OptimizeResult
        `x` is the best point and `fun` its value. `history` is the best value at the start and
        after each iteration, and `path` the points that attain them.

    Raises
    ------
    ValueError
        If the bounds are not a finite box, or `func` returns NaN.

    Examples
    --------
    >>> from nx_dcclp import white_shark_optimize
    >>> result = white_shark_optimize(lambda x: (x[0] - 1) ** 2, [(-5, 5)], maxiter=100, seed=0)
    >>> result.x.round(4)
    array([1.])

    References
    ----------
    .. [1] M. Braik et al., "White Shark Optimizer", Knowledge-Based Systems 243, 2022, in the
       restatement of Hassan et al., 2024.
    """
    low, high = _parse_bounds(bounds)
    population = check_integer("population", population, 1)
    maxiter = check_integer("maxiter", maxiter, 0)
    rng = np.random.default_rng(seed)

    def evaluate_points(points: np.ndarray) -> np.ndarray:
        raise_if_cancelled()
        values = np.array([func(point, *args) for point in points.copy()], float)
        values = values.reshape(population)
        if np.isnan(values).any():
            raise ValueError(f"func returned NaN at {points[np.isnan(values)][0]}")
        return values

    def draw_uniform() -> np.ndarray:
        """Return one sample from (0, 1] for each shark, which all its coordinates share."""
        return 1 - rng.random((population, 1))

    # These have shape (population, dimension_count).
    positions = rng.uniform(low, high, (population, len(low))).clip(low, high)
    velocities = np.zeros_like(positions)
    personal_bests = positions.copy()

    personal_best_values = evaluate_points(positions)
    path = [positions[personal_best_values.argmin()].copy()]
    history = [personal_best_values.min()]
    workers = Workers(progress=progress)
    for iteration in workers.track_progress(range(1, maxiter + 1), "iterations", maxiter):
        # Accelerate toward the global best, and toward the personal best of a random shark.
        global_best = path[-1]
        decay = math.exp(-((4 * iteration / maxiter) ** 2))
        peer_bests = personal_bests[rng.integers(population, size=population)]
        global_force = (1.5 + decay) * draw_uniform() * (global_best - positions)
        peer_force = (0.5 + decay) * draw_uniform() * (peer_bests - positions)
        velocities += global_force + peer_force
        velocities *= _CONSTRICTION_FACTOR

        stay_probability = 1 / (6.25 + math.exp(min((maxiter / 2 - iteration) / 100, 700)))
        stays = draw_uniform() < stay_probability
        positions = np.where(stays, positions, positions + velocities / _WAVE_FREQUENCY)

        # The paper's "fish school" move, toward a random point near the global best.
        joins_school = draw_uniform() < abs(1 - math.exp(-0.0005 * iteration / maxiter))
        distances = draw_uniform() * np.abs(draw_uniform() * (global_best - positions))
        near_best = global_best + distances * np.sign(draw_uniform() - 0.5)
        school_positions = (positions + near_best) / (2 * draw_uniform())
        positions = np.where(joins_school, school_positions, positions).clip(low, high)

        values = evaluate_points(positions)
        has_improved = values < personal_best_values
        personal_bests[has_improved] = positions[has_improved]
        personal_best_values[has_improved] = values[has_improved]
        if values.min() < history[-1]:
            global_best = positions[values.argmin()].copy()
        path.append(global_best)
        history.append(min(values.min(), history[-1]))

    success = bool(history[-1] < math.inf)
    return OptimizeResult(
        x=path[-1],
        fun=float(history[-1]),
        nit=maxiter,
        nfev=population * (maxiter + 1),
        success=success,
        message="Ran all iterations." if success else "Found no finite value.",
        history=np.array(history),
        path=np.array(path),
    )


def _parse_bounds(bounds: ArrayLike | Bounds) -> tuple[np.ndarray, np.ndarray]:
    """Validate `bounds`, and return the lower and upper limits, of shape (dimension_count,)."""
    try:
        limits = np.transpose([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else bounds
        box = np.array(limits, float)
    except TypeError, ValueError:
        box = np.empty(0)
    if box.shape[1:] != (2,) or len(box) == 0:
        raise ValueError(f"bounds must be a (low, high) pair for each coordinate, not {bounds!r}")
    low, high = box.T
    if not (np.abs(box) <= MAX_MAGNITUDE).all() or (low > high).any():
        raise ValueError(f"bounds must be finite, with low at most high, not {bounds!r}")
    return low, high
