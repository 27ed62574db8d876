"""Each layout of a random graph is read as that graph or rejected, and read if it is described."""

import random
from collections.abc import Hashable
from itertools import combinations, permutations, product
from typing import NamedTuple

import pandas as pd
import polars as pl
import pytest

from nx_dcclp import Edges

SEEDS = range(6)


class RandomGraph(NamedTuple):
    """`sources` equals `targets` unless it is two-mode. `weights` has each edge once."""

    kind: str
    sources: list[Hashable]
    targets: list[Hashable]
    weights: dict[tuple[Hashable, Hashable], int]
    names: tuple[str, str]

    def get_entry(self, u, v):
        mirror = self.weights.get((v, u), 0) if self.kind in ("plain", "weighted") else 0
        return self.weights.get((u, v), mirror)


def make_random_graph(kind, label_type, rng):
    def make_labels(prefix):
        ids = rng.sample(range(1, rng.choice([25, 1000])), rng.randint(12, 20))
        ids = sorted(ids) if rng.random() < 0.5 else ids
        return ids if label_type is int else [f"{prefix}{node_id}" for node_id in ids]

    sources = targets = make_labels("n")
    if kind == "two-mode":
        targets = make_labels("item")
        pairs = list(product(sources, targets))
        names = rng.choice([("user", "item"), ("plant", "pollinator"), ("drug", "protein")])
    else:
        pairs = list((permutations if kind == "directed" else combinations)(sources, 2))
        pairs = [pair if kind == "directed" else tuple(rng.sample(pair, 2)) for pair in pairs]
        names = rng.choice([("source", "target"), ("gene_x", "gene_y"), ("person", "friend")])
    edges = rng.sample(pairs, int(len(pairs) * rng.uniform(0.25, 0.5)))
    weights = {edge: rng.randint(1, 9) if kind == "weighted" else 1 for edge in edges}
    return RandomGraph(kind, sources, targets, weights, names)


# Each of these returns a DataFrame, the keywords of `to_csv`, and the options that describe it.
def make_edge_table(graph, rng):
    table = pd.DataFrame(list(graph.weights), columns=graph.names)
    extra_columns = {
        "row_id": range(5000, 5000 + len(table)),
        "day": [f"2024-03-{rng.randint(10, 28)}" for _ in graph.weights],
        "layer": [rng.randint(1, 3) for _ in graph.weights],
        "confidence": [rng.random() for _ in graph.weights],
        "region": [rng.choice(["north", "south", "east"]) for _ in graph.weights],
    }
    for name in rng.sample(list(extra_columns), rng.randint(0, 3)):
        table[name] = extra_columns[name]
    options = {"columns": graph.names}
    if graph.kind == "weighted":
        table["amount"] = list(graph.weights.values())
        options["weight"] = "amount"
    return table[rng.sample(list(table), table.shape[1])], {"index": False}, options


def make_long_matrix(graph, rng):
    rows = [(u, v, graph.get_entry(u, v)) for u, v in product(graph.sources, graph.targets)]
    table = pd.DataFrame(rng.sample(rows, len(rows)), columns=[*graph.names, "amount"])
    return table, {"index": False}, {"columns": graph.names, "weight": "amount"}


def make_wide_matrix(graph, rng):
    columns = rng.choice([graph.targets, rng.sample(graph.targets, len(graph.targets))])
    no_edge = rng.choice([0, 0, None])
    rows = [[graph.get_entry(u, v) or no_edge for v in columns] for u in graph.sources]
    table = pd.DataFrame(rows, graph.sources, columns)
    if rng.random() < 0.5:
        table = table.rename_axis(index=graph.names[0], columns=graph.names[1])
    return table, {}, {"format": "matrix", "weight": graph.kind == "weighted"}


def make_adjacency_list(graph, rng):
    rows = [[u, *(v for v in graph.targets if (u, v) in graph.weights)] for u in graph.sources]
    return (
        pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object),
        {"index": False, "header": False},
        {"format": "adjlist"},
    )


def list_containers(table, csv_options, directory, rng):
    """Return the table as a DataFrame and as a file, and in Polars if it needs no index."""
    path = directory / "graph.txt"
    is_ragged = csv_options.get("header") is False
    delimiter = rng.choice(",;\t " if is_ragged else ",;\t")
    lines = table.to_csv(sep=delimiter, **csv_options).splitlines()
    path.write_text("\n".join(line.rstrip(delimiter) if is_ragged else line for line in lines))
    if csv_options == {"index": False}:
        return [table, path, pl.DataFrame(table.to_dict("list"))]
    return [table, path]


def assert_same_graph(edges, graph, is_described):
    """Without options, directions and weights are not read, and the columns may be swapped."""
    arrays = edges._arrays
    pairs = [(arrays.labels[u], arrays.labels[v]) for u, v in zip(arrays.x, arrays.y)]
    if graph.kind == "two-mode":
        assert arrays.is_right_node is not None
        assert set(pairs) == set(graph.weights) or (
            not is_described and {(v, u) for u, v in pairs} == set(graph.weights)
        )
        return
    assert arrays.is_right_node is None
    G = edges.to_networkx()
    assert G.is_directed() == (graph.kind == "directed" and is_described)
    to_key = tuple if G.is_directed() else frozenset
    assert set(G) <= set(graph.sources)
    assert set(map(to_key, G.edges)) == set(map(to_key, graph.weights))
    if arrays.weights is not None:
        assert {edge: G.edges[edge]["weight"] for edge in graph.weights} == graph.weights


CASES = [
    (make_layout, kind, label_type, seed)
    for make_layout in (make_edge_table, make_long_matrix, make_wide_matrix, make_adjacency_list)
    for kind in ("plain", "directed", "two-mode", "weighted")
    if (make_layout, kind) != (make_adjacency_list, "weighted")
    for label_type in (int, str)
    for seed in SEEDS
]


def generate_case(directory, make_layout, kind, label_type, seed):
    """Return a graph, its containers, and the options that describe them."""
    rng = random.Random(f"{seed} {make_layout.__name__} {kind} {label_type.__name__}")
    graph = make_random_graph(kind, label_type, rng)
    table, csv_options, options = make_layout(graph, rng)
    options |= {"directed": kind == "directed", "two_mode": kind == "two-mode"}
    return graph, list_containers(table, csv_options, directory, rng), options


@pytest.mark.parametrize(("make_layout", "kind", "label_type", "seed"), CASES)
def test_described_layout_gives_same_graph(tmp_path, make_layout, kind, label_type, seed):
    graph, containers, options = generate_case(tmp_path, make_layout, kind, label_type, seed)
    for data in containers:
        edges = Edges(data, **options)
        assert_same_graph(edges, graph, is_described=True)
        assert kind != "weighted" or edges._arrays.weights is not None


@pytest.mark.parametrize(("make_layout", "kind", "label_type", "seed"), CASES)
def test_inferred_layout_gives_same_graph_or_error(tmp_path, make_layout, kind, label_type, seed):
    graph, containers, _ = generate_case(tmp_path, make_layout, kind, label_type, seed)
    # A column of nodes beside one of ids or categories is itself a valid two-mode edge table.
    first_names = tuple(containers[0].columns[:2])
    may_be_other_graph = kind == "two-mode" and {"row_id", "layer", "region"} & set(first_names)
    for data in containers:
        try:
            edges = Edges(data)
        except ValueError:
            continue
        if not (may_be_other_graph and edges._arrays.schema.endpoints == first_names):
            assert_same_graph(edges, graph, is_described=False)
