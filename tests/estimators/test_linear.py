import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.utils.estimator_checks import check_estimator

from assay.course.neurons.classifiers import BayesianLines, Winnow


@pytest.mark.parametrize(
    "estimator", [Winnow(epochs=3), BayesianLines(hypotheses=50), BayesianLines("gibbs", 50)]
)
def test_they_are_ordinary_estimators(estimator):
    check_estimator(estimator, on_skip=None)


def test_winnow_by_hand():
    # Threshold 3. A miss doubles to 2, 2, 1; a false alarm halves to 2, 1, 0.5; a miss gives 4.
    fit = Winnow(epochs=1).fit([[1, 1, 0], [0, 1, 1], [1, 0, 0]], [1, 0, 1])
    assert (fit.weights_.tolist(), fit.mistakes_.tolist()) == ([4, 1, 0.5], [3])


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 4))
def test_winnow_keeps_to_littlestones_bound(seed, relevant):
    X = np.random.default_rng(seed).random((150, 64)) < 0.2
    y = X[:, :relevant].any(axis=1)
    fit = Winnow(epochs=100).fit(X, y)
    assert fit.mistakes_.sum() <= 2 + 3 * relevant * (1 + np.log2(64))
    assert fit.score(X, y) == 1


def test_negations_let_being_off_count():
    assert Winnow(negations=True).fit([[0], [1]], [1, 0]).predict([[0], [1]]).tolist() == [1, 0]


def test_the_three_rules_follow_from_bayes_theorem():
    X, y = np.array([[0.0], [1], [2], [3]]), np.array([0, 1, 0, 1])
    optimal, best, gibbs = (
        BayesianLines(rule, 20, 0.2, random_state=0).fit(X, y)
        for rule in ("optimal", "map", "gibbs")
    )
    says = optimal.offsets_ < X @ optimal.normals_.T
    likelihood = np.where(says == y[:, None], 0.8, 0.2).prod(axis=0)
    posterior = likelihood / likelihood.sum()
    assert optimal.predict_proba(X)[:, 1] == approx(np.where(says, 0.8, 0.2) @ posterior)
    assert best.votes_ @ posterior == approx(posterior.max())
    assert gibbs.predict(X).tolist() in says.T.tolist()
