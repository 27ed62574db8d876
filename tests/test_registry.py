"""The index definitions agree with the functions that they name."""

import pickle
from inspect import signature

import networkx as nx
import pytest

from nx_dcclp import Predictor
from nx_dcclp._indices.tuning import fit_dcclp, tune_parameters
from nx_dcclp._registry import INDICES


@pytest.mark.parametrize("name", INDICES)
def test_declared_parameters_match_the_signature(name):
    definition = INDICES[name]
    if definition.fit is None:
        _, *expected = signature(definition.bind).parameters
    else:
        fit = tune_parameters if definition.fit is fit_dcclp else definition.fit
        _, _, *expected = *signature(fit).parameters, "keep_connected"
    assert list(definition.parameters) == expected


@pytest.mark.parametrize("name", ["dcclp", "ccnc", "l3", "pagerank", "ease"])
def test_predictor_survives_pickling(name):
    predictor = Predictor(nx.karate_club_graph(), name)
    expected = predictor.top(5)
    assert pickle.loads(pickle.dumps(predictor)).top(5) == expected
