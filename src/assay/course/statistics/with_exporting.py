"""The steps of this package as code."""

import keyword
import re
from typing import Any, Self

import numpy as np
from scipy.optimize import curve_fit
from sklearn.base import BaseEstimator, RegressorMixin

from assay.course.statistics import density as estimates
from assay.course.statistics.fit_curve import unfitted_curve
from assay.course.statistics.hypothesis_test import chosen_test, comparison
from assay.course.statistics.hypothesis_tests import chi_square
from assay.exporting.layout import Code, call, given
from assay.exporting.script import Script
from assay.exporting.writers.formulas import expression
from assay.exporting.writers.supervised import draw_fit
from assay.stats.descriptive import Spread
from assay.steps.categories import floats, values_named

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
        self.function = function
        self.start = start
        self.divide_by_max = divide_by_max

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
    model, x_only = unfitted_curve(script.state, **options)
    curve = model.fitted(x_only).estimator
    x = curve.variable
    has_missing = x_only.table[x].hasnans
    script.examples(model)
    if curve.is_centred and not (curve.divide_by_max or has_missing):
        script.code(_POLYNOMIAL, degree=len(curve.free_) - 1)
    else:
        symbols = {name: _symbol(name, place) for place, name in enumerate(curve.free_)}
        fixed = {
            name: f"({value})" if value < 0 else str(value)
            for name, value in (curve.fixed or {}).items()
        }
        name = script.new_name("curve")
        script.code(
            "def $name(x, $arguments):\n    return $formula",
            name=name,
            arguments=Code(", ".join(symbols.values())),
            formula=expression(curve.formula_, {x: "x", "x": "x"} | fixed | symbols),
        )
        start = {one: float(f"{curve.parameters_[one]:.4g}") for one in curve.free_}
        script.define(Curve)
        script.code(
            _CURVE, curve=call("Curve", name, start, **given(divide_by_max=curve.divide_by_max))
        )
    known = script.fill("[$X[$x].notna()]" if has_missing else "", x=x)
    script.code('print("R²:", model.score($X$known, $y$known))', known=known)
    if at is not None:
        template = 'print("predictions:", model.predict(pd.DataFrame({$x: $at})).tolist())'
        script.code(template, x=x, at=np.ravel(at).tolist())
    draw_fit(script, x)
    script.now_holds(model, is_pipeline=False)


def _symbol(name: str, place: int) -> str:
    """A parameter's own name, if Python can take it."""
    is_free = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name not in ("x", "np")
    return name if is_free and not keyword.iskeyword(name) else f"parameter_{place}"


_SAMPLES_BY = """
    by_group = $rows.dropna(subset=$column).groupby($by)[$column]
    samples = {name: by_group.get_group(name).to_numpy() for name in $groups}
"""
_SAMPLES = "samples = {name: $rows[name].dropna().to_numpy() for name in $names}"
_PAIRS = """
    pairs = $rows[$names].dropna()
    samples = {name: pairs[name].to_numpy() for name in pairs}
"""
_TEST = """
    for name, sample in samples.items():
        print(f"{name}: n = {len(sample)}, mean = {sample.mean():g}, std = {sample.std(ddof=1):g}")
    result = $result
    print(*(f"{name}: {np.asarray(value)}" for name, value in result.items()), sep="\\n")
    sns.boxplot(samples, showmeans=True).set(title=$title, xlabel=$xlabel, ylabel=$ylabel)
    plt.show()
"""
_CHI_SQUARE = """
    counts = pd.crosstab($rows[$by], $rows[$column])
    $chosen
    expected = pd.DataFrame(stats.contingency.expected_freq(counts), counts.index, counts.columns)
    print("observed:", counts, "expected if independent:", expected.round(1), sep="\\n")
    result = $chi_square(counts.to_numpy(), yates=$yates)
    print(*(f"{name}: {np.asarray(value)}" for name, value in result.items()), sep="\\n")
    shares = counts.div(counts.sum(axis=1), axis=0)
    shares.plot.barh(stacked=True, title=$title, xlabel="share of the group's rows")
    plt.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    plt.tight_layout()
    plt.show()
"""


def hypothesis_test(
    script: Script, *, alternative: str, alpha: float, yates: bool, **options: Any
) -> None:
    asked = comparison(script.state, **options)
    by = options["by"]
    mean = options["mean"]
    values = {"names": asked.columns, "column": asked.columns[0], "title": asked.subject}
    if by:
        words = [name.removeprefix(f"{by} ") for name in asked.samples] or list(asked.counts.index)
        values["groups"] = values_named(script.state.train[by], words)
    if not asked.samples:
        chosen = "counts = counts.loc[$groups].loc[:, lambda table: table.any()]"
        lines = script.fill(chosen * bool(options["groups"]), **values)
        script.code(_CHI_SQUARE, chosen=lines, chi_square=chi_square, **values)
        return
    if len(asked.samples) > 2 and not options["groups"]:
        values["groups"] = Code("by_group.groups")
    template = _SAMPLES_BY if by else _PAIRS if asked.test == "paired" else _SAMPLES
    of_differences = asked.test == "paired" or mean is not None
    test = chosen_test(asked.test, alternative, alpha, of_differences=of_differences)
    script.define(test.func)
    script.code(template, rows=_finite(script, asked.columns), **values)
    samples = "*samples.values()"
    if of_differences:
        samples = f"np.subtract({samples}{f', {mean}' * (mean is not None)})"
    result = call(script.source(test.func), Code(samples), **test.keywords)
    script.code(
        _TEST, result=result, xlabel=by or "sample", ylabel=" and ".join(asked.columns), **values
    )


def _finite(script: Script, columns: list[str]) -> Code:
    """The code for the rows, in which an infinity in these columns counts as missing."""
    has_infinity = script.state.train[columns].isin([np.inf, -np.inf]).any(axis=None)
    return Code(script.rows + ".replace([np.inf, -np.inf], np.nan)" * int(has_infinity))


_KERNEL = """
    values = $rows[$name].dropna().to_numpy()
    bandwidth = $width
    grid = np.linspace($low - 3 * bandwidth, $high + 3 * bandwidth, $points)
    density = $kernel_density(values, grid, bandwidth)
    print("bandwidth:", bandwidth, "peaks:", $peaks_of(grid, density))
    plt.hist(values, bins=20, range=grid[[0, -1]], density=True, color="lightgrey")
    plt.plot(grid, density, label=f"bandwidth {bandwidth:.3g}")
    for width in bandwidth / 3, bandwidth * 3:
        plt.plot(grid, $kernel_density(values, grid, width), "--", label=f"bandwidth {width:.3g}")
    plt.gca().set(title="Kernel density estimate", xlabel=$name, ylabel="density")
    plt.legend()
    plt.show()
"""
_GAUSSIAN = """
    values = $rows[$name].dropna().to_numpy()
    std = $width  # taken as known
    prior_mean, prior_std = $centre, $spread
    likelihood = $gaussian_posterior(values, std, 0, np.inf)
    posterior = $gaussian_posterior(values, std, prior_mean, prior_std)
    predictive = norm(posterior.mean(), np.hypot(std, posterior.std()))
    print("maximum likelihood:", values.mean(), "MAP:", posterior.mean())
    print("std:", std, "std of the predictive distribution:", predictive.std())

    grid = np.linspace(*predictive.interval(0.999), 400)
    plt.hist(values, bins=20, density=True, color="lightgrey")
    plt.plot(grid, norm.pdf(grid, values.mean(), std), "--", label="maximum likelihood")
    plt.plot(grid, predictive.pdf(grid), label="Bayesian predictive")
    plt.gca().set(title="The fitted Gaussian", xlabel=$name, ylabel="density")
    plt.legend()
    plt.show()
"""
_PROPORTION = """
    values = $rows[$name].dropna()
    successes = np.sum(values == $value)
    prior_a, prior_b = $a, $b
    a, b, most_probable = $beta_posterior(successes, len(values), prior_a, prior_b)
    likelihood = stats.beta(successes + 1, len(values) - successes + 1)
    posterior = stats.beta(a, b)
    print(f"The posterior is Beta({a}, {b}).")
    print("maximum likelihood:", successes / len(values), "MAP:", most_probable)
"""
_POSTERIOR = """
    print("posterior mean:", posterior.mean(), "std:", posterior.std())
    print("95% credible interval:", *posterior.interval(0.95))
    for label, distribution in $distributions.items():
        grid = np.linspace(*distribution.interval(0.999), 400)[1:-1]
        plt.plot(grid, distribution.pdf(grid), label=label)
    plt.gca().set(title="The posterior", xlabel=$parameter, ylabel="density")
    plt.legend()
    plt.show()
"""


def density(script: Script, *, column: Any, method: str, prior: Any, **options: Any) -> None:
    name = str(column or script.state.target)
    values = script.state.train[name]
    rows = _finite(script, [name])
    if method == "kernel":
        spread = Spread.of(floats(values))
        low, high = spread.bulk  # it leaves out values so far away that they would hide the rest
        script.code(
            _KERNEL,
            rows=rows,
            name=name,
            width=options["bandwidth"] or Code("values.std(ddof=1) * len(values) ** -0.2  # Scott"),
            low=Code("values.min()") if low == spread.values[0] else low,
            high=Code("values.max()") if high == spread.values[-1] else high,
            points=estimates.POINTS,
            kernel_density=estimates.kernel_density,
            peaks_of=estimates.peaks_of,
        )
        return
    if method == "gaussian":
        script.code(
            _GAUSSIAN,
            rows=rows,
            name=name,
            width=options["std"] or Code("values.std()"),
            centre=prior["mean"] if prior else 0,
            spread=prior["std"] if prior else np.inf,
            gaussian_posterior=estimates.gaussian_posterior,
        )
        parameter = f"mean of {name}"
        before = "norm(prior_mean, prior_std)"
    else:
        word, _ = estimates.successes_in(values, options["of"])
        script.code(
            _PROPORTION,
            name=name,
            value=values_named(values, [word])[0],
            beta_posterior=estimates.beta_posterior,
            **prior or {"a": 1, "b": 1},
        )
        parameter = f"proportion of {name} = {word}"
        before = "stats.beta(prior_a, prior_b)"
    curves = {"prior": Code(before), "likelihood, scaled": Code("likelihood")} if prior else {}
    distributions = curves | {"posterior": Code("posterior")}
    script.code(_POSTERIOR, distributions=distributions, parameter=parameter)
