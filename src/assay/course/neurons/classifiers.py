"""Winnow, and the MAP, Gibbs and Bayes-optimal classifiers, as scikit-learn estimators."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

from assay._compat import Interval, StrOptions
from assay.arrays import Array
from assay.course.neurons.base import BinaryClassifier, ProbabilisticClassifier
from assay.course.neurons.learning_rules import posterior_of_lines, winnow


@dataclass(repr=False, eq=False)
class Winnow(BinaryClassifier):
    """Littlestone's learner, whose mistakes grow only with the logarithm of the number of columns.

    It predicts the second class when the weights of the columns that are on reach the number of
    columns. A false negative multiplies those weights by `factor`; a false positive divides them.

    Args:
        factor: How much a mistake changes a weight.
        epochs: The largest number of passes over the rows; it stops after one without a mistake.
        binarize: A value above this is on.
        negations: Add each column's opposite, so that being off can be evidence too.
    """

    factor: float = 2
    epochs: int = 20
    binarize: float = 0
    negations: bool = False

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "factor": [Interval(Real, 1, None, closed="neither")],
        "epochs": [Interval(Integral, 1, None, closed="left")],
        "binarize": [Real],
        "negations": ["boolean"],
    }

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        self.weights_, self.mistakes_ = winnow(self._binary(X), y, self.factor, self.epochs)
        return self

    def _output(self, X: Array) -> Array:
        return self._binary(X) @ self.weights_ >= len(self.weights_)

    def _binary(self, X: Array) -> Array:
        is_on = np.greater(X, self.binarize)
        return np.hstack([is_on, ~is_on]) if self.negations else is_on


@dataclass(repr=False, eq=False)
class BayesianLines(ProbabilisticClassifier):
    """Bayes' rule over a finite set of hypotheses: straight boundaries, drawn at random.

    The prior is uniform, and each row that a hypothesis gets wrong lowers its posterior. The set
    only covers the possible boundaries well for a few columns.

    Args:
        rule: `map` uses the most probable hypothesis, `gibbs` one drawn from the posterior, and
            `optimal` lets all vote, each weighted by its posterior.
        hypotheses: How many boundaries there are.
        noise: The probability that a row's class is wrong.
    """

    rule: str = "optimal"
    hypotheses: int = 2000
    noise: float = 0.1
    random_state: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "rule": [StrOptions({"optimal", "map", "gibbs"})],
        "hypotheses": [Interval(Integral, 1, 100_000, closed="both")],
        "noise": [Interval(Real, 0, 0.5, closed="neither")],
    }

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._training_rows(X, y)
        random = np.random.default_rng(self.random_state)
        std = X.std(axis=0)
        directions = random.normal(size=(self.hypotheses, X.shape[1]))
        self.normals_ = directions / np.where(std, std, 1)
        self.offsets_ = self.normals_ @ X.mean(axis=0) + random.normal(size=self.hypotheses)
        self.posterior_ = posterior_of_lines(X, y, self.normals_, self.offsets_, self.noise)
        self.votes_ = self.posterior_
        if self.rule != "optimal":
            drawn = random.choice(self.hypotheses, p=self.posterior_)
            chosen = self.posterior_.argmax() if self.rule == "map" else drawn
            self.votes_ = np.arange(self.hypotheses) == chosen
        return self

    def _output(self, X: Array) -> Array:
        votes = [(self.normals_ @ inputs > self.offsets_) @ self.votes_ for inputs in X]
        return self.noise + (1 - 2 * self.noise) * np.array(votes)
