"""Scaling by the mean absolute deviation, which outliers sway less than the standard deviation."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

_NUMBERS_AND_GAPS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class MeanDeviationScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subtract each column's mean, and divide by its mean absolute deviation. Gaps stay gaps."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, **_NUMBERS_AND_GAPS)
        self.mean_ = np.nanmean(X, axis=0)
        varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
        self.scale_ = np.where(varies, np.nanmean(np.abs(X - self.mean_), axis=0), 1.0)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return (validate_data(self, X, reset=False, **_NUMBERS_AND_GAPS) - self.mean_) / self.scale_

    def inverse_transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return check_array(X, **_NUMBERS_AND_GAPS) * self.scale_ + self.mean_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
