"""Lazy iterators of (u, v, score), as networkx's link predictors return them."""

from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence, Set
from itertools import chain, islice, pairwise, repeat
from typing import cast

import numpy as np

from ._config import thresholds
from ._data.edges import is_data_frame
from ._data.labels import Labels, LabelSequence, Link
from ._data.later_tables import flatten_pairs
from ._data.pairs import find_run_offsets
from ._kernels.heap import ScoredPairs
from ._search.ranking import iter_candidate_scores
from ._search.scorer import Scorer
from ._splitting.candidates import Candidates

_FIRST_BATCH_SIZE = 2**14  # pairs of an iterator; later batches are larger

# Maps a batch (x, y, scores) to the values to yield for its pairs.
type Ebunch = Iterable[Iterable[Hashable]] | None  # node pairs, or None for all non-edges
type Postprocess = Callable[[np.ndarray, np.ndarray, np.ndarray], Iterable[float]]


class LinkIterator(chain[Link]):
    """The links of several batches, one after another. It closes as a generator does.

    A generator would pass every tuple through the interpreter, which doubles the cost.
    """

    _batches: Generator[Iterator[Link]]

    @classmethod
    def from_batches(cls, batches: Generator[Iterator[Link]]) -> LinkIterator:
        links = cast(LinkIterator, cls.from_iterable(batches))
        links._batches = batches
        return links

    def close(self) -> None:
        self._batches.close()
        deque(self, maxlen=0)  # the remainder of the current batch


def has_reliable_length(ebunch: object) -> bool:
    """Return whether `len` counts the pairs. It raises for a generator in a progress bar."""
    return isinstance(ebunch, Sequence | Set | np.ndarray)


def normalize_ebunch(ebunch: Ebunch) -> Ebunch:
    """Turn an iterable of unknown length into a list if it is short, or else into an iterator."""
    if has_reliable_length(ebunch) or not isinstance(ebunch, Iterable) or is_data_frame(ebunch):
        return ebunch
    pairs = iter(ebunch)
    batch_size = _get_first_batch_size()
    first_batch = list(islice(pairs, batch_size))
    return first_batch if len(first_batch) < batch_size else chain(first_batch, pairs)


def get_score_values(x: np.ndarray, y: np.ndarray, scores: np.ndarray) -> Iterable[float]:
    """The default `Postprocess`. A memoryview yields Python floats without building a list."""
    return scores.data


def iter_scored_links(
    scorer: Scorer,
    ebunch: Ebunch,
    *,
    allow_loops: bool = False,
    postprocess: Postprocess = get_score_values,
    node_order: np.ndarray | None = None,
) -> Iterator[Link]:
    """Score `ebunch`, or else every non-edge in `node_order`, which defaults to the graph's.

    Building the tuples is most of the cost, so only C iterators touch them.
    """
    labels = scorer.graph.labels
    if ebunch is None:
        candidates = Candidates.from_all_pairs(scorer.graph)
        scorer.check_candidate_count(candidates)
        if node_order is not None:
            candidates = candidates.with_order(node_order)
        batches = iter_candidate_scores(scorer, candidates)
        return LinkIterator.from_batches(_iter_source_links(labels, batches, postprocess))

    def score_batch(endpoints: LabelSequence, x: np.ndarray, y: np.ndarray) -> Iterator[Link]:
        nodes = iter(endpoints.tolist() if isinstance(endpoints, np.ndarray) else endpoints)
        return zip(nodes, nodes, postprocess(x, y, scorer.score(x, y)))

    if isinstance(ebunch, Iterator):
        return LinkIterator.from_batches(
            score_batch(endpoints, *labels.get_pair_indices(endpoints, allow_loops=allow_loops))
            for endpoints in _iter_endpoint_batches(ebunch)
        )
    endpoints = flatten_pairs(ebunch, scorer.graph)
    if isinstance(endpoints, np.ndarray):
        endpoints = endpoints.copy()  # the caller may reuse the array while iterating
    x, y = labels.get_pair_indices(endpoints, allow_loops=allow_loops)
    size = thresholds.iterator_batch_pairs
    return LinkIterator.from_batches(
        score_batch(endpoints[2 * i : 2 * (i + size)], x[i : i + size], y[i : i + size])
        for i in range(0, len(x), size)
    )


def _iter_source_links(
    labels: Labels, batches: Iterator[ScoredPairs], postprocess: Postprocess
) -> Generator[Iterator[Link]]:
    """Yield the links of one source at a time, so that its label is looked up once."""
    for x, y, scores in batches:
        values = iter(postprocess(x, y, scores))
        offsets = find_run_offsets(x)
        for u, (start, stop) in zip(labels.get_labels(x[offsets[:-1]]), pairwise(offsets.tolist())):
            yield zip(repeat(u), labels.get_labels(y[start:stop]), values)


def _iter_endpoint_batches(pairs: Iterator[Iterable[Hashable]]) -> Iterator[LabelSequence]:
    batch_size = _get_first_batch_size()
    while len(endpoints := flatten_pairs(islice(pairs, batch_size))):
        yield endpoints
        batch_size = min(4 * batch_size, thresholds.iterator_batch_pairs)


def _get_first_batch_size() -> int:
    return min(_FIRST_BATCH_SIZE, thresholds.iterator_batch_pairs)
