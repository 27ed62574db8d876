"""The feature families, one in each file. Their order has no effect on a fitted model."""

from .attributes import AttributeFeatures
from .degrees import DegreeFeatures
from .directions import DirectionFeatures
from .ease import EaseFeatures
from .family import FeatureFamily
from .item_knn import ItemKnnFeatures
from .paths import PathFeatures
from .similar_nodes import SimilarNodeFeatures
from .svd import SvdFeatures
from .times import TimeFeatures
from .walks import WalkFeatures
from .weighted_paths import WeightedPathFeatures

FAMILIES: list[type[FeatureFamily]] = [
    DegreeFeatures,
    PathFeatures,
    WalkFeatures,
    EaseFeatures,
    SvdFeatures,
    ItemKnnFeatures,
    DirectionFeatures,
    WeightedPathFeatures,
    TimeFeatures,
    AttributeFeatures,
    SimilarNodeFeatures,
]
