"""Jobs whose time could be superlinear: hubs, ties, and queries with sources and targets."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np

from nx_dcclp import Predictor, evaluate, top_links

from .data import print_heading, print_row
from .timing import mark_missed_target, measure_job

MAX_GROWTH_FACTOR = 15  # of the time, for ten times the size
NEGLIGIBLE_SECONDS = 0.3  # a faster job may exceed that factor


class Case(NamedTuple):
    """A job ``run(build_graph(n), n)``, which is timed for n = `size` and n = 10 × `size`."""

    description: str
    build_graph: Callable[[int], nx.Graph]
    size: int
    run: Callable[[nx.Graph, int], object]


def build_purchase_graph(n):
    """Each of n users buys three items with Zipf-distributed popularity. No sides are declared."""
    baskets = (np.random.default_rng(user).zipf(1.5, 3) % n for user in range(n))
    return nx.Graph((user, n + int(item)) for user, items in enumerate(baskets) for item in items)


def build_two_hub_graph(n):
    return nx.Graph(nx.complete_bipartite_graph(2, n).edges)


def build_preferential_graph(n):
    return nx.barabasi_albert_graph(n, 3, seed=1)


def build_narrow_grid(n):
    return nx.grid_2d_graph(10, n // 10)


def bind_top_links(*args, **options):
    return lambda G, n: top_links(G, *args, **options)


def recommend_items(index, G, n):
    items = [node for node in G if node >= n]
    return top_links(G, 5, index, sources=range(n), targets=items, per_node=True)


CASES = [
    Case("cycle, DCCLP top 10", nx.cycle_graph, 2_000, bind_top_links(10)),
    Case("two hubs, DCCLP top 10", build_two_hub_graph, 2_000, bind_top_links(10)),
    Case("wheel, DCCLP top 10", nx.wheel_graph, 2_000, bind_top_links(10)),
    Case("wheel, RA top 10", nx.wheel_graph, 3_000, bind_top_links(10, "ra")),
    Case("star, RA top n", nx.star_graph, 2_000, lambda G, n: top_links(G, n, "ra")),
    Case(
        "star, evaluate RA",
        nx.star_graph,
        10_000,
        lambda G, n: evaluate(G, "ra", runs=1, seed=0, include_isolated=True),
    ),
    Case("star, learned top 10", nx.star_graph, 8_000, bind_top_links(10, "learned", seed=0)),
    Case(
        "purchases, RA top 5 items per user",
        build_purchase_graph,
        3_000,
        partial(recommend_items, "ra"),
    ),
    Case(
        "purchases, L3 top 5 items per user",
        build_purchase_graph,
        3_000,
        partial(recommend_items, "l3"),
    ),
    Case(
        "preferential, DCCLP top 10 from even to odd nodes",
        build_preferential_graph,
        10_000,
        lambda G, n: top_links(G, 10, sources=range(0, n, 2), targets=range(1, n, 2)),
    ),
    Case(
        "path, PA top 10 from even nodes",
        nx.path_graph,
        5_000,
        lambda G, n: top_links(G, 10, "pa", sources=range(0, n, 2)),
    ),
    Case(
        "wheel, Jaccard top 10 per node",
        nx.wheel_graph,
        2_000,
        bind_top_links(10, "jaccard", per_node=True),
    ),
    Case(
        "preferential, Jaccard top 10 per node",
        build_preferential_graph,
        10_000,
        bind_top_links(10, "jaccard", per_node=True),
    ),
    Case(
        "path, Katz with β = 0.45", nx.path_graph, 500, lambda G, n: Predictor(G, "katz", beta=0.45)
    ),
    Case(
        "strip, Katz with β = 0.1",
        build_narrow_grid,
        2_000,
        lambda G, n: Predictor(G, "katz", beta=0.1),
    ),
]


def time_worst_cases(networks):
    print_heading("job", "n", "seconds", "seconds at 10 n", "growth")
    for description, build_graph, size, run in CASES:
        run(build_graph(size), size)  # loads the kernels
        small, large = (
            measure_job(partial(run, build_graph(n), n)).seconds for n in (size, 10 * size)
        )
        is_missed = large > MAX_GROWTH_FACTOR * small and large >= NEGLIGIBLE_SECONDS
        growth = mark_missed_target(f"{large / small:.1f}x", is_missed)
        print_row(description, f"{size:,}", f"{small:.2g}", f"{large:.2g}", growth)


PARTS = {"tenfold": time_worst_cases}
