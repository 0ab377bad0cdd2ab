"""Fitting an estimator so that its inner folds and its validation set follow the split.

This is only for rows with groups, times or duplicates: any split suits independent rows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, TimeSeriesSplit
from sklearn.utils import get_tags

from assay.arrays import Array
from assay.engine.departures import record
from assay.errors import Mistake
from assay.models.early_stopping import (
    fit_with_validation,
    validation_fold,
    without_lone_categories,
)
from assay.models.groups import Groups
from assay.models.inner_splits import (
    can_be_given_groups,
    has_folds,
    parts_by_path,
    sees_all_rows,
    stopping_share,
)
from assay.models.sample_weights import as_argument
from assay.models.traits import learner_in

_LEAK_AND_VALIDATION_ROWS = {
    "group": (
        "put rows of one group in both the training and the validation set",
        "drawn by group",
    ),
    "time": ("train on later rows and validate on earlier ones", "the latest"),
    "copies": (
        "put duplicates in both the training and the validation set",
        "each drawn with its duplicates",
    ),
}


class _Ungrouped(BaseEstimator):
    """While a stack is fitted: it hands its members' `groups` to its final estimator too."""

    def __init__(self, estimator: Any, written: Any) -> None:
        self.estimator = estimator
        self.written = written  # the stack's `final_estimator`, which may be None

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def fit(self, X: Any, y: Array, **_: Any) -> Self:
        self.estimator.fit(X, y)
        return self


def record_departures(estimator: Any, y: Array, groups: Groups) -> None:
    """Record what `fit` and `following` change in this estimator."""
    leak, which = _LEAK_AND_VALIDATION_ROWS[groups.kind]
    reason = f"A random split would {leak}. That is leakage."
    learner = learner_in(estimator)
    if share := stopping_share(learner, len(y)):
        used = f"about {share:.0%} of the rows, {which}"
        record(learner, "validation set", used, "drawn at random", reason)
        return
    for part, option, value in _changes(estimator, y, groups):
        used = _splitter(part, len(value), y, groups) if isinstance(value, list) else value
        record(part, option, str(used), repr(getattr(part, option)), reason)


def _changes(estimator: Any, y: Array, groups: Groups) -> Iterator[tuple[Any, str, Any]]:
    """Each part that would split at random, with the parameter and the value that prevent it."""
    parts = parts_by_path(estimator)
    for path, part in parts.items():
        if has_folds(part) and sees_all_rows(path, parts):
            yield part, "cv", folds_for(part, y, groups)
        elif has_folds(part) and can_be_given_groups(path, parts):
            yield part, "cv", GroupKFold(_number_of_folds(part))
        elif part is not learner_in(estimator) and getattr(part, "early_stopping", 0) == "auto":
            yield part, "early_stopping", False


@contextmanager
def following(estimator: Any, y: Array, groups: Groups) -> Iterator[dict[str, Any]]:
    """Within this, every `cv` in the estimator keeps each group whole. Gives what `fit` needs."""
    changes = list(_changes(estimator, y, groups))
    is_routed = any(isinstance(value, GroupKFold) for _, _, value in changes)
    for part in parts_by_path(estimator).values() if is_routed else ():
        if hasattr(part, "final_estimator"):
            default = LogisticRegression() if is_classifier(part) else RidgeCV()
            final = default if part.final_estimator is None else part.final_estimator
            changes.append((part, "final_estimator", _Ungrouped(final, part.final_estimator)))
    for change in changes:
        setattr(*change)
    with config_context(enable_metadata_routing=is_routed):
        yield {"groups": groups.blocks()} if is_routed else {}
    if changes:
        _name_splitters(estimator, y, groups)


def fit(estimator: Any, inputs: Any, y: Array, groups: Groups, sample_weight: Any) -> Any:
    """Fit an estimator, with validation rows and inner folds that keep each group whole."""
    learner = learner_in(estimator)
    sample_weight = sample_weight * np.ones(len(y))
    if not (share := stopping_share(learner, len(y))):
        with following(estimator, y, groups) as metadata:
            return estimator.fit(inputs, y, **metadata, **as_argument(sample_weight))
    if learner is estimator:
        fold = without_lone_categories(inputs, validation_fold(estimator, y, groups, share))
        return fit_with_validation(estimator, inputs, y, sample_weight, fold)
    from sklearn.dummy import DummyRegressor

    estimator.set_params(regressor=DummyRegressor()).fit(inputs, y).set_params(regressor=learner)
    transformed = estimator.transformer_.transform(y[:, None]).ravel()
    estimator.regressor_ = fit(clone(learner), inputs, transformed, groups, sample_weight)
    return estimator


def _number_of_folds(part: Any) -> int:
    return part.cv if isinstance(part.cv, int) else getattr(part.cv, "n_splits", 5)


def folds_for(part: Any, y: Array, groups: Groups) -> list[tuple[Array, ...]]:
    if groups.size < 3:
        raise Mistake(
            f"{type(part).__name__} makes folds of its own, and {groups.size} values of the "
            "split's column are too few for them."
        )
    k = min(_number_of_folds(part), groups.size - 1)
    if _goes_forward(part, groups):
        folds = groups.forward(k)
    else:
        folds = groups.k_fold(k, None if y.dtype.kind == "f" else y)
    return list(map(tuple, folds))


def _goes_forward(part: Any, groups: Groups) -> bool:
    """Folds that do more than choose must predict every row, which the earliest could not have."""
    only_chooses = hasattr(part, "scoring") or hasattr(part, "fit_intercept")
    return groups.kind == "time" and only_chooses


def _splitter(part: Any, k: int, y: Array, groups: Groups) -> Any:
    """scikit-learn's name for the folds that `folds_for` makes."""
    if groups.kind == "time":
        return TimeSeriesSplit(k) if _goes_forward(part, groups) else KFold(k)
    by_group = GroupKFold if y.dtype.kind == "f" else StratifiedGroupKFold
    return by_group(k, shuffle=True, random_state=groups.seed)


def _name_splitters(held: Any, y: Array, groups: Groups) -> None:
    """So that the saved model says how it was trained, without the position of every row."""
    if isinstance(held, BaseEstimator):
        if isinstance(getattr(held, "cv", None), list):
            held.cv = _splitter(held, len(held.cv), y, groups)
        for name, value in vars(held).items():
            if isinstance(value, _Ungrouped):
                setattr(held, name, value.estimator if name.endswith("_") else value.written)
        vars(held).pop("_metadata_request", None)  # routing leaves it, and it cannot be saved
        held = list(vars(held).values())
    if isinstance(held, list | tuple):
        for item in held:
            _name_splitters(item, y, groups)
    elif hasattr(held, "calibrators"):
        _name_splitters(held.estimator, y, groups)
