"""A delete-a-group jackknife over nodes, for the variance of a difference between two indices.

Runs on one graph are not independent: they rank the same non-edges, and share test edges. Pairs
that share a node are not independent either. So the nodes are partitioned into groups, which are
the same in every run. A *replicate* omits the pairs that have an endpoint in one group, and
computes the metrics again from the same scores. No index is fitted again.

A pair has two endpoints, so the variance that is specific to a pair is counted twice. That makes a
test conservative, and compensates for the metrics that a few top pairs decide.

Of the negatives, only the top ones of a ranking with one query are omitted. A lower one has little
influence, and one in a query among many is omitted with its query.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._data.pairs import Pairs, encode_pairs, sort_unique
from .._kernels.heap import ScoredPairs, compute_tie_key
from .._splitting.task import Split
from .ranking import Cutoff, Ranking

GROUP_COUNT = 40
_MAX_BATCH_CELLS = 2**20  # replicates times thresholds, at a time


def assign_node_groups(node_count: int) -> np.ndarray:
    """Return a fixed, pseudorandom, balanced assignment of nodes to groups, as uint8."""
    return (np.random.default_rng(0).permutation(node_count) % GROUP_COUNT).astype(np.uint8)


class RankedPairs(NamedTuple):
    """The ranking of one index on one split, with the endpoints of its influential pairs.

    Attributes
    ----------
    positives : Pairs
    positive_thresholds : array of shape (positive_count,)
        As in `ScoreBins`.
    top_negatives : ScoredPairs
        They are ignored if the ranking has several queries.
    node_groups : array of shape (n,)
        From `assign_node_groups`, for the nodes of the training graph.
    """

    ranking: Ranking
    cutoff: Cutoff
    positives: Pairs
    positive_thresholds: np.ndarray
    top_negatives: ScoredPairs
    node_groups: np.ndarray

    def compute_replicates(self) -> np.ndarray:
        """Return the metrics without each group, with shape (GROUP_COUNT, metric_count).

        Where that leaves a metric undefined, as the group of an only source does, it is unchanged.
        """
        batch_count = 1 + GROUP_COUNT * len(self.ranking.thresholds) // _MAX_BATCH_CELLS
        batches = np.array_split(np.arange(GROUP_COUNT), min(batch_count, GROUP_COUNT))
        replicates = np.vstack(
            [self._omit_groups(groups).compute_metrics(self.cutoff) for groups in batches]
        )
        return np.where(np.isnan(replicates), self.ranking.compute_metrics(self.cutoff), replicates)

    def _omit_groups(self, groups: np.ndarray) -> Ranking:
        """Return a ranking whose leading axis has one replicate for each of `groups`."""
        ranking = self.ranking
        threshold_count = len(ranking.thresholds)
        omitted = self._count_omitted(
            groups, self.positives, self.positive_thresholds, threshold_count
        )
        ranking = ranking._replace(positives=ranking.positives - omitted)
        if ranking.query_count > 1:
            return ranking
        x, y, scores = self.top_negatives
        bin_edges = -ranking.thresholds
        keys = -compute_tie_key(scores)
        bins = bin_edges.searchsorted(keys) + bin_edges.searchsorted(keys, "right")
        omitted = self._count_omitted(groups, (x, y), bins, 2 * threshold_count + 1)
        cumulative = omitted.cumsum(axis=1)
        # An estimated count can be below the number of negatives that are known to be in it.
        return ranking._replace(
            negatives_above=np.maximum(ranking.negatives_above - cumulative[:, :-1:2], 0),
            negatives_tied=np.maximum(ranking.negatives_tied - omitted[:, 1::2], 0),
            negative_counts=ranking.negative_counts - cumulative[:, -1:],
        )

    def _count_omitted(
        self, groups: np.ndarray, pairs: Pairs, bins: np.ndarray, bin_count: int
    ) -> np.ndarray:
        """Count the pairs that touch each group by bin, with shape (len(groups), bin_count)."""
        x_groups, y_groups = (self.node_groups[nodes] for nodes in pairs)
        is_omitted = (x_groups == groups[:, None]) | (y_groups == groups[:, None])
        rows, pair_indices = is_omitted.nonzero()
        counts = np.bincount(rows * bin_count + bins[pair_indices], None, len(groups) * bin_count)
        return counts.reshape(len(groups), bin_count)


def estimate_variance(replicates: np.ndarray) -> float:
    """Return the jackknife variance of a statistic from its replicates, of shape (group_count,)."""
    return float((len(replicates) - 1) * replicates.var())


class SamplingUnits(NamedTuple):
    """What limits the degrees of freedom. Each array has up to GROUP_COUNT distinct values.

    Attributes
    ----------
    edge_keys : array
        Unordered pair keys of the test edges, in the whole graph.
    nodes : array
        Their endpoints among the sources or the targets, whichever are fewer.
    """

    edge_keys: np.ndarray
    nodes: np.ndarray


def list_sampling_units(split: Split, x: np.ndarray, y: np.ndarray) -> SamplingUnits:
    """Return the units of the test edges (x, y) of a split."""
    candidates = split.candidates
    has_fewer_sources = len(candidates.sources) <= len(candidates.targets)
    is_unit = candidates.is_source if has_fewer_sources else candidates.is_target
    nodes = np.concatenate([x, y])
    nodes = nodes[is_unit[nodes]]
    if split.original_nodes is not None:
        x, y, nodes = (split.original_nodes[indices] for indices in (x, y, nodes))
    edge_keys = encode_pairs(np.minimum(x, y), np.maximum(x, y))
    return SamplingUnits(sort_unique(edge_keys)[:GROUP_COUNT], sort_unique(nodes)[:GROUP_COUNT])


def count_units(runs: Sequence[SamplingUnits]) -> int:
    """Return the number of independent units in all runs: the degrees of freedom plus 1.

    If all test edges share one node, a test is conditional on that node, and the edges count.
    """
    edge_count, node_count = (len(sort_unique(np.concatenate(values))) for values in zip(*runs))
    return min(GROUP_COUNT, edge_count, node_count if node_count > 1 else edge_count)
