"""Any of scikit-learn's scorers, applied to predictions that have already been made."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils.metaestimators import available_if

from assay.arrays import Array
from assay.models.model import Outputs


def weighted(
    name: str, true: Array, outputs: Outputs, classes: Array | None, weights: Array
) -> Array:
    """The score under each row of whole `weights`; NaN where it is undefined.

    Of two `classes`, the positive one comes last.
    """
    model: _Numbers | _Classes = _Numbers(outputs.predicted)
    if classes is not None:
        true, called = (pd.Index(classes).get_indexer(one) for one in (true, outputs.predicted))
        tables = (
            None if one is None else one.reindex(columns=classes, fill_value=0).to_numpy(float)
            for one in (outputs.probabilities, outputs.confidence)
        )
        model = _Classes(called, np.arange(len(classes)), *tables)
    scorer, found = get_scorer(name), np.full(len(weights), np.nan)
    for index, times in enumerate(weights):
        rows = np.repeat(np.arange(len(true)), times.astype(int))
        try:
            found[index] = scorer(model, rows, true[rows])
        except (ValueError, AttributeError):  # such as a log of less than 0, or no probabilities
            continue
    return found if name.startswith("neg_") else found.round(14)  # a dummy gets 0, not 1e-16


class _Numbers(RegressorMixin, BaseEstimator):
    """Stands in for the model: given the positions of rows, it repeats what it said of them."""

    def __init__(self, predicted: Array) -> None:
        self.predicted = predicted

    def predict(self, rows: Array) -> Array:
        return self.predicted[rows]


class _Classes(ClassifierMixin, BaseEstimator):
    def __init__(self, predicted: Array, classes: Array, chances: Any, margins: Any) -> None:
        self.predicted, self.classes_ = predicted, classes
        self.chances, self.margins = chances, margins

    def predict(self, rows: Array) -> Array:
        return self.predicted[rows]

    @available_if(lambda self: self.chances is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, rows: Array) -> Array:
        return self.chances[rows]

    @available_if(lambda self: self.margins is not None)  # type: ignore[untyped-decorator]
    def decision_function(self, rows: Array) -> Array:
        return self.margins[rows, 1] if len(self.classes_) == 2 else self.margins[rows]
