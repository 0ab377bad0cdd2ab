"""A place in a pipeline for projections, such as t-SNE, that have no `transform`."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone


class _Layout(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Lays out the rows that it is fitted on, and refuses any others."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[Any]:
        self.estimator_ = clone(self.estimator)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        placed = self.estimator_.fit_transform(np.asarray(X, float))
        self._n_features_out = placed.shape[1]
        return placed

    def transform(self, X: Any) -> NDArray[Any]:
        raise ValueError(f"{type(self.estimator).__name__} cannot be applied to new rows.")


def for_pipeline(projection: Any) -> Any:
    return projection if hasattr(projection, "transform") else _Layout(projection)


def is_layout(transformer: Any) -> bool:
    """Whether it only places the rows that it was fitted on."""
    return isinstance(transformer, _Layout)
