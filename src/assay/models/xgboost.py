"""XGBoost's classifiers for classes of any name. Its own take only 0, 1, 2 and so on."""

from typing import Any

import numpy as np
import xgboost

from assay.arrays import Array


class _AnyClasses:
    _labels: Array | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        labels, codes = np.unique(y, return_inverse=True)
        self._labels = None
        super().fit(X, codes, sample_weight=sample_weight)  # type: ignore[misc]
        self._labels = labels
        return self

    @property
    def classes_(self) -> Array:
        return super().classes_ if self._labels is None else self._labels  # type: ignore[misc]

    def predict(self, X: Any) -> Array:
        return self.classes_[super().predict(X)]  # type: ignore[misc]


class XGBClassifier(_AnyClasses, xgboost.XGBClassifier):
    pass


class XGBRFClassifier(_AnyClasses, xgboost.XGBRFClassifier):
    pass
