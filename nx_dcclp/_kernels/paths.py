"""The path formula, and the steps that evaluate it for the pairs of one source x.

Every way of combining these steps gives a pair the same bits, from either endpoint: common
neighbors are always added in ascending order, and unweighted 3-path sums are integers. The
exception is 3-paths with inner weights, whose sum depends on the endpoint that it starts from.
Callers always start such a pair from the same endpoint.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from .csr import CSR, Adjacency, find_floor_index, get_arc_weight
from .jit import jit_inline
from .views import get_neighbors

# The values of `PathFormula.two_path_term`. S is the 2-path sum, c is the number of common
# neighbors, and k is degree.
NO_PATHS = -1  # 0, and the formula has no 3-path term either
WEIGHTED_SUM = 0  # S
# All further terms divide by a function of the degrees.
COUNT_PLUS_SCALED_SUM = 1  # c + S / max(k_x, k_y)
# All further terms are overlap ratios, which lie between 0 and 1.
COUNT_OVER_UNION = 2  # c / (k_x + k_y - c)
COUNT_OVER_MEAN = 3
COUNT_OVER_GEOMETRIC_MEAN = 4
COUNT_OVER_MINIMUM = 5
COUNT_OVER_MAXIMUM = 6
COUNT_OVER_PRODUCT = 7

BINARY_SEARCH_STEPS = 16  # one binary search takes as long as scanning this many neighbors


class PathFormula(NamedTuple):
    """A similarity index of the form::

        score(x, y) = two_path_term(Σ neighbor_weights[z] over x-z-y)
                    + three_path_coefficient · Σ first_node_weights[a] second_node_weights[b]
                                                 over x-a-b-y
                    + degree_coefficient · out_strength[x] in_strength[y]

    No value may be negative, because the bounds of the top-k search rely on that.

    Attributes
    ----------
    neighbor_weights, first_node_weights, second_node_weights : arrays of shape (n,)
    two_path_term : int
        One of the constants of this module.
    has_inner_weights : bool
        If False, `first_node_weights` and `second_node_weights` are all ones.
    counts_walks : bool
        For an existing edge, also count the 3-walks with a = y or b = x.
    reverse_second_arc : bool
        Traverse the second arc backward: x → z ← y and x → a ← b → y.
    out_strength, in_strength : arrays of shape (n,)
        The degrees, or the weighted degrees.
    out_weights, in_weights : arrays of shape (arc_count,), or None
        The arc weights along `Adjacency.out` and `Adjacency.into`. A common neighbor z then counts
        (w_xz + w_zy) / 2 times.
    multiplies_arc_weights : bool
        Instead, every path counts the product of its arc weights. This requires
        `has_inner_weights` and `counts_walks`, and the top-k search does not support it.
    """

    neighbor_weights: np.ndarray
    two_path_term: int
    three_path_coefficient: float
    first_node_weights: np.ndarray
    second_node_weights: np.ndarray
    has_inner_weights: bool
    counts_walks: bool
    reverse_second_arc: bool
    degree_coefficient: float
    out_strength: np.ndarray
    in_strength: np.ndarray
    out_weights: np.ndarray | None
    in_weights: np.ndarray | None
    multiplies_arc_weights: bool = False

    @property
    def signature_key(self) -> bool:
        """The `signature_key` of kernel calls: the types vary only in whether there are weights."""
        return self.out_weights is None

    def transpose(self) -> Self:
        """Return the formula that gives (y, x) the score of (x, y), on the reversed graph."""
        return self._replace(
            first_node_weights=self.second_node_weights,
            second_node_weights=self.first_node_weights,
            out_strength=self.in_strength,
            in_strength=self.out_strength,
            out_weights=self.in_weights,
            in_weights=self.out_weights,
        )


class PathSums(NamedTuple):
    """Sparse accumulators for the paths from one source x. Sums and flags are zero between sources.

    Attributes
    ----------
    two_path_sums : array of shape (n,)
        At y, the sum of the neighbor weights over x-z-y.
    inner_sums : array of shape (n,)
        At b, the sum of ``first_node_weights[a] * second_node_weights[b]`` over x-a-b. Without
        inner weights, this is the number of common neighbors of x and b.
    three_path_sums : array of shape (n,)
        At y, the sum of ``inner_sums[b]`` over those arcs b → y that have been pushed.
    is_neighbor : array of shape (n,)
        Whether there is an arc from x.
    first_arc_weights : array of shape (n,)
        The weight of that arc. It is undefined at other nodes.
    touched : array of shape (n + 1,)
        Starts with the nodes at which `two_path_sums` or `inner_sums` may be nonzero.
    """

    two_path_sums: np.ndarray
    inner_sums: np.ndarray
    three_path_sums: np.ndarray
    is_neighbor: np.ndarray
    first_arc_weights: np.ndarray
    touched: np.ndarray

    @classmethod
    def allocate(cls, node_count: int) -> Self:
        two_path_sums, inner_sums, three_path_sums, first_arc_weights = np.zeros((4, node_count))
        is_neighbor = np.zeros(node_count, np.uint8)
        touched = np.empty(node_count + 1, np.uint32)
        return cls(
            two_path_sums, inner_sums, three_path_sums, is_neighbor, first_arc_weights, touched
        )


@jit_inline
def _compute_overlap_divisor(term: int, common_count: float, k_x: float, k_y: float) -> float:
    """Return the denominator of the overlap ratio `term`."""
    if term == COUNT_OVER_UNION:
        return k_x + k_y - common_count
    if term == COUNT_OVER_MEAN:
        return (k_x + k_y) / 2
    if term == COUNT_OVER_GEOMETRIC_MEAN:
        return math.sqrt(k_x * k_y)
    if term == COUNT_OVER_MINIMUM:
        return min(k_x, k_y)
    if term == COUNT_OVER_MAXIMUM:
        return max(k_x, k_y)
    return k_x * k_y


@jit_inline
def evaluate_formula(
    formula: PathFormula,
    two_path_sum: float,
    common_count: float,
    three_path_sum: float,
    k_x: float,
    k_y: float,
) -> float:
    """Return the score of a pair from its path sums and the strengths of its endpoints."""
    term = formula.two_path_term
    if term <= WEIGHTED_SUM:
        score = two_path_sum
    elif term == COUNT_PLUS_SCALED_SUM:
        score = common_count + two_path_sum / max(max(k_x, k_y), 1.0)
    else:
        score = common_count / max(_compute_overlap_divisor(term, common_count, k_x, k_y), 1.0)
    score += formula.three_path_coefficient * three_path_sum
    return score + formula.degree_coefficient * (k_x * k_y)


@jit_inline
def combine_arc_weights[Weight: (float, np.ndarray)](
    formula: PathFormula, first_weight: Weight, second_weight: Weight
) -> Weight:
    """Return the weight of a 2-path, given the weights of its arcs."""
    if formula.multiplies_arc_weights:
        return first_weight * second_weight
    return (first_weight + second_weight) * 0.5


@jit_inline
def get_three_path_factor(formula: PathFormula, weight: float) -> float:
    """Return the factor that an arc weight contributes to a 3-path."""
    return weight if formula.multiplies_arc_weights else 1.0


@jit_inline
def get_weight_or_one(arc_weights: np.ndarray | None, values: np.ndarray, index: int) -> float:
    """Return ``values[index]``. If `arc_weights` is None, the call compiles to the constant 1."""
    if arc_weights is None:
        return 1.0
    return values[index]


@jit_inline
def get_second_arcs(adjacency: Adjacency, formula: PathFormula) -> CSR:
    """Return the rows that the second arc of a path follows."""
    return adjacency.into if formula.reverse_second_arc else adjacency.out


@jit_inline
def mark_neighbors(out: CSR, out_weights: np.ndarray | None, sums: PathSums, x: int) -> None:
    """Make x the source of `sums`, until `unmark_neighbors`."""
    for i, u in enumerate(get_neighbors(out, x)):
        sums.is_neighbor[u] = 1
        if out_weights is not None:
            sums.first_arc_weights[u] = get_arc_weight(out_weights, out, x, i)


@jit_inline
def unmark_neighbors(out: CSR, sums: PathSums, x: int) -> None:
    for u in get_neighbors(out, x):
        sums.is_neighbor[u] = 0


@jit_inline
def accumulate_two_paths(
    adjacency: Adjacency, formula: PathFormula, sums: PathSums, x: int, degree_limit: float
) -> tuple[int, float]:
    """Fill `two_path_sums` and `inner_sums` through the neighbors of degree up to `degree_limit`.

    Return the number of touched nodes, and the work of pushing the third arc from all of them.
    """
    if formula.two_path_term == NO_PATHS:
        return 0, 0.0
    second_arcs = get_second_arcs(adjacency, formula)
    touched_count = 0
    for i, u in enumerate(get_neighbors(adjacency.out, x)):
        if second_arcs.degree[u] > degree_limit:
            continue
        neighbor_weight = formula.neighbor_weights[u]
        first_node_weight = formula.first_node_weights[u]
        if neighbor_weight == first_node_weight == 0:
            continue
        first_arc_weight = get_arc_weight(formula.out_weights, adjacency.out, x, i)
        for j, v in enumerate(get_neighbors(second_arcs, u)):
            sums.touched[touched_count] = v
            touched_count += int(sums.inner_sums[v] + sums.two_path_sums[v] == 0)
            second_arc_weight = get_arc_weight(formula.out_weights, second_arcs, u, j)
            path_weight = combine_arc_weights(formula, first_arc_weight, second_arc_weight)
            sums.two_path_sums[v] += neighbor_weight * path_weight
            sums.inner_sums[v] += first_node_weight * get_three_path_factor(formula, path_weight)

    push_work = 0.0
    if formula.three_path_coefficient > 0:
        for b in sums.touched[:touched_count]:
            if formula.has_inner_weights:
                sums.inner_sums[b] *= formula.second_node_weights[b]
            push_work += adjacency.out.degree[b]
    return touched_count, push_work


@jit_inline
def clear_two_paths(sums: PathSums, touched_count: int) -> None:
    """Undo `accumulate_two_paths`, which returned `touched_count`."""
    for v in sums.touched[:touched_count]:
        sums.two_path_sums[v] = 0
        sums.inner_sums[v] = 0


@jit_inline
def push_third_arcs(out: CSR, sums: PathSums, b: int) -> None:
    """Add the 3-paths through b to `three_path_sums` of all its successors."""
    inner_sum = sums.inner_sums[b]
    for y in get_neighbors(out, b):
        sums.three_path_sums[y] += inner_sum


@jit_inline
def pull_third_arcs(into: CSR, formula: PathFormula, sums: PathSums, y: int) -> float:
    """Return the 3-path sum of the one target y, from the `inner_sums` of its predecessors."""
    three_path_sum = 0.0
    for i, b in enumerate(get_neighbors(into, y)):
        arc_weight = get_arc_weight(formula.in_weights, into, y, i)
        three_path_sum += sums.inner_sums[b] * get_three_path_factor(formula, arc_weight)
    return three_path_sum


@jit_inline
def _compute_neighbor_term(
    formula: PathFormula, sums: PathSums, z: int, second_arc_weight: float
) -> float:
    """Return what the common neighbor z adds to a 2-path sum."""
    first_arc_weight = get_weight_or_one(formula.out_weights, sums.first_arc_weights, z)
    path_weight = combine_arc_weights(formula, first_arc_weight, second_arc_weight)
    return formula.neighbor_weights[z] * path_weight


@jit_inline
def intersect_neighbors(
    adjacency: Adjacency, formula: PathFormula, sums: PathSums, x: int, y: int
) -> tuple[float, float]:
    """Return the 2-path sum of one pair and its number of common neighbors.

    This needs `mark_neighbors`, but not `accumulate_two_paths`.
    """
    last_arcs = adjacency.out if formula.reverse_second_arc else adjacency.into
    x_neighbors = get_neighbors(adjacency.out, x)
    y_neighbors = get_neighbors(last_arcs, y)
    two_path_sum = 0.0
    common_count = 0.0
    if len(y_neighbors) <= BINARY_SEARCH_STEPS * len(x_neighbors):
        for j, z in enumerate(y_neighbors):
            weight = get_arc_weight(formula.in_weights, last_arcs, y, j)
            is_common = sums.is_neighbor[z]
            two_path_sum += _compute_neighbor_term(formula, sums, z, weight) if is_common else 0.0
            common_count += is_common
    else:
        for z in x_neighbors:
            j = find_floor_index(y_neighbors, z)
            if y_neighbors[j] == z:
                weight = get_arc_weight(formula.in_weights, last_arcs, y, j)
                two_path_sum += _compute_neighbor_term(formula, sums, z, weight)
                common_count += 1
    return two_path_sum, common_count
