"""What the classifiers of exactly two classes share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data


class BaseTwoClasses(ClassifierMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _examples(self, X: Any, y: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rows, and a 1 for each that is of the second class."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, wanted = np.unique(y, return_inverse=True)
        if (found := len(self.classes_)) != 2:
            raise ValueError(
                f"Only binary classification is supported. Found {found} class(es); for more, "
                "make this the estimator of a OneVsRestClassifier."
            )
        return X, wanted
