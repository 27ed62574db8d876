"""Retrieve and rerank: the pairs worth scoring, where a query has too many to score them all."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .._config import thresholds
from .._data.pairs import Pairs, decode_pairs, encode_pairs, sort_unique
from .._search.selection import concatenate_pairs
from .._splitting.candidates import Candidates
from .extractor import FeatureExtractor
from .generators import CandidateGenerator

_MIN_SIZE_PER_RESULT = 5


class Shortlist:
    """The union of the best pairs of each generator that the feature families provide."""

    def __init__(self, extractor: FeatureExtractor) -> None:
        self._extractor = extractor

    @cached_property
    def generators(self) -> dict[str, CandidateGenerator]:
        context = self._extractor.context
        factories = {
            name: factory
            for family in self._extractor.families
            for name, factory in family.list_generators(context).items()
        }
        return {name: factory() for name, factory in factories.items()}

    def is_needed(self, candidates: Candidates) -> bool:
        row_count = len(candidates.rows)
        column_count = len(candidates.columns)
        if max(row_count, column_count) > thresholds.max_exact_nodes:
            return True
        return (
            row_count * column_count > thresholds.max_exact_pairs
            and candidates.count(self._extractor.graph.out) > thresholds.max_exact_pairs
        )

    def iter_pairs(self, candidates: Candidates, k: int) -> Iterator[Pairs]:
        """Yield distinct, ascending (source, target) pairs, a batch of sources at a time."""
        rows = candidates.rows
        column_count = len(candidates.columns)
        size_per_node = max(thresholds.shortlist_size_per_node, _MIN_SIZE_PER_RESULT * k)
        if candidates.per_node:
            size = min(size_per_node, column_count)
            batch_count = min(
                1 + len(rows) * size // thresholds.max_shortlist_batch_pairs, len(rows)
            )
            queries = list(map(candidates.with_rows, np.array_split(rows, batch_count)))
        else:
            size = min(
                max(thresholds.shortlist_size, _MIN_SIZE_PER_RESULT * k),
                size_per_node * min(len(rows), column_count),
                len(rows) * column_count,
            )
            queries = [candidates]
        for query in queries:
            generators = self.generators.values()
            x, y, _ = concatenate_pairs(
                each.generate(query, size, min(k, size)) for each in generators
            )
            yield decode_pairs(sort_unique(encode_pairs(x, y)))
