"""Fitting a curve to one column, and saying how far it can be trusted."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import stdtr
from sklearn.metrics import r2_score

from assay.arrays import Array
from assay.course.statistics import plots as draw
from assay.course.statistics.curve import MOST_DEGREE, NAMED, CurveRegressor
from assay.data.dataset import fingerprint, kind_of
from assay.engine.options import NumberColumn
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.engine.withheld import why_withheld, withheld_columns
from assay.errors import Mistake, raise_any
from assay.models.model import Model
from assay.models.validation import diagnostics
from assay.stats import criteria
from assay.stats.sampling import sample_of
from assay.steps._wording import distinctly
from assay.text import count, listing, number, quoted

MOST_DRAWN = 5000


def unfitted_curve(
    state: State, *, x: str | None, curve: str, degree: int | None, at: Any = (), **options: Any
) -> CurveRegressor:
    if (kind := kind_of(state.table[state.target])) != "number" or state.task != "regression":
        found = f"a {kind} column" if kind != "number" else "taken as classes here"
        raise Mistake(f"A curve predicts numbers, but {state.target!r} is {found}.")
    if x is None and len(state.number_features) != 1:
        choices = quoted(state.number_features) or "but no feature is a number column"
        message = f"{state.step} needs the option 'x', one column: {choices}."
        raise Mistake(message + withheld_columns(state))
    x = x or state.number_features[0]
    if x not in state.features:
        raise Mistake(why_withheld(state, x), at=("x",))
    if degree and curve != "polynomial":
        raise Mistake("Only `curve: polynomial` has a degree.", at=("degree",))
    estimator = CurveRegressor(curve, degree or 2, variable=x, **options)
    raise_any([Mistake(message, at=keys) for keys, message in estimator.problems(None)])
    others = [name for name in estimator.parameter_names() if name in state.table]
    if others and curve not in ("polynomial", *NAMED):
        raise Mistake(
            f"The formula names the column {others[0]!r}, but a curve has one variable, {x!r}. "
            "If it is meant as a parameter, give it another name.",
            at=("curve",),
        )
    return estimator


def _check(state: State, **options: Any) -> list[Model]:
    curve = unfitted_curve(state, **options)
    return [Model.of(_with_only(state, curve.variable), curve)]


def _with_only(state: State, x: str) -> State:
    return state.replace(table=state.table[[x, state.target]], preprocessing=())


@step("fit", needs=["table", "target"], gives=["model"], check=_check)
def fit_curve(
    state: State,
    *,
    x: NumberColumn | None = None,
    curve: str = "linear",
    degree: Annotated[int, Field(ge=1, le=MOST_DEGREE)] | None = None,
    fixed: dict[str, float] | None = None,
    starts: dict[str, float] | None = None,
    divide_by_max: bool = False,
    at: list[float] | float | None = None,
) -> Result:
    """Fit a curve of one column to the target, with standard errors and an uncertainty band.

    Args:
        x: The column; it can be left out where only one holds numbers.
        curve: `linear`, `polynomial`, `logistic`, `exponential`, `gaussian`, `power`,
            `logarithmic`, or a formula in x such as `top * x / (half + x)`.
        degree: Of a polynomial; 2 by default.
        fixed: Parameters to hold at a value, such as `{ceiling: 100}`.
        starts: Where the search for a parameter starts; by default the data suggest it.
        divide_by_max: Divide both axes by their maxima first, as textbooks do. The parameters
            are then in those units; plots and predictions stay in the data's own.
        at: Values of x to predict the target for, with intervals.
    """
    options = {"fixed": fixed, "starts": starts, "divide_by_max": divide_by_max}
    unfitted = unfitted_curve(state, x=x, curve=curve, degree=degree, **options)
    x = unfitted.variable
    alone = _with_only(state, x)
    model = Model.of(alone, unfitted).fitted(alone)
    fit, rows = model.estimator, alone.labelled.dropna()
    points = np.array([rows[x], rows[state.target]], float)
    residuals = points[1] - fit.at(points[0])
    asked = _along(fit, np.array([] if at is None else at, float).ravel())
    fit_quality = criteria.information(
        criteria.normal_log_likelihood(residuals), len(fit.free_), len(rows)
    )
    parameters = _parameter_table(fit)
    metrics = {
        "parameters": fit.parameters_,
        "standard_errors": parameters["standard error"].to_dict(),
        "r2": r2_score(points[1], points[1] - residuals) if np.ptp(points[1]) else np.nan,
        **{name: fit_quality[name] for name in ("aic", "bic")},
    }
    if curve == "linear" and not fixed and np.ptp(points[1]):
        metrics |= {"r": np.corrcoef(points)[0, 1], "p": parameters["p"]["slope"]}
    tables = [Table("parameters", f"{state.target} = {fit.formula_}", parameters)]
    if asked.size:
        metrics["predictions"] = {f"{where:.15g}": value for where, value in asked[:2].T}
        tables.append(_prediction_table(asked, x))
    answer, *details = _summary(state, fit, metrics, len(rows))
    return Result(
        state.replace(model=model, given=state.given - {"clusters"}),
        metrics=metrics,
        answer=answer,
        score="r2",
        findings=[*details, *(_prediction(state, x, *one) for one in asked[[0, 1, 3], :3].T)],
        cautions=_cautions(state, fit, points[0], residuals, metrics["r2"]),
        notes=_notes(state, fit, len(rows)),
        tables=tables,
        plots=_plots(state, fit, points, residuals, asked),
        basis={"rows": fingerprint(rows.index, points[1])},
    )


def _along(fit: CurveRegressor, x: Array) -> Array:
    return np.array([x, fit.at(x), *fit.margins(x)])


def _parameter_table(fit: CurveRegressor) -> pd.DataFrame:
    table = pd.DataFrame({"value": fit.parameters_, "standard error": fit.standard_errors_})
    table["p"] = 2 * stdtr(fit.spare_rows_, -(table["value"] / table["standard error"]).abs())
    return table.loc[list(fit.parameters_)].rename_axis("parameter")


def _prediction_table(asked: Array, x: str) -> Table:
    where, value, _, margin = asked
    columns = {"prediction": value, "95% from": value - margin, "95% to": value + margin}
    return Table("predictions", "Predictions", pd.DataFrame(columns, pd.Index(where, name=x)))


def _is_uncertain(value: float, error: float) -> bool:
    return bool(abs(value) * 1e-8 < error < np.inf)


def give_or_take(value: float, error: float) -> str:
    """A value rounded to the two leading digits of its error.

    >>> give_or_take(5.04e13, 2.21e13), give_or_take(2021.37, 3.41), give_or_take(2, 1e-16)
    ('50 ± 22 trillion', '2021.4 ± 3.4', '2')
    """
    if not _is_uncertain(value, error):
        return f"{value:.8g}"
    unit, word = draw.large_unit(value)
    decimals = max(0, 1 - int(np.floor(np.log10(error / unit))))
    if decimals > 7 or abs(value) / unit >= 1e6:
        return f"{value:.5g} ± {error:.2g}"
    return f"{value / unit:.{decimals}f} ± {error / unit:.{decimals}f} {word}".strip()


def _summary(state: State, fit: CurveRegressor, metrics: dict[str, Any], rows: int) -> list[str]:
    values = [
        f"{name} {give_or_take(value, fit.standard_errors_.get(name, 0))}"
        + (" (fixed)" if name not in fit.free_ else "")
        for name, value in fit.parameters_.items()
    ]
    shape = f"{fit.curve} curve" if fit.curve in NAMED else f"curve {fit.formula_}"
    shape = {"linear": "line", "polynomial": f"polynomial of degree {fit.degree}"}.get(
        fit.curve, shape
    )
    sentences = [
        f"{'With both axes divided by their maxima, the' if fit.divide_by_max else 'The'} {shape} "
        f"fits {state.target} with R² {number(metrics['r2'])} on the {count(rows, 'row')} that it "
        f"learned from: {listing(values)}."
    ]
    if any(_is_uncertain(fit.parameters_[name], one) for name, one in fit.standard_errors_.items()):
        sentences[0] += " Each ± is one standard error."
    if "r" in metrics:
        sentences.append(
            f"{state.target} and {fit.variable} have r = {number(metrics['r'], 3)}, "
            f"with p = {number(metrics['p'], 2)} against no slope."
        )
    return sentences


def _prediction(state: State, x: str, where: float, value: float, margin: float) -> str:
    if not np.isfinite(value):
        return f"The curve has no value where {x} is {where:.15g}."
    gives = f"Where {x} is {where:.15g}, the curve gives {state.target}"
    if not _is_uncertain(value, margin):
        return f"{gives} {value:.8g}."
    unit, word = draw.large_unit(value)
    ends = distinctly(*np.array([value - margin, value, value + margin]) / unit)
    low, middle, high = (f"{one} {word}".strip() for one in ends)
    return f"{gives} {middle}; a new point lies from {low} to {high} with 95% confidence."


def _cautions(
    state: State, fit: CurveRegressor, x: Array, residuals: Array, r2: float
) -> list[str]:
    cautions = _loose_ceiling(fit, x)
    if r2 < -1e-9:
        cautions.append(f"In {state.step}, the curve fits worse than a flat line at the mean.")
    if not fit.spare_rows_:
        cautions.append(f"In {state.step}, there are as many parameters as rows: any data fit.")
    if not state.split_by or state.split_by[0] != "time":  # there, neighbours tell
        harm = "makes them too small. `fit` with LinearRegression allows for that"
        cautions += diagnostics.dependent_rows(state, "The curve's standard errors", harm)
    in_order = pd.Series(residuals).groupby(x).mean().to_numpy()
    if r2 < 1 - 1e-12 and len(in_order) >= 8 and in_order.any():
        lagged = in_order[1:] @ in_order[:-1] / (in_order @ in_order)
        if lagged > max(0.3, 2 / np.sqrt(len(in_order))):
            cautions.append(
                f"In {state.step}, the residuals of neighbouring points are correlated "
                f"({number(lagged, 2)}), so the true uncertainty is wider than the standard "
                "errors and the band say."
            )
    return cautions


def _loose_ceiling(fit: CurveRegressor, x: Array) -> list[str]:
    if fit.curve != "logistic" or "ceiling" not in fit.free_:
        return []
    ceiling, rate, midpoint = fit.parameters_.values()
    error, midpoint = fit.standard_errors_["ceiling"], midpoint * fit.x_unit_
    end, edge = ("last", x.max()) if rate > 0 else ("first", x.min())
    is_outside = (midpoint - edge) * rate > 0
    if not (is_outside and error > abs(ceiling) / 100) and not error > abs(ceiling) / 5:
        return []
    outside = f", and the midpoint, {midpoint:.5g}, lies beyond the {end} {fit.variable}, {edge:g}"
    return [
        f"The data do not pin the ceiling down: it is {give_or_take(ceiling, error)}"
        f"{outside if is_outside else ''}. Do not read the curve as a forecast."
    ]


def _notes(state: State, fit: CurveRegressor, rows: int) -> list[str]:
    notes = []
    if left_out := len(state.train) - rows:
        notes.append(
            f"Left out {count(left_out, 'row')} without {fit.variable} or {state.target}. "
            f"A row without {fit.variable} is predicted to be the mean."
        )
    if state.preprocessing:
        unused = listing(stage.name for stage in state.preprocessing)
        notes.append(f"The curve takes {fit.variable} in its own units, without {unused}.")
    return notes + (
        [f"The plots show {MOST_DRAWN:,} rows drawn at random."] if rows > MOST_DRAWN else []
    )


def _plots(
    state: State, fit: CurveRegressor, points: Array, residuals: Array, asked: Array
) -> list[Plot]:
    reach = np.concatenate([points[0], asked[0]])
    curve = _along(fit, np.linspace(reach.min(), reach.max(), 300))
    shown = sample_of(len(residuals), MOST_DRAWN, state.seed)
    names = state.label(fit.variable), state.label(state.target)
    title = f"{state.target} against {fit.variable}, with the fitted curve"
    left_over = np.array([points[0], residuals])[:, shown]
    return [
        plot("curve", title, draw.fitted, points[:, shown], curve, asked, names),
        plot("residuals", "What the curve leaves unexplained", draw.residuals, left_over, names),
    ]
