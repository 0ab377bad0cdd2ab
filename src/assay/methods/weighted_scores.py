"""Scores under many weightings of the rows at once, which makes a bootstrap one matrix product.

`weights` has a row per weighting and a column per row of data. With one row of ones, each score
is scikit-learn's; a score that is undefined is NaN.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def of_numbers(true: Array, predicted: Array, weights: Array) -> dict[str, Array]:
    shares = weights / weights.sum(axis=1, keepdims=True)
    errors, centred = true - predicted, true - true.mean()
    mse, square = shares @ errors**2, shares @ centred**2
    variance = square - (shares @ centred) ** 2
    varies = (variance > 1e-12 * square) & (true.min() < true.max())
    return {
        "r2": 1 - _ratio(mse, variance * varies),
        "mae": shares @ np.abs(errors),
        "mse": mse,
        "rmse": np.sqrt(mse),
    }


def by_class(true: Array, predicted: Array, classes: int, weights: Array) -> dict[str, Array]:
    """A column per class, which are numbered from 0."""
    right = _totals(true, weights * (true == predicted), classes)
    rows, called = _totals(true, weights, classes), _totals(predicted, weights, classes)
    return {
        "precision": np.nan_to_num(_ratio(right, called)),
        "recall": _ratio(right, rows),
        "f1": _ratio(2 * right, rows + called),
        "rows": rows,
    }


def of_classes(
    true: Array, predicted: Array, classes: int, positive: int | None, weights: Array
) -> dict[str, Array]:
    each = by_class(true, predicted, classes, weights)
    scores = {
        "accuracy": weights @ (true == predicted) / weights.sum(axis=1),
        "balanced_accuracy": defined_mean(each["recall"]),
        "f1_macro": defined_mean(each["f1"]),
    }
    if positive is not None:
        scores |= {name: each[name][:, positive] for name in ("precision", "recall", "f1")}
    return scores


def of_ranking(is_positive: Array, confidence: Array, weights: Array) -> dict[str, Array]:
    levels, level = np.unique(-confidence, return_inverse=True)
    hits = _totals(level, weights * is_positive, len(levels))
    alarms = _totals(level, weights * ~is_positive, len(levels))
    found, raised = hits.cumsum(axis=1), alarms.cumsum(axis=1)
    positives, negatives = found[:, -1], raised[:, -1]
    precision = np.nan_to_num(_ratio(found, found + raised))
    return {
        "roc_auc": _ratio((alarms * (found - hits / 2)).sum(axis=1), positives * negatives),
        "average_precision": _ratio((hits * precision).sum(axis=1), positives),
    }


def log_loss(true: Array, probabilities: Array, weights: Array) -> Array:
    given = probabilities[np.arange(len(true)), true].clip(np.finfo(float).eps, 1)
    return weights @ -np.log(given) / weights.sum(axis=1)


def defined_mean(columns: Array) -> Array:
    return _ratio(np.nansum(columns, axis=1), (~np.isnan(columns)).sum(axis=1))


def _totals(codes: Array, weights: Array, size: int) -> Array:
    return np.array([np.bincount(codes, row, size) for row in weights])


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
