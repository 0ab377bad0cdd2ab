"""The steps of this package as code."""

import keyword
import re
from typing import Any, Self

import numpy as np
from scipy.optimize import curve_fit
from sklearn.base import BaseEstimator, RegressorMixin

from assay.course.statistics.fit_curve import unfitted_curve
from assay.exporting.layout import Code, call, given
from assay.exporting.script import Script
from assay.exporting.writers.formulas import expression
from assay.exporting.writers.supervised import draw_fit
from assay.models.model import Model

_POLYNOMIAL = """
    powers = PolynomialFeatures($degree, include_bias=False)
    model = make_pipeline(StandardScaler(), powers, LinearRegression(tol=0)).fit($X, $y)
    scaled_x = Polynomial([-model[0].mean_[0], 1]) / model[0].scale_[0]
    polynomial = Polynomial([model[-1].intercept_, *model[-1].coef_])(scaled_x)
    print("coefficients, from the constant up:", polynomial.coef.tolist())
"""
_CURVE = """
    # The search starts near the answer. From far away it may not get there.
    model = $curve.fit($X, $y)
    errors = np.sqrt(np.diag(model.covariance_))
    print(pd.DataFrame({"value": model.parameters_, "standard error": errors}, list(model.start)))
"""


class Curve(RegressorMixin, BaseEstimator):
    """Fits `function(x, *parameters)` by least squares. A missing x gets the mean of y."""

    def __init__(self, function: Any, start: Any, divide_by_max: bool = False) -> None:
        self.function, self.start, self.divide_by_max = function, start, divide_by_max

    def fit(self, X: Any, y: Any) -> Self:
        points = np.column_stack([X, y])[np.isfinite(np.ravel(X))]
        self.mean_ = points[:, 1].mean()
        self.units_ = np.abs(points).max(axis=0) if self.divide_by_max else np.ones(2)
        x, y = (points / self.units_).T
        self.parameters_, self.covariance_ = curve_fit(
            self.function, x, y, list(self.start.values()), ftol=1e-14, xtol=1e-14
        )
        return self

    def predict(self, X: Any) -> Any:
        x = np.ravel(X) / self.units_[0]
        return np.where(
            np.isnan(x), self.mean_, self.function(x, *self.parameters_) * self.units_[1]
        )


def fit_curve(script: Script, *, at: Any, **options: Any) -> None:
    state = script.state
    curve = unfitted_curve(state, **options)
    x, has_missing = curve.variable, state.table[curve.variable].hasnans
    alone = state.replace(table=state.table[[x, state.target]], preprocessing=())
    model = Model.of(alone, curve)
    fitted = model.fitted(alone).estimator
    script.examples(model)
    is_plain = not (curve.fixed or curve.divide_by_max or has_missing)
    if curve.curve in ("linear", "polynomial") and is_plain:
        script.code(_POLYNOMIAL, degree=len(fitted.free_) - 1)
    else:
        symbols = {name: _symbol(name, place) for place, name in enumerate(fitted.free_)}
        fixed = {
            name: f"({value})" if value < 0 else str(value)
            for name, value in (curve.fixed or {}).items()
        }
        formula, name = (
            expression(fitted.formula_, {x: "x", "x": "x"} | fixed | symbols),
            script.new_name("curve"),
        )
        arguments = Code(", ".join(symbols.values()))
        script.code(
            "def $name(x, $arguments):\n    return $formula",
            name=name,
            arguments=arguments,
            formula=formula,
        )
        start = {one: float(f"{fitted.parameters_[one]:.4g}") for one in fitted.free_}
        script.define(Curve)
        script.code(
            _CURVE, curve=call("Curve", name, start, **given(divide_by_max=curve.divide_by_max))
        )
    known = script.fill("[$X[$x].notna()]" if has_missing else "", x=x)
    script.code('print("R²:", model.score($X$known, $y$known))', known=known)
    if at is not None:
        template = "print($asked, model.predict(pd.DataFrame({$x: $at})).tolist())"
        script.code(template, asked="predictions:", x=x, at=np.ravel(at).tolist())
    draw_fit(script, x)
    script.now_holds(model, is_pipeline=False)


def _symbol(name: str, place: int) -> str:
    """A parameter's own name, if Python can take it."""
    is_free = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name not in ("x", "np")
    return name if is_free and not keyword.iskeyword(name) else f"parameter_{place}"
