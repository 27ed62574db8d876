"""The popularity of each endpoint: its degree, strengths, neighbors' degrees and component."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..context import FeatureContext
from ..generators import PopularityGenerator
from ..negative_samplers import NegativeSampler, build_endpoint_sampler
from ..products import PairBatch
from .family import DEGREES, WEIGHTS, Feature, FeatureFamily, GeneratorFactories, PairValues, Term

_COMPONENTS = Term.with_default_notes("components")
_NEIGHBOR_DEGREES = Term.with_default_notes("degrees of neighbors")
_RECENT_ACTIVITY = Term.with_default_notes("recent activity")


class DegreeFeatures(FeatureFamily):
    name = "degrees"

    def __init__(self, context: FeatureContext) -> None:
        stats = context.undirected
        inverse_degree = 1 / stats.clamped_degree
        self._components = context.components
        self.node_values = {
            "log_degree": np.log(stats.degree + 0.5),
            "log_component_size": np.log(np.bincount(self._components))[self._components],
            "mean_inverse_neighbor_degree": inverse_degree
            * stats.out.sum_over_neighbors(inverse_degree),
        }
        for weighting, strengths in context.strengths.items():
            self.node_values[f"log_strength/{weighting.name}"] = np.log(
                strengths.out_strength + 0.05
            )

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        features = [
            Feature("log_degree", DEGREES, True),
            Feature("log_component_size", _COMPONENTS, True),
            Feature("mean_inverse_neighbor_degree", _NEIGHBOR_DEGREES, True),
            Feature("same_component", _COMPONENTS),
        ]
        for weighting in context.weightings:
            term = _RECENT_ACTIVITY if weighting.is_temporal else WEIGHTS
            features.append(Feature(f"log_strength/{weighting.name}", term, True))
        return features

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        yield "same_component", self._components.take(batch.x) == self._components.take(batch.y)

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        graph = context.graph
        ones = np.ones(graph.node_count)
        yield build_endpoint_sampler(graph, ones, ones, draw_count, rng)

        # Pairs of rare classes of nodes, such as two isolated ones, would otherwise never be drawn.
        sizes = self.node_values["log_component_size"]
        _, degree_exponents = np.frexp(context.undirected.degree)
        classes = 2 * degree_exponents + (sizes == sizes.max())
        rarity = 1 / np.bincount(classes)[classes]
        yield build_endpoint_sampler(graph, rarity, rarity, draw_count, rng)

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        build = partial(PopularityGenerator, context.graph)
        factories = {"popularity": partial(build, context.undirected.degree + 1, is_fallback=True)}
        for weighting, strengths in context.strengths.items():
            if weighting.is_temporal:
                factories[f"activity/{weighting.name}"] = partial(build, strengths.out_strength)
        return factories
