"""The iterators of (u, v, score), and the iterables that are valid as `ebunch`."""

from functools import partial
from itertools import count, islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tqdm import tqdm

from nx_dcclp import Predictor, dcclp_index, local_path_index, tpsr3_index
from tests.support import list_all_pairs, structured_graphs

FUNCTIONS = [dcclp_index, tpsr3_index, partial(nx.jaccard_coefficient, backend="dcclp")]


class PairSource:
    """An iterable with no other method."""

    def __init__(self, pairs):
        self._pairs = pairs

    def __iter__(self):
        return iter(self._pairs)


ITERABLES = {
    "iterator": iter,
    "iterable": PairSource,
    "progress bar": lambda pairs: tqdm((pair for pair in pairs), disable=True),
    "dict": dict.fromkeys,
    "dict values": lambda pairs: dict(enumerate(pairs)).values(),
    "series": pd.Series,
    "multi-index": pd.MultiIndex.from_tuples,
}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("iterable", ITERABLES)
@pytest.mark.parametrize("pair_count", [1, 19, 20, 21, 45])
def test_any_iterable_is_an_ebunch(function, iterable, pair_count, set_thresholds):
    set_thresholds(iterator_batch_pairs=20)
    G = nx.circulant_graph(300, [1, 2])
    pairs = [(u + 3, u) for u in range(pair_count)]
    assert list(function(G, ITERABLES[iterable](pairs))) == list(function(G, pairs))


@pytest.mark.parametrize("function", FUNCTIONS[1:])
@pytest.mark.parametrize("iterable", ["iterator", "iterable", "progress bar"])
def test_short_iterable_reads_only_its_neighborhood(function, iterable):
    G = nx.circulant_graph(300, [1, 2])
    expected = list(function(G, [(5, 8)]))
    G._adj[200] = None  # any pass over the whole graph would raise an error
    assert list(function(G, ITERABLES[iterable]([(5, 8)]))) == expected


@pytest.mark.parametrize("form", [list, tuple, iter, np.array, partial(np.array, dtype=object)])
def test_order_orientation_and_duplicates_are_kept(form):
    G = nx.path_graph(3)
    links = list(dcclp_index(G, form([(2, 0), (0, 1), (0, 2), (2, 0)]), alpha=0.5))
    assert links == [(2, 0, 0.625), (0, 1, 0.25), (0, 2, 0.625), (2, 0, 0.625)]
    assert type(links[0][0]) is int
    assert list(dcclp_index(G, form([]))) == []


def test_iterators_are_lazy():
    assert next(tpsr3_index(nx.path_graph(100_000))) == (0, 2, 0.5)
    links = tpsr3_index(nx.path_graph(3), ((0, 2) for _ in count()))
    assert list(islice(links, 2)) == [(0, 2, 0.5)] * 2


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("ebunch", [None, [(0, 2)] * 3])
def test_iterator_closes_as_a_generator_does(function, ebunch):
    links = function(nx.path_graph(9), ebunch)
    assert next(links)[:2] == (0, 2)
    links.close()
    assert list(links) == []


@given(G=structured_graphs(), form=st.sampled_from([list, iter, np.array]))
def test_scores_do_not_depend_on_the_batches(G, form, lower_size_thresholds):
    pairs = list_all_pairs(G)[::-1][:70]
    predictor = Predictor(G, "lp")
    expected = [(u, v, predictor.score([(u, v)])[0]) for u, v in pairs]
    assert list(local_path_index(G, form(pairs))) == expected
