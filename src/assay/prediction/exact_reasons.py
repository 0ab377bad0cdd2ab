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
from assay.models.saving.replay import batches
from assay.models.transformers import PlainNames


class Effects(NamedTuple):
    """For each row."""

    output_name: Array  # of the number that is explained, such as "prediction" or "log_odds_yes"
    average: Array  # of that number, over the training set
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
    if model.is_regression:
        if not np.allclose(parts.sum(axis=(1, 2)), model.estimator.predict(prepared)):
            return None  # its objective has a link, so the parts do not add up
        chosen = parts[:, 0]
    else:
        parts = np.hstack([-parts, parts]) if parts.shape[1] == 1 else parts
        chosen = parts[range(len(parts)), pd.Index(model.estimator.classes_).get_indexer(labels)]
    output_names = _output_names(model, features, parts.sum(axis=2), labels)
    return Effects(output_names, chosen[:, -1], chosen[:, prepared.columns.get_indexer(names)])


def of_linear(
    model: Model, features: pd.DataFrame, labels: Array, expected: Expected
) -> Effects | None:
    """For the classes in `labels`; None unless the whole pipeline is linear."""
    estimator = model.estimator
    inputs = expected.inputs
    classifies = model.is_classification and hasattr(estimator, "decision_function")
    if (
        not (hasattr(estimator, "coef_") and (classifies or model.is_regression))
        or getattr(estimator, "decision_function_shape", "") == "ovo"
        or any(training.mean is None and not training.shares for training in inputs.values())
    ):
        return None
    # The typical rows show whether it is linear, however few the user's rows are.
    typical = expected.typical_rows()
    given = slice(len(features))
    rows = pd.concat([features, typical], ignore_index=True)
    classes = np.zeros(len(rows), int)
    if classifies:
        classes[given] = pd.Index(estimator.classes_).get_indexer(labels)
    own_class = np.arange(len(rows)), classes
    of_typical = _margins(model, typical)
    average = of_typical[0]
    effects = np.empty(rows.shape)
    for position, (name, training) in enumerate(inputs.items()):
        terms, mean = _margins_by_column(model, typical[:1], rows[name], training)
        effects[:, position] = (terms - mean)[own_class]
        average = average + mean - of_typical[0]
    values = np.vstack([_margins(model, features), of_typical])[own_class]
    if not np.allclose(average[classes] + effects.sum(axis=1), values, 1e-9, 1e-6 * values.std()):
        return None
    output_names = _output_names(model, typical, of_typical, labels)
    return Effects(output_names, average[classes][given], effects[given])


def _margins(model: Model, rows: pd.DataFrame) -> Array:
    """The predictions (rows, 1), or a margin for each class (rows, classes)."""
    method = model.estimator.predict if model.is_regression else model.estimator.decision_function
    with blaming(f"{model.name} could not predict"):
        values = np.concatenate([method(model.prepared(batch)) for batch in batches(rows)])
    if values.ndim == 1 and not model.is_regression:
        return np.column_stack([-values, values])
    return values.reshape(len(rows), -1)


def _margins_by_column(
    model: Model, row: pd.DataFrame, column: pd.Series, training: Input
) -> tuple[Array, Array]:
    """The margins of one row with each of the column's values in it, and their training mean.

    They are measured at each category, or on a straight line through two numbers.
    """
    missing = [None] if training.gaps or column.hasnans else []
    if training.categories and training.shares:
        categories = dict.fromkeys([*training.categories, *column.dropna().unique()])
        tried = pd.Series([*categories, *missing], dtype="str").astype("category")
    else:
        tried = pd.Series([training.mean, training.high, *missing], dtype=float)
        tried[1] += training.high == training.low
    varied = row.iloc[[0] * len(tried)].reset_index(drop=True).assign(**{str(column.name): tried})
    margins = _margins(model, varied)
    if training.shares:
        terms = margins[pd.Index(tried.astype("str")).get_indexer(column.astype("str"))]
        mean = np.array(training.shares) @ margins[: len(training.shares)]
    else:
        slope = (margins[1] - margins[0]) / (tried[1] - tried[0])
        terms = margins[0] + np.outer(column - tried[0], slope)
        mean = (1 - training.gaps) * margins[0]
    terms[column.isna()] = margins[-1]
    return terms, mean + training.gaps * margins[-1]


def _output_names(model: Model, rows: pd.DataFrame, margins: Array, labels: Array) -> Array:
    if model.is_regression:
        return np.repeat("prediction", len(labels))
    probabilities = model.probabilities(rows)
    are_odds = probabilities is not None and np.allclose(probabilities, expit(margins))
    return np.array([f"{'log_odds' if are_odds else 'margin'}_{label}" for label in labels])
