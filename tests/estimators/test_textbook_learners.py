import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import check_estimator

from assay.course.neurons.estimators import (
    DivergenceError,
    GradientDescentRegressor,
    PerceptronRule,
    SigmoidNetwork,
)

SEEDS = st.integers(0, 10_000)


@pytest.mark.parametrize(
    "learner", [PerceptronRule(), SigmoidNetwork(epochs=100), GradientDescentRegressor()], ids=repr
)
def test_it_is_an_ordinary_estimator(learner):
    results = check_estimator(learner, on_skip=None, on_fail=None)
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []


@given(SEEDS)
def test_the_perceptron_separates_what_a_line_separates(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(40, 3))
    lean = points @ [1, -2, 0.5] + 0.3
    points, sides = points[abs(lean) > 0.5], lean[abs(lean) > 0.5] > 0
    assert (PerceptronRule(epochs=2000).fit(points, sides).predict(points) == sides).all()


def test_rounding_does_not_cost_the_perceptron_an_epoch():
    # Ten tenths make 1 on paper, and 0.9999999999999999 when added in turn.
    rule = PerceptronRule(threshold=1, bias=False).fit([[0], [1]], [0, 1])
    assert rule.errors_.tolist() == [1] * 10 + [0, 0]


@given(SEEDS, st.booleans(), st.integers(1, 4))
def test_backpropagation_follows_the_slope_of_the_squared_error(seed, bias, hidden):
    random = np.random.default_rng(seed)
    points, wanted = random.normal(size=(6, 3)), np.arange(6) % 2
    network = SigmoidNetwork(hidden, 1, 3, bias, random_state=seed).fit(points, wanted)
    weights, updated = network.history_[-2:]

    def error(weights):
        return ((wanted - network.outputs(points, weights)) ** 2).sum() / 2

    nudges = 1e-6 * np.eye(len(weights))
    downhill = [(error(weights - nudge) - error(weights + nudge)) / 2e-6 for nudge in nudges]
    assert updated - weights == pytest.approx(downhill, abs=1e-7)


@given(SEEDS)
def test_descent_reaches_least_squares_below_its_limit_and_diverges_above(seed):
    random = np.random.default_rng(seed)
    points, answers = random.normal(size=(40, 2)), random.normal(size=40)
    walk = GradientDescentRegressor(epochs=200).fit(points, answers)
    assert walk.coef_ == pytest.approx(LinearRegression().fit(points, answers).coef_, abs=1e-6)
    below = GradientDescentRegressor(walk.rate_limit_ * 0.99, 50).fit(points, answers)
    assert (np.diff(below.errors_) <= 1e-12).all()
    with pytest.raises(DivergenceError) as raised:
        GradientDescentRegressor(walk.rate_limit_ * 1.05).fit(points, answers)
    assert raised.value.errors[-1] > raised.value.errors[0]
