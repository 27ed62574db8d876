"""Fit, apply and explain the network.

The log-odds have two parts. Most comes from the mean of a few networks with one hidden layer. But
among pairs that are nearly all links, the examples cannot tell 0.95 from 0.99, and those networks
would order the very top by chance, differently for each seed. So their part is clipped at
MAX_LOGIT, and above it the other part decides: a linear model, which rises with the evidence.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._blas import limit_blas_threads
from .._config import thresholds
from .._parallel import raise_if_cancelled

NETWORK_COUNT = 3
UNIT_COUNT = 16  # rectified units in each network, which also has a linear skip connection
LINEAR_SHARE = 0.15  # of the log-odds
MAX_LOGIT = 2.2
_SKIP_PENALTY = 0.3  # these two are multiples of the penalty of the rectified units
_LINEAR_PENALTY = 2
_BATCH_SIZE = 512
_EPOCH_COUNT = 6  # within the limits on the number of steps
_MIN_STEP_COUNT = 700
_LEARNING_RATE = 0.04
# Features are logarithms and fractions, in which a smaller deviation means nothing. The size of the
# largest component, for one, barely varies between splits, but differs on the whole graph.
_MIN_STANDARD_DEVIATION = 0.01
_WHITENING_RIDGE = 0.5  # keeps whitening from amplifying the directions that barely vary
_WHITENING_BATCH_SIZE = 16_384
_MIN_OUTPUT_WEIGHT = 1e-5  # the penalty drives many units below this, and they are removed
_INFERENCE_BATCH_SIZE = 4096  # keeps the activations in the CPU cache


class TrainingSet(NamedTuple):
    """Labeled pairs. All arrays but `features` have shape (example_count,).

    If the model gives a pair the log-odds z, it is a positive with odds exp(offset + z), or with
    odds exp(offset) σ(z) if it `is_positive_unlabeled`. `training` explains why.

    Attributes
    ----------
    features : float32 array of shape (column_count, example_count)
    """

    features: np.ndarray
    is_positive: np.ndarray
    log_odds_offsets: np.ndarray
    is_positive_unlabeled: np.ndarray

    def select(self, mask: np.ndarray) -> TrainingSet:
        if mask.all():
            return self
        return TrainingSet(*(array.compress(mask, axis=-1) for array in self))


class MLP(NamedTuple):
    """A fitted model on raw features. The last column of each matrix of weights is a bias.

    Attributes
    ----------
    hidden_weights : array of shape (unit_count + 1, column_count + 1)
        A row for each rectified unit, then that of the skip connection.
    output_weights : array of shape (unit_count,)
    linear_weights : array of shape (column_count + 1,)
    feature_means : array of shape (column_count,)
        Of the training pairs. They are the baseline of `attribute`.
    """

    hidden_weights: np.ndarray
    output_weights: np.ndarray
    linear_weights: np.ndarray
    feature_means: np.ndarray

    def check_shapes(self, column_count: int) -> None:
        unit_count = len(self.output_weights)
        width = column_count + 1
        expected = [(unit_count + 1, width), (unit_count,), (width,), (column_count,)]
        if [array.shape for array in self] != expected:
            raise ValueError(f"its network does not have {column_count} input columns")

    def compute_log_odds(self, features: np.ndarray) -> np.ndarray:
        """Apply the model to float64 `features` of shape (column_count, pair_count)."""
        # max(a, 0) = (a + |a|) / 2, and the absolute value is the faster operation.
        halves = self.output_weights / 2
        units = self.hidden_weights[:-1]
        linear_parts = np.array([self.hidden_weights[-1] + halves @ units, self.linear_weights])
        log_odds = np.empty(features.shape[1])
        inputs = np.ones((len(features) + 1, min(_INFERENCE_BATCH_SIZE, len(log_odds))))
        with limit_blas_threads(1):
            for start in range(0, len(log_odds), _INFERENCE_BATCH_SIZE):
                batch = slice(start, start + _INFERENCE_BATCH_SIZE)
                batch_inputs = inputs[:, : len(log_odds[batch])]
                batch_inputs[:-1] = features[:, batch]
                unit_inputs = batch_inputs.T @ units.T
                network_part, linear_part = linear_parts @ batch_inputs
                network_part += np.abs(unit_inputs, out=unit_inputs) @ halves
                log_odds[batch] = np.minimum(network_part, MAX_LOGIT) + linear_part
        return log_odds

    def attribute(self, features: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log-odds of the mean pair, and what each of one pair's `features` adds.

        These are the integrated gradients along the straight line from the mean pair, which have a
        closed form for one hidden layer. What MAX_LOGIT clips, all features lose in proportion.
        """
        deviations = features - self.feature_means
        baseline = np.append(self.feature_means, 1)
        increments = self.hidden_weights[:, :-1] * deviations
        *unit_inputs, skip_output = self.hidden_weights @ baseline
        start_activations = np.maximum(unit_inputs, 0)
        input_changes = increments[:-1].sum(axis=1)
        activation_changes = np.maximum(unit_inputs + input_changes, 0) - start_activations
        active_fractions = activation_changes / np.where(input_changes == 0, 1, input_changes)
        contributions = np.append(self.output_weights * active_fractions, 1) @ increments

        start = skip_output + self.output_weights @ start_activations
        if (change := contributions.sum()) != 0:
            contributions *= (min(start + change, MAX_LOGIT) - min(start, MAX_LOGIT)) / change
        baseline_log_odds = min(start, MAX_LOGIT) + self.linear_weights @ baseline
        return float(baseline_log_odds), contributions + self.linear_weights[:-1] * deviations


def blend_models(models: Sequence[MLP], shares: Sequence[float]) -> MLP:
    """Return one model, each of whose two parts is the weighted sum of theirs."""
    skip_weights = np.dot(shares, [model.hidden_weights[-1] for model in models])
    return MLP(
        np.vstack([*(model.hidden_weights[:-1] for model in models), skip_weights]),
        np.concatenate([share * model.output_weights for model, share in zip(models, shares)]),
        np.dot(shares, [model.linear_weights for model in models]),
        models[0].feature_means,
    )


def train_mlp(parts: Sequence[TrainingSet], penalty: float, rng: np.random.Generator) -> MLP:
    """Minimize the mean log loss plus `penalty` times half the squared weights."""
    feature_parts, *label_parts = zip(*parts)
    is_positive, offsets, is_positive_unlabeled = map(np.concatenate, label_parts)
    positions = rng.permutation(len(offsets))  # of each example, once shuffled
    labels = Labels(*np.empty((3, len(offsets)), np.float32))
    for out, values in zip(labels, (is_positive, np.exp(-offsets), is_positive_unlabeled)):
        out[positions] = values
    positive_rate = is_positive.mean()
    intercept = np.log(positive_rate / (1 - positive_rate)) - offsets.mean()

    with limit_blas_threads(1):
        means = np.sum([part.sum(1, dtype=float) for part in feature_parts], 0) / len(offsets)
        covariance = sum(batch @ batch.T for batch in _iter_centered(feature_parts, means))
        whitening = _fit_whitening(np.divide(covariance, len(offsets), dtype=float))
        inputs = np.ones((len(offsets), len(means) + 1), np.float32)
        start = 0
        for batch in _iter_centered(feature_parts, means):
            rows = positions[start : start + batch.shape[1]]
            inputs[rows, :-1] = batch.T @ whitening.T.astype(np.float32)
            start += len(rows)
        ensemble = Ensemble(inputs.shape[1], intercept, penalty, rng)
        _run_adam(ensemble, inputs, labels)
        return ensemble.export(means, whitening)


def _iter_centered(parts: Sequence[np.ndarray], means: np.ndarray) -> Iterator[np.ndarray]:
    """Yield all examples less their means, in batches, so that no large copy is made."""
    for part in parts:
        for start in range(0, part.shape[1], _WHITENING_BATCH_SIZE):
            yield part[:, start : start + _WHITENING_BATCH_SIZE] - means.astype(np.float32)[:, None]


def _fit_whitening(covariance: np.ndarray) -> np.ndarray:
    """Return a matrix that gives centered features about unit covariance. It zeroes constants."""
    deviations = np.sqrt(covariance.diagonal())
    is_varying = deviations > _MIN_STANDARD_DEVIATION / 10
    scales = is_varying / np.maximum(deviations, _MIN_STANDARD_DEVIATION)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance * scales * scales[:, None])
    return (eigenvectors / np.sqrt(eigenvalues + _WHITENING_RIDGE)) @ eigenvectors.T * scales


class Labels(NamedTuple):
    """The float32 arrays of a `TrainingSet`, with exp(-offset) in place of the offset."""

    is_positive: np.ndarray
    inverse_odds: np.ndarray
    is_positive_unlabeled: np.ndarray


class Ensemble:
    """The networks and the linear model in training. They are independent, but share each product.

    Attributes
    ----------
    parameters, penalties : float32 arrays
    weights : view of `parameters`, of shape (row_count, input_count)
        The rectified units of each network, then the skip connections, then the linear model.
    output_weights : view of `parameters`, of shape (NETWORK_COUNT, 1, UNIT_COUNT)
    """

    def __init__(
        self, input_count: int, intercept: float, penalty: float, rng: np.random.Generator
    ) -> None:
        self._unit_count = NETWORK_COUNT * UNIT_COUNT
        self._shape = self._unit_count + NETWORK_COUNT + 1, input_count
        size = self._shape[0] * input_count + self._unit_count
        self.parameters = rng.standard_normal(size, np.float32)
        self.weights, self.output_weights = self._split(self.parameters)
        self.weights /= np.sqrt(input_count)
        self.weights[self._unit_count :] = 0
        self.weights[self._unit_count :, -1] = intercept
        self.output_weights *= 0.1

        self.penalties = np.full(size, penalty, np.float32)
        linear_penalties = self._split(self.penalties)[0][self._unit_count :]
        linear_penalties[:-1] *= _SKIP_PENALTY
        linear_penalties[-1] *= _LINEAR_PENALTY
        linear_penalties[:, -1] = 0  # the intercepts

    def compute_gradient(self, inputs: np.ndarray, labels: Labels) -> np.ndarray:
        """Return the gradient of the sum of the models' mean log losses, without the penalty."""
        units = slice(self._unit_count)
        outputs = self.weights @ inputs.T
        activations = outputs[units].reshape(NETWORK_COUNT, UNIT_COUNT, -1)
        log_odds = outputs[self._unit_count :]
        is_active = activations > 0
        activations *= is_active
        log_odds[:-1] += (self.output_weights @ activations)[:, 0]

        # `outputs` is overwritten with the derivatives by each row, but for the output weights.
        inverse_odds = np.exp(-log_odds.clip(-30, 30))
        denominators = inverse_odds + labels.is_positive_unlabeled
        errors = 1 / (1 + labels.inverse_odds * denominators) - labels.is_positive
        log_odds[:] = errors * inverse_odds / (denominators * len(inputs))
        np.multiply(is_active, log_odds[:-1, None], out=activations)

        gradient = np.empty_like(self.parameters)
        by_weights, by_output_weights = self._split(gradient)
        np.matmul(outputs, inputs, out=by_weights)
        by_output_weights.flat = np.vecdot(by_weights[units], self.weights[units])
        by_weights[units] *= self.output_weights.reshape(-1, 1)
        return gradient

    def export(self, means: np.ndarray, whitening: np.ndarray) -> MLP:
        """Return the mixture of the models, with the whitening folded into its weights."""
        weights = self.weights[:, :-1] @ whitening
        weights = np.column_stack([weights, self.weights[:, -1] - weights @ means])
        network_share = (1 - LINEAR_SHARE) / NETWORK_COUNT
        output_weights = network_share * self.output_weights.ravel().astype(float)
        units = np.flatnonzero(abs(output_weights) > _MIN_OUTPUT_WEIGHT)
        skip_weights = network_share * weights[self._unit_count : -1].sum(axis=0)
        hidden_weights = np.vstack([weights[units], skip_weights])
        return MLP(hidden_weights, output_weights[units], LINEAR_SHARE * weights[-1], means)

    def _split(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the views of an array like `parameters`."""
        weights = values[: -self._unit_count].reshape(self._shape)
        return weights, values[-self._unit_count :].reshape(NETWORK_COUNT, 1, UNIT_COUNT)


def _run_adam(ensemble: Ensemble, inputs: np.ndarray, labels: Labels) -> None:
    """Train on consecutive batches with Adam (Kingma and Ba 2015), at a linearly falling rate."""
    batch_count = -(-len(inputs) // _BATCH_SIZE)
    batches = [
        (batch_inputs, Labels(*batch_labels))
        for batch_inputs, *batch_labels in zip(
            *(np.array_split(array, batch_count) for array in (inputs, *labels))
        )
    ]
    step_count = max(_EPOCH_COUNT * batch_count, _MIN_STEP_COUNT)
    step_count = min(step_count, thresholds.max_training_steps)
    parameters = ensemble.parameters
    first_moments = np.zeros_like(parameters)
    second_moments = np.zeros_like(parameters)
    for step in range(step_count):
        raise_if_cancelled()
        gradient = ensemble.compute_gradient(*batches[step % batch_count])
        gradient += ensemble.penalties * parameters
        first_moments += 0.1 * (gradient - first_moments)
        second_moments += 0.01 * (gradient * gradient - second_moments)
        rate = _LEARNING_RATE * (1 - step / step_count)
        parameters -= rate * first_moments / (np.sqrt(second_moments) + 1e-8)
        # A unit that is never active would decay into subnormal numbers, which are slow.
        parameters[abs(parameters) < 1e-8] = 0
