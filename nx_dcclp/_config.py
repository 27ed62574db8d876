"""Thresholds that select how a job is computed: interpreted or compiled, in which blocks, where.

*Work* is an estimated number of inner-loop steps. A step takes about a nanosecond when compiled
and about half a microsecond when interpreted.

Tests lower these values so that small graphs take the code paths of large ones.
"""

from dataclasses import dataclass


@dataclass(slots=True)
class Thresholds:
    """Performance settings. Those of "learned" change its scores, and others at most last bits."""

    # Compilation: see `_kernels/jit.py`.
    max_interpreted_work: float = 150_000  # of one call, before numba is imported
    max_interpreted_seconds: float = 0.5  # of all those calls together
    max_deferred_work: float = 1e7  # of all interpreted calls of one `DeferredKernel`

    # Scheduling: see `_parallel.py`.
    min_threaded_work: float = 1e6  # less does not amortize starting a thread pool
    min_cluster_work: float = 3e7  # less does not amortize a round trip to a Dask cluster
    max_block_work: float = 5e7  # bounds the delay after Ctrl-C
    max_block_pairs: int = 2**17  # keeps the arrays of a block in the CPU cache
    max_unscheduled_pairs: int = 16  # this many pairs are scored without forming blocks
    iterator_batch_pairs: int = 2**20  # pairs that a lazy iterator scores at a time

    # Scoring given pairs: see `_search/path_scorer.py`.
    min_start_degree: int = 64  # a pair is scored from an endpoint of higher degree than this

    # Top-k search: see `_search/top_k.py` and `_kernels/search.py`.
    min_bounded_work: float = 20_000  # a cheaper query searches every source without bounds
    min_hub_degree: float = 32.0  # a hub has a higher degree than this
    min_large_hub_work: float = 3000.0  # a cheaper hub is skipped only if its bound is low
    hub_table_work_per_arc: float = 4  # budget for precomputing the 2-hop sums of hubs

    # Closeness: see `_search/closeness.py` and `_data/distances.py`.
    min_bounded_closeness_work: float = 2e7  # below this, top-k computes all closeness values
    extra_shortlist_size: int = 16  # the first shortlist has 2 k + this many pairs
    bfs_batch_size: int = 512  # at most `_kernels.bfs.MAX_SOURCES`

    # Fitting "learned": see `_learned/plan.py` and `_learned/mlp.py`.
    budget_factor: float = 1  # scales the work that features may take
    target_positive_count: int = 20_000  # held-out edges in all splits together
    max_split_count: int = 30
    max_window_count: int = 8
    max_training_steps: int = 1600
    max_dense_node_count: int = 160  # up to this, features come from dense matrices

    # Top-k of "learned": see `_learned/shortlist.py` and `_learned/generators.py`.
    max_exact_pairs: int = 30_000_000  # a query with more candidates reranks a shortlist
    max_exact_nodes: int = 50_000  # and so does one with more sources or targets
    shortlist_size: int = 20_000  # from each generator
    shortlist_size_per_node: int = 50
    max_shortlist_batch_pairs: int = 2_000_000  # from each generator at a time
    max_retrieved_row_length: int = 128  # a generator follows only this many arcs of a hub


thresholds = Thresholds()
