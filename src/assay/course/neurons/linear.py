"""The textbook's linear learners: the perceptron rule, gradient descent, Winnow and Bayes."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval, StrOptions
from assay.arrays import Array
from assay.course.neurons.activations import fires
from assay.course.neurons.base import (
    EPOCHS,
    RATE,
    BaseLearner,
    BaseTwoClasses,
    given_weights,
    with_ones,
)


class PerceptronRule(BaseTwoClasses, BaseLearner):
    """One neuron that fires for the second class, and moves its weights after each wrong row.

    It goes through the rows in order, and stops after an epoch without a mistake.

    Args:
        rate: How far a mistake moves each weight, times its input.
        epochs: The most passes over the rows.
        threshold: The neuron fires when its sum reaches this.
        bias: Whether it also learns a weight for a constant input of 1.
        weights: One for each input, to start from; by default zeros.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [RATE],
        "epochs": [EPOCHS],
        "threshold": [Interval(Real, None, None, closed="neither")],
        "bias": ["boolean"],
        "weights": ["array-like", None],
    }

    def __init__(
        self,
        rate: float = 0.1,
        epochs: int = 20,
        threshold: float = 0.0,
        bias: bool = True,
        weights: Any = None,
    ) -> None:
        self.rate, self.epochs, self.threshold = rate, epochs, threshold
        self.bias, self.weights = bias, weights

    def starting_weights(self, inputs: int) -> Array:
        weights = np.zeros(inputs) if self.weights is None else self.weights
        return np.append(
            given_weights(weights, (inputs,), "weights", "one an input"), [0] if self.bias else []
        )

    def fit(self, X: Any, y: Any) -> Self:
        X, wanted = self._examples(X, y)
        history, mistakes = [self._start(X.shape[1])], 0
        for visit, (error, weights) in enumerate(self.visits(X, wanted), 1):
            mistakes += abs(error)
            if visit % len(X) == 0:
                history.append(weights)
                if not mistakes:
                    break
                mistakes = 0
        self.history_ = np.array(history)
        self.errors_ = np.array([(self.outputs(X, one) != wanted).sum() for one in history])
        return self

    def visits(self, X: Array, wanted: Array) -> Iterator[tuple[int, Array]]:
        """For each row of each epoch, its error (wanted less output) and the weights after it."""
        start = weights = self.starting_weights(X.shape[1])
        rows = with_ones(X) if self.bias else X
        moves = np.zeros_like(start)  # summed apart from the rate, so that no rounding builds up
        for _ in range(self.epochs):
            for row, answer in zip(rows, wanted.tolist(), strict=True):
                if error := answer - int(fires(row, weights, 0, self.threshold)):
                    moves += error * row
                    weights = start + self.rate * moves
                yield error, weights

    def sums(self, X: Array, weights: Array) -> Array:
        return (with_ones(X) if self.bias else X) @ weights

    def outputs(self, X: Array, weights: Array) -> Array:
        return fires(with_ones(X) if self.bias else X, weights, 0, self.threshold).astype(int)

    def predict(self, X: Any) -> Array:
        fired = self.outputs(self._rows(X), self.history_[-1])
        return self.classes_[fired]


class DivergenceError(ValueError):
    """The rate is too high. `errors` holds the cost as it grew."""

    errors: Array


class GradientDescentRegressor(RegressorMixin, BaseLearner):
    """A linear model that walks down its mean squared error from zero, on all rows at once.

    Args:
        rate: The learning rate; `auto` is half the rate at which the walk would diverge.
        epochs: The number of iterations.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rate": [RATE, StrOptions({"auto"})],
        "epochs": [EPOCHS],
    }

    def __init__(self, rate: Any = "auto", epochs: int = 1000) -> None:
        self.rate, self.epochs = rate, epochs

    def starting_weights(self, inputs: int) -> Array:
        return np.zeros(inputs + 1)

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        rows, weights, history, errors = with_ones(X), self._start(X.shape[1]), [], []
        # The cost is a bowl, so its steepest curvature settles which rates overshoot for ever.
        self.rate_limit_ = len(X) / np.linalg.norm(rows, 2) ** 2
        self.rate_ = self.rate_limit_ / 2 if self.rate == "auto" else self.rate
        for _ in range(self.epochs + 1):
            misses = y - rows @ weights
            history.append(weights)
            errors.append(misses @ misses / len(X))
            if errors[-1] > 1e6 * errors[0]:
                break
            weights = weights + self.rate_ * 2 / len(X) * (misses @ rows)
        if self.rate_ >= self.rate_limit_:
            diverged = DivergenceError(
                f"it diverges at rate {self.rate_:g}, where each step overshoots. On these rows "
                f"the rate must be below {self.rate_limit_:.4g}: lower it, or add `scale`."
            )
            diverged.errors = np.array(errors)
            raise diverged
        self.history_, self.errors_ = np.array(history), np.array(errors)
        self.coef_, self.intercept_ = history[-1][:-1], history[-1][-1]
        return self

    def predict(self, X: Any) -> Array:
        return self._rows(X) @ self.coef_ + self.intercept_


class _TwoClassRule(BaseTwoClasses):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)


class Winnow(_TwoClassRule):
    """Littlestone's learner, whose mistakes grow only with the logarithm of the columns.

    It says the second class when the weights of the columns that are on reach the number of
    columns. A miss multiplies those weights by `factor`, and a false alarm divides them.

    Args:
        factor: How much a mistake changes a weight.
        epochs: The most passes over the rows; it stops after one without a mistake.
        binarize: A value above this is on.
        negations: Add each column's opposite, so that being off can be evidence too.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "factor": [Interval(Real, 1, None, closed="neither")],
        "epochs": [Interval(Integral, 1, None, closed="left")],
        "binarize": [Real],
        "negations": ["boolean"],
    }

    def __init__(
        self, factor: float = 2, epochs: int = 20, binarize: float = 0, negations: bool = False
    ) -> None:
        self.factor = factor
        self.epochs = epochs
        self.binarize = binarize
        self.negations = negations

    def fit(self, X: Any, y: Any) -> Self:
        X, wanted = self._examples(X, y)
        switches = self._switches(X)
        weights, mistakes = np.ones(switches.shape[1]), list[int]()
        while len(mistakes) < self.epochs and 0 not in mistakes:
            mistakes.append(0)
            for on, should_fire in zip(switches, wanted, strict=True):
                if (weights @ on >= len(weights)) != should_fire:
                    weights[on] *= self.factor if should_fire else 1 / self.factor
                    mistakes[-1] += 1
        self.weights_, self.mistakes_ = weights, np.array(mistakes)
        return self

    def predict(self, X: Any) -> Array:
        fires = self._switches(self._rows(X)) @ self.weights_ >= len(self.weights_)
        return self.classes_[fires.astype(int)]

    def _switches(self, X: Array) -> Array:
        on = np.greater(X, self.binarize)
        return np.hstack([on, ~on]) if self.negations else on


class BayesianLines(_TwoClassRule):
    """Bayes' rule over a finite set of hypotheses: straight boundaries, drawn at random.

    All are equally likely at first, and each row that one gets wrong counts against it. The set
    only covers the possible boundaries well for a few columns.

    Args:
        rule: `map` trusts the likeliest hypothesis, `gibbs` one drawn from the posterior, and
            `optimal` lets all vote, each weighted by its posterior.
        hypotheses: How many boundaries there are.
        noise: The chance that a row's class is wrong.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rule": [StrOptions({"optimal", "map", "gibbs"})],
        "hypotheses": [Interval(Integral, 1, 100_000, closed="both")],
        "noise": [Interval(Real, 0, 0.5, closed="neither")],
    }

    def __init__(
        self,
        rule: str = "optimal",
        hypotheses: int = 2000,
        noise: float = 0.1,
        random_state: int | None = None,
    ) -> None:
        self.rule = rule
        self.hypotheses = hypotheses
        self.noise = noise
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, wanted = self._examples(X, y)
        random, spread = np.random.default_rng(self.random_state), X.std(axis=0)
        directions = random.normal(size=(self.hypotheses, X.shape[1]))
        self.normals_ = directions / np.where(spread > 0, spread, 1)
        self.offsets_ = self.normals_ @ X.mean(axis=0) + random.normal(size=self.hypotheses)
        wrong = sum((says != wanted[rows, None]).sum(axis=0) for rows, says in self._verdicts(X))
        self.posterior_ = self.votes_ = softmax(wrong * np.log(self.noise / (1 - self.noise)))
        if self.rule != "optimal":
            drawn = random.choice(self.hypotheses, p=self.posterior_)
            trusted = self.posterior_.argmax() if self.rule == "map" else drawn
            self.votes_ = (np.arange(self.hypotheses) == trusted).astype(float)
        return self

    def predict_proba(self, X: Any) -> Array:
        vote = np.concatenate([says @ self.votes_ for _, says in self._verdicts(self._rows(X))])
        second = self.noise + (1 - 2 * self.noise) * vote
        return np.column_stack([1 - second, second])

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _verdicts(self, X: Array) -> Iterator[tuple[slice, Array]]:
        """For a few rows at a time, whether each hypothesis says the second class."""
        for rows in gen_batches(len(X), 1 + 1_000_000 // self.hypotheses):
            yield rows, X[rows] @ self.normals_.T > self.offsets_
