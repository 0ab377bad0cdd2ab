import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import curve_fit
from sklearn.utils.estimator_checks import check_estimator

from assay.course.statistics.curve import CurveRegressor
from assay.errors import Mistake

YEARS, TENS = np.arange(2000.0, 2011), np.linspace(0.5, 20, 40)


def fitted(curve, x, y, **options):
    return CurveRegressor(curve, **options).fit(np.reshape(x, (-1, 1)), y)


def test_it_is_an_ordinary_estimator():
    check_estimator(CurveRegressor(), on_skip=None)


@pytest.mark.parametrize("rate", [0.3, 0.9, -0.5])
def test_growth_by_year_needs_no_rescaling(rate):
    fit = fitted("exponential", YEARS, 5 * np.exp(rate * (YEARS - 2000)))
    assert fit.parameters_ == approx({"amplitude": 5, "rate": rate})
    assert fit.formula_ == "amplitude * exp(rate*(x - 2000))"


@pytest.mark.parametrize(
    ("curve", "x", "function", "truth"),
    [
        ("exponential", TENS, lambda x, a, b: a * np.exp(b * x), [3e-7, -0.2]),
        (
            "gaussian",
            TENS + 500,
            lambda x, a, m, s: a * np.exp(-(((x - m) / s) ** 2) / 2),
            [4, 507, 1.5],
        ),
        ("power", TENS * 1e3, lambda x, a, b: a * x**b, [2, 1.5]),
        ("logarithmic", TENS, lambda x, a, b: a + b * np.log(x), [1, -3]),
        ("logistic", TENS, lambda x, a, k, m: a / (1 + np.exp(-k * (x - m))), [-80, -0.7, 9]),
        ("a*exp(b*(x - 2000))", YEARS, lambda x, a, b: a * np.exp(b * (x - 2000)), [5, 0.3]),
        ("top*x/(half + x)", TENS / 1e4, lambda x, a, b: a * x / (b + x), [200, 4e-4]),
        ("a*x^b + c", TENS, lambda x, a, b, c: a * x**b + c, [3, 0.5, -20]),
        ("a*b^x", TENS, lambda x, a, b: a * b**x, [100, 1.07]),
        ("1/(1 + exp(a + b*x))", YEARS, lambda x, a, b: 1 / (1 + np.exp(a + b * x)), [1604, -0.8]),
    ],
)
def test_it_finds_what_scipy_finds_when_started_at_the_truth(curve, x, function, truth):
    y = function(x, *truth)
    y = y + np.random.default_rng(0).normal(0, np.ptp(y) / 100, len(x))
    values, covariance = curve_fit(function, x, y, truth, xtol=1e-14, ftol=1e-14)
    fit = fitted(curve, x, y)
    assert list(fit.parameters_.values()) == approx(values, rel=1e-4)
    assert list(fit.standard_errors_.values()) == approx(np.sqrt(np.diag(covariance)), rel=5e-3)


@pytest.mark.parametrize(
    ("formula", "y"),
    [
        ("a*sin(b*x + c) + d", 3 * np.sin(1.7 * TENS + 0.4) + 10),
        ("a*exp(-k*x)*cos(w*x)", 5 * np.exp(-0.1 * TENS) * np.cos(2 * TENS)),
        ("a*exp(-b*x) + c*exp(-d*x)", 5 * np.exp(-TENS) + 2 * np.exp(-0.1 * TENS)),
    ],
)
def test_formulas_with_many_local_minima_are_solved(formula, y):
    assert fitted(formula, TENS, y).at(TENS) == approx(y, abs=1e-6)


@settings(max_examples=15)
@given(st.integers(-9, 12), st.integers(-6, 8), st.sampled_from([0, 100, -1e4]), st.floats(2, 18))
def test_units_and_offsets_change_nothing(y_power, x_power, offset, midpoint):
    unit, ceiling = 10.0**x_power, 10.0**y_power
    fit = fitted("logistic", (TENS + offset) * unit, ceiling / (1 + np.exp(midpoint - TENS)))
    expected = [ceiling, 1 / unit, (midpoint + offset) * unit]
    assert list(fit.parameters_.values()) == approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("curve", ["linear", "b + a*x"])
def test_a_parameter_at_zero_has_a_finite_error(curve):
    x, noise = np.linspace(-1, 1, 8), 0.01 * np.array([1, -1, -1, 1, 1, -1, -1, 1])
    covariance = np.polyfit(x, 2 * x + noise, 1, cov=True)[1]
    errors = fitted(curve, x, 2 * x + noise).standard_errors_
    assert list(errors.values()) == approx(np.sqrt(np.diag(covariance))[::-1])


def test_a_polynomial_of_years_keeps_its_digits():
    x = np.arange(1960.0, 2015)
    y = np.sin(x / 5)
    assert fitted("polynomial", x, y, degree=12).at(x) == approx(
        np.polynomial.Polynomial.fit(x, y, 12)(x), abs=1e-8
    )


def test_a_line_can_be_held_through_the_origin():
    y = 3 + TENS
    fit = fitted("linear", TENS, y, fixed={"intercept": 0})
    assert fit.parameters_ == approx({"intercept": 0, "slope": TENS @ y / (TENS @ TENS)})


@pytest.mark.parametrize(
    ("curve", "x", "y", "told"),
    [
        ("a*b*x", TENS, 2 * TENS, "do not determine a and b"),
        ("logistic", TENS, np.exp(TENS / 5), "could not be fitted"),
        ("a*exp(b*x)", YEARS, np.exp(0.9 * (YEARS - 2000)), "could not be fitted"),
        ("logarithmic", TENS - 5, TENS, "undefined"),
        ("gaussian", [1, 1, 2, 2], [1, 2, 3, 4], "only 2 values"),
    ],
)
def test_a_fit_that_fails_is_an_error(curve, x, y, told):
    with pytest.raises(Mistake, match=told):
        fitted(curve, x, y)
