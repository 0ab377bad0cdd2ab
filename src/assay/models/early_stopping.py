"""Early stopping on a validation set that keeps each group, or the order of time."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from assay.arrays import Array
from assay.data.labels import class_sizes
from assay.errors import Mistake
from assay.models.groups import Fold, Groups
from assay.models.inner_splits import take
from assay.models.sample_weights import as_argument


def validation_fold(estimator: Any, y: Array, groups: Groups, share: float) -> Fold:
    """The rows to train on, and about this share of the groups to validate on."""
    if groups.size < 2:
        raise Mistake(f"{type(estimator).__name__} has no group or time left to stop early on.")
    fold = groups.held_out(share)
    if is_classifier(estimator):  # a class must be learned, even if that leaves it unvalidated
        return fold.training_also_on(~np.isin(y[fold.test], np.unique(y[fold.train])))
    return fold


def without_lone_categories(inputs: Any, fold: Fold) -> Fold:
    """With one category beside NaN, HistGradientBoosting mispredicts. Another's row mends it."""
    if isinstance(inputs, pd.DataFrame):
        for _, column in inputs.select_dtypes("category").items():
            if len(seen := column.iloc[fold.train].dropna().unique()) == 1 and column.hasnans:
                held = column.iloc[fold.test]
                fold = fold.training_also_on(np.flatnonzero(held.notna() & ~held.isin(seen))[:1])
    return fold


def fit_with_validation(
    estimator: Any, inputs: Any, y: Array, sample_weight: Array, fold: Fold
) -> Any:
    """Fit on the fold's training rows, and stop when the score on its other rows stalls."""
    train, held = ((take(inputs, side), y[side]) for side in fold)
    weighting = as_argument(sample_weight[fold.train])
    written = estimator.get_params(deep=False)
    if has_fit_parameter(estimator, "X_val"):
        if "early_stopping" in written:
            estimator.set_params(early_stopping=True)
        weighting |= as_argument(sample_weight[fold.test], "sample_weight_val")
        estimator.fit(*train, X_val=held[0], y_val=held[1], **weighting)
    else:
        rounds = _grown(estimator, *train, **weighting)
        estimator = _best_round(estimator, rounds, (*held, sample_weight[fold.test]))
    estimator.validation_rows_ = len(fold.test)
    return estimator.set_params(**written)


def _best_round(estimator: Any, training: Iterator[int], held: tuple[Any, ...]) -> Any:
    """The estimator as it was at its best score on the validation rows."""
    tolerance = estimator.tol
    patience = estimator.n_iter_no_change
    best, highest, waited, scores = estimator, -np.inf, 0, []
    for rounds in training:
        score = estimator.score(*held)
        scores.append(score)
        waited = 0 if not tolerance or score > highest + tolerance else waited + rounds
        if score > highest:
            best = deepcopy(estimator)
            highest = score
        if waited >= patience:
            break
    # `partial_fit` counts only its own epoch. These are as `fit` would have left them.
    if hasattr(best, "n_iter_"):
        best.n_iter_ = len(scores)
    if hasattr(best, "loss_curve_"):
        best.loss_curve_ = estimator.loss_curve_
        best.validation_scores_ = scores
        best.best_validation_score_ = highest
    return best


def _grown(estimator: Any, inputs: Any, y: Array, **weighting: Array) -> Iterator[int]:
    """Train an estimator that takes no validation rows bit by bit; gives each bit's rounds."""
    if hasattr(estimator, "n_estimators"):
        step = estimator.n_iter_no_change
        most = estimator.n_estimators
        estimator.set_params(n_iter_no_change=None, warm_start=True)
        for done in range(0, most, step):
            estimator.set_params(n_estimators=min(done + step, most)).fit(inputs, y, **weighting)
            yield step
        return
    classes = {"classes": np.unique(y)} if is_classifier(estimator) else {}
    estimator.set_params(early_stopping=False)
    if getattr(estimator, "class_weight", None) == "balanced":  # which `partial_fit` refuses
        sizes = class_sizes(y)
        estimator.set_params(class_weight=(sizes.mean() / sizes).to_dict())
    for _ in range(estimator.max_iter):
        estimator.partial_fit(inputs, y, **classes, **weighting)
        yield 1
