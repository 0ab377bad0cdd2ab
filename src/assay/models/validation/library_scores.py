"""Any of scikit-learn's scorers, applied to predictions that have already been made."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils.metaestimators import available_if

from assay.arrays import Array
from assay.models.model import Outputs


def weighted(
    name: str, y_true: Array, outputs: Outputs, classes: Array | None, weights: Array
) -> Array:
    """The score under each row of `weights`, which are whole numbers; NaN where it is undefined.

    Of two `classes`, the positive one must come last.
    """
    model: BaseEstimator = _StoredRegressor(outputs.predicted)
    if classes is not None:
        codes = pd.Index(classes).get_indexer
        tables = (
            None if table is None else table.reindex(columns=classes, fill_value=0).to_numpy(float)
            for table in (outputs.probabilities, outputs.confidence)
        )
        model = _StoredClassifier(codes(outputs.predicted), codes(classes), *tables)
        y_true = codes(y_true)
    scorer = get_scorer(name)
    values = np.full(len(weights), np.nan)
    for index, counts in enumerate(weights):
        rows = np.repeat(np.arange(len(y_true)), counts.astype(int))
        with suppress(ValueError, AttributeError):  # such as the log of -1, or no probabilities
            values[index] = scorer(model, rows, y_true[rows])
    return values if name.startswith("neg_") else values.round(14)  # the baseline gets 0, not 1e-16


@dataclass
class _Stored:
    """Stands in for the model: given the positions of rows, it returns their predictions."""

    y_pred: Array

    def predict(self, rows: Array) -> Array:
        return self.y_pred[rows]


class _StoredRegressor(_Stored, RegressorMixin, BaseEstimator):
    pass


@dataclass
class _StoredClassifier(_Stored, ClassifierMixin, BaseEstimator):
    classes_: Array
    probabilities: Any
    margins: Any

    @available_if(lambda self: self.probabilities is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, rows: Array) -> Array:
        return self.probabilities[rows]

    @available_if(lambda self: self.margins is not None)  # type: ignore[untyped-decorator]
    def decision_function(self, rows: Array) -> Array:
        return self.margins[rows, 1] if len(self.classes_) == 2 else self.margins[rows]
