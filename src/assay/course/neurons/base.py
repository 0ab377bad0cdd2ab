"""How the estimators of this package check their rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assay.arrays import Array


def rows_to_predict(estimator: BaseEstimator, X: Any) -> Array:
    check_is_fitted(estimator)
    return validate_data(estimator, X, reset=False, dtype=float)


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A simple classifier whose output of 1 stands for the second of two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        return tags

    def predict(self, X: Any) -> Array:
        is_second = self._output(rows_to_predict(self, X)) > 0.5
        return self.classes_[is_second.astype(int)]

    def _training_rows(self, X: Any, y: Any) -> tuple[Array, Array]:
        """X as floats, and y as 0 and 1."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. Found {len(self.classes_)} class(es); "
                "for more, make this the estimator of a OneVsRestClassifier."
            )
        return X, y


class ProbabilisticClassifier(BinaryClassifier):
    """One whose output is the probability of the second class."""

    def predict_proba(self, X: Any) -> Array:
        output = self._output(rows_to_predict(self, X))
        return np.column_stack([1 - output, output])
