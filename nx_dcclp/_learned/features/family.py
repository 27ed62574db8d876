"""What a feature family declares and computes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import ClassVar, NamedTuple

import numpy as np

from ..context import FeatureContext
from ..generators import CandidateGenerator
from ..negative_samplers import NegativeSampler
from ..products import PairBatch
from ..weightings import Weighting

# An array of shape (pair_count,) or, for a per-endpoint feature, one for x and one for y.
type PairValues = np.ndarray | tuple[np.ndarray, np.ndarray]
type GeneratorFactories = Mapping[str, Callable[[], CandidateGenerator]]


class Term(NamedTuple):
    """A key of `Explanation.terms`, and the notes for a large contribution of either sign.

    In a note, {u} and {v} stand for the endpoints. A term without notes is shown in another way.
    """

    name: str
    positive_note: str | None = None
    negative_note: str | None = None

    @classmethod
    def with_default_notes(cls, name: str) -> Term:
        subject = f"their {name} {'count' if name.endswith('s') else 'counts'}"
        return cls(name, f"{subject} for it", f"{subject} against it")


class Feature(NamedTuple):
    """A named value of a pair. Saved models refer to the name, so a new meaning needs a new name.

    Attributes
    ----------
    name : str
    term : Term or None
        None marks a value that only negative sampling reads.
    is_per_endpoint : bool
        It has a value for each endpoint, and so gives two columns.
    """

    name: str
    term: Term | None
    is_per_endpoint: bool = False


class Role(Enum):
    """How the plan decides on a family that applies to a graph."""

    REQUIRED = auto()  # always: its cost is about linear in the size of the graph
    OPTIONAL = auto()  # if it is within the budget
    PRIMARY = auto()  # the same, but it describes the structure, and a model needs some that does
    SECONDARY = auto()  # if a primary family is used, whose cost is similar
    SUBSTITUTE = auto()  # if no primary family is within the budget


class FeatureFamily(ABC):
    """Related features of one graph. An instance holds their tables, and must be picklable.

    Attributes
    ----------
    node_values : dict of arrays of shape (n,)
        The per-endpoint features that depend on only the endpoint.
    """

    name: ClassVar[str]
    role: ClassVar[Role] = Role.REQUIRED
    # Its work is a pass over the graph for each start node, so pairs should share few of those.
    is_global: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, context: FeatureContext) -> None:
        self.node_values: dict[str, np.ndarray] = {}

    @staticmethod
    @abstractmethod
    def list_features(context: FeatureContext) -> list[Feature]:
        """Return the features of this graph, or none if the family does not apply. Be quick."""

    @staticmethod
    def estimate_cost(context: FeatureContext) -> float:
        """Return the work to build the tables and start from every source once, in nanoseconds."""
        return 0

    @classmethod
    def estimate_split_cost(cls, context: FeatureContext, positive_count: float) -> float:
        """Return the cost of one training split, which scores only the sampled pairs."""
        return cls.estimate_cost(context)

    def compute_pair_values(self, batch: PairBatch) -> Iterator[tuple[str, PairValues]]:
        """Yield all features that are not `node_values`, by name. The pairs are non-edges."""
        return iter(())

    def estimate_source_work(self, context: FeatureContext, sources: np.ndarray) -> np.ndarray:
        """Return the work of `compute_pair_values` for each start node, whatever its pairs."""
        return np.zeros(len(sources))

    def iter_negative_samplers(
        self, context: FeatureContext, draw_count: int, rng: np.random.Generator
    ) -> Iterator[NegativeSampler]:
        """Yield distributions of the pairs that these features could mistake for links."""
        return iter(())

    def list_generators(self, context: FeatureContext) -> GeneratorFactories:
        """Return what builds each of its candidate generators. Equal names are built once."""
        return {}


COMMON_NEIGHBORS = Term("common neighbors")
THREE_PATHS = Term("3-paths")
DEGREES = Term.with_default_notes("degrees")
SIMILAR_LINKS = Term(
    "similar nodes",
    "nodes with links like those of one end tend to link to the other",
    "nodes with links like those of one end seldom link to the other",
)
NODE_FEATURES = Term(
    "node features",
    "the features of {u} and {v} suit each other",
    "the features of {u} and {v} do not suit each other",
)
WEIGHTS = Term(
    "weights",
    "the weights of their links count for it",
    "the weights of their links count against it",
)
_RECENT_PATHS = Term(
    "recent paths",
    "the paths between them were used lately",
    "they have few paths that were used lately",
)


def list_weighted_features(prefix: str, weightings: Iterable[Weighting]) -> list[Feature]:
    """Return a feature of the paths between a pair, for each weighting."""
    return [
        Feature(f"{prefix}/{weighting.name}", _RECENT_PATHS if weighting.is_temporal else WEIGHTS)
        for weighting in weightings
    ]


def compress_range(values: np.ndarray) -> np.ndarray:
    """Return about the signed square root of `values`, but with a finite slope at 0."""
    return values / np.sqrt(np.abs(values) + 0.01)
