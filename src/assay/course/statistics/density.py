"""Density estimation: by maximum likelihood, from a prior, or by kernels."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from assay.arrays import Array
from assay.course.statistics import plots as draw
from assay.data.dataset import as_word, kind_of
from assay.engine.options import Column
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.stats.descriptive import Spread
from assay.steps._wording import distinctly
from assay.steps.exploration._plot_data import Groups, floats
from assay.text import count, listing, number, percent

Finite = Annotated[float, Field(gt=-1e150, lt=1e150)]
Positive = Annotated[float, Field(gt=1e-150, lt=1e150)]
POINTS = 400
EXACT_UP_TO_ROWS = 10_000
_OPTIONS = {"gaussian": ("prior", "std"), "proportion": ("prior", "of"), "kernel": ("bandwidth",)}
_PRIORS = {"gaussian": ("mean", "std"), "proportion": ("a", "b")}


def _check(state: State, *, column: str | None, method: str, **options: Any) -> None:
    for option, value in options.items():
        if value is not None and option not in _OPTIONS[method]:
            owner = " or ".join(other for other, own in _OPTIONS.items() if option in own)
            raise Mistake(f"`{option}` is for the method {owner}, not {method}.", at=(option,))
    if (prior := options["prior"]) is not None:
        keys = _PRIORS[method]
        if prior.keys() != set(keys):
            raise Mistake(f"The prior of a {method} takes {listing(keys)}.", at=("prior",))
        for key in keys:
            if key != "mean" and prior[key] < 1e-150:
                raise Mistake(f"The prior's {key} must be above 0.", at=("prior", key))
    if (name := column or state.target) is None:
        raise Mistake("There is no target, so name a `column`.")
    values = state.train[name]
    if method == "proportion":
        _successes(values, options["of"])
    elif kind_of(values) != "number":
        raise Mistake(f"{name!r} holds no numbers; try `method: proportion`.", at=("column",))
    elif Spread.of(floats(values)).distinct < 2 - bool(options["std"] or options["bandwidth"]):
        raise Mistake(f"{name!r} does not vary, so its spread cannot be estimated.", at=("column",))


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
    """Estimate the distribution that a column's values were drawn from.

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
        return _gaussian(state, name, spread, prior, std)
    return _kernel(state, name, spread, bandwidth)


def _gaussian(
    state: State, name: str, spread: Spread, prior: dict[str, float] | None, std: float | None
) -> Result:
    from scipy.stats import norm

    rows, mean = len(spread), spread.values.mean()
    noise = std or spread.values.std()
    likelihood = posterior = norm(mean, noise / np.sqrt(rows))
    beliefs, weight = {}, 1.0
    if prior:
        weight = prior["std"] ** 2 / (prior["std"] ** 2 + likelihood.var())
        centre = weight * mean + (1 - weight) * prior["mean"]
        posterior = norm(centre, likelihood.std() * np.sqrt(weight))
        beliefs = {"prior": norm(prior["mean"], prior["std"]), "likelihood, scaled": likelihood}
    predictive = norm(posterior.mean(), np.hypot(noise, posterior.std()))
    metrics = _estimates(mean, posterior.mean(), posterior)
    metrics |= {"std": noise, "predictive_std": predictive.std()}
    x = _covering([norm(mean, noise), predictive])
    curves = {
        "maximum likelihood": norm.pdf(x, mean, noise),
        "Bayesian predictive": predictive.pdf(x),
    }
    label, title = state.label(name), f"A Gaussian for {name}"
    finding = _finding(f"the mean of {name}", rows, metrics)
    if prior:
        finding += f" The rows carry {percent(weight)} of the weight, and the prior the rest."
    known = "given" if std else "the maximum-likelihood estimate"
    return Result(
        state,
        metrics=metrics,
        answer=finding,
        notes=[f"The standard deviation, {number(noise)}, is {known} and is treated as known."],
        plots=[
            _belief_plot(f"mean of {label}", beliefs, posterior),
            plot("density", title, draw.densities, x, curves, label, _bars(spread)),
        ],
    )


def _successes(column: pd.Series, of: Any) -> tuple[str, int, int]:
    groups = Groups.of(column)
    if of is None and len(groups.names) != 2:
        found = count(len(groups.names), "different value")
        raise Mistake(f"{column.name!r} has {found}. Say which to count, with `of`.")
    value = groups.names[-1] if of is None else as_word(of)
    # Where every row has one value, the other may well be what is asked about.
    if value not in groups.names and len(groups.names) != 1:
        message = f"{column.name!r} has no value {value!r}. {suggest(value, groups.names)}"
        raise Mistake(message, at=("of",))
    hits = (groups.codes == groups.names.index(value)).sum() if value in groups.names else 0
    return value, int(hits), int((groups.codes >= 0).sum())


def _proportion(state: State, name: str, of: Any, prior: dict[str, float]) -> Result:
    from scipy.stats import beta

    value, hits, rows = _successes(state.train[name], of)
    a, b = prior["a"] + hits, prior["b"] + rows - hits
    peak = (a - 1) / (a + b - 2) if min(a, b) > 1 else float(a > b)
    metrics = _estimates(hits / rows, peak, beta(a, b)) | {"posterior_a": a, "posterior_b": b}
    beliefs = {"prior": beta(**prior), "likelihood, scaled": beta(hits + 1, rows - hits + 1)}
    what = f"share of rows with {name} = {value}"
    return Result(
        state,
        metrics=metrics,
        answer=_finding(f"the {what}", rows, metrics),
        notes=[f"With {hits:,} of {rows:,}, the posterior is Beta({a:.10g}, {b:.10g})."],
        plots=[_belief_plot(what, beliefs, beta(a, b))],
    )


def _estimates(likeliest: float, peak: float, posterior: Any) -> dict[str, Any]:
    return {
        "maximum_likelihood": likeliest,
        "map": peak,
        "posterior_mean": posterior.mean(),
        "posterior_std": posterior.std(),
        "interval": list(posterior.interval(0.95)),
    }


def _finding(what: str, rows: int, metrics: dict[str, Any]) -> str:
    low, high = distinctly(*metrics["interval"])
    return (
        f"From {count(rows, 'row')}, {what} is {number(metrics['maximum_likelihood'])} by maximum "
        f"likelihood and {number(metrics['map'])} by MAP. The posterior has mean "
        f"{number(metrics['posterior_mean'])}, and puts 95% of its belief on {low} to {high}."
    )


def _covering(distributions: list[Any]) -> Array:
    """Points across them all, close enough together for the narrowest."""
    spans = [one.interval(0.999) for one in distributions]
    spans.append((np.min(spans), np.max(spans)))
    return np.unique([np.linspace(low, high, POINTS // 2) for low, high in spans])


def _belief_plot(what: str, beliefs: dict[str, Any], posterior: Any) -> Plot:
    x = _covering([*beliefs.values(), posterior])
    curves = {name: one.pdf(x) for name, one in {**beliefs, "posterior": posterior}.items()}
    # A beta density can be infinite at an end, which would flatten all the rest.
    ceiling = 2 * max(one.pdf(one.median()) for one in [*beliefs.values(), posterior])
    curves = {name: np.where(y <= ceiling, y, np.nan) for name, y in curves.items()}
    title = f"What to believe about the {what}"
    return plot("posterior", title, draw.densities, x, curves, what, None, posterior.interval(0.95))


def _bars(spread: Spread) -> tuple[Array, Array]:
    edges, counts = spread.histogram()
    return edges, counts / len(spread) / np.diff(edges)


def _kernel(state: State, name: str, spread: Spread, bandwidth: float | None) -> Result:
    width = bandwidth or spread.moments()["std"] * len(spread) ** -0.2
    low, high = spread.bulk
    x = np.linspace(low - 3 * width, high + 3 * width, POINTS)
    curves = {
        f"bandwidth {number(width * factor, 3)}": _sum_of_kernels(spread.values, x, width * factor)
        for factor in (1 / 3, 3, 1)
    }
    y = list(curves.values())[-1]
    peaks = x[1:-1][(y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:]) & (y[1:-1] > y.max() / 20)]
    near = f", near {listing(distinctly(*peaks, digits=3))}" if len(peaks) else ""
    found = count(len(peaks), "clear peak")
    table = pd.DataFrame({"value": x, "density": y})
    title = f"Kernel density of {name}"
    return Result(
        state,
        metrics={"bandwidth": width, "peaks": peaks},
        answer=f"With a bandwidth of {number(width, 3)}, {name} has {found}{near}.",
        notes=[
            "The broken curves use a third of the bandwidth, and three times it. A clear peak "
            "is at least a twentieth as high as the highest."
        ],
        tables=[Table("density", title, table, shown=0, curve=True)],
        plots=[plot("density", title, draw.densities, x, curves, state.label(name), _bars(spread))],
    )


def _sum_of_kernels(values: Array, x: Array, width: float) -> Array:
    """SciPy's `gaussian_kde`, but many rows are first pooled to a fiftieth of the bandwidth."""
    if len(values) > EXACT_UP_TO_ROWS:
        values = np.rint(values / (width / 50)) * (width / 50)
    centres, counts = np.unique(values, return_counts=True)
    nearby = map(slice, *np.searchsorted(centres, [x - 9 * width, x + 9 * width]))
    sums = [
        counts[near] @ np.exp(-0.5 * ((centres[near] - at) / width) ** 2)
        for at, near in zip(x, nearby, strict=True)
    ]
    return np.array(sums) / (len(values) * width * np.sqrt(2 * np.pi))
