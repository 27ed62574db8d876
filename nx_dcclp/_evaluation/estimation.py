"""Estimate a ranking from a stratified sample of the negatives.

A uniform sample says little about the top of a ranking: if each sampled pair represents a thousand,
one of them decides the first thousand positions. So the top negatives are found by a top-k search
and counted exactly, and the sample represents only the remaining ones.

The error has two parts. The *bootstrap error* is the standard deviation over Poisson resamples. It
cannot reflect strata that the sample missed, so the *bias* is the change in a metric if each
query's sample had one more pair, in its highest or its lowest possible bin. A mean over runs
reduces the bootstrap error, but not the bias.
"""

from typing import NamedTuple

import numpy as np

from .histogram import ScoreBins
from .ranking import METRIC_NAMES, Cutoff, MetricName, Ranking

_RESAMPLE_COUNT = 40


class SamplingError(NamedTuple):
    bootstrap_std: float
    bias: float


class StratifiedHistogram(NamedTuple):
    """Each negative is either in `exact_counts`, or one of the remaining ones that were sampled.

    The metrics at k are exact if the counted negatives include the top k and all ties for the last.

    Attributes
    ----------
    exact_counts, sample_counts : arrays of shape (bin_count,)
    remaining_counts : array of shape (query_count,)
    highest_bins : array of shape (query_count,)
        No remaining negative of the query is above this bin.
    """

    bins: ScoreBins
    exact_counts: np.ndarray
    sample_counts: np.ndarray
    remaining_counts: np.ndarray
    highest_bins: np.ndarray

    def build_ranking(self) -> Ranking:
        """Scale the sample to the remaining negatives. If a query has no sample, they rank last."""
        exact = self.bins.build_ranking(self.exact_counts)
        sample = self.bins.build_ranking(self.sample_counts)
        weights = self.remaining_counts / np.maximum(sample.negative_counts, 1)
        weights = weights[self.bins.edge_queries]
        return exact._replace(
            negatives_above=exact.negatives_above + weights * sample.negatives_above,
            negatives_tied=exact.negatives_tied + weights * sample.negatives_tied,
            negative_counts=exact.negative_counts + self.remaining_counts,
        )

    def estimate_errors(
        self, cutoff: Cutoff, rng: np.random.Generator
    ) -> dict[MetricName, SamplingError]:
        """Return the error of each metric of `build_ranking`."""

        def compute_metrics(counts: np.ndarray) -> np.ndarray:
            return self._replace(sample_counts=counts).build_ranking().compute_metrics(cutoff)

        counts = self.sample_counts
        resampled = np.array([compute_metrics(rng.poisson(counts)) for _ in range(_RESAMPLE_COUNT)])
        lowest_bins = self.bins.bin_offsets[1:] - 1
        perturbed = [
            compute_metrics(counts + np.bincount(extra_bins, minlength=len(counts)))
            for extra_bins in (self.highest_bins, lowest_bins)
        ]
        deviations = np.array([*perturbed, resampled.mean(axis=0)]) - compute_metrics(counts)
        biases = np.abs(deviations).max(axis=0)
        # AUC is linear in the sample, so the errors of its queries average out.
        biases[METRIC_NAMES.index("auc")] /= np.sqrt(self.bins.query_count)
        errors = map(SamplingError, resampled.std(axis=0, ddof=1).tolist(), biases.tolist())
        return dict(zip(METRIC_NAMES, errors))
