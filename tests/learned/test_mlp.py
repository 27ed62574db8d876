"""The network's gradient, training and attribution, each against a plain definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from nx_dcclp._learned import mlp


def make_training_set(features, log_odds, rng, is_positive_unlabeled=False):
    offsets = rng.normal(size=len(log_odds))
    odds = np.exp(offsets) * (expit(log_odds) if is_positive_unlabeled else np.exp(log_odds))
    is_positive = rng.random(len(odds)) < odds / (1 + odds)
    flags = np.full(len(odds), is_positive_unlabeled)
    return mlp.TrainingSet(features.astype(np.float32), is_positive, offsets, flags)


def make_random_network(rng, unit_count=5, column_count=3):
    shapes = (unit_count + 1, column_count + 1), unit_count, column_count + 1, column_count
    return mlp.MLP(*(rng.normal(size=shape) for shape in shapes))


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(50, 3))
    is_positive, is_unlabeled = rng.integers(2, size=(2, 50)).astype(float)
    offsets = rng.normal(size=50)
    ensemble = mlp.Ensemble(3, 0.3, 0, rng)
    ensemble.parameters += rng.normal(size=len(ensemble.parameters)) / 2
    unit_count = mlp.NETWORK_COUNT * mlp.UNIT_COUNT

    def compute_loss(parameters):
        outputs = parameters[:-unit_count].reshape(-1, 3) @ inputs.T
        hidden = np.maximum(outputs[:unit_count], 0) * parameters[-unit_count:, None]
        log_odds = outputs[unit_count:]
        log_odds[:-1] += hidden.reshape(mlp.NETWORK_COUNT, mlp.UNIT_COUNT, -1).sum(axis=1)
        odds = np.exp(offsets) * np.where(is_unlabeled, expit(log_odds), np.exp(log_odds))
        return -np.log(np.where(is_positive, odds, 1) / (1 + odds)).mean(axis=1).sum()

    labels = mlp.Labels(is_positive, np.exp(-offsets), is_unlabeled)
    actual = ensemble.compute_gradient(inputs, labels)
    center = ensemble.parameters.astype(float)
    steps = 1e-7 * np.eye(len(center))
    expected = [
        (compute_loss(center + step) - compute_loss(center - step)) / 2e-7 for step in steps
    ]
    assert_allclose(actual, expected, 1e-4, 1e-5)


@pytest.mark.parametrize("is_positive_unlabeled", [False, True])
def test_training_recovers_known_log_odds(is_positive_unlabeled):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2, 60_000)) * [[1], [50]] + 3
    log_odds = np.abs(features[0] - 3) - features[1] / 50 - 2
    examples = make_training_set(features, log_odds, rng, is_positive_unlabeled)
    is_first = np.arange(60_000) < 25_000
    network = mlp.train_mlp([examples.select(is_first), examples.select(~is_first)], 1e-5, rng)
    assert np.abs(network.compute_log_odds(features) - log_odds).mean() < 0.15


def test_nearly_constant_feature_is_not_amplified():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2, 2000)) * [[1], [1e-4]]
    network = mlp.train_mlp([make_training_set(features, features[0], rng)], 1e-3, rng)
    assert np.ptp(network.compute_log_odds(np.array([[0, 0], [0, 0.01]]))) < 0.01


def test_inference_matches_definition_across_batches():
    rng = np.random.default_rng(0)
    network = make_random_network(rng)
    features = 2 * rng.normal(size=(3, 9000))
    inputs = np.vstack([features, np.ones(9000)])
    outputs = network.hidden_weights @ inputs
    network_part = network.output_weights @ np.maximum(outputs[:-1], 0) + outputs[-1]
    assert network_part.max() > mlp.MAX_LOGIT
    expected = np.minimum(network_part, mlp.MAX_LOGIT) + network.linear_weights @ inputs
    assert_allclose(network.compute_log_odds(features), expected, atol=1e-12)


def test_attributions_sum_to_log_odds():
    rng = np.random.default_rng(1)
    network = make_random_network(rng)
    features = 2 * rng.normal(size=(3, 30))
    for column, expected in zip(features.T, network.compute_log_odds(features)):
        baseline, contributions = network.attribute(column)
        assert baseline + contributions.sum() == pytest.approx(expected)


def test_blend_is_weighted_sum_below_the_clip():
    rng = np.random.default_rng(0)
    models = [make_random_network(rng) for _ in range(2)]
    for model in models:
        model.hidden_weights[-1, -1] = -100
    features = rng.normal(size=(3, 20))
    expected = np.dot([0.8, 0.2], [model.compute_log_odds(features) for model in models])
    assert_allclose(mlp.blend_models(models, [0.8, 0.2]).compute_log_odds(features), expected)
