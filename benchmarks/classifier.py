"""Measure the accuracy, the leakage and the speed of the scikit-learn pipeline."""

import time
from collections import deque

import networkx as nx
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from nx_dcclp import Predictor, read_graph, split_edges
from nx_dcclp.sklearn import PairFeatureTransformer, sample_labeled_pairs

from .data import build_parser, find_network, print_heading, print_row

NETWORKS = ["yeast", "power", "pb", "pgp", "ca-condmat"]
SEEDS = range(3)
TEST_NEGATIVE_RATIO = 20
NETWORKX_INDICES = [
    nx.resource_allocation_index,
    nx.jaccard_coefficient,
    nx.adamic_adar_index,
    nx.preferential_attachment,
]


def build_pipeline(G):
    classifier = HistGradientBoostingClassifier(random_state=0)
    return make_pipeline(PairFeatureTransformer(G), classifier)


def measure_precision(G, seed):
    """Return the average precision of the pipeline, of its leaky variant and of RA on one split."""
    train_graph, test_edges = split_edges(G, test_fraction=0.1, seed=seed)
    all_pairs, is_edge = sample_labeled_pairs(G, negative_ratio=3, seed=1000 + seed)
    negatives = all_pairs[is_edge == 0][: TEST_NEGATIVE_RATIO * len(test_edges)].tolist()
    assert len(negatives) == TEST_NEGATIVE_RATIO * len(test_edges)
    test_pairs = [*test_edges, *negatives]
    test_y = np.arange(len(test_pairs)) < len(test_edges)

    pairs, y = sample_labeled_pairs(train_graph, negative_ratio=5, seed=seed)
    model = build_pipeline(train_graph).fit(pairs, y)
    # The same features, with the training edges left in the graph.
    predictors = [Predictor(train_graph, name) for name in model[0].get_feature_names_out()]
    leaky_features = np.column_stack([predictor.score(pairs) for predictor in predictors])
    leaky_classifier = HistGradientBoostingClassifier(random_state=0).fit(leaky_features, y)
    all_scores = [
        model.predict_proba(test_pairs)[:, 1],
        leaky_classifier.predict_proba(model[0].transform(test_pairs))[:, 1],
        Predictor(train_graph, "ra").score(test_pairs),
    ]
    return [average_precision_score(test_y, scores) for scores in all_scores]


def measure_random_graph_auc(seed):
    G = nx.gnm_random_graph(1000, 5000, seed=seed)
    pairs, y = sample_labeled_pairs(G, seed=seed)
    return cross_val_score(build_pipeline(G), pairs, y, scoring="roc_auc").mean()


def measure_seconds(function, repeat_count):
    """Return the minimum wall time and the minimum CPU time of `function`."""
    timings = []
    for _ in range(repeat_count):
        start = np.array([time.perf_counter(), time.process_time()])
        function()
        timings.append([time.perf_counter(), time.process_time()] - start)
    return np.min(timings, axis=0)


def print_speed(name, G):
    pairs, _ = sample_labeled_pairs(G)
    ebunch = list(map(tuple, pairs.tolist()))

    def run_networkx():
        for index in NETWORKX_INDICES:
            deque(index(G, ebunch, backend="networkx"), maxlen=0)

    repeat_count = 3 if len(pairs) < 100_000 else 1
    own = measure_seconds(lambda: PairFeatureTransformer(G).fit_transform(pairs), repeat_count)
    baseline = measure_seconds(run_networkx, repeat_count)
    ratios = (f"{ratio:.1f}" for ratio in baseline / own)
    print_row(name, f"{len(pairs):,}", f"{own[0]:.2f}", f"{baseline[0]:.2f}", *ratios)


def main():
    parser = build_parser(__doc__)
    parser.add_argument("--networks", nargs="+", default=NETWORKS, help="the networks to time")
    args = parser.parse_args()

    with threadpool_limits(1, "openmp"):  # the classifier's threads stall on a busy machine
        yeast = read_graph(find_network(args.directory, "yeast"))
        print_heading("average precision on yeast", "pipeline (target .88)", "leaky", "RA")
        precisions = [measure_precision(yeast, seed) for seed in SEEDS]
        for seed, row in zip(SEEDS, precisions):
            print_row(f"seed {seed}", *(f"{value:.3f}" for value in row))
        print_row("mean", *(f"{value:.3f}" for value in np.mean(precisions, axis=0)))

        print_heading("random graph", "cross-validated AUC (target .50 ± .03)")
        for seed in SEEDS:
            print_row(f"seed {seed}", f"{measure_random_graph_auc(seed):.3f}")

    # The kernels are loaded by now.
    print_heading(
        "network", "pairs", "transformer, s", "networkx, s", "speedup (target 2)", "CPU speedup"
    )
    for name in args.networks:
        print_speed(name, read_graph(find_network(args.directory, name)))


if __name__ == "__main__":
    main()
