"""Candidate generators: cheap scores whose best pairs form the shortlist of a large query.

The work of a generator for one source does not grow with the degree of a hub that it reaches.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from .._config import thresholds
from .._data.graph import Graph
from .._data.pairs import encode_pairs, is_in_sorted, rank_within_runs
from .._data.statistics import GraphStatistics
from .._kernels.csr import CSR, Adjacency, expand_ranges
from .._kernels.heap import Heap, ScoredPairs
from .._kernels.products import ProductWorkspace, WeightedCSR
from .._kernels.retrieval import CandidateFilter, retrieve_from_sparse_product
from .._search.selection import STEPS_PER_RESULT, concatenate_pairs, select_top_k
from .._search.workspace import call_with_workspace
from .._splitting.candidates import Candidates
from .products import attach_values, estimate_product_work

_BEAM_WIDTH = 48  # the 3-walks of a source continue from this many endpoints of its 2-walks
_NO_PAIR_KEYS = np.empty(0, np.int64)
_ALL_TARGETS = np.empty(0, np.uint32)


class CandidateGenerator(Protocol):
    def generate(self, candidates: Candidates, size: int, k: int) -> ScoredPairs:
        """Return up to `size` candidates as (source, target), for each source if `per_node`.

        `k` is the length of the list that the user asked for.
        """


class Retriever(Protocol):
    """The picklable part of a `RetrievalGenerator`."""

    def retrieve(
        self,
        graph_rows: CSR,
        sources: np.ndarray,
        candidate_filter: CandidateFilter,
        size: int,
        per_node: bool,
    ) -> ScoredPairs:
        """Return the best `size` pairs of a block of `sources`, or those of each if `per_node`."""

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        """Return the work of each source."""

    def select_sources(self, sources: np.ndarray, size: int) -> np.ndarray:
        """Return those of the ascending `sources` that one list of `size` pairs should search."""


class RetrievalGenerator(ABC):
    """Retrieves the best pairs of every row of a query, in parallel blocks."""

    def __init__(self, stats: GraphStatistics) -> None:
        self.stats = stats

    @abstractmethod
    def get_retriever(self, candidates: Candidates, is_reversed: bool) -> Retriever:
        """Return a retriever for the rows of `candidates`: arc heads if `is_reversed`."""

    def generate(self, candidates: Candidates, size: int, k: int) -> ScoredPairs:
        graph = self.stats.graph
        is_reversed = graph.directed and _has_fewer_targets(candidates)
        if is_reversed:
            candidates = candidates.transpose()
        rows = candidates.rows
        retriever = self.get_retriever(candidates, is_reversed)
        if not candidates.per_node:
            rows = retriever.select_sources(rows, size)
        result_counts = np.full(len(rows), size if candidates.per_node else 0)
        work = retriever.estimate_work(rows) + STEPS_PER_RESULT * result_counts
        workers = self.stats.workers
        setup_work = 0 if candidates.per_node else STEPS_PER_RESULT * size
        blocks = [rows[part] for part in workers.split_into_blocks(work, setup_work, result_counts)]
        job = _RetrievalJob(
            retriever,
            is_reversed,
            candidates.excluded_pair_keys,
            _ALL_TARGETS if _has_all_columns(candidates, graph) else candidates.columns,
            2 * size if _has_duplicate_pairs(candidates) else size,
            candidates.per_node,
        )
        rankings = workers.map_blocks(
            _retrieve_block, self.stats.adjacency, job, blocks, work.sum(), "shortlist"
        )
        if candidates.per_node:
            return concatenate_pairs(rankings)
        top = ScoredPairs.empty(0)
        for ranking in rankings:
            top = select_top_k(concatenate_pairs([top, ranking]), job.size)
        return ScoredPairs(*candidates.canonicalize_pairs(top.x, top.y), top.scores)


class _RetrievalJob(NamedTuple):
    retriever: Retriever
    is_reversed: bool
    excluded_pair_keys: np.ndarray
    targets: np.ndarray
    size: int
    per_node: bool


def _retrieve_block(adjacency: Adjacency, job: _RetrievalJob, sources: np.ndarray) -> ScoredPairs:
    edges = adjacency.into if job.is_reversed else adjacency.out
    candidate_filter = CandidateFilter(edges, True, job.excluded_pair_keys, job.targets)
    return job.retriever.retrieve(adjacency.out, sources, candidate_filter, job.size, job.per_node)


def _has_duplicate_pairs(candidates: Candidates) -> bool:
    """Return whether an unordered pair can be found from both of its endpoints."""
    rows = candidates.rows
    return candidates.is_unordered and is_in_sorted(candidates.columns, rows).sum() > 1


def _has_fewer_targets(candidates: Candidates) -> bool:
    return not candidates.per_node and len(candidates.targets) < len(candidates.sources)


def _has_all_columns(candidates: Candidates, graph: Graph) -> bool:
    """Return whether the columns are all nodes, or a whole side that has none of the rows."""
    columns = candidates.columns
    if graph.is_right_node is None or len(columns) == graph.node_count:
        return len(columns) == graph.node_count
    is_side = any(columns is side for side in graph.labels.nodes_by_side)
    return is_side and _has_one_side_each(candidates, graph)


def _has_one_side_each(candidates: Candidates, graph: Graph) -> bool:
    """Return whether the rows are on one side of a two-mode graph, and the columns on the other."""
    return candidates.is_right_node is None and candidates.get_crossings(graph) == {True}


class ProductRetriever(NamedTuple):
    """Ranks the entries of a product of two or three `matrices`. Three need a beam search."""

    matrices: tuple[WeightedCSR, ...]

    def retrieve(
        self,
        graph_rows: CSR,
        sources: np.ndarray,
        candidate_filter: CandidateFilter,
        size: int,
        per_node: bool,
    ) -> ScoredPairs:
        first, second, *others = self.matrices
        if not others:
            args = sources, sources, candidate_filter, size, per_node
            return _retrieve_from_product(graph_rows, first, second, *args)
        no_filter = build_empty_filter(graph_rows)
        rankings = []
        chunk_size = thresholds.max_block_pairs // _BEAM_WIDTH + 1  # bounds the size of the beams
        for start in range(0, len(sources), chunk_size):
            chunk = sources[start : start + chunk_size]
            beam = _retrieve_from_product(
                graph_rows, first, second, chunk, chunk, no_filter, _BEAM_WIDTH, True
            )
            indptr = np.append(beam.x.searchsorted(chunk), len(beam.x))
            beam_rows = WeightedCSR(indptr, beam.y, beam.scores.astype(np.float32))
            args = np.arange(len(chunk), dtype=np.uint32), chunk, candidate_filter, size, per_node
            rankings.append(_retrieve_from_product(graph_rows, beam_rows, others[0], *args))
        return concatenate_pairs(rankings)

    def select_sources(self, sources: np.ndarray, size: int) -> np.ndarray:
        """A beam search is slow, and its best pairs have an endpoint of high degree."""
        count = max(size, thresholds.shortlist_size)
        if len(self.matrices) == 2 or len(sources) <= count:
            return sources
        row_lengths = np.diff(self.matrices[0].indptr)[sources]
        return np.sort(sources[np.argsort(-row_lengths, kind="stable")[:count]])

    def estimate_work(self, sources: np.ndarray) -> np.ndarray:
        first, second, *others = self.matrices
        step_work = 10 + 10 * len(second.indices) / len(second.indptr)
        row_lengths = first.indptr[sources + 1] - first.indptr[sources]
        return step_work * (1 + row_lengths) + len(others) * _BEAM_WIDTH * (200 + step_work)


def build_empty_filter(graph_rows: CSR) -> CandidateFilter:
    """Return a filter that accepts all pairs of different nodes."""
    return CandidateFilter(graph_rows, False, _NO_PAIR_KEYS, _ALL_TARGETS)


def _retrieve_from_product(
    graph_rows: CSR,
    first: WeightedCSR,
    second: WeightedCSR,
    rows: np.ndarray,
    sources: np.ndarray,
    candidate_filter: CandidateFilter,
    size: int,
    per_node: bool,
) -> ScoredPairs:
    """Call `retrieve_from_sparse_product`."""
    out = ScoredPairs.empty(size * (len(sources) if per_node else 1))
    args = first, second, rows, sources, candidate_filter, per_node, Heap.allocate(size), out
    work = 10 * estimate_product_work(first, second, len(sources))
    kernel = retrieve_from_sparse_product
    return out.select(slice(call_with_workspace(kernel, ProductWorkspace, graph_rows, args, work)))


class ProductGenerator(RetrievalGenerator):
    """Generates from a product of matrices. `backward` is its transpose, for a directed graph."""

    def __init__(
        self,
        stats: GraphStatistics,
        forward: tuple[WeightedCSR, ...],
        backward: tuple[WeightedCSR, ...] | None = None,
    ) -> None:
        super().__init__(stats)
        self._forward = ProductRetriever(forward)
        self._backward = ProductRetriever(backward or forward)

    def get_retriever(self, candidates: Candidates, is_reversed: bool) -> ProductRetriever:
        return self._backward if is_reversed else self._forward


def truncate_rows(csr: CSR, arc_values: np.ndarray, node_priorities: np.ndarray) -> WeightedCSR:
    """Return a matrix in which the row of a hub keeps only its entries of highest priority.

    An entry's priority is its value times that of its column in `node_priorities`.
    """
    max_length = thresholds.max_retrieved_row_length
    hubs = np.flatnonzero(csr.degree > max_length)
    hub_positions, arcs = csr.get_arc_indices(hubs)
    priorities = (arc_values[arcs] * node_priorities[csr.indices[arcs]]).astype(np.float32)
    order = (hub_positions << 32 | ~priorities.view(np.uint32)).argsort()
    is_kept = np.ones(len(csr.indices), bool)
    is_kept[arcs[order[rank_within_runs(hub_positions) >= max_length]]] = False
    lengths = np.minimum(csr.degree, max_length).astype(np.int64)
    return attach_values(CSR.from_degrees(lengths, csr.indices[is_kept]), arc_values[is_kept])


class PopularityGenerator:
    """Ranks pairs by the product of the positive `weights` of their endpoints.

    With `is_fallback` it returns only k pairs, to fill the lists of sources that no path leaves.
    """

    def __init__(self, graph: Graph, weights: np.ndarray, is_fallback: bool = False) -> None:
        self._graph = graph
        self._weights = weights
        self._is_fallback = is_fallback

    def generate(self, candidates: Candidates, size: int, k: int) -> ScoredPairs:
        size = k if self._is_fallback else size
        rows = candidates.rows
        columns = self._sort_nodes(candidates.columns)
        is_right = self._graph.is_right_node
        if is_right is None or _has_one_side_each(candidates, self._graph):
            groups = [(rows, columns)]
        else:
            groups = [(rows[is_right[rows] == s], columns[is_right[columns] != s]) for s in (0, 1)]
        pairs = concatenate_pairs(self._list_pairs(candidates, *group, size) for group in groups)
        x, y, scores = pairs.select(candidates.is_available(self._graph, pairs.x, pairs.y))
        pairs = ScoredPairs(*candidates.canonicalize_pairs(x, y), scores * (x != y))
        if _has_duplicate_pairs(candidates):
            pairs = pairs.select(np.unique(encode_pairs(pairs.x, pairs.y), return_index=True)[1])
        return select_top_k(pairs, size, candidates.per_node)

    def _list_pairs(
        self, candidates: Candidates, rows: np.ndarray, columns: np.ndarray, size: int
    ) -> ScoredPairs:
        """Pair each row with as many of the first `columns` as it can have in the result."""
        out = self._graph.out
        lengths: np.ndarray | int = size
        if not candidates.per_node:
            if len(rows) > 2 * size:
                rows = np.intersect1d(rows, candidates.rows[candidates.count_by_row(out) > 0], True)
            # The pair of the i-th row and the j-th column ranks below about i j / 2 others.
            rows = self._sort_nodes(rows)[: 2 * size]
            lengths = 2 * size // np.arange(1, len(rows) + 1)
        skipped_counts = 1 + out.degree[rows].astype(np.int64) + candidates.count_excluded(rows)
        lengths = np.minimum(lengths + skipped_counts, len(columns))
        row_positions, column_positions = expand_ranges(np.zeros_like(lengths), lengths)
        x = rows[row_positions]
        y = columns[column_positions]
        return ScoredPairs(x, y, self._weights[x] * self._weights[y])

    def _sort_nodes(self, nodes: np.ndarray) -> np.ndarray:
        for node_set, sorted_nodes in self._sorted_node_sets:
            if nodes is node_set:
                return sorted_nodes
        return nodes[np.argsort(-self._weights[nodes], kind="stable")]

    @cached_property
    def _sorted_node_sets(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The default sets of targets, so that a small query does not sort them again."""
        labels = self._graph.labels
        order = np.argsort(-self._weights, kind="stable").astype(np.uint32)
        if (is_right := self._graph.is_right_node) is None:
            return [(labels.all_nodes, order)]
        return [(labels.nodes_by_side[side], order[is_right[order] == side]) for side in (0, 1)]


class PrecomputedGenerator:
    """Generates from ordered `pairs` that do not depend on the query."""

    def __init__(self, graph: Graph, pairs: ScoredPairs) -> None:
        self._graph = graph
        self._pairs = pairs
        self._positions_by_endpoint: dict[int, CSR] = {}  # of the pairs of each x, or of each y

    def generate(self, candidates: Candidates, size: int, k: int) -> ScoredPairs:
        endpoint = int(_has_fewer_targets(candidates))
        if endpoint not in self._positions_by_endpoint:
            nodes = self._pairs[endpoint]
            counts = np.bincount(nodes, minlength=self._graph.node_count)
            self._positions_by_endpoint[endpoint] = CSR.from_degrees(counts, nodes.argsort())
        if candidates.per_node:
            query_nodes = candidates.rows
        else:
            query_nodes = candidates.targets if endpoint else candidates.sources
        _, positions = self._positions_by_endpoint[endpoint].list_arcs(query_nodes)
        pairs = self._pairs.select(positions)
        x, y, positions = candidates.select_pairs(self._graph, pairs.x, pairs.y)
        return select_top_k(ScoredPairs(x, y, pairs.scores[positions]), size, candidates.per_node)
