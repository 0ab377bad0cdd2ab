"""Feature selectors that scikit-learn lacks. Each leaves its choice in `support_`."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, combinations
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import (
    SelectorMixin,
    f_classif,
    f_regression,
    mutual_info_classif,
    mutual_info_regression,
)
from sklearn.model_selection import cross_val_score
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import StrOptions
from assay.arrays import Array
from assay.containers import other_than

Subset = tuple[int, ...]
FEW_VALUES, BINS, RELIEF_ROWS, RELIEF_NEIGHBOURS = 10, 5, 300, 10


class _Selector(SelectorMixin, BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def _validated(self, X: Any, y: Any) -> tuple[Array, Array]:
        self._validate_params()
        return validate_data(self, X, y, dtype=float, ensure_min_samples=2)

    def _keep(self, columns: Any) -> Self:
        self.support_: Array = np.isin(np.arange(self.n_features_in_), columns)
        return self


class FilterSelector(_Selector):
    """Rank the columns by a measure that needs no model, and keep the best.

    Args:
        measure: `dependence` (the F statistic), `information` (mutual information in bits),
            `distance` (ReliefF's weight) or `consistency` (the share of rows that a column,
            added to those before it, stops from clashing with rows of another class).
        k: How many to keep. By default those above the mean, or as many as consistency takes.
        classes: Whether the target holds classes, not numbers.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "measure": [StrOptions({"dependence", "information", "distance", "consistency"})]
    }

    def __init__(
        self,
        measure: str = "information",
        k: int | None = None,
        classes: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.measure = measure
        self.k = k
        self.classes = classes
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._validated(X, y)
        groups = pd.factorize(y)[0] if self.classes else _binned(y)
        if self.measure == "consistency":
            gains = dict(_most_consistent(X, groups, self.k))
            self.scores_ = pd.Series(gains).reindex(range(X.shape[1])).to_numpy()
            return self._keep(list(gains))
        if self.measure == "distance":
            self.scores_ = _relief(X, groups, self.random_state)
        elif self.measure == "information":
            self.scores_ = self._information(X, groups if self.classes else y)
        else:
            test = f_classif if self.classes else f_regression
            self.scores_ = test(X, y)[0]
        scores = np.nan_to_num(self.scores_, posinf=np.inf)
        k = self.k or max(1, (scores >= scores.mean()).sum())
        return self._keep(np.argsort(-scores, kind="stable")[:k])

    def _information(self, X: Array, y: Array) -> Array:
        codes = np.column_stack([pd.factorize(column)[0] for column in X.T])
        discrete = codes.max(axis=0) < min(FEW_VALUES, len(X) / 2)
        measure = mutual_info_classif if self.classes else mutual_info_regression
        values = np.where(discrete, codes, X)
        nats = measure(values, y, discrete_features=discrete, random_state=self.random_state)
        return nats / np.log(2)


def _binned(values: Array) -> Array:
    """Codes from 0: of the values themselves if they are few, or else of their fifths."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= FEW_VALUES:
        return codes
    return np.searchsorted(np.quantile(values, np.arange(1, BINS) / BINS), values)


def _relief(X: Array, classes: Array, seed: int | None) -> Array:
    """ReliefF's weight of each column.

    It is how much more the column differs between near rows of different classes than between
    near rows of the same class.
    """
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0).clip(1e-300)  # a constant column stays 0
    members = [np.flatnonzero(classes == one) for one in np.unique(classes)]
    probes = np.random.default_rng(seed).permutation(len(X))[:RELIEF_ROWS]
    weights = np.zeros(X.shape[1])
    for probe in probes:
        differences = np.abs(X - X[probe])
        distances = differences.sum(axis=1)
        others = (classes != classes[probe]).sum()
        for rows in members:
            share = -1 if classes[rows[0]] == classes[probe] else len(rows) / others
            if len(rows := rows[rows != probe]):
                near = np.argpartition(distances[rows], min(RELIEF_NEIGHBOURS, len(rows)) - 1)
                weights += share * differences[rows[near[:RELIEF_NEIGHBOURS]]].mean(axis=0)
    return weights / len(probes)


def _most_consistent(X: Array, classes: Array, k: int | None) -> Iterator[tuple[int, float]]:
    """Add the column that most lowers the inconsistency, until all would do no better."""
    columns = {index: _binned(column) for index, column in enumerate(X.T)}
    n_classes = classes.max() + 1

    def inconsistency(cells: Array) -> float:
        counts = np.bincount(cells * n_classes + classes, minlength=(cells.max() + 1) * n_classes)
        return 1 - counts.reshape(-1, n_classes).max(axis=1).sum() / len(cells)

    def divided(cells: Array, index: int) -> Array:
        """A cell is a set of rows that agree in every column so far."""
        return pd.factorize(cells * FEW_VALUES + columns[index])[0]

    cells = finest = np.zeros(len(X), int)
    for index in columns:
        finest = divided(finest, index)
    for _ in range(min(k or len(columns), len(columns))):
        best = min(columns, key=lambda index: inconsistency(divided(cells, index)))
        before = inconsistency(cells)
        cells = divided(cells, best)
        del columns[best]
        yield best, before - inconsistency(cells)
        if not k and inconsistency(cells) <= inconsistency(finest):
            return


class SubsetSearch(_Selector):
    """Keep the columns with which a model scores best in cross-validation.

    Args:
        estimator: The model.
        search: `exhaustive`, `random`, or `bidirectional`: one set grows from none and another
            shrinks from all, neither undoing the other, until they meet.
        k: How many to keep; by default the fewest that score best.
        tries: How many subsets a random search draws.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "search": [StrOptions({"bidirectional", "random", "exhaustive"})]
    }

    def __init__(
        self,
        estimator: Any,
        search: str = "bidirectional",
        k: int | None = None,
        tries: int = 50,
        cv: Any = 5,
        scoring: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.search = search
        self.k = k
        self.tries = tries
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._validated(X, y)
        width = X.shape[1]
        sizes = [min(self.k, width)] if self.k else list(range(1, width + 1))

        @cache
        def score(subset: Subset) -> float:
            return cross_val_score(
                self.estimator,
                X[:, subset],
                y,
                cv=self.cv,
                scoring=self.scoring,
                error_score="raise",
            ).mean()

        tried = sorted({one for one in self._subsets(width, sizes, score) if len(one) in sizes})
        best = max(tried, key=lambda subset: (float(f"{score(subset):.12g}"), -len(subset)))
        self.subsets_ = np.array([np.isin(np.arange(width), subset) for subset in tried])
        self.subset_scores_ = np.array([score(subset) for subset in tried])
        return self._keep(best)

    def _subsets(self, width: int, sizes: list[int], score: Callable[[Subset], float]) -> Any:
        if self.search == "exhaustive":
            return chain.from_iterable(combinations(range(width), size) for size in sizes)
        if self.search == "bidirectional":
            return _from_both_ends(width, score)
        random = np.random.default_rng(self.random_state)
        drawn = (random.permutation(width)[: random.choice(sizes)] for _ in range(self.tries))
        return (tuple(sorted(subset.tolist())) for subset in drawn)


def _from_both_ends(width: int, score: Callable[[Subset], float]) -> Iterator[Subset]:
    """The sets on the way, which between them have every size."""
    growing: Subset = ()
    shrinking = tuple(range(width))
    yield shrinking
    while undecided := other_than(shrinking, growing):
        if len(growing) <= width - len(shrinking):
            growing = max((tuple(sorted((*growing, one))) for one in undecided), key=score)
            yield growing
        else:
            without = (tuple(kept for kept in shrinking if kept != one) for one in undecided)
            shrinking = max(without, key=score)
            yield shrinking
