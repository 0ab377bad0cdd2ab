"""Transformers that scikit-learn lacks."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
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

_NUMBERS_OR_NAN: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class MeanDeviationScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subtract each column's mean, and divide by its mean absolute deviation. NaN stays NaN."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, **_NUMBERS_OR_NAN)
        self.mean_ = np.nanmean(X, axis=0)
        varies = np.nanmax(X, axis=0) > np.nanmin(X, axis=0)
        self.scale_ = np.where(varies, np.nanmean(np.abs(X - self.mean_), axis=0), 1.0)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return (validate_data(self, X, reset=False, **_NUMBERS_OR_NAN) - self.mean_) / self.scale_

    def inverse_transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return check_array(X, **_NUMBERS_OR_NAN) * self.scale_ + self.mean_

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
    """The projection, wrapped if it has no `transform`, which a Pipeline asks of its steps."""
    return projection if hasattr(projection, "transform") else _Layout(projection)


def is_layout(transformer: Any) -> bool:
    """Whether it only places the rows that it was fitted on."""
    return isinstance(transformer, _Layout)


class PlainNames(TransformerMixin, BaseEstimator):
    """Gives columns look-alikes for the signs that LightGBM or XGBoost refuse in a name."""

    SIGNS = str.maketrans('",:<[]{}', "＂，：＜［］｛｝")
    spaces_clash_ = False  # as in a model that was saved without it

    def fit(self, X: Any, y: Any = None) -> Self:
        names = [name.replace(" ", "_") for name in getattr(X, "columns", ())]  # as LightGBM does
        self.spaces_clash_ = len(set(names)) < len(names)
        return self

    def transform(self, X: Any) -> Any:
        if not hasattr(X, "columns"):
            return X
        space = "\N{NO-BREAK SPACE}" if self.spaces_clash_ else " "
        return X.rename(columns=lambda name: name.translate(self.SIGNS).replace(" ", space))

    def get_feature_names_out(self, input_features: Any) -> Any:
        return input_features

    def __sklearn_is_fitted__(self) -> bool:
        return True


class CategoryCodes(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Numbers the commonest values of each column, as pandas categories; others become NaN.

    Boosters then see the same categories in every batch of rows.
    """

    lone_: Collection[str] = ()  # none in a model that was saved without it

    def __init__(self, columns: list[str], most: int) -> None:
        self.columns = columns
        self.most = most

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.categories_ = []
        for name in self.columns:
            sizes = X[name].value_counts(sort=False)
            sizes = sizes.set_axis(sizes.index.astype(str))[sizes.to_numpy() > 0].sort_index()
            self.categories_.append(sorted(sizes.nlargest(self.most).index))
        # With one category beside NaN, HistGradientBoosting predicts by other splits than it made.
        each = zip(self.columns, self.categories_, strict=True)
        self.lone_ = [name for name, known in each if len(known) == 1]
        return self

    def transform(self, X: Any) -> Any:
        X = X.copy(deep=False)
        for name, known in zip(self.columns, self.categories_, strict=True):
            found, values = pd.factorize(X[name])
            codes = np.append(pd.Index(known).get_indexer(values.astype(str)), -1)[found]
            size = max(len(known), 1)
            if name in self.lone_:  # NaN becomes a second category
                codes = np.abs(codes)
                size = 2
            X[name] = pd.Categorical.from_codes(codes, np.arange(size))
        return X


class PairedOneHot(TransformerMixin, BaseEstimator):
    """In models saved by 0.2.1: one-hot columns two to a column, as -1 and 1. It only predicts."""

    def transform(self, X: Any) -> Array:
        blocks = []
        for name, encoder in zip(self.feature_names_in_, self.encoders_, strict=True):
            found, values = pd.factorize(X[name], use_na_sentinel=False)
            ones = np.asarray(encoder.transform(pd.DataFrame({name: values})), np.int8)
            ones = np.pad(ones, [(0, 0), (0, ones.shape[1] % 2)])
            blocks.append((ones[:, 1::2] - ones[:, ::2])[found])
        return np.hstack(blocks)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        each = (encoder.get_feature_names_out() for encoder in self.encoders_)
        pairs = [
            " or ".join(names[at : at + 2]) for names in each for at in range(0, len(names), 2)
        ]
        return np.array(pairs, dtype=object)


class TextColumn(TransformerMixin, BaseEstimator):
    """Applies a text vectoriser to a table of one column. A missing value is an empty text."""

    def __init__(self, vectorizer: Any) -> None:
        self.vectorizer = vectorizer

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        self.column_, self.vectorizer_ = str(X.columns[0]), clone(self.vectorizer)
        made = self.vectorizer_.fit_transform(X.iloc[:, 0].astype("str").fillna(""))
        if hasattr(self.vectorizer_, "vocabulary_"):
            # As NumPy integers, skops would save each word's number in a file of its own.
            numbered = self.vectorizer_.vocabulary_.items()
            self.vectorizer_.vocabulary_ = {word: int(number) for word, number in numbered}
        return made.astype(float)

    def transform(self, X: Any) -> Any:
        return self.vectorizer_.transform(X.iloc[:, 0].astype("str").fillna("")).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        if hasattr(self.vectorizer_, "vocabulary_"):
            words = self.vectorizer_.get_feature_names_out()
        else:
            words = range(self.vectorizer_.n_features)
        return np.array([f"{self.column_}: {word}" for word in words], dtype=object)
