"""The indices that count long walks, from LANES sources at once: TPSR4 and Katz."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse.csgraph import connected_components

from .._config import thresholds
from .._data.graph import ArcWeights
from .._data.pairs import find_run_offsets
from .._data.spectrum import bound_spectral_radius, compute_spectral_radius
from .._data.statistics import GraphStatistics
from .._kernels.csr import CSR, Adjacency
from .._kernels.simd import LANES, allocate_vectors
from .._kernels.walks import SolverSettings, extend_walks, gather_walk_scores, solve_walk_sums
from .._parallel import raise_if_cancelled
from .._search.attribution import (
    Attribution,
    PathArrays,
    find_shortest_path,
    list_three_paths,
    list_two_paths,
    make_canonical_pair,
    select_strongest_paths,
)
from .._search.path_scorer import PathModel, PathScorer
from .._search.scorer import PairModel, Scorer, WorkEstimate
from .._splitting.candidates import Candidates
from .._validation import check_number
from .local import bind_tpsr3

MAX_RANKED_SOURCES = 50_000
MAX_DAMPING = 0.9997  # closer to 1, a sum of walks needs over 100,000 passes over the graph
_DEFAULT_BETA = 0.01
_MAX_DEFAULT_DAMPING = 0.9  # the default beta is lowered to keep beta × λmax at most this
_MIN_ORDERED_GRAPH_SIZE = 300  # nodes and arcs; a smaller graph is not worth importing SciPy for
_MIN_CHUNK_SIZE = 32
_UNCOMPILED_SWEEPS = 16  # in one kernel call, for as long as it may be interpreted
_STEPS_PER_VECTOR = 16  # of updating a node or an arc of a state, in the interpreter


def bind_tpsr4(stats: GraphStatistics, theta: float = 0.01) -> FourWalkScorer:
    """TPSR3 + θ² A⁴."""
    return FourWalkScorer(bind_tpsr3(stats, theta, weighted=False), float(theta) ** 2)


def bind_katz(stats: GraphStatistics, beta: float | None = None) -> WalkSumScorer:
    """(I − β A)⁻¹ − I. The largest eigenvalue λmax is computed only if a bound does not suffice."""
    radius = bound_spectral_radius(stats)
    if beta is None:
        if _DEFAULT_BETA * radius > _MAX_DEFAULT_DAMPING:
            radius = compute_spectral_radius(stats.graph)
        beta = min(_DEFAULT_BETA, _MAX_DEFAULT_DAMPING / max(radius, 1))
    elif check_number("beta", beta) * radius > MAX_DAMPING:
        radius = compute_spectral_radius(stats.graph)

    damping = float(beta) * radius
    if damping >= 1:
        raise ValueError(f"beta must be below 1/λmax = {1 / radius:.6g} on this graph, not {beta}")
    if damping > MAX_DAMPING:
        raise ValueError(
            f"beta = {beta} is so close to 1/λmax = {1 / radius:.6g} that the series would take "
            f"too long; use at most {0.999 / radius:.6g}"
        )
    settings = build_solver_settings(stats, np.full(stats.node_count, float(beta)))
    return WalkSumScorer(stats, WalkSumModel(settings, stats.clamped_degree), damping)


def iter_source_batches(x: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Split grouped pairs into batches of up to LANES sources.

    Yield the sources of each batch, and the offsets in `x` of their pairs, which are one more.
    """
    offsets = find_run_offsets(x)
    for start in range(0, len(offsets) - 1, LANES):
        batch_offsets = offsets[start : start + LANES + 1]
        yield x[batch_offsets[:-1]], batch_offsets


def list_pair_lanes(pair_offsets: np.ndarray) -> tuple[slice, np.ndarray]:
    """Return the range of the pairs of a batch of `iter_source_batches`, and the lane of each."""
    lanes = np.repeat(np.arange(len(pair_offsets) - 1), np.diff(pair_offsets))
    return slice(pair_offsets[0], pair_offsets[-1]), lanes


class WalkState:
    """Walks of one length from up to LANES sources. `weights` has shape (n, LANES)."""

    def __init__(self, node_count: int, sources: np.ndarray) -> None:
        self.weights = allocate_vectors(node_count, "float64")
        self.weights[sources, np.arange(len(sources))] = 1
        self._buffer = allocate_vectors(node_count, "float64")

    def advance(self, into: CSR, step_factors: np.ndarray, step_count: int = 1) -> None:
        """Apply `extend_walks` `step_count` times."""
        work = 5 * step_count * (len(into.indices) + into.node_count)
        for _ in range(step_count):
            raise_if_cancelled()
            extend_walks(into, step_factors, self.weights, self._buffer, work=work)
            self.weights, self._buffer = self._buffer, self.weights


class WalkScorer(Scorer):
    """An index for which each batch of sources costs `pass_count` passes over the whole graph."""

    def __init__(self, stats: GraphStatistics, pass_count: float) -> None:
        super().__init__(stats)
        self.pass_count = pass_count
        self.depends_on_start_node = not stats.graph.directed  # an arc always starts from its tail

    def estimate_work(self, sources: np.ndarray, all_targets: bool) -> WorkEstimate:
        batch_work = 2 * self.pass_count * (self.adjacency.arc_count + self.graph.node_count)
        return WorkEstimate(np.full(len(sources), batch_work / LANES), source_batch_size=LANES)

    def check_candidate_count(self, candidates: Candidates) -> None:
        if len(candidates.rows) > MAX_RANKED_SOURCES:
            raise ValueError(
                f"ranking all pairs by an index of long walks is limited to {MAX_RANKED_SOURCES:,} "
                f"source nodes, and this query has {len(candidates.rows):,}. Pass the pairs or the "
                'sources, or use a local index such as "lp".'
            )


class FourWalkModel(NamedTuple):
    """The score of `path_model`, plus `coefficient` times the number of 4-walks."""

    path_model: PathModel
    coefficient: float

    def score_four_walks(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the 4-walk term alone, for grouped pairs."""
        counts = np.empty(len(x))
        ones = np.ones(adjacency.node_count)
        for sources, pair_offsets in iter_source_batches(x):
            state = WalkState(adjacency.node_count, sources)
            state.advance(adjacency.into, ones, step_count=4)
            pairs, lanes = list_pair_lanes(pair_offsets)
            counts[pairs] = state.weights[y[pairs], lanes]
        return counts * self.coefficient

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.path_model.score(adjacency, x, y) + self.score_four_walks(adjacency, x, y)


class FourWalkScorer(WalkScorer):
    """The scorer of a `FourWalkModel`."""

    def __init__(self, path_scorer: PathScorer, coefficient: float) -> None:
        super().__init__(path_scorer.stats, pass_count=4)
        self._path_scorer = path_scorer
        self._model = FourWalkModel(PathModel(path_scorer.formula), coefficient)

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> FourWalkModel:
        return self._model

    def can_rank(self, crosses_partition: bool) -> bool:
        return self._path_scorer.can_rank(crosses_partition)

    def explain(self, x: int, y: int) -> Attribution:
        attribution = self._path_scorer.explain(x, y)
        pair = make_canonical_pair(self.graph, x, y)
        walk_term = float(self._model.score_four_walks(self.adjacency, *pair)[0])
        paths = attribution.paths
        if walk_term and not paths:
            paths = find_shortest_path(self.adjacency.out, x, y)
        terms = attribution.terms | {"longer walks": walk_term}
        return attribution._replace(terms=terms, paths=paths)


def build_solver_settings(stats: GraphStatistics, step_factors: np.ndarray) -> SolverSettings:
    """Return the default settings. A directed graph is solved in topological order.

    Each strongly connected component with a cycle is solved on its own. Consecutive nodes that are
    on no cycle form one component, since a single sweep solves them.
    """
    into = stats.adjacency.into
    node_order = np.arange(stats.node_count)
    component_offsets = np.array([0, stats.node_count])
    if stats.graph.directed and len(into.indices) + stats.node_count >= _MIN_ORDERED_GRAPH_SIZE:
        _, components = connected_components(into.to_scipy(), connection="strong")
        # SciPy numbers the components in topological order, but does not document that.
        if (components[into.indices] <= into.repeat_per_arc(components)).all():
            node_order = np.argsort(components, kind="stable")
            is_on_cycle = np.bincount(components)[components] > 1
            component_offsets = find_run_offsets(np.where(is_on_cycle, components, -1)[node_order])
    chunk_size = max(_MIN_CHUNK_SIZE, math.isqrt(int(stats.in_degree.max(initial=0))))
    return SolverSettings(step_factors, node_order.astype(np.uint32), component_offsets, chunk_size)


class WalkSumModel(NamedTuple):
    """The sum W(x, y) over the walks of every length, as `solve_walk_sums` computes it.

    Attributes
    ----------
    settings : SolverSettings
    node_masses : array of shape (n,)
    arc_weights : array of shape (arc_count,) along `Adjacency.into`, or None
    is_normalized : bool
        The score is ``node_masses[y] * W(x, y)`` as a fraction of its sum over all y.
    restart_probability : float, optional
        Given on an undirected graph, where that sum is ``node_masses[x] / restart_probability``.
        The score of (y, x) is then added, which follows from the same W.
    max_relaxed_sweeps : int
        A lane that has not converged after this many sweeps restarts without over-relaxation.
    """

    settings: SolverSettings
    node_masses: np.ndarray
    arc_weights: np.ndarray | None = None
    is_normalized: bool = False
    restart_probability: float | None = None
    max_relaxed_sweeps: int = 0

    def compute_walk_sums(self, adjacency: Adjacency, sources: np.ndarray) -> np.ndarray:
        """Return W for up to LANES sources, of shape (n, LANES)."""
        state = allocate_vectors(adjacency.node_count, "float64")
        relaxation_factors = allocate_vectors(1, "float64")
        relaxation_factors[:] = self.settings.relaxation_factor
        unit_vectors = allocate_vectors(LANES + 1, "float64")
        unit_vectors[:LANES] = np.eye(LANES)
        source_lanes = np.full(adjacency.node_count, LANES, np.uint8)
        source_lanes[sources] = np.arange(len(sources))
        system = adjacency.into, self.arc_weights, self.settings, source_lanes, unit_vectors

        sweep_work = adjacency.arc_count + adjacency.node_count
        relaxed_sweeps_left = self.max_relaxed_sweeps
        component = 0
        with np.errstate(over="ignore", invalid="ignore"):
            while component < len(self.settings.component_offsets) - 1:
                raise_if_cancelled()
                sweeps = max(1, int(thresholds.max_block_work // sweep_work))
                if not solve_walk_sums.is_compiled:
                    sweeps = min(sweeps, _UNCOMPILED_SWEEPS)
                if relaxed_sweeps_left > 0:
                    sweeps = min(sweeps, relaxed_sweeps_left)
                work = _STEPS_PER_VECTOR * sweeps * sweep_work
                component = solve_walk_sums(
                    *system, component, sweeps, relaxation_factors, state, work=work
                )
                relaxed_sweeps_left -= sweeps
                if relaxed_sweeps_left == 0 and component == 0:
                    is_unconverged = relaxation_factors[0] > 0
                    state[:, is_unconverged] = 0
                    relaxation_factors[0, is_unconverged] = 1
        if not self.is_normalized and not state.max() < 1e300:
            raise ValueError("the walks of this graph add up to more than 1e300: lower beta")
        return state

    def compute_score_factors(
        self, walk_sums: np.ndarray, sources: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `constant_factors` and `mass_factors` for `gather_walk_scores`."""
        zeros = np.zeros(len(sources))
        if (restart := self.restart_probability) is not None:
            return zeros + restart, restart / self.node_masses[sources]
        if self.is_normalized:
            return zeros, 1 / np.einsum("v,vl->l", self.node_masses, walk_sums)[: len(sources)]
        return zeros + 1, zeros

    def score(self, adjacency: Adjacency, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        scores = np.empty(len(x))
        for sources, offsets in iter_source_batches(x):
            sums = self.compute_walk_sums(adjacency, sources)
            factors = self.compute_score_factors(sums, sources)
            work = 4 * len(x)
            gather_walk_scores(sums, self.node_masses, *factors, offsets, y, scores, work=work)
        return scores


def estimate_pass_count(damping: float) -> float:
    """Return the sweeps that converge if one more step keeps at most `damping` of the weight."""
    return 10 + (math.log(1e-16, damping) / 2 if damping else 0)


class WalkSumScorer(WalkScorer):
    """The scorer of a `WalkSumModel`. `damping` is as for `estimate_pass_count`."""

    def __init__(
        self,
        stats: GraphStatistics,
        model: WalkSumModel,
        damping: float,
        arc_weights: ArcWeights | None = None,
    ) -> None:
        super().__init__(stats, estimate_pass_count(damping))
        self.walk_model = model
        self._arc_weights = arc_weights

    def get_model(self, x: np.ndarray, y: np.ndarray | None = None) -> PairModel:
        return self.walk_model

    def explain(self, x: int, y: int) -> Attribution:
        """Separate the contributions of the 2-paths from those of all other walks."""
        model = self.walk_model
        source, target = make_canonical_pair(self.graph, x, y)
        walk_sums = model.compute_walk_sums(self.adjacency, source)
        constant_factors, mass_factors = model.compute_score_factors(walk_sums, source)
        score_factor = constant_factors[0] + model.node_masses[target[0]] * mass_factors[0]
        step_factors = model.settings.step_factors

        def compute_contributions(paths: PathArrays) -> np.ndarray:
            contributions = step_factors[paths.inner_nodes].prod(axis=1)
            contributions = contributions * step_factors[target[0]] * score_factor
            if self._arc_weights is not None:
                contributions *= self._arc_weights.out[paths.leading_arcs].prod(axis=1)
                contributions *= self._arc_weights.into[paths.last_arcs]
            return contributions

        two_paths = list_two_paths(self.adjacency, x, y)
        three_paths = list_three_paths(self.adjacency, x, y)
        contributions = compute_contributions(two_paths)
        paths = select_strongest_paths(
            x,
            y,
            (two_paths.inner_nodes, contributions),
            (three_paths.inner_nodes, compute_contributions(three_paths)),
        )
        score = float(self.score(source, target)[0])
        if score and not paths:
            paths = find_shortest_path(self.adjacency.out, x, y)
        two_path_term = float(contributions.sum())
        terms = {"common neighbors": two_path_term, "other walks": max(score - two_path_term, 0.0)}
        return Attribution(terms, two_paths.inner_nodes[:, 0], contributions, paths)
