"""Measure the accuracy of the learned index and of its baselines."""

from functools import partial
from unittest.mock import patch

import networkx as nx
import numpy as np

from nx_dcclp import Edges, Predictor, evaluate, read_graph, split_edges, top_links, tune_dcclp
from nx_dcclp._config import thresholds

from . import graph_kinds
from .data import PAPER_NETWORKS, build_parser, find_network, print_heading, print_row

INDICES = ["ra", "dcclp", "dcclp_tuned", "learned"]
LARGER_NETWORKS = ["yeast", "cora", "facebook", "power", "pgp", "ca-condmat", "email-enron"]


def _print_accuracy_table(directory, names, run_count, keep_connected):
    def print_metrics(label, metrics):
        print_row(label, *(f"{auc:.4f} / {precision:.3f}" for auc, precision in metrics))

    print(f"\nAUC / precision at 100, {keep_connected=}")
    print_heading("network", *INDICES)
    rows = []
    for name in names:
        evaluation = evaluate(
            find_network(directory, name),
            INDICES,
            runs=run_count,
            keep_connected=keep_connected,
            include_isolated=True,
            seed=0,
        )
        rows.append([(result.auc, result.precision) for result in evaluation.values()])
        print_metrics(name, rows[-1])
    print_metrics("mean", np.mean(rows, axis=0))


def evaluate_paper_networks(args):
    for keep_connected in True, False:
        _print_accuracy_table(args.directory, PAPER_NETWORKS, args.runs, keep_connected)


def evaluate_larger_networks(args):
    run_count = max(1, args.runs // 3)
    _print_accuracy_table(args.directory, LARGER_NETWORKS, run_count, keep_connected=False)


def _measure_top_100(G, split_seed):
    """Return a row of the table of `measure_calibration`."""

    def count_hits(links):
        return sum(G.has_edge(u, v) for u, v, _ in links)

    train_graph, _ = split_edges(G, seed=split_seed)
    links, reseeded_links = (top_links(train_graph, 100, "learned", seed=seed) for seed in (0, 1))
    return [
        sum(score for *_, score in links),
        count_hits(links),
        len({link[:2] for link in links} & {link[:2] for link in reseeded_links}),
        count_hits(top_links(train_graph, 100, "ra")),
    ]


def measure_calibration(args):
    print_heading(
        "network", "sum of the best 100 scores", "hits", "shared by two seeds", "hits of ra"
    )
    all_rows = []
    for name in "jazz", "usair", "pb", "netscience", "yeast", "facebook":
        G = read_graph(find_network(args.directory, name))
        rows = [_measure_top_100(G, seed) for seed in range(max(1, args.runs // 3))]
        all_rows += rows
        print_row(name, *(f"{value:.0f}" for value in np.mean(rows, axis=0)))
    print_row("mean", *(f"{value:.1f}" for value in np.mean(all_rows, axis=0)))
    errors = [abs(score_sum - hit_count) for score_sum, hit_count, *_ in all_rows]
    print(f"mean absolute difference of the sum and the hits: {np.mean(errors):.1f}")


def _build_random_events(seed):
    rows = np.random.default_rng(seed).integers(1, 1001, (5000, 4))
    return Edges(rows, weight=2, time=3)


def measure_leakage(args):
    """Evaluate with the default protocol on random graphs, where the AUC should be 0.5."""
    print_heading("random graph on 1,000 nodes", "learned AUC", "standard error")
    for name, build_graph in {
        "mean degree 3": partial(nx.gnm_random_graph, 1000, 1500),
        "mean degree 10": partial(nx.gnm_random_graph, 1000, 5000),
        "the same with random weights and times": _build_random_events,
    }.items():
        aucs = [
            evaluate(build_graph(seed), "learned", runs=1, seed=seed)["learned"].auc
            for seed in range(args.runs)
        ]
        standard_error = np.std(aucs, ddof=1) / np.sqrt(len(aucs))
        print_row(name, f"{np.mean(aucs):.3f}", f"{standard_error:.3f}")


def compare_optimizer_with_grid(args):
    print_heading("network", "best AUC of a 60 × 60 grid, minus the optimizer's")
    alphas = [*np.linspace(0, 1, 41), *np.geomspace(1e-6, 0.02, 19)]
    thetas = [*np.linspace(0, 0.1, 21), *np.geomspace(1e-8, 0.02, 39)]
    for name in PAPER_NETWORKS:
        tuned = tune_dcclp(find_network(args.directory, name), keep_connected=True, seed=0)
        grid_auc = max(tuned.auc_at(alpha, theta) for alpha in alphas for theta in thetas)
        print_row(name, f"{grid_auc - tuned.auc:+.5f}")


def _compute_shortlist_recall(predictor, k, **options):
    def find_top_pairs(max_exact_pairs):
        with patch.object(thresholds, "max_exact_pairs", max_exact_pairs):
            return {link[:2] for link in predictor.top(k, **options)}

    approximate = find_top_pairs(0)
    exact = find_top_pairs(np.inf)
    return len(approximate & exact) / len(exact)


def measure_shortlist_recall(args):
    print_heading("network", "recall of the best 100", "of the best 10 per node")
    sources = range(0, 10_000, 10)
    for name in "pgp", "ca-condmat", "email-enron":
        predictor = Predictor(find_network(args.directory, name), "learned", seed=0)
        overall = _compute_shortlist_recall(predictor, 100)
        per_node = _compute_shortlist_recall(predictor, 10, sources=sources, per_node=True)
        print_row(name, f"{overall:.2f}", f"{per_node:.2f}")


# The choices of --only. Each function takes the parsed arguments.
DOWNLOADABLE_PARTS = {
    "networks": evaluate_paper_networks,
    "larger": evaluate_larger_networks,
    "calibration": measure_calibration,
    "leaks": measure_leakage,
    "optimizer": compare_optimizer_with_grid,
    "shortlist": measure_shortlist_recall,
}
PARTS = DOWNLOADABLE_PARTS | graph_kinds.PARTS


def main():
    parser = build_parser(__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=PARTS)
    args = parser.parse_args()
    available_parts = PARTS
    if args.directory is None:
        available_parts = DOWNLOADABLE_PARTS
        reason = f"the networks for {' and '.join(graph_kinds.PARTS)} cannot be downloaded"
        if not args.only:
            print(f"Without a directory some parts are skipped: {reason}.")
        elif graph_kinds.PARTS.keys() & args.only:
            parser.error(f"{reason}: name a directory that holds them")
    for name in args.only or available_parts:
        PARTS[name](args)


if __name__ == "__main__":
    main()
