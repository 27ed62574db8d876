"""The normalized path sums of `paths`, for a random walk that chooses its edges by a weighting."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..context import FeatureContext
from ..products import PairBatch
from ..weightings import DECAYED_COUNTS, WEIGHT_RANK, Weighting
from .family import (
    Feature,
    FeatureFamily,
    GeneratorFactories,
    PairValues,
    Role,
    list_weighted_features,
)
from .paths import build_path_sum_generator, build_three_path_sum, build_two_path_sum

# Three steps cost many times as much as two, so a one-mode graph takes them only for these.
_THREE_STEP_WEIGHTINGS = WEIGHT_RANK, *DECAYED_COUNTS


class WeightedPathFeatures(FeatureFamily):
    name = "weighted_paths"
    role = Role.SECONDARY

    def __init__(self, context: FeatureContext) -> None:
        self.node_values = {}
        self._arc_count = context.undirected.adjacency.arc_count
        self._floor = 0.1 / context.mean_degree
        self._path_sums = {}
        for weighting, step_count in _list_path_sums(context):
            strengths = context.strengths[weighting]
            build = build_two_path_sum if step_count == 2 else build_three_path_sum
            path_sum = build(context, 1 / strengths.clamped_strength, strengths)
            self._path_sums[f"{step_count}/{weighting.name}"] = path_sum, strengths.out_strength

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        return [
            feature
            for weighting, step_count in _list_path_sums(context)
            for prefix in ("log_path_sum", "log_path_sum_lift")
            for feature in list_weighted_features(f"{prefix}/{step_count}", [weighting])
        ]

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        return len(_list_path_sums(context)) * float(context.undirected.two_walk_counts.sum())

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        for suffix, (product, strength) in self._path_sums.items():
            path_sum = product.evaluate(batch)
            strength_products = np.maximum(strength.take(batch.x) * strength.take(batch.y), 1e-9)
            yield f"log_path_sum/{suffix}", np.log(path_sum + self._floor)
            yield (
                f"log_path_sum_lift/{suffix}",
                np.log(path_sum * self._arc_count / strength_products + 0.1),
            )

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        return 2 * len(self._path_sums) * context.undirected.two_walk_counts[sources]

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        if context.is_two_mode:
            return {}
        return {
            f"path_sum/{weighting.name}": partial(build_path_sum_generator, context, strengths)
            for weighting, strengths in context.strengths.items()
        }


def _list_path_sums(context: FeatureContext) -> list[tuple[Weighting, int]]:
    """Return the weighting and the number of steps of each path sum."""
    if context.is_two_mode:
        return [(weighting, 3) for weighting in context.weightings]
    path_sums = [(weighting, 2) for weighting in context.weightings]
    return path_sums + [(each, 3) for each in context.weightings if each in _THREE_STEP_WEIGHTINGS]
