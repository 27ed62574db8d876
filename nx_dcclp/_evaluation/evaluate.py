"""Compare indices on the same splits."""

from collections.abc import Hashable, Mapping, Set
from typing import Any, TypedDict, Unpack, overload
from warnings import warn

lazy from distributed import Client

from .._data.graph import Graph
from .._formatting import escape_control_characters
from .._parallel import Workers
from .._registry import check_graph, get_definition
from .._splitting.plan import DEFAULT_TEST_FRACTION, SplitOptions, plan_splits
from .._splitting.task import Seed, SplitKind
from .._validation import check_integer
from .entries import Entry, Indices, parse_entries
from .multi_graph import Evaluations, add_graph_context
from .report import Evaluation
from .runner import EvaluationSettings, Runner

type DaskClient = Client  # evaluated lazily, so that a signature does not require Dask

_SINGLE_GRAPH_OPTIONS = ("test_edges", "test_non_edges", "sources", "targets")


class EvaluateOptions(TypedDict, total=False):
    """The keywords of `evaluate`, for its overloads."""

    runs: int | None
    test_fraction: float
    keep_connected: bool
    split: SplitKind | None
    fold_count: int | None
    include_isolated: bool | None
    test_edges: object
    test_non_edges: object
    k: int
    per_node: bool
    seed: Seed
    sources: object
    targets: object
    max_pairs: int
    n_jobs: int | None
    client: DaskClient | None
    progress: bool


@overload
def evaluate(
    G: Set[object], indices: Indices | None = None, **options: Unpack[EvaluateOptions]
) -> Evaluation: ...
@overload
def evaluate(  # type: ignore[overload-overlap]
    G: Mapping[Any, object], indices: Indices | None = None, **options: Unpack[EvaluateOptions]
) -> Evaluations: ...
@overload
def evaluate(
    G: object, indices: Indices | None = None, **options: Unpack[EvaluateOptions]
) -> Evaluation: ...
def evaluate(
    G: object,
    indices: Indices | None = None,
    *,
    runs: int | None = None,
    test_fraction: float = DEFAULT_TEST_FRACTION,
    keep_connected: bool = False,
    split: SplitKind | None = None,
    fold_count: int | None = None,
    include_isolated: bool | None = None,
    test_edges: object = None,
    test_non_edges: object = None,
    k: int = 100,
    per_node: bool = False,
    seed: Seed = None,
    sources: object = None,
    targets: object = None,
    max_pairs: int = 30_000_000,
    n_jobs: int | None = None,
    client: DaskClient | None = None,
    progress: bool = False,
) -> Evaluation | Evaluations:
    """Measure how well indices recover held-out edges, all on the same splits.

    Each index sees the training graph alone, and the test edges are ranked against the pairs that
    are linked neither there nor in the test.

    Parameters
    ----------
    G : graph, or mapping from name to graph
        The graph, as for `Predictor`. Several may be of different kinds. Each is evaluated as it
        would be alone, and `test_edges`, `test_non_edges`, `sources` and `targets` are refused.
    indices : list, or mapping from label to entry, optional
        An entry is an index as for `Predictor`, or a tuple ``(index, params)``. A function is
        called as ``func(train_graph, ebunch)``. An index that tunes or learns does so inside each
        training graph. The default is those of "dcclp", "dcclp_tuned", "learned", "ra", "aa" and
        "l3" that apply to every graph, with "pagerank" and "ease" for directions or sides.
    runs : int, optional
        The number of splits: by default 10 at random, 3 by time and 1 with `test_edges`. With
        `fold_count`, the number of times that the cross-validation is repeated, by default 1.
    test_fraction, keep_connected, split
        How to split, as for `split_edges`. By time, the last run tests on the last
        `test_fraction` of the links, the run before it on the share before that, and so on.
    fold_count : int, optional
        Cross-validate: partition the edges and the non-edges into this many folds, and test on
        each in turn. With ``split="source"`` or ``"target"``, partition those nodes instead.
    include_isolated : bool, optional
        Whether to rank the pairs of a node that has no training edge, as most papers do. Such a
        node can reveal that it has a test edge, so the default is False, except with
        `test_non_edges`, `fold_count` or a split by nodes.
    test_edges : iterable of node pairs, table or Edges, optional
        Links that came after `G`, which is then the training graph. Duplicates, and those that `G`
        already has or that bring a new node, are left out and counted.
    test_non_edges : iterable of node pairs, table, Edges, or array of shape (m, c, 2), optional
        The negatives to rank `test_edges` against, instead of all the non-edges. A hit must then
        score above the k-th of them. With shape (m, c, 2), each of the m test edges is ranked among
        its own c negatives, and a hit has a rank of at most `k`. Both are as in the Open Graph
        Benchmark.
    k : int, default 100
        The cut for precision, recall, hits and NDCG.
    per_node : bool, default False
        Rank each source's candidates on their own, as `top_links` does.
    seed : int, numpy.random.Generator or None
        The source of randomness. The splits do not depend on `indices`.
    sources, targets : node or iterable of nodes, optional
        Hold out and rank only the pairs of a source and a target.
    max_pairs : int, default 30,000,000
        With more non-edges than this, AUC, average precision and MRR are estimated and marked so,
        while the metrics at `k` stay exact. For a function the limit is a tenth of this, and above
        it all are estimates. One that the sample cannot make is NaN.
    n_jobs, client, progress
        As for `Predictor`.

    Returns
    -------
    Evaluation or Evaluations
        ``result[label].auc``, ``.precision``, ``.recall``, ``.average_precision``, ``.mrr``,
        ``.hits`` and ``.ndcg`` are the means, with ``.std``, ``.values``, ``.sampled`` and
        ``.standard_error``. It prints as a table, and has ``compare``, ``to_latex`` and
        ``to_markdown``. For a mapping of graphs, ``result[name]`` is that of one graph, and the
        table has a row for each, with the means and the mean ranks.

    Raises
    ------
    ValueError
        If the graph cannot be split or has no non-edges, no test edge is left, an index is 0 for
        every pair that is asked about, or a function returns NaN.
    NodeNotFound
        If a source or a target is not in `G`.
    NetworkXNotImplemented
        If `G` is directed and an index is not.

    Examples
    --------
    >>> import networkx as nx
    >>> from nx_dcclp import evaluate
    >>> result = evaluate(nx.path_graph(4), ["cn"], test_edges=[(0, 2)], k=1)
    >>> result["cn"].auc, result["cn"].precision
    (0.75, 0.5)
    """
    entries = None if indices is None else parse_entries(indices)
    settings = EvaluationSettings(
        check_integer("k", k, 1),
        bool(per_node),
        check_integer("max_pairs", max_pairs, 1),
        Workers(n_jobs, client, progress),
    )
    is_single_graph = not isinstance(G, Mapping) or isinstance(G, Set)  # `G.edges` is both
    if not is_single_graph:
        for name, value in zip(
            _SINGLE_GRAPH_OPTIONS, (test_edges, test_non_edges, sources, targets)
        ):
            if value is not None:
                raise ValueError(
                    f"{name} names the nodes of one graph, so it cannot be combined with a mapping "
                    "of graphs: evaluate each separately"
                )
    options = SplitOptions(
        runs=runs,
        test_fraction=test_fraction,
        keep_connected=keep_connected,
        split=split,
        fold_count=fold_count,
        include_isolated=include_isolated,
        test_edges=test_edges,
        test_non_edges=test_non_edges,
        sources=sources,
        targets=targets,
    )
    if test_fraction != DEFAULT_TEST_FRACTION and (test_edges is not None or fold_count):
        reason = "fold_count is" if fold_count else "test_edges are"
        warn(f"test_fraction is not used, because {reason} given", stacklevel=2)

    if isinstance(G, Mapping) and not is_single_graph:
        return _evaluate_graphs(G, entries, options, settings, seed)
    runner = _build_runner(G, entries, options, settings, seed)
    return runner.evaluate_entries(
        entries or parse_entries(runner.select_default_indices()), "runs"
    )


def _build_runner(
    data: object,
    entries: dict[Hashable, Entry] | None,
    options: SplitOptions,
    settings: EvaluationSettings,
    seed: Seed,
) -> Runner:
    """Read a graph, and check the indices and the options against it."""
    indices = [entry[0] for entry in (entries or {}).values() if not callable(entry)]
    graph = Graph.from_data(data, all(get_definition(index).supports_directed for index in indices))
    for index in indices:
        check_graph(index, graph)
    plan = plan_splits(graph, options)
    return Runner(data, plan, plan.draw_seeds(seed), settings)


def _evaluate_graphs(
    graphs: Mapping[Hashable, object],
    entries: dict[Hashable, Entry] | None,
    options: SplitOptions,
    settings: EvaluationSettings,
    seed: Seed,
) -> Evaluations:
    """Read and check all graphs before evaluating any."""
    if not graphs:
        raise ValueError("the mapping of graphs is empty: name at least one graph")
    runners = {}
    default_lists = []
    for name, data in graphs.items():
        with add_graph_context(name):
            runners[name] = _build_runner(data, entries, options, settings, seed)
            if entries is None:
                default_lists.append(runners[name].select_default_indices())
    if entries is None:
        first, *others = default_lists
        entries = parse_entries([name for name in first if all(name in names for names in others)])
    evaluations = {}
    for name in graphs:
        with add_graph_context(name):
            evaluations[name] = runners.pop(name).evaluate_entries(
                entries, escape_control_characters(str(name))
            )
    return Evaluations(evaluations)
