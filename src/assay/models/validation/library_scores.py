"""Any of scikit-learn's scorers, applied to predictions that have already been made."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, make_scorer, mean_absolute_percentage_error, recall_score
from sklearn.utils.metaestimators import available_if

from assay.arrays import Array
from assay.models.model import Outputs

UNWEIGHTED = "mutual_info|rand_score|completeness|fowlkes|homogeneity|v_measure|max_error"
_OTHER_SCORERS = {
    "mape": make_scorer(mean_absolute_percentage_error),
    "specificity": make_scorer(recall_score, pos_label=0, zero_division=np.nan),
}


def weighted(
    name: str,
    y_true: Array,
    outputs: Outputs,
    classes: Array | None,
    weights: Array,
    *,
    as_counts: bool,
) -> Array:
    """The score under each row of `weights`; NaN where it is undefined.

    Of two `classes`, the positive one must come last. `as_counts` repeats the rows instead of
    weighting them, which suits every scorer.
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
    scorer = _OTHER_SCORERS.get(name) or get_scorer(name)
    values = np.full(len(weights), np.nan)
    if name == "mape" and not y_true.all():  # scikit-learn would divide by almost 0
        return values
    for index, weighting in enumerate(weights):
        rows = np.arange(len(y_true))
        options = {"sample_weight": weighting}
        if as_counts:
            rows = rows.repeat(weighting.astype(int))
            options = {}
        with suppress(ValueError, AttributeError):  # such as the log of -1, or no probabilities
            values[index] = scorer(model, rows, y_true[rows], **options)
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
