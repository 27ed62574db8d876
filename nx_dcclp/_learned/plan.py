"""Choose the feature families and the training splits of a graph, from their costs and a budget.

A *cost* is an estimate of the nanoseconds that one core needs. The budget grows with the square
root of the number of edges, and the number of splits falls as they get more expensive. So the time
of a fit grows smoothly, although the cost of a family may grow with the cube of the size.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

from .._config import thresholds
from .._formatting import Tabular
from .._splitting.task import VALIDATION_FRACTION
from .cases import find_max_sparse_degrees
from .context import FeatureContext
from .extractor import list_columns
from .features.family import FeatureFamily, Role

type Family = type[FeatureFamily]

_BUDGET_COEFFICIENT = 1.6e7  # times the square root of the number of edges
_MAX_OPTIONAL_COST = 1.2e9
_TRANSFER_TOLERANCE = 3  # a fit may exceed the budget of another graph by this factor
_FIXED_SPLIT_COST = 1.5e6
_SPLIT_COST_PER_EDGE = 300
_EXPENSIVE_SPLIT_COST = 1e9  # above this, half the positives are accepted

# The fewer edges a split holds out, the more its graph resembles the whole one. So a split holds
# out the smaller fraction, unless all splits together would then have too few positives.
_MIN_HELD_OUT_FRACTION = 0.05
_MAX_HELD_OUT_FRACTION = 0.1
_PREFERRED_POSITIVE_COUNT = 6_000
_MIN_POSITIVE_COUNT = 2_000  # whatever the budget
_SUFFICIENT_MEAN_DEGREE = 8
_MAX_RESERVED_SPLITS = 16  # a family must leave time for this many, or for half the preferred count

_WINDOW_SHARE = 0.75  # of the splits of a timed graph
_SPARSE_SHARE = 0.15  # of the splits are for cold starts, if some low degree is rare
_ISOLATED_SHARE = 0.5  # or this share, if there is node data
_MIN_SHARED_NODE_COUNT = (
    15_000  # from here, the random splits can spare enough nodes for cold starts
)


@dataclass(frozen=True, repr=False)
class TrainingPlan(Tabular):
    """How the index "learned" was fitted.

    Attributes
    ----------
    families : tuple of str
        The feature families in use.
    omitted_families : tuple of str
        Those that apply to the graph, but exceed the budget or are not needed.
    feature_names : tuple of str
        The input columns of the network.
    split_count : int
        The number of times that random edges were held out.
    held_out_edge_count : int
        The edges that each of those splits held out.
    window_count : int
        The number of windows of time whose new edges were predicted from the earlier ones.
    cold_start_split_count : int
        The number of further splits that held out nearly all edges of some nodes, or all. If it is
        0, any such nodes were part of the random splits.
    max_sparse_degrees : tuple of int
        For each side, or for all nodes, the degree up to which a separate network scores a node's
        pairs, or -1.
    """

    families: tuple[str, ...]
    omitted_families: tuple[str, ...]
    feature_names: tuple[str, ...]
    split_count: int
    held_out_edge_count: int
    window_count: int
    cold_start_split_count: int
    max_sparse_degrees: tuple[int, ...]

    def _list_rows_and_notes(self) -> tuple[list[list[str]], list[str]]:
        rows = [
            ["training plan", "count"],
            ["features", f"{len(self.feature_names):,}"],
            ["random splits", f"{self.split_count:,}"],
            ["held-out edges in each", f"{self.held_out_edge_count:,}"],
            ["cold-start splits", f"{self.cold_start_split_count:,}"],
            ["windows of time", f"{self.window_count:,}"],
        ]
        notes = [f"families: {', '.join(self.families)}"]
        if self.omitted_families:
            notes.append(f"omitted: {', '.join(self.omitted_families)}")
        return rows, notes


def build_plan(context: FeatureContext, is_temporal: bool) -> TrainingPlan:
    """Return the plan for a graph. With `is_temporal`, windows of time are the main splits."""
    graph = context.graph
    edge_count = graph.edge_count
    costs = _estimate_costs(context)
    families = _select_families(costs, edge_count)
    positive_count = _MIN_HELD_OUT_FRACTION * edge_count
    split_cost = _FIXED_SPLIT_COST + _SPLIT_COST_PER_EDGE * edge_count
    split_cost += sum(family.estimate_split_cost(context, positive_count) for family in families)
    budgeted_count = _compute_budget(edge_count) / split_cost

    # In a sparse graph, few held-out edges have a short path, and only those inform the top ranks.
    sparsity = min(max(_SUFFICIENT_MEAN_DEGREE / context.mean_degree, 1), 2)
    useful_positive_count = thresholds.target_positive_count * (
        1 if context.is_two_mode else sparsity
    )

    def count_splits(share: float, held_out_fraction: float, max_count: int) -> int:
        """Return as many splits as are useful and within the budget, but enough to train on."""
        largest_size = _MAX_HELD_OUT_FRACTION * edge_count
        useful_count = math.ceil(useful_positive_count / (held_out_fraction * edge_count))
        if split_cost > _EXPENSIVE_SPLIT_COST:
            useful_count = math.ceil(thresholds.target_positive_count / 2 / largest_size)
        count = max(round(share * budgeted_count), math.ceil(_MIN_POSITIVE_COUNT / largest_size))
        return min(count, useful_count, max_count)

    max_sparse_degrees = find_max_sparse_degrees(graph)
    window_count = 0
    if is_temporal:
        max_sparse_degrees = (-1,) * len(max_sparse_degrees)  # windows show real new nodes
        # Windows get more than their share, because their graphs are smaller.
        window_count = count_splits(
            2 * _WINDOW_SHARE, VALIDATION_FRACTION, thresholds.max_window_count
        )
    cold_share = 0.0
    if context.node_data.spaces:
        cold_share = _ISOLATED_SHARE
    elif max(max_sparse_degrees) > 0:
        cold_share = _SPARSE_SHARE

    random_share = 1 - _WINDOW_SHARE if is_temporal else 1
    has_cold_splits = cold_share > 0 and graph.node_count < _MIN_SHARED_NODE_COUNT
    if has_cold_splits:
        random_share *= 1 - cold_share
    split_count = count_splits(random_share, _MIN_HELD_OUT_FRACTION, thresholds.max_split_count)
    cold_count = math.ceil(split_count * cold_share / (1 - cold_share)) if has_cold_splits else 0
    held_out_count = _count_held_out_edges(edge_count, split_count)
    if window_count == 1 and held_out_count == thresholds.target_positive_count and not cold_share:
        split_count = 0  # the last window alone has enough positives

    columns = list_columns(context)
    names = [name for name, (family, term) in columns.items() if term and family in families]
    return TrainingPlan(
        families=tuple(family.name for family in costs if family in families),
        omitted_families=tuple(family.name for family in costs if family not in families),
        feature_names=tuple(sorted(names)),
        split_count=split_count,
        held_out_edge_count=held_out_count,
        window_count=window_count,
        cold_start_split_count=cold_count,
        max_sparse_degrees=max_sparse_degrees,
    )


def find_family_over_budget(context: FeatureContext, families: Collection[Family]) -> Family | None:
    """Return one of the `families` of a fit that a plan for this graph would clearly omit."""
    costs = _estimate_costs(context)
    selected = _select_families(costs, context.graph.edge_count, _TRANSFER_TOLERANCE)
    for family in costs:
        has_limit = family.role in (Role.PRIMARY, Role.OPTIONAL)
        if has_limit and family in families and family not in selected:
            return family
    return None


def _compute_budget(edge_count: int) -> float:
    """Return the accepted cost of all splits together."""
    return _BUDGET_COEFFICIENT * math.sqrt(edge_count)


def _estimate_costs(context: FeatureContext) -> dict[Family, float]:
    """Return the cost of each family that applies to the graph, in the order of their names."""
    families = {column.family for column in list_columns(context).values()}
    return {
        family: family.estimate_cost(context)
        for family in sorted(families, key=lambda family: family.name)
    }


def _select_families(
    costs: dict[Family, float], edge_count: int, tolerance: float = 1
) -> list[Family]:
    """Apply the rules of `Role`, with the budget multiplied by `tolerance`."""
    reserved_count = _PREFERRED_POSITIVE_COUNT / 2 / (_MAX_HELD_OUT_FRACTION * edge_count)
    budget = _compute_budget(edge_count) / min(max(reserved_count, 1), _MAX_RESERVED_SPLITS)
    budget *= thresholds.budget_factor

    def list_families(role: Role, max_cost: float = math.inf) -> list[Family]:
        return [family for family in costs if family.role is role and costs[family] <= max_cost]

    selected = (
        list_families(Role.PRIMARY, tolerance * budget)
        or list_families(Role.SUBSTITUTE)
        or [min(list_families(Role.PRIMARY), key=costs.__getitem__)]
    )
    if selected[0].role is Role.PRIMARY:
        selected += list_families(Role.SECONDARY)
    selected += list_families(Role.OPTIONAL, tolerance * min(budget, _MAX_OPTIONAL_COST))
    return selected + list_families(Role.REQUIRED)


def _count_held_out_edges(edge_count: int, split_count: int) -> int:
    """Return the size of each random split. A single one holds out the larger fraction."""
    fraction = _MAX_HELD_OUT_FRACTION
    if split_count > 1:
        needed_fraction = _PREFERRED_POSITIVE_COUNT / (split_count * edge_count)
        fraction = min(max(needed_fraction, _MIN_HELD_OUT_FRACTION), fraction)
    return min(round(fraction * edge_count), thresholds.target_positive_count)
