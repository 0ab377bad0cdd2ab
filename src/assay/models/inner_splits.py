"""Which parts of an estimator split their rows again, and whether they can follow the split."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from assay.arrays import Array
from assay.engine.departures import record
from assay.errors import Mistake
from assay.models.traits import learner_in

# These hand their parts every row, in order, so that positions still mean the same there.
_KEEP_ROWS = {
    "Pipeline",
    "ColumnTransformer",
    "FeatureUnion",
    "TransformedTargetRegressor",
    "VotingClassifier",
    "VotingRegressor",
    "OneVsRestClassifier",
    "SelectFromModel",
    "RFE",
}
_ROWS_FOR_AUTO_STOPPING = 10_000  # HistGradientBoosting's own rule


def take(inputs: Any, positions: Array) -> Any:
    """The rows at these positions of a table, an array or a sparse matrix."""
    if isinstance(inputs, pd.DataFrame):
        return inputs.take(positions).reset_index(drop=True)
    return inputs[positions]


def splits_inside(estimator: Any) -> bool:
    """Whether any part of it makes folds or holds out a validation set."""
    parts = parts_by_path(estimator).values()
    return any(has_folds(part) or stopping_share(part, np.inf) for part in parts)


def refuse_what_cannot_follow(estimator: Any, how: str, *, weighted: bool = False) -> None:
    """Raise if a part would split at random, although the rows are split by `how`.

    Groups reach an inner part by metadata routing, which would not pass the weights as well.
    """
    parts = parts_by_path(estimator)
    for path, part in parts.items():
        gets_groups = can_be_given_groups(path, parts) and not weighted
        if has_folds(part) and not (sees_all_rows(path, parts) or gets_groups):
            does = "make its folds"
            fix = "Use it on its own"
        elif path and getattr(part, "probability", None) is True:
            does = "calibrate"
            fix = "Wrap it in CalibratedClassifierCV instead of `probability`"
        elif part is not learner_in(estimator) and stopping_share(part, 0):
            does = "stop early"
            fix = "Turn its early stopping off, or use it on its own"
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


def parts_by_path(estimator: Any) -> dict[tuple[str, ...], Any]:
    """The estimator and each one inside it, by the parameters that lead there."""
    inside = estimator.get_params(deep=True).items()
    found = {tuple(key.split("__")): one for key, one in inside if isinstance(one, BaseEstimator)}
    return {(): estimator} | found


def has_folds(part: Any) -> bool:
    return getattr(part, "cv", "prefit") != "prefit"


def sees_all_rows(path: tuple[str, ...], parts: dict[tuple[str, ...], Any]) -> bool:
    """Whether this part is fitted on all the rows, in their order."""
    return all(
        type(parts[path[:depth]]).__name__ in _KEEP_ROWS or name == "final_estimator"
        for depth, name in enumerate(path)
    )


def can_be_given_groups(path: tuple[str, ...], parts: dict[tuple[str, ...], Any]) -> bool:
    """Whether scikit-learn's metadata routing takes `groups` to this part's folds."""
    outer = [type(parts[path[:depth]]) for depth in range(len(path))]
    routes = all(
        one.__module__.startswith("sklearn.") and "AdaBoost" not in one.__name__ for one in outer
    )
    return routes and not hasattr(parts[path], "final_estimator")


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
