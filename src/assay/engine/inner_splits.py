"""Making an estimator's inner folds and validation rows follow the experiment's own split."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupKFold
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from assay.arrays import Array
from assay.engine.traits import learner_in
from assay.engine.units import Fold, Units
from assay.errors import Mistake

# These hand their parts every row, in order, so that positions still mean the same there.
_KEEP_ROWS = {"Pipeline", "ColumnTransformer", "FeatureUnion", "TransformedTargetRegressor"}
_KEEP_ROWS |= {"VotingClassifier", "VotingRegressor", "OneVsRestClassifier"}
_KEEP_ROWS |= {"SelectFromModel", "RFE"}
_ROWS_FOR_AUTO_STOPPING = 10_000  # HistGradientBoosting's own rule


class _Ungrouped(BaseEstimator):
    """While a stack is fitted: it hands its members' `groups` to its final estimator too."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def fit(self, X: Any, y: Array, **_: Any) -> Self:
        self.estimator.fit(X, y)
        return self


def take(inputs: Any, positions: Array) -> Any:
    if isinstance(inputs, pd.DataFrame):
        return inputs.take(positions).reset_index(drop=True)
    return inputs[positions]


def splits_inside(estimator: Any) -> bool:
    parts = _parts(estimator).values()
    return any(has_folds(part) or stopping_share(part, np.inf) for part in parts)


@contextmanager
def following(estimator: Any, y: Array, units: Units | None) -> Iterator[dict[str, Any]]:
    """Within this, every `cv` in the estimator keeps the units whole. Gives what `fit` needs."""
    if units is None or units.kind == "rows":
        yield {}
        return
    parts, metadata = _parts(estimator), {}
    changes: list[tuple[Any, str, Any]] = []
    for path, part in parts.items():
        if has_folds(part) and _sees_all_rows(path, parts):
            changes.append((part, "cv", folds_for(part, y, units)))
        elif has_folds(part) and _can_be_told(path, parts):
            changes.append((part, "cv", GroupKFold(_number_of_folds(part))))
            metadata["groups"] = units.blocks()
        elif getattr(part, "early_stopping", None) == "auto":
            changes.append((part, "early_stopping", False))
    for part in parts.values() if metadata else ():
        if hasattr(part, "final_estimator"):
            default = LogisticRegression() if is_classifier(part) else RidgeCV()
            final = default if part.final_estimator is None else part.final_estimator
            changes.append((part, "final_estimator", _Ungrouped(final)))
    written = [(part, option, getattr(part, option)) for part, option, _ in changes]
    for change in changes:
        setattr(*change)
    with config_context(enable_metadata_routing=bool(metadata)):
        yield metadata
    if changes:
        _forget_folds(estimator)
    for change in written:  # a later copy is fitted on other rows
        setattr(*change)


def fit(estimator: Any, inputs: Any, y: Array, units: Units | None) -> Any:
    """Fit an estimator, with validation rows and inner folds that keep the units whole."""
    learner = learner_in(estimator)
    if units is None or not (share := share_held_out(estimator, y, units)):
        with following(estimator, y, units) as metadata:
            return estimator.fit(inputs, y, **metadata)
    if learner is estimator:
        fold = _without_lone_categories(inputs, _validation(estimator, y, units, share))
        return _stopped_early(estimator, inputs, y, fold)
    from sklearn.dummy import DummyRegressor

    estimator.set_params(regressor=DummyRegressor()).fit(inputs, y).set_params(regressor=learner)
    transformed = estimator.transformer_.transform(y[:, None]).ravel()
    estimator.regressor_ = fit(clone(learner), inputs, transformed, units)
    return estimator


def share_held_out(estimator: Any, y: Array, units: Units | None) -> float:
    """Of the rows, by `fit` for early stopping; 0 where the estimator can be left to itself."""
    return stopping_share(learner_in(estimator), len(y)) if units and units.kind != "rows" else 0


def refuse_what_cannot_follow(estimator: Any, how: str) -> None:
    parts = _parts(estimator)
    for path, part in parts.items():
        if has_folds(part) and not (_sees_all_rows(path, parts) or _can_be_told(path, parts)):
            does, fix = "make its folds", "Use it on its own"
        elif path and getattr(part, "probability", None) is True:
            does, fix = "calibrate", "Wrap it in CalibratedClassifierCV instead of `probability`"
        elif part is not learner_in(estimator) and stopping_share(part, 0):
            does, fix = "stop early", "Turn its early stopping off, or use it on its own"
        else:
            continue
        raise Mistake(
            f"Inside {type(estimator).__name__}, {type(part).__name__} would {does} on rows drawn "
            f"at random, but the rows are split by {how}. {fix}."
        )


def with_open_folds(estimator: Any) -> Any:
    """An SVM's `probability` hides its folds; scikit-learn's own successor to it takes a `cv`."""
    if getattr(estimator, "probability", None) is not True:
        return estimator
    from sklearn.calibration import CalibratedClassifierCV

    bare = clone(estimator).set_params(probability=type(estimator)().probability)
    return CalibratedClassifierCV(bare, ensemble=False)


def _parts(estimator: Any) -> dict[tuple[str, ...], Any]:
    inside = estimator.get_params(deep=True).items()
    found = {tuple(key.split("__")): one for key, one in inside if isinstance(one, BaseEstimator)}
    return {(): estimator} | found


def has_folds(part: Any) -> bool:
    return getattr(part, "cv", "prefit") != "prefit"


def _sees_all_rows(path: tuple[str, ...], parts: dict[tuple[str, ...], Any]) -> bool:
    return all(
        type(parts[path[:depth]]).__name__ in _KEEP_ROWS or name == "final_estimator"
        for depth, name in enumerate(path)
    )


def _can_be_told(path: tuple[str, ...], parts: dict[tuple[str, ...], Any]) -> bool:
    """Whether scikit-learn's metadata routing takes `groups` to this part's folds."""
    outer = [type(parts[path[:depth]]) for depth in range(len(path))]
    routes = all(one.__module__.startswith("sklearn.") for one in outer)
    routes &= not any(one.__name__.startswith("AdaBoost") for one in outer)
    return routes and not hasattr(parts[path], "final_estimator")


def _number_of_folds(part: Any) -> int:
    return part.cv if isinstance(part.cv, int) else getattr(part.cv, "n_splits", 5)


def folds_for(part: Any, y: Array, units: Units) -> list[tuple[Array, Array]]:
    if units.size < 3:
        raise Mistake(
            f"{type(part).__name__} makes folds of its own, and {units.size} values of the "
            "split's column are too few for them."
        )
    k = min(_number_of_folds(part), units.size - 1)
    # Others need a prediction for every row, which the earliest rows could not have.
    only_chooses = any(hasattr(part, name) for name in ("scoring", "settled", "fit_intercept"))
    if units.kind == "time" and only_chooses:
        folds = units.forward(k)
    else:
        folds = units.k_fold(k, None if y.dtype.kind == "f" else y)
    return [(fold.train, fold.test) for fold in folds]


def _forget_folds(held: Any) -> None:
    """Fitted copies of the parts would carry the position of every row into the saved model."""
    if isinstance(held, BaseEstimator):
        if isinstance(cv := getattr(held, "cv", None), list | GroupKFold):
            held.cv = len(cv) if isinstance(cv, list) else cv.n_splits
        if isinstance(getattr(held, "final_estimator_", None), _Ungrouped):
            held.final_estimator_ = held.final_estimator_.estimator
            held.final_estimator = clone(held.final_estimator_)
        vars(held).pop("_metadata_request", None)  # routing leaves it, and it cannot be saved
        held = list(vars(held).values())
    if isinstance(held, list | tuple):
        for item in held:
            _forget_folds(item)
    elif hasattr(held, "calibrators"):
        _forget_folds(held.estimator)


def stopping_share(estimator: Any, rows: float) -> float:
    """The share of these rows that it would hold out to decide when to stop."""
    options = estimator.get_params(deep=False)
    stops = options.get("early_stopping", options.get("n_iter_no_change", True))
    if not stops or (stops == "auto" and rows <= _ROWS_FOR_AUTO_STOPPING):
        return 0
    share = options.get("validation_fraction") or 0
    if not share and hasattr(estimator, "fit") and has_fit_parameter(estimator, "X_val"):
        share = options.get("validation") or 0
    return share / rows if share >= 1 and 0 < rows < np.inf else share


def _validation(estimator: Any, y: Array, units: Units, share: float) -> Fold:
    if units.size < 2:
        raise Mistake(f"{type(estimator).__name__} has no group or time left to stop early on.")
    train, test = units.held_out(share)
    if is_classifier(estimator):  # a class must be learned, even if that leaves it unwatched
        unseen = ~np.isin(y[test], np.unique(y[train]))
        train, test = np.sort(np.r_[train, test[unseen]]), test[~unseen]
    return Fold(train, test)


def _without_lone_categories(inputs: Any, fold: Fold) -> Fold:
    """With one category beside gaps, HistGradientBoosting mispredicts. Another's row mends it."""
    train, test = fold
    if isinstance(inputs, pd.DataFrame):
        for _, column in inputs.select_dtypes("category").items():
            if len(seen := column.iloc[train].dropna().unique()) == 1 and column.hasnans:
                held = column.iloc[test]
                moved = np.flatnonzero(held.notna() & ~held.isin(seen))[:1]
                train, test = np.sort(np.r_[train, test[moved]]), np.delete(test, moved)
    return Fold(train, test)


def _stopped_early(estimator: Any, inputs: Any, y: Array, fold: Fold) -> Any:
    train, held = ((take(inputs, side), y[side]) for side in fold)
    written = estimator.get_params(deep=False)
    if has_fit_parameter(estimator, "X_val"):
        if "early_stopping" in written:
            estimator.set_params(early_stopping=True)
        estimator.fit(*train, X_val=held[0], y_val=held[1])
    else:
        best, most, waited = estimator, -np.inf, 0
        for rounds in _grown(estimator, *train):
            score = estimator.score(*held)
            waited = 0 if score > most + written["tol"] or not written["tol"] else waited + rounds
            if score > most:
                best, most = deepcopy(estimator), score
            if waited >= written["n_iter_no_change"]:
                break
        estimator = best
    return estimator.set_params(**written)


def _grown(estimator: Any, inputs: Any, y: Array) -> Iterator[int]:
    """Train an estimator that takes no validation rows bit by bit; gives each bit's rounds."""
    if hasattr(estimator, "n_estimators"):
        step, most = estimator.n_iter_no_change, estimator.n_estimators
        estimator.set_params(n_iter_no_change=None, warm_start=True)
        for done in range(0, most, step):
            estimator.set_params(n_estimators=min(done + step, most)).fit(inputs, y)
            yield step
        return
    classes = {"classes": np.unique(y)} if is_classifier(estimator) else {}
    estimator.set_params(early_stopping=False)
    if getattr(estimator, "class_weight", None) == "balanced":  # which `partial_fit` refuses
        sizes = pd.Series(y).value_counts()
        estimator.set_params(class_weight=(sizes.mean() / sizes).to_dict())
    for _ in range(estimator.max_iter):
        estimator.partial_fit(inputs, y, **classes)
        yield 1
