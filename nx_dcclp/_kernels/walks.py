"""Weighted sums over long walks, from one source in each SIMD lane.

A *state* holds float64 vectors, one row for each node: ``state[v, lane]`` is the weight of the
walks from the lane's source to v.
"""

from typing import NamedTuple

import numpy as np

from .csr import CSR, get_arc_weight
from .jit import Kernel, jit_inline
from .simd import has_nonzero_lane, load_vector, store_vector
from .views import get_neighbors


class SolverSettings(NamedTuple):
    """The linear system of `solve_walk_sums`, and how it is solved.

    Attributes
    ----------
    step_factors : array of shape (n,)
        The factor for a step that arrives at each node.
    node_order : uint32 array of shape (n,)
        The nodes, component by component. No arc leads to an earlier component.
    component_offsets : array of shape (component_count + 1,)
        Where each component starts in `node_order`, followed by n.
    chunk_size : int
        The arcs into a node are summed in chunks of this size, which limits a hub's rounding error.
    relaxation_factor : float
        ω of successive over-relaxation. At 1 the method is Gauss-Seidel.
    relative_tolerance, absolute_tolerance : float
        A smaller change counts as none. The default is above one unit in the last place, because
        a change of that size can circle a wheel graph for n sweeps.
    """

    step_factors: np.ndarray
    node_order: np.ndarray
    component_offsets: np.ndarray
    chunk_size: int
    relaxation_factor: float = 1.0
    relative_tolerance: float = 2.0**-50
    absolute_tolerance: float = 0.0


@Kernel
def extend_walks(into: CSR, step_factors: np.ndarray, state: np.ndarray, out: np.ndarray) -> None:
    """Take one step: ``out[v] = step_factors[v] * Σ state[u]`` over the arcs u → v."""
    for v in range(len(step_factors)):
        total = load_vector(out, v) * 0.0
        for u in get_neighbors(into, v):
            total = total + load_vector(state, u)
        store_vector(out, v, total * step_factors[v])


@jit_inline
def _sum_predecessors(
    into: CSR,
    weights: np.ndarray | None,
    chunk_size: int,
    state: np.ndarray,
    v: int,
    zeros: np.ndarray,
) -> np.ndarray:
    """Return Σ w_uv state[u]. A term is rounded at most chunk_size + k_v/chunk_size + 2 times."""
    predecessors = get_neighbors(into, v)
    total = zeros
    start = 0
    while True:
        chunk_sum = zeros
        for i, u in enumerate(predecessors[start : start + chunk_size]):
            weight = get_arc_weight(weights, into, v, start + i)
            chunk_sum = chunk_sum + load_vector(state, u) * weight
        total = total + chunk_sum
        start += chunk_size
        if start >= len(predecessors):
            return total


@Kernel
def solve_walk_sums(
    into: CSR,
    weights: np.ndarray | None,
    settings: SolverSettings,
    source_lanes: np.ndarray,
    unit_vectors: np.ndarray,
    component: int,
    max_sweeps: int,
    relaxation_factors: np.ndarray,
    state: np.ndarray,
) -> int:
    """Iterate toward ``state[v] = e_v + step_factors[v] * Σ w_uv state[u]``, in place.

    The solution is the sum over the walks of every length from each lane's source. A lane has
    converged after a sweep in which no residual exceeded the tolerance. The tolerance is relative,
    so a value of 1e-200 has as many correct digits as a value of 1. A converged lane is frozen,
    so that its bits do not depend on the other lanes.

    With a relaxation factor of 1, values only increase from zero, since rounding is monotonic, so
    convergence is certain. A higher factor can save most of the sweeps, with no such guarantee.

    Parameters
    ----------
    weights : array of shape (arc_count,), or None
        The weights w along `into`.
    source_lanes : array of shape (n,)
        The lane whose source is each node, or LANES.
    unit_vectors : vectors, LANES + 1 rows
        The identity matrix above a row of zeros, so that e_v is row ``source_lanes[v]``.
    component : int
        The component at which to start or resume.
    max_sweeps : int
        The limit for each component in this call.
    relaxation_factors : vectors, 1 row
        The factor of each lane in the current component, or 0 once it has converged. It is updated.

    Returns
    -------
    int
        The first component that has not converged, or else the number of components.
    """
    zeros = load_vector(unit_vectors, len(unit_vectors) - 1)
    ones = zeros + 1.0
    ratio = 1 + settings.relative_tolerance
    factors = load_vector(relaxation_factors, 0)
    offsets = settings.component_offsets
    while component < len(offsets) - 1:
        for _ in range(max_sweeps):
            is_active = factors > zeros
            is_frozen = ones - is_active
            over_relaxation = factors - is_active
            change_count = zeros
            for v in settings.node_order[offsets[component] : offsets[component + 1]]:
                old = load_vector(state, v)
                new = _sum_predecessors(into, weights, settings.chunk_size, state, v, zeros)
                new = new * settings.step_factors[v] + load_vector(unit_vectors, source_lanes[v])
                relaxed = new * is_active + old * is_frozen + (new - old) * over_relaxation
                store_vector(state, v, relaxed)
                has_increased = new > old * ratio + settings.absolute_tolerance
                has_decreased = old > new * ratio + settings.absolute_tolerance
                change_count = change_count + has_increased + has_decreased
            factors = factors * (change_count > zeros)
            if not has_nonzero_lane(factors):
                break
        if has_nonzero_lane(factors):
            break
        component += 1
        factors = ones * settings.relaxation_factor
    store_vector(relaxation_factors, 0, factors)
    return component


@Kernel
def gather_walk_scores(
    state: np.ndarray,
    node_masses: np.ndarray,
    constant_factors: np.ndarray,
    mass_factors: np.ndarray,
    pair_offsets: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write ``state[y, lane] * (constant_factors[lane] + node_masses[y] * mass_factors[lane])``.

    The factors have shape (source_count,). The pairs of a lane are the range from
    ``pair_offsets[lane]`` to ``pair_offsets[lane + 1]`` of `targets` and `out`.
    """
    for lane in range(len(constant_factors)):
        pairs = slice(pair_offsets[lane], pair_offsets[lane + 1])
        scores = out[pairs]
        for i, y in enumerate(targets[pairs]):
            factor = constant_factors[lane] + node_masses[y] * mass_factors[lane]
            scores[i] = state[y, lane] * factor
