"""A curve through points, named or written as a formula, with the uncertainty of its fit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import stdtrit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from assay._compat import Interval
from assay.arrays import Array
from assay.containers import other_than, unique
from assay.course.statistics.variable_projection import Function, extent, jacobian, solve, steps_for
from assay.errors import Mistake, suggest
from assay.formulas import Formula
from assay.text import listing

NAMED = {
    "linear": "intercept + slope*x",
    "logistic": "ceiling / (1 + exp(-rate*(x - midpoint)))",
    "exponential": "amplitude * exp(rate*x)",
    "gaussian": "height * exp(-(x - centre)^2 / (2*width^2))",
    "power": "amplitude * x^exponent",
    "logarithmic": "intercept + slope*log(x)",
}
MOST_DEGREE = 15
MOST_PARAMETERS = 16


@dataclass(repr=False, eq=False)
class CurveRegressor(RegressorMixin, BaseEstimator):
    """Least squares for a curve in one variable, the first column.

    Rows that lack the variable are left out of the fit, and predicted to be the mean.

    Args:
        curve: `polynomial`, a name in `NAMED`, or a formula.
        degree: Of a polynomial.
        fixed: Parameters that are given, not fitted.
        starts: Parameters from which the search starts, in place of guesses from the data.
        divide_by_max: Fit to both axes divided by their largest absolute values.
        variable: What a formula may call the variable, in place of x.
    """

    curve: str = "linear"
    degree: int = 2
    fixed: Mapping[str, float] | None = None
    starts: Mapping[str, float] | None = None
    divide_by_max: bool = False
    variable: str = "x"

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "curve": [str],
        "variable": [str],
        "fixed": [Mapping, None],
        "starts": [Mapping, None],
        "degree": [Interval(Integral, 1, MOST_DEGREE, closed="both")],
        "divide_by_max": ["boolean"],
    }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.regressor_tags.poor_score = True
        return tags

    def problems(self, shape: tuple[int | None, ...] | None) -> list[tuple[tuple[str, ...], str]]:
        """What is wrong with its options, or with rows of this shape."""
        if shape not in (None, (None,), (1,)):
            return [((), "A curve takes one column: `keep` only that, or use fit_curve.")]
        try:
            names = self.parameter_names()
        except Mistake as mistake:
            return [(("curve",), mistake.message)]
        return [
            ((option, name), f"The curve has no parameter {name!r}. {suggest(name, names)}")
            for option in ("fixed", "starts")
            for name in getattr(self, option) or {}
            if name not in names
        ]

    def parameter_names(self) -> list[str]:
        formula = self._formula()
        variable = self.formula_variable
        names = other_than(formula.names, [variable])
        if variable not in formula.names or "x" in names:
            choices = " or ".join(unique(["x", self.variable]))
            raise Mistake(f"A curve's formula must call its variable {choices} throughout.")
        if not 1 <= len(set(names) - set(self.fixed or {})) <= MOST_PARAMETERS:
            raise Mistake(f"A curve needs 1 to {MOST_PARAMETERS} free parameters, as in a*x + b.")
        return names

    def fit(self, X: Any, y: Any) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan", y_numeric=True)
        for _, message in self.problems(None):
            raise Mistake(message)
        known = ~np.isnan(X[:, 0])
        x = X[known, 0]
        y = y[known].astype(float)
        self.free_ = other_than(self.parameter_names(), self.fixed or {})
        if (distinct := len(np.unique(x))) < len(self.free_):
            raise Mistake(
                f"The curve has {len(self.free_)} parameters to fit, but the {len(x):,} samples "
                f"lie at only {distinct} values of {self.variable}. Use a simpler curve."
            )
        self._choose_units(x, y)
        starts = self.starts or {}
        given = {index: starts[name] for index, name in enumerate(self.free_) if name in starts}
        self.values_ = solve(self._function(), x, y, len(self.free_), given)
        if not np.isfinite(self.values_).all():
            raise Mistake(f"The curve is undefined, or overflows, for some {self.variable}.")
        self.mean_ = y.mean()
        self.spare_rows_ = len(x) - len(self.free_)  # the residual degrees of freedom
        self._measure_uncertainty(x, y)
        self._report_parameters()
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        x = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)[:, 0]
        predicted = np.where(np.isnan(x), self.mean_, self.at(x))
        if len(undefined := x[~np.isfinite(predicted)]):
            raise Mistake(f"The curve has no value where {self.variable} is {undefined[0]:g}.")
        return predicted

    def at(self, x: Array) -> Array:
        """The fitted curve at these values of the variable."""
        return self._function()(x, self.values_)

    def margins(self, x: Array) -> tuple[Array, Array]:
        """Half-widths at 95%, by the delta method: for the curve, and for a new point."""
        with np.errstate(all="ignore"):
            slopes = jacobian(self._function(), x, self.values_, self.steps_)
            of_curve = np.linalg.norm(slopes @ self.spread_, axis=1)
        t = stdtrit(self.spare_rows_, 0.975)
        return t * of_curve, t * np.hypot(of_curve, self.noise_)

    def _formula(self) -> Formula:
        if self.curve == "polynomial":
            higher = [f"c{power}*x^{power}" for power in range(2, self.degree + 1)]
            return Formula(" + ".join(["c0 + c1*x", *higher]))
        if self.curve not in NAMED and re.fullmatch(r"\w*", self.curve):
            hint = suggest(self.curve, ["polynomial", *NAMED])
            raise Mistake(f"There is no curve called {self.curve!r}. {hint} Or write a formula.")
        return Formula(NAMED.get(self.curve, self.curve))

    @property
    def formula_variable(self) -> str:
        """What the formula calls the variable."""
        is_written = self.curve not in ("polynomial", *NAMED)
        return self.variable if is_written and self.variable in self._formula().names else "x"

    def _choose_units(self, x: Array, y: Array) -> None:
        """The formula sees (x / x_unit_ - origin_) / stretch_, and gives y / y_unit_."""
        self.x_unit_ = self.y_unit_ = self.stretch_ = 1.0
        self.origin_ = 0.0
        if self.divide_by_max:
            self.x_unit_ = abs(x).max() or 1
            self.y_unit_ = abs(y).max() or 1
        x = x / self.x_unit_
        if self.is_centred:
            self.origin_ = x.mean()
            self.stretch_ = x.std()
        elif self.curve == "exponential" and np.abs(x).min() > np.ptp(x):
            self.origin_ = x.min()  # the amplitude in the year 0 would underflow

    @property
    def is_centred(self) -> bool:
        """Powers of years are all but the same column, so polynomials are fitted around 0."""
        return self.curve in ("linear", "polynomial") and not self.fixed

    def _function(self) -> Function:
        formula = self._formula()
        variable = self.formula_variable

        def function(x: Array, values: Array) -> Array:
            seen = (x / self.x_unit_ - self.origin_) / self.stretch_
            free = dict(zip(self.free_, values, strict=True))
            return formula({variable: seen, **free, **(self.fixed or {})}) * self.y_unit_

        return function

    @np.errstate(all="ignore")
    def _measure_uncertainty(self, x: Array, y: Array) -> None:
        """Leaves `spread_`, whose product with its transpose is the covariance in `steps_`."""
        function = self._function()
        values = self.values_
        residuals = y - function(x, values)
        size = extent(y)
        self.steps_ = steps_for(lambda moved: function(x, moved), values, y)
        slopes = jacobian(function, x, values, self.steps_)
        if not np.isfinite(slopes).all():
            raise self._failure("its parameters ran to the edge of what can be computed")
        left, singular_values, right = np.linalg.svd(slopes, full_matrices=False)
        if singular_values[-1] <= 1e-7 * singular_values[0]:
            loose = [self.free_[index] for index in np.flatnonzero(np.abs(right[-1]) > 0.1)]
            raise self._failure(f"these data do not determine {listing(loose)}")
        error = np.linalg.norm(residuals)
        self.noise_ = error / np.sqrt(self.spare_rows_) if self.spare_rows_ else np.nan
        # At a minimum, no change of the parameters takes anything more from the residuals.
        if np.linalg.norm(left.T @ residuals) > np.nan_to_num(self.noise_) / 4 + 1e-6 * size:
            raise self._failure("the search stopped short of a best fit")
        self.spread_ = right.T / singular_values * self.noise_

    def _failure(self, reason: str) -> Mistake:
        fix = "Try a simpler curve, hold a parameter with `fixed`, or guide it with `starts`"
        return Mistake(f"The curve could not be fitted: {reason}. {fix}.")

    def _report_parameters(self) -> None:
        """Leaves the parameters and their standard errors for the plain x, not the centred."""
        convert = np.eye(len(self.free_))
        if self.is_centred:
            centred = Polynomial([-self.origin_, 1]) / self.stretch_
            for power in range(len(convert)):
                convert[: power + 1, power] = (centred**power).coef
        errors = np.hypot.reduce(convert * self.steps_ @ self.spread_, axis=1, initial=0)
        found = dict(zip(self.free_, (convert @ self.values_).tolist(), strict=True))
        found |= self.fixed or {}
        self.parameters_ = {name: float(found[name]) for name in self.parameter_names()}
        self.standard_errors_ = dict(zip(self.free_, errors.tolist(), strict=True))
        self.formula_ = self._formula().text
        if self.origin_ and not self.is_centred:
            shifted = f"(x - {self.origin_:.15g})".replace("- -", "+ ")
            self.formula_ = self.formula_.replace("*x", f"*{shifted}")
