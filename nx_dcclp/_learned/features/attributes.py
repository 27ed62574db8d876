"""How the `features` of the two endpoints compare, directly and over their neighborhoods."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..context import FeatureContext
from ..node_data import normalize_rows
from ..products import NodeVectors, PairBatch
from .family import NODE_FEATURES, Feature, FeatureFamily, PairValues

MAX_SEPARATE_CATEGORIES = 15  # the agreements in any further columns are added up
_SMOOTHING_STEPS = 2
_MEAN_RANK_DIFFERENCE = 1 / 3  # of two random nodes, which stands in for a missing value


class ColumnNames(NamedTuple):
    """The names of the user's columns that are compared one by one."""

    numeric: list[str]
    categorical: list[str]
    has_vectors: bool
    has_more_categories: bool


class AttributeFeatures(FeatureFamily):
    name = "attributes"

    def __init__(self, context: FeatureContext) -> None:
        attributes = context.node_data.attributes
        assert attributes is not None
        self._names = _list_column_names(context)
        self._ranks = np.ascontiguousarray(attributes.ranks.T)
        self._categories = np.ascontiguousarray(attributes.categories.T)
        self.node_values = {
            f"rank/{name}": np.nan_to_num(ranks, nan=0.5)
            for name, ranks in zip(self._names.numeric, self._ranks)
        }
        if self._names.has_vectors:
            self._own = NodeVectors.from_matrix(attributes.vectors)
            self._smoothed = NodeVectors.from_matrix(_smooth(context, attributes.vectors))
            nodes = np.arange(context.graph.node_count)
            self.node_values["cosine/own_neighborhood"] = self._own.dot(
                nodes, self._smoothed, nodes
            )

    @staticmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        if context.node_data.attributes is None:
            return []
        names = _list_column_names(context)
        pair_names = [f"rank_difference/{name}" for name in names.numeric]
        pair_names += [f"agreement/{name}" for name in names.categorical]
        endpoint_names = [f"rank/{name}" for name in names.numeric]
        if names.has_more_categories:
            pair_names.append("other_agreements")
        if names.has_vectors:
            pair_names += ["cosine/nodes", "cosine/neighborhoods"]
            endpoint_names += ["cosine/own_neighborhood", "cosine/other_neighborhood"]
        return [
            Feature(name, NODE_FEATURES, name in endpoint_names)
            for name in pair_names + endpoint_names
        ]

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        x, y = batch.x, batch.y
        if self._names.has_vectors:
            own = self._own
            smoothed = self._smoothed
            yield "cosine/nodes", own.dot(x, own, y)
            yield "cosine/neighborhoods", smoothed.dot(x, smoothed, y)
            yield "cosine/other_neighborhood", (own.dot(x, smoothed, y), smoothed.dot(x, own, y))
        for name, ranks in zip(self._names.numeric, self._ranks):
            differences = np.nan_to_num(abs(ranks[x] - ranks[y]), nan=_MEAN_RANK_DIFFERENCE)
            yield f"rank_difference/{name}", np.sqrt(differences)
        agreements = (_compare_codes(codes[x], codes[y]) for codes in self._categories)
        for name, values in zip(self._names.categorical, agreements):
            yield f"agreement/{name}", values
        if self._names.has_more_categories:
            yield "other_agreements", sum(agreements, np.zeros(len(x)))


def _compare_codes(x_codes: np.ndarray, y_codes: np.ndarray) -> np.ndarray:
    """Return 1 where the categories are equal, -1 where they differ, and 0 where one is missing."""
    return np.where(x_codes == y_codes, 1.0, -1.0) * ((x_codes >= 0) & (y_codes >= 0))


def _list_column_names(context: FeatureContext) -> ColumnNames:
    attributes, _, schema = context.node_data
    assert attributes is not None
    categorical_count = attributes.categories.shape[1]
    categorical = _name_columns(schema.categorical_features, categorical_count)
    return ColumnNames(
        _name_columns(schema.numeric_features, attributes.ranks.shape[1]),
        categorical[:MAX_SEPARATE_CATEGORIES],
        has_vectors=attributes.vectors.size > 0,
        has_more_categories=categorical_count > MAX_SEPARATE_CATEGORIES,
    )


def _name_columns(names: tuple[str, ...], count: int) -> list[str]:
    """Return `names` if they identify the columns, and else the positions."""
    return list(names) if len(set(names)) == count else list(map(str, range(count)))


def _smooth(context: FeatureContext, vectors: np.ndarray) -> np.ndarray:
    """Multiply by the normalized adjacency matrix with self-loops, as a graph convolution does."""
    stats = context.undirected
    adjacency = stats.out.to_scipy(np.float32)
    scales = (1 / np.sqrt(stats.degree + 1, dtype=np.float32))[:, None]
    for _ in range(_SMOOTHING_STEPS):
        scaled = scales * vectors
        vectors = adjacency @ scaled
        vectors += scaled
        vectors *= scales
    return normalize_rows(vectors)
