"""The blend: a weighted average of a few different models, which takes a table as it is.

`assay export` prints the blend into scripts, so its files import nothing else from assay.
"""

import threading
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy import optimize, special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from assay.containers import unique
from assay.starter.blend_columns import BlendColumns, Features
from assay.starter.blend_members import MEMBERS, MOST_ROWS, PENALTIES, BlendMember

ENOUGH_VALIDATED = 1500  # rows; no further fold is fitted after so many
MOST_ROUNDS = 1000


@dataclass(repr=False, eq=False)
class _Blend(BaseEstimator):
    members: Any = None
    cv: Any = 5
    chosen: Any = None
    random_state: Any = None

    def problems(self, shape: Any = None) -> list[tuple[tuple[str, ...], str]]:
        """What is wrong with the options, each with the option's name."""
        known = [*MEMBERS, *([] if is_classifier(self) else [f"log_{name}" for name in MEMBERS])]
        return [
            ((option,), f"{option} should name some of {', '.join(known)}.")
            for option, kind in (("members", list), ("chosen", dict))
            if (given := getattr(self, option)) is not None
            if not (isinstance(given, kind) and given and all(name in known for name in given))
        ]

    def _fit(self, X: Any, y: Any, n_classes: int, names: list[str], sample_weight: Any) -> Self:
        for _, problem in self.problems():
            raise ValueError(problem)
        validate_data(self, X, skip_check_array=True)
        table = pd.DataFrame(X)
        sample_weight = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        sample_weight = sample_weight / sample_weight.mean()  # which the penalties assume
        self.columns_ = BlendColumns().fit(table)
        features = self.columns_.transform(table)
        if not self.members and not self.columns_.numeric_:
            names = [name for name in names if not name.endswith("splines")]
        self.chosen_ = self.chosen or self._tune(features, y, sample_weight, n_classes, names)
        # On many rows the members take turns with all cores. LightGBM keeps one count of threads
        # for the whole process, so that is only for a fit with no other beside it.
        in_turn = len(y) > MOST_ROWS and threading.current_thread() is threading.main_thread()
        threads = effective_n_jobs(None) if in_turn else 1
        self.members_ = Parallel(1 if in_turn else None, prefer="threads")(
            delayed(BlendMember(name, n_classes, setting, self.random_state).fit)(
                self.columns_, features, y, sample_weight, threads=threads
            )
            for name, (_, setting) in self.chosen_.items()
        )
        return self

    def _folds(self, y: Any, n_classes: int) -> list[Any]:
        """The last few folds, whose test sets hold enough rows. In time, those matter most."""
        cv = self.cv
        if isinstance(cv, int):
            splitter = StratifiedKFold if n_classes and np.bincount(y).min() >= cv else KFold
            cv = splitter(cv, shuffle=True, random_state=self.random_state)
        folds = list(check_cv(cv).split(y, y))[::-1]
        n_validated = np.cumsum([len(test) for _, test in folds])
        return folds[: np.searchsorted(n_validated, ENOUGH_VALIDATED) + 1]

    def _tune(
        self, features: Features, y: Any, sample_weight: Any, n_classes: int, names: list[str]
    ) -> dict[str, Any]:
        """Each member's [weight, setting], chosen by cross-validation."""
        folds = self._folds(y, n_classes)
        validated = np.concatenate([test for _, test in folds])
        y_true = y[validated]
        row_weights = sample_weight[validated]

        def validate(name: str, setting: float, train: Any, test: Any) -> tuple[Any, float]:
            member = BlendMember(name, n_classes, setting, self.random_state)
            held_out = features.take(test)
            validation = held_out, y[test], sample_weight[test]
            member.fit(
                self.columns_, features.take(train), y[train], sample_weight[train], validation
            )
            return member.predict(self.columns_, held_out), member.setting_

        candidates = [
            (name, setting)
            for name in names
            for setting in PENALTIES.get(name.removeprefix("log_"), [MOST_ROUNDS])
        ]
        jobs = (delayed(validate)(*candidate, *fold) for candidate in candidates for fold in folds)
        results = iter(Parallel(prefer="threads")(jobs))
        self.n_validated_ = len(y_true)
        self.losses_: dict[str, float] = {}
        predictions = {}
        settings = {}
        for name, setting in candidates:
            by_fold, rounds = zip(*islice(results, len(folds)), strict=True)
            y_pred = np.concatenate(by_fold)
            loss, _ = loss_and_gradient(y_true, y_pred, row_weights)
            if name not in predictions or loss < self.losses_[name]:
                self.losses_[name] = loss
                predictions[name] = y_pred
                # The whole training set takes more rounds than a fold's.
                settings[name] = int(1.4 * np.mean(rounds)) + 1 if "boost" in name else setting
        weights = best_weights(y_true, predictions, row_weights)
        useful = {name: predictions[name] for name in weights if weights[name] > 0.03}
        weights = best_weights(y_true, useful or predictions, row_weights)
        kept = [name for name in names if name in weights or name == "linear"]  # the baseline
        return {name: [weights.get(name, 0.0), settings[name]] for name in kept}

    def with_tuned_settings(self) -> Self:
        """An unfitted copy that keeps the weights and settings, and so needs no folds."""
        return clone(self).set_params(chosen=self.chosen_)

    def _blended(self, X: Any) -> Any:
        """The weighted sum of the members' numbers or log probabilities."""
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        table = pd.DataFrame(X)
        sums = []
        for batch in gen_batches(len(table), MOST_ROWS):
            features = self.columns_.transform(table.iloc[batch])
            weighted = (
                weight * member.predict(self.columns_, features)
                for member in self.members_
                if (weight := self.chosen_[member.name][0])
            )
            sums.append(sum(weighted))
        return np.concatenate(sums)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def loss_and_gradient(y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[float, Any]:
    """The mean squared error of numbers, or the log loss of logits, and its gradient in y_pred."""
    shares = sample_weight / sample_weight.sum()
    if y_pred.ndim == 1:
        errors = y_pred - y_true
        return float(np.sum(shares * errors**2)), 2 * shares * errors
    log_probabilities = special.log_softmax(y_pred, axis=1)
    is_true = np.eye(y_pred.shape[1], dtype=bool)[y_true]
    gradient = shares[:, None] * (np.exp(log_probabilities) - is_true)
    return float(-np.sum(shares * log_probabilities[is_true])), gradient


def best_weights(y_true: Any, predictions: dict[str, Any], sample_weight: Any) -> dict[str, float]:
    """The weights with the least loss, shrunk towards equal ones where there are few rows.

    For numbers they add up to 1. For classes their sum is free, which calibrates the blend.
    """
    stacked = np.array([*predictions.values()])
    n_members = len(predictions)
    constraints = []
    if stacked.ndim == 2:  # as errors, so that a target far from zero does not drown the gradient
        stacked = stacked - y_true
        y_true = np.zeros(len(y_true))
        constraints = [optimize.LinearConstraint(np.ones(n_members), 1, 1)]
    equal = np.full(n_members, 1 / n_members)
    penalty = 50 / len(y_true)

    def objective(weights: Any) -> tuple[float, Any]:
        loss, gradient = loss_and_gradient(y_true, np.tensordot(weights, stacked, 1), sample_weight)
        loss = loss + 1e-100
        offsets = weights - equal
        by_member = stacked.reshape(n_members, -1) @ gradient.ravel()
        return np.log(loss) + penalty * offsets @ offsets, by_member / loss + 2 * penalty * offsets

    bounds = [(0, 2)] * n_members
    found = optimize.minimize(
        objective, equal, jac=True, method="SLSQP", bounds=bounds, constraints=constraints
    )
    return dict(zip(predictions, found.x.tolist(), strict=True))


class BlendClassifier(ClassifierMixin, _Blend):
    """Boosted trees, extra trees and linear models, weighted by cross-validation.

    Args:
        members: The names of the models to try; by default all.
        cv: The folds on which weights, rounds and penalties are chosen.
        chosen: `[weight, setting]` by member, to fit just those without any folds.
    """

    scoring = "neg_log_loss"  # what its folds choose by

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("It needs at least two classes, and the rows hold one class.")
        return self._fit(X, codes, len(self.classes_), self.members or list(MEMBERS), sample_weight)

    def predict_proba(self, X: Any) -> Any:
        return special.softmax(self._blended(X), axis=1)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@dataclass(repr=False, eq=False)
class BlendRegressor(RegressorMixin, _Blend):
    """As BlendClassifier. With `try_log`, three more members learn the target's logarithm.

    Their predictions are turned back, and weighted by their errors in the target's own units.
    """

    try_log: bool = False
    scoring = "neg_mean_squared_error"  # what its folds choose by

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = np.asarray(y, float)
        names = list(self.members or MEMBERS)
        if self.try_log:
            logged = [f"log_{name}" for name in ("guided_boosting", *PENALTIES) if name in names]
            names = unique([*names, *logged])
        if y.min() < 0 and (self.try_log or any("log_" in one for one in self.chosen or names)):
            raise ValueError(f"The target goes down to {y.min():g}, which has no log.")
        return self._fit(X, y, 0, names, sample_weight)

    def predict(self, X: Any) -> Any:
        return self._blended(X).clip(0 if self.try_log else -np.inf)
