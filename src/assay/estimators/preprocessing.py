"""Transformers that scikit-learn lacks."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from assay.arrays import Array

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


class _Layout(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Lays out the rows that it is fitted on, and refuses any others."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        self.estimator_ = clone(self.estimator)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        placed = self.estimator_.fit_transform(np.asarray(X, float))
        self._n_features_out = placed.shape[1]
        return placed

    def transform(self, X: Any) -> Array:
        raise ValueError(f"{type(self.estimator).__name__} cannot be applied to new rows.")


def for_pipeline(projection: Any) -> Any:
    return projection if hasattr(projection, "transform") else _Layout(projection)


def is_layout(transformer: Any) -> bool:
    """Whether it only places the rows that it was fitted on."""
    return isinstance(transformer, _Layout)


class PlainNames(TransformerMixin, BaseEstimator):
    """Gives columns look-alikes for the signs that LightGBM or XGBoost refuse in a name."""

    SIGNS = str.maketrans('",:<[]{}', "＂，：＜［］｛｝")

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        if not hasattr(X, "columns"):
            return X
        return X.rename(columns=lambda name: name.translate(self.SIGNS))

    def __sklearn_is_fitted__(self) -> bool:
        return True
