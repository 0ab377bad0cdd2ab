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
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, TimeSeriesSplit
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from assay.arrays import Array
from assay.engine.departures import Departure, record
from assay.errors import Mistake
from assay.models.groups import Fold, Groups
from assay.models.traits import learner_in

# These hand their parts every row, in order, so that positions still mean the same there.
_KEEP_ROWS = {"Pipeline", "ColumnTransformer", "FeatureUnion", "TransformedTargetRegressor"}
_KEEP_ROWS |= {"VotingClassifier", "VotingRegressor", "OneVsRestClassifier"}
_KEEP_ROWS |= {"SelectFromModel", "RFE"}
_ROWS_FOR_AUTO_STOPPING = 10_000  # HistGradientBoosting's own rule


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


def take(inputs: Any, positions: Array) -> Any:
    if isinstance(inputs, pd.DataFrame):
        return inputs.take(positions).reset_index(drop=True)
    return inputs[positions]


def splits_inside(estimator: Any) -> bool:
    parts = _parts(estimator).values()
    return any(has_folds(part) or stopping_share(part, np.inf) for part in parts)


def departures_for(estimator: Any, y: Array, groups: Groups | None) -> Iterator[Departure]:
    """What `fit` and `following` change in this estimator."""
    if groups is None or groups.kind == "rows":
        return
    kept = {"group": "the rows of a group", "time": "the rows of a period", "copies": "duplicates"}
    reason = f"Splitting at random would separate {kept[groups.kind]}, which is leakage."
    learner = learner_in(estimator)
    if share := share_held_out(estimator, y, groups):
        which = "the latest" if groups.kind == "time" else "drawn by group"
        used = f"about {share:.0%} of the rows, {which}"
        yield Departure(type(learner).__name__, "validation set", used, "drawn at random", reason)
        return
    for part, option, value in _changes(estimator, y, groups):
        used = _splitter(part, len(value), y, groups) if isinstance(value, list) else value
        yield Departure(type(part).__name__, option, str(used), repr(getattr(part, option)), reason)


def _changes(estimator: Any, y: Array, groups: Groups) -> Iterator[tuple[Any, str, Any]]:
    """Each part that would split at random, with the parameter and the value that prevent it."""
    parts = _parts(estimator)
    for path, part in parts.items():
        if has_folds(part) and _sees_all_rows(path, parts):
            yield part, "cv", folds_for(part, y, groups)
        elif has_folds(part) and _can_be_told(path, parts):
            yield part, "cv", GroupKFold(_number_of_folds(part))
        elif part is not learner_in(estimator) and getattr(part, "early_stopping", 0) == "auto":
            yield part, "early_stopping", False


@contextmanager
def following(estimator: Any, y: Array, groups: Groups | None) -> Iterator[dict[str, Any]]:
    """Within this, every `cv` in the estimator keeps the units whole. Gives what `fit` needs."""
    if groups is None or groups.kind == "rows":
        yield {}
        return
    changes = list(_changes(estimator, y, groups))
    is_routed = any(isinstance(value, GroupKFold) for _, _, value in changes)
    for part in _parts(estimator).values() if is_routed else ():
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


def fit(estimator: Any, inputs: Any, y: Array, groups: Groups | None) -> Any:
    """Fit an estimator, with validation rows and inner folds that keep the units whole."""
    learner = learner_in(estimator)
    if groups is None or not (share := share_held_out(estimator, y, groups)):
        with following(estimator, y, groups) as metadata:
            return estimator.fit(inputs, y, **metadata)
    if learner is estimator:
        fold = _without_lone_categories(inputs, _validation(estimator, y, groups, share))
        return _stopped_early(estimator, inputs, y, fold)
    from sklearn.dummy import DummyRegressor

    estimator.set_params(regressor=DummyRegressor()).fit(inputs, y).set_params(regressor=learner)
    transformed = estimator.transformer_.transform(y[:, None]).ravel()
    estimator.regressor_ = fit(clone(learner), inputs, transformed, groups)
    return estimator


def share_held_out(estimator: Any, y: Array, groups: Groups | None) -> float:
    """Of the rows, by `fit` for early stopping; 0 where the estimator can be left to itself."""
    return stopping_share(learner_in(estimator), len(y)) if groups and groups.kind != "rows" else 0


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

    used = "from CalibratedClassifierCV(ensemble=False)"
    reason = "Its own calibration draws folds at random, which cannot follow the split."
    record(estimator, "probability", used, "True", reason)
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


def folds_for(part: Any, y: Array, groups: Groups) -> list[tuple[Array, Array]]:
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
    return [(fold.train, fold.test) for fold in folds]


def _goes_forward(part: Any, groups: Groups) -> bool:
    """Folds that do more than choose must predict every row, which the earliest could not have."""
    only_chooses = any(hasattr(part, name) for name in ("scoring", "fit_intercept"))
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


def stopping_share(estimator: Any, rows: float) -> float:
    """The share of these rows that it would hold out to decide when to stop."""
    options = estimator.get_params(deep=False)
    stops = options.get("early_stopping", options.get("n_iter_no_change", True))
    if not stops or (stops == "auto" and rows <= _ROWS_FOR_AUTO_STOPPING):
        return 0
    if options.get("solver") == "lbfgs":  # a multi-layer perceptron then ignores early_stopping
        return 0
    share = options.get("validation_fraction") or 0
    if not share and hasattr(estimator, "fit") and has_fit_parameter(estimator, "X_val"):
        share = options.get("validation") or 0
    return share / rows if share >= 1 and 0 < rows < np.inf else share


def validation_rows(learner: Any, rows: int) -> int:
    """How many of these rows a fitted estimator held out to decide when to stop."""
    if isinstance(learner, Pipeline):
        return validation_rows(learner[-1], rows)
    if hasattr(learner, "validation_rows_"):
        return learner.validation_rows_
    share = stopping_share(learner, rows)
    if share and learner.validation_fraction >= 1:  # a number of rows
        return learner.validation_fraction
    return int(np.ceil(share * rows))


def _validation(estimator: Any, y: Array, groups: Groups, share: float) -> Fold:
    if groups.size < 2:
        raise Mistake(f"{type(estimator).__name__} has no group or time left to stop early on.")
    train, test = groups.held_out(share)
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
        estimator = _best_round(estimator, train, held)
    estimator.validation_rows_ = len(fold.test)
    return estimator.set_params(**written)


def _best_round(estimator: Any, train: tuple[Any, Array], held: tuple[Any, Array]) -> Any:
    """The estimator as it was at its best score on the validation rows."""
    tolerance, patience = estimator.tol, estimator.n_iter_no_change
    best, highest, waited, scores = estimator, -np.inf, 0, []
    for rounds in _grown(estimator, *train):
        score = estimator.score(*held)
        scores.append(score)
        waited = 0 if not tolerance or score > highest + tolerance else waited + rounds
        if score > highest:
            best, highest = deepcopy(estimator), score
        if waited >= patience:
            break
    # `partial_fit` counts only its own epoch. These are as `fit` would have left them.
    if hasattr(best, "n_iter_"):
        best.n_iter_ = len(scores)
    if hasattr(best, "loss_curve_"):
        best.loss_curve_ = estimator.loss_curve_
        best.validation_scores_, best.best_validation_score_ = scores, highest
    return best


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
