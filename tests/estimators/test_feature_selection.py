from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from assay.steps.preprocessing.selectors import FilterSelector, SubsetSearch

SWITCHES = np.array(list(product([0, 1], repeat=4)) * 10)


@pytest.mark.parametrize(
    "selector",
    [
        *(FilterSelector(measure) for measure in ("information", "distance", "consistency")),
        SubsetSearch(LinearRegression(), "random", tries=1, cv=2, scoring="neg_max_error"),
    ],
)
def test_they_are_ordinary_estimators(selector):
    check_estimator(selector, on_skip=None)


def test_information_is_in_bits():
    fit = FilterSelector("information").fit(SWITCHES + 0.5, SWITCHES[:, 1])
    assert fit.scores_ == approx([0, 1, 0, 0])
    assert fit.get_support(indices=True).tolist() == [1]


def test_distance_finds_columns_that_only_matter_together():
    X = np.random.default_rng(0).normal(size=(200, 6))
    fit = FilterSelector("distance", 2, random_state=0).fit(X, X[:, 1] * X[:, 4] > 0)
    assert fit.get_support(indices=True).tolist() == [1, 4]


def test_consistency_stops_at_the_columns_that_settle_the_class():
    X = np.column_stack([SWITCHES, SWITCHES[:, 1]])
    fit = FilterSelector("consistency").fit(X, 2 * X[:, 1] + X[:, 3])
    assert fit.get_support(indices=True).tolist() == [1, 3]
    assert fit.scores_[[1, 3]] == approx([0.25, 0.5])


def test_exhaustive_search_finds_the_best_pair():
    X, y = load_diabetes(return_X_y=True)
    pairs = combinations(range(5), 2)
    best = max(pairs, key=lambda pair: cross_val_score(LinearRegression(), X[:, pair], y).mean())
    fit = SubsetSearch(LinearRegression(), "exhaustive", 2).fit(X[:, :5], y)
    assert tuple(fit.get_support(indices=True)) == best


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_a_search_from_both_ends_reaches_every_size(k):
    X = np.random.default_rng(0).normal(size=(40, 5))
    fit = SubsetSearch(LinearRegression(), k=k, cv=2).fit(X, X @ [81, 27, 9, 3, 1])
    assert fit.get_support(indices=True).tolist() == list(range(k))
