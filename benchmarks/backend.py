"""Time the backend's community predictors, and loops that score one pair in each call."""

from functools import partial

import networkx as nx
import numpy as np

from nx_dcclp import dcclp_index

from .peers import are_links_close, exhaust_iterator
from .timing import Peer, compare_with_peers, print_comparison_heading

PREDICTORS = [
    nx.cn_soundarajan_hopcroft,
    nx.ra_index_soundarajan_hopcroft,
    nx.within_inter_cluster,
    nx.common_neighbor_centrality,
]
CALL_COUNT = 2000


def _score_all_pairs(function, G, backend):
    exhaust_iterator(function(G, backend=backend))


def time_community_predictors(networks):
    """The communities are those of the Louvain method."""
    print_comparison_heading()
    G = networks.load("pb").G.copy()
    for index, members in enumerate(nx.community.louvain_communities(G, seed=0)):
        nx.set_node_attributes(G, dict.fromkeys(members, index), "community")
    for function in PREDICTORS:
        is_equal = are_links_close(function(G, backend="dcclp"), function(G))
        compare_with_peers(
            f"backend {function.__name__} of all pairs, pb",
            partial(_score_all_pairs, function, G, "dcclp"),
            {"networkx": Peer(partial(_score_all_pairs, function, G, "networkx"), 20)},
            lambda *_, is_equal=is_equal: is_equal,
        )


def _score_each_pair(function, G, pairs):
    return [next(function(G, [pair])) for pair in pairs]


def _sample_two_paths(G, rng):
    middles = rng.choice([node for node in G if G.degree(node) > 1], CALL_COUNT).tolist()
    return [tuple(rng.choice(list(G[node]), 2, replace=False).tolist()) for node in middles]


def time_one_pair_loops(networks):
    """Each loop starts from the cache of one earlier call, and computes closeness lazily."""
    print_comparison_heading()
    G = nx.powerlaw_cluster_graph(20_000, 4, 0.3, seed=1)
    rng = np.random.default_rng(0)
    random_pairs = rng.permutation(len(G))[: 2 * CALL_COUNT].reshape(-1, 2).tolist()
    for kind, pairs in ("random", random_pairs), ("distance-2", _sample_two_paths(G, rng)):
        with nx.config(cache_converted_graphs=True):
            G.__networkx_cache__.clear()
            _score_each_pair(dcclp_index, G, pairs[:1])
            peer_job = partial(_score_each_pair, nx.resource_allocation_index, G, pairs)
            compare_with_peers(
                f"{CALL_COUNT:,} calls of dcclp_index on one {kind} pair, 20,000 nodes",
                partial(_score_each_pair, dcclp_index, G, pairs),
                {"networkx RA": Peer(peer_job, 0.01)},
            )


PARTS = {"communities": time_community_predictors, "loop": time_one_pair_loops}
