"""Winnow, and the three ways to classify with a posterior over hypotheses."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils import gen_batches
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from assay.methods.two_classes import BaseTwoClasses

Array = NDArray[Any]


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
