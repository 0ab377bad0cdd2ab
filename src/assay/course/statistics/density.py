"""Density estimation: by maximum likelihood, from a prior, or by kernels."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import beta, norm

from assay.arrays import Array
from assay.course.statistics import plots as draw
from assay.data.dataset import as_word, is_numeric
from assay.engine.options import Column
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.stats.descriptive import Spread
from assay.steps.categories import Categories, floats
from assay.steps.wording import distinctly
from assay.text import listing, number

Finite = Annotated[float, Field(gt=-1e150, lt=1e150)]
Positive = Annotated[float, Field(gt=1e-150, lt=1e150)]
POINTS = 400
EXACT_UP_TO_ROWS = 10_000
METHODS = {
    "prior": "gaussian or proportion",
    "std": "gaussian",
    "of": "proportion",
    "bandwidth": "kernel",
}


def gaussian_posterior(values: Array, std: float, prior_mean: float, prior_std: float) -> Any:
    """The posterior of a Gaussian's mean, where `std` is known. A flat prior has infinite std."""
    variance_of_mean = std**2 / len(values)
    weight = 1 / (1 + variance_of_mean / prior_std**2)  # of the rows; the prior has the rest
    posterior_mean = weight * values.mean() + (1 - weight) * prior_mean
    return norm(posterior_mean, np.sqrt(weight * variance_of_mean))


def beta_posterior(successes: int, rows: int, a: float, b: float) -> tuple[float, float, float]:
    """From the prior Beta(a, b) of a proportion: the posterior's a and b, and the MAP estimate."""
    a += successes
    b += rows - successes
    return a, b, (a - 1) / (a + b - 2) if min(a, b) > 1 else float(a > b)


def kernel_density(values: Array, grid: Array, bandwidth: float) -> Array:
    """At each point of the grid, the mean of Gaussian kernels that stand on the values."""
    centres, counts = np.unique(values, return_counts=True)
    sums = [counts @ np.exp(-0.5 * ((x - centres) / bandwidth) ** 2) for x in grid]
    return np.array(sums) / (len(values) * bandwidth * np.sqrt(2 * np.pi))


def peaks_of(grid: Array, density: Array) -> Array:
    """Where the density has a local maximum of at least a twentieth of the highest."""
    inner = density[1:-1]
    is_peak = (inner > density[:-2]) & (inner >= density[2:]) & (inner > density.max() / 20)
    return grid[1:-1][is_peak]


def _check(state: State, *, column: str | None, method: str, **options: Any) -> None:
    for option, methods in METHODS.items():
        if options[option] is not None and method not in methods:
            raise Mistake(f"`{option}` is for the method {methods}, not {method}.", at=option)
    if (prior := options["prior"]) is not None:
        keys = ["mean", "std"] if method == "gaussian" else ["a", "b"]
        if sorted(prior) != keys or any(prior[key] < 1e-150 for key in {*keys} - {"mean"}):
            raise Mistake(
                f"The prior of a {method} takes {listing(keys)}. All but a mean must be above 0.",
                at="prior",
            )
    if (name := column or state.target) is None:
        raise Mistake("There is no target, so name a `column`.")
    values = state.train[name]
    if method == "proportion":
        successes_in(values, options["of"])
    elif not is_numeric(values):
        raise Mistake(f"{name!r} holds no numbers; try `method: proportion`.", at="column")
    elif Spread.of(floats(values)).distinct < 2 - bool(options["std"] or options["bandwidth"]):
        raise Mistake(f"{name!r} does not vary, so its spread cannot be estimated.", at="column")


@step("look", needs=["table"], check=_check)
def density(
    state: State,
    *,
    column: Column | None = None,
    method: Literal["kernel", "gaussian", "proportion"] = "kernel",
    prior: dict[str, Finite] | None = None,
    std: Positive | None = None,
    of: str | int | float | bool | None = None,
    bandwidth: Positive | None = None,
) -> Result:
    """Estimate a column's distribution: by kernel density, maximum likelihood, MAP or Bayes.

    Args:
        column: By default, the target.
        method: `kernel` assumes no shape. `gaussian` estimates a mean, and `proportion` the share
            of one value: by maximum likelihood, by MAP and as a whole posterior.
        prior: `{mean, std}` for a Gaussian's mean, or a beta distribution's `{a, b}` for a
            proportion. By default it is flat.
        std: A Gaussian's known standard deviation; by default its maximum-likelihood estimate.
        of: The value whose proportion is estimated; by default the later of two, such as 1 or Yes.
        bandwidth: The kernels' standard deviation, in the column's units; by default Scott's rule.
    """
    name = str(column or state.target)
    if method == "proportion":
        return _proportion(state, name, of, prior or {"a": 1, "b": 1})
    spread = Spread.of(floats(state.train[name]))
    if method == "gaussian":
        return _gaussian(state, name, spread, prior, std or spread.values.std())
    scotts_rule = spread.moments()["std"] * len(spread) ** -0.2
    return _kernel(state, name, spread, bandwidth or scotts_rule)


def _rows(state: State) -> str:
    return "On all rows" if state.test is None else "On the training set"


def _gaussian(
    state: State, name: str, spread: Spread, prior: dict[str, float] | None, std: float
) -> Result:
    mean = spread.values.mean()
    posterior = gaussian_posterior(spread.values, std, 0, np.inf)
    others = {}
    if prior:
        others = {"prior": norm(prior["mean"], prior["std"]), "likelihood, scaled": posterior}
        posterior = gaussian_posterior(spread.values, std, prior["mean"], prior["std"])
    predictive = norm(posterior.mean(), np.hypot(std, posterior.std()))
    curves = _curves({"maximum likelihood": norm(mean, std), "Bayesian predictive": predictive})
    label = state.label(name)
    details = Result(
        state,
        metrics={"std": std, "predictive_std": predictive.std()},
        plots=[plot("density", f"A Gaussian for {name}", draw.densities, curves, label, spread)],
    )
    what = f"mean of {label}"
    return _estimates(state, what, mean, posterior.mean(), posterior, others).merge(details)


def successes_in(column: pd.Series, of: Any) -> tuple[str, int]:
    """The value whose proportion is estimated, and the number of rows that have it."""
    found = Categories.of(column)
    names = found.names
    if of is None and len(names) != 2:
        raise Mistake(f"{column.name!r} does not have two values. Say which to count, with `of`.")
    value = names[-1] if of is None else as_word(of)
    if value in names:
        return value, np.sum(found.codes == names.index(value))
    if len(names) != 1:  # where every row has one value, the other may well be asked about
        raise Mistake(f"{column.name!r} has no value {value!r}. {suggest(value, names)}", at="of")
    return value, 0


def _proportion(state: State, name: str, of: Any, prior: dict[str, float]) -> Result:
    value, successes = successes_in(state.train[name], of)
    rows = state.train[name].count()
    a, b, peak = beta_posterior(successes, rows, **prior)
    likelihood = beta(successes + 1, rows - successes + 1)
    others = {"prior": beta(**prior), "likelihood, scaled": likelihood}
    details = Result(state, metrics={"posterior_a": a, "posterior_b": b})
    what = f"proportion of {name} = {value}"
    return _estimates(state, what, successes / rows, peak, beta(a, b), others).merge(details)


def _estimates(
    state: State,
    what: str,
    maximum_likelihood: float,
    peak: float,
    posterior: Any,
    others: dict[str, Any],
) -> Result:
    """The estimates of one parameter. `others` are drawn beside its posterior."""
    interval = list(posterior.interval(0.95))
    low, high = distinctly(*interval)
    curves = _curves(others | {"posterior": posterior})
    return Result(
        state,
        metrics={
            "maximum_likelihood": maximum_likelihood,
            "map": peak,
            "posterior_mean": posterior.mean(),
            "posterior_std": posterior.std(),
            "interval": interval,
        },
        answer=f"{_rows(state)}, the {what} is {number(maximum_likelihood)} by maximum likelihood "
        f"and {number(peak)} by MAP. The posterior has mean {number(posterior.mean())}, and a 95% "
        f"credible interval from {low} to {high}.",
        plots=[plot("posterior", f"The posterior of the {what}", draw.densities, curves, what)],
    )


def _curves(distributions: dict[str, Any]) -> dict[str, tuple[Array, Array]]:
    """Each density across its own middle 99.9%, without the ends, where it may be infinite."""
    curves = {}
    for name, distribution in distributions.items():
        low, high = distribution.interval(0.999)
        x = np.linspace(low, high, POINTS)[1:-1]
        curves[name] = x, distribution.pdf(x)
    return curves


def _kernel(state: State, name: str, spread: Spread, bandwidth: float) -> Result:
    low, high = spread.bulk
    x = np.linspace(low - 3 * bandwidth, high + 3 * bandwidth, POINTS)
    curves = {}
    for width in (bandwidth / 3, bandwidth * 3, bandwidth):
        values = spread.values
        if len(values) > EXACT_UP_TO_ROWS:
            values = np.rint(values / width * 50) * width / 50
        y = kernel_density(values, x, width)
        curves[f"bandwidth {number(width, 3)}"] = x, y
    peaks = peaks_of(x, y)
    title = f"Kernel density of {name}"
    return Result(
        state,
        metrics={"bandwidth": bandwidth, "peaks": peaks},
        answer=f"{_rows(state)}, with a bandwidth of {number(bandwidth, 3)}, the density of {name} "
        f"peaks near {listing(distinctly(*peaks, digits=3)) or 'no value'}.",
        notes=["A peak counts if it is at least a twentieth as high as the highest."],
        tables=[Table("density", title, pd.DataFrame({"value": x, "density": y}), 0, curve=True)],
        plots=[plot("density", title, draw.densities, curves, state.label(name), spread)],
    )
