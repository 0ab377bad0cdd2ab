"""Reasons that need no sampling: LightGBM's own, and a linear model's terms less their averages.

The terms are measured through the whole pipeline, by changing one column at a time. So they are
in the user's columns, whatever has been filled in, scaled, encoded or projected.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from assay.arrays import Array
from assay.errors import blaming
from assay.models.model import Model
from assay.models.saving.expected import Expected, Input
from assay.models.saving.replay import VALUES_AT_A_TIME
from assay.models.transformers import PlainNames


class Effects(NamedTuple):
    """For each row."""

    scale: Array
    average: Array  # of the training rows, on that scale
    by_column: Array


def of_lightgbm(model: Model, features: pd.DataFrame, labels: Array) -> Effects | None:
    """For the classes in `labels`; None unless it is LightGBM, and takes the user's columns."""
    if not hasattr(model.estimator, "booster_"):
        return None
    prepared = model.prepared(features)
    names = [name.translate(PlainNames.SIGNS) for name in features]
    if set(getattr(prepared, "columns", ())) != set(names):
        return None
    parts = model.estimator.predict(prepared, pred_contrib=True)
    parts = parts.reshape(len(features), -1, len(names) + 1)  # by row, class and column
    if model.task == "regression":
        if not np.allclose(parts.sum(axis=(1, 2)), model.estimator.predict(prepared)):
            return None  # its objective has a link, so the parts do not add up
        chosen = parts[:, 0]
    else:
        parts = np.hstack([-parts, parts]) if parts.shape[1] == 1 else parts
        chosen = parts[range(len(parts)), pd.Index(model.estimator.classes_).get_indexer(labels)]
    scale = _names(model, features, parts.sum(axis=2), labels)
    return Effects(scale, chosen[:, -1], chosen[:, prepared.columns.get_indexer(names)])


def of_linear(
    model: Model, features: pd.DataFrame, labels: Array, expected: Expected
) -> Effects | None:
    """For the classes in `labels`; None unless the whole pipeline is linear."""
    inputs, base = expected.inputs, expected.typical_rows()
    classifies = model.task == "classification" and hasattr(model.estimator, "decision_function")
    known = all(was.mean is not None or was.shares for was in inputs.values())
    if not (
        hasattr(model.estimator, "coef_") and known and (classifies or model.task == "regression")
    ):
        return None
    if getattr(model.estimator, "decision_function_shape", "") == "ovo":
        return None
    tried = {name: _tried(was, features[name]) for name, was in inputs.items()}
    of_base = _linear_part(model, base)
    ends = np.cumsum([len(values) for values in tried.values()])
    changes = np.split(_linear_part(model, _varied(base[:1], tried)) - of_base[0], ends[:-1])
    # The typical rows show whether it is linear, however few the user's rows are.
    rows = pd.concat([features, base], ignore_index=True)
    given, scale = slice(len(features)), np.zeros(len(rows), int)
    if classifies:
        scale[given] = pd.Index(model.estimator.classes_).get_indexer(labels)
    average, effects = of_base[0].copy(), np.empty(rows.shape)
    for at, (name, was) in enumerate(inputs.items()):
        terms, mean = _terms(was, tried[name], changes[at], rows[name])
        effects[:, at], average = (terms - mean)[np.arange(len(rows)), scale], average + mean
    values = np.vstack([_linear_part(model, features), of_base])[np.arange(len(rows)), scale]
    if not np.allclose(average[scale] + effects.sum(axis=1), values, 1e-9, 1e-6 * values.std()):
        return None
    return Effects(_names(model, base, of_base, labels), average[scale][given], effects[given])


def _linear_part(model: Model, rows: pd.DataFrame) -> Array:
    """The predictions, or a margin for each class."""
    method = "predict" if model.task == "regression" else "decision_function"
    size = max(1, VALUES_AT_A_TIME // rows.shape[1])
    with blaming(f"{model.name} could not predict"):
        batches = (model.prepared(rows[at : at + size]) for at in range(0, len(rows), size))
        values = np.concatenate(list(map(getattr(model.estimator, method), batches)))
    if values.ndim == 1 and model.task != "regression":
        return np.column_stack([-values, values])
    return values.reshape(len(rows), -1)


def _tried(was: Input, column: pd.Series) -> pd.Series:
    """Two numbers, or every category; and last a gap, if there is any."""
    gap = [None] if was.gaps or column.hasnans else []
    if was.categories is not None:
        new = sorted(set(column.dropna().unique()) - set(was.categories))
        return pd.Series([*was.categories, *new, *gap], dtype="str").astype("category")
    assert was.mean is not None and was.high is not None
    return pd.Series(
        [was.mean, was.high if was.high != was.low else was.mean + 1, *gap], dtype=float
    )


def _varied(row: pd.DataFrame, tried: dict[str, pd.Series]) -> pd.DataFrame:
    """Copies of the row, each with one column changed to one of its values."""
    total, start, columns = sum(map(len, tried.values())), 0, {}
    for name, values in tried.items():
        column = row[name].astype(values.dtype).repeat(total).reset_index(drop=True)
        column.iloc[start : start + len(values)] = values.array
        columns[name], start = column, start + len(values)
    return pd.DataFrame(columns)


def _terms(was: Input, tried: pd.Series, changes: Array, column: pd.Series) -> tuple[Array, Array]:
    """What the column adds for each row and class, and on average for each class."""
    if was.shares:
        terms = changes[pd.Index(tried.astype("str")).get_indexer(column.astype("str"))]
        mean = np.array(was.shares) @ changes[: len(was.shares)]
    else:
        slope = (changes[1] - changes[0]) / (tried[1] - tried[0] or 1)
        terms = changes[0] + np.outer(column - tried[0], slope)
        mean = (1 - was.gaps) * changes[0]
    terms[column.isna()] = changes[-1]
    return terms, mean + was.gaps * changes[-1]


def _names(model: Model, rows: pd.DataFrame, margins: Array, labels: Array) -> Array:
    if model.task == "regression":
        return np.repeat("prediction", len(labels))
    chances = model.probabilities(rows)
    are_odds = chances is not None and np.allclose(chances, expit(margins))
    return np.array([f"{'log_odds' if are_odds else 'margin'}_{label}" for label in labels])
