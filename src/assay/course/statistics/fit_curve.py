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
from assay.course.statistics.equation import equation
from assay.data.dataset import fingerprint, is_numeric
from assay.engine.options import NumberColumn
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.engine.withheld import why_withheld, withheld_columns
from assay.errors import Mistake, raise_any
from assay.models.model import Model
from assay.models.validation import diagnostics
from assay.plots.theme import MOST_DOTS
from assay.stats import criteria
from assay.stats.sampling import of_all, sample_of
from assay.steps.wording import distinctly
from assay.text import count, listing, number, quoted


def unfitted_curve(
    state: State, *, x: str | None, curve: str, degree: int | None, at: Any = (), **options: Any
) -> tuple[Model, State]:
    """The model that the step's options describe, and the state with only x and the target."""
    if not is_numeric(state.table[state.target]) or not state.is_regression:
        raise Mistake(f"A curve predicts numbers, but {state.target!r} is not taken as a number.")
    if x is None and len(state.number_features) != 1:
        choices = quoted(state.number_features) or "but no feature is numeric"
        raise Mistake(
            f"{state.step} needs the option 'x', one column: {choices}." + withheld_columns(state)
        )
    x = x or state.number_features[0]
    if x not in state.features:
        raise Mistake(why_withheld(state, x), at="x")
    if degree and curve != "polynomial":
        raise Mistake("Only `curve: polynomial` has a degree.", at="degree")
    estimator = CurveRegressor(curve, degree or 2, variable=x, **options)
    raise_any([Mistake(message, at=keys) for keys, message in estimator.problems(None)])
    others = [name for name in estimator.parameter_names() if name in state.table]
    if others and curve not in ("polynomial", *NAMED):
        raise Mistake(
            f"The formula names the column {others[0]!r}, but a curve has one variable, {x!r}. "
            "If it is meant as a parameter, give it another name.",
            at="curve",
        )
    x_only = state.replace(table=state.table[[x, state.target]], preprocessing=())
    return Model.of(x_only, estimator), x_only


def _check(state: State, **options: Any) -> list[Model]:
    model, _ = unfitted_curve(state, **options)
    return [model]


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
    """Fit a line or a curve of one column by least squares, with standard errors and 95% bands.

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
    unfitted, x_only = unfitted_curve(
        state,
        x=x,
        curve=curve,
        degree=degree,
        fixed=fixed,
        starts=starts,
        divide_by_max=divide_by_max,
    )
    model = unfitted.fitted(x_only)
    fit = model.estimator
    rows = x_only.labelled.dropna()
    column, target = rows.columns
    x_train, y_train = rows.to_numpy(float).T
    y_pred = fit.at(x_train)
    residuals = y_train - y_pred

    parameters = pd.DataFrame(
        {"value": fit.parameters_, "standard error": fit.standard_errors_},
        pd.Index(fit.parameters_, name="parameter"),
    )
    t_values = parameters["value"] / parameters["standard error"]
    parameters["p"] = 2 * stdtr(fit.spare_rows_, -t_values.abs())
    log_likelihood = criteria.normal_log_likelihood(residuals)
    information = criteria.information(log_likelihood, len(fit.free_), len(rows))
    r2 = r2_score(y_train, y_pred) if np.ptp(y_train) else np.nan
    metrics = {
        "parameters": fit.parameters_,
        "standard_errors": parameters["standard error"].to_dict(),
        "r2": r2,
        "aic": information["aic"],
        "bic": information["bic"],
    }
    scaled = ", with both axes divided by their maxima" if divide_by_max else ""
    findings = []
    if curve == "linear" and not fixed and np.ptp(y_train):
        metrics["r"] = np.corrcoef(x_train, y_train)[0, 1]
        metrics["p"] = parameters["p"]["slope"]
        findings.append(
            f"On the training set, Pearson's r = {number(metrics['r'], 3)} "
            f"and p = {number(metrics['p'], 2)}."
        )
    tables = [Table("parameters", f"The parameters of {fit.formula_}{scaled}", parameters)]

    asked = np.array([] if at is None else at, float).ravel()
    predictions = _with_intervals(fit, asked)[["prediction", "95% from", "95% to"]]
    if len(asked):
        metrics["predictions"] = predictions["prediction"].rename("{:.15g}".format).to_dict()
        tables.append(Table("predictions", "Predictions, with 95% intervals", predictions))
    for where, *values in predictions.head(3).itertuples():
        middle, low, high = distinctly(*values)
        findings.append(
            f"At {column} = {where:.15g}, the curve predicts {target} = {middle}, with a 95% "
            f"prediction interval from {low} to {high}."
        )

    notes = []
    if left_out := len(state.train) - len(rows):
        notes.append(
            f"Left out {count(left_out, 'row')} where {column} or {target} is missing. "
            f"A row without {column} is predicted to be the mean."
        )
    if stages := listing(stage.name for stage in state.preprocessing):
        notes.append(f"The curve takes {column} in its own units, without {stages}.")
    reach = np.append(x_train, asked)
    bands = _with_intervals(fit, np.linspace(reach.min(), reach.max(), 300))
    shown = sample_of(rows, MOST_DOTS, state.seed)
    labels = state.label(column), state.label(target)
    some = of_all(shown, rows)
    title = f"{target} against {column}, with the fitted curve{some}"
    dots = x_train[shown]
    return Result(
        state.replace(model=model, given=state.given - {"clusters"}),
        metrics=metrics,
        answer=f"{labels[1]} = {equation(fit, x_train, labels[0])}. On the "
        f"{count(rows, 'training row')}, R² = {number(r2)}.",
        score="r2",
        findings=findings,
        cautions=_loose_ceiling(fit, x_train) + _cautions(state, fit, x_train, residuals, r2),
        notes=notes,
        tables=tables,
        plots=[
            plot("curve", title, draw.curve, dots, y_train[shown], bands, predictions, labels),
            plot("residuals", f"Residuals{some}", draw.residuals, dots, residuals[shown], labels),
        ],
        basis={"rows": fingerprint(rows.index, y_train)},
    )


def _with_intervals(fit: CurveRegressor, x: Array) -> pd.DataFrame:
    """The curve at x, with the margin of its confidence band, and its prediction interval."""
    y = fit.at(x)
    of_curve, of_point = fit.margins(x)
    columns = {
        "prediction": y,
        "margin": of_curve,
        "95% from": y - of_point,
        "95% to": y + of_point,
    }
    return pd.DataFrame(columns, pd.Index(x, name=fit.variable))


def _cautions(
    state: State, fit: CurveRegressor, x: Array, residuals: Array, r2: float
) -> list[str]:
    cautions = []
    if r2 < -1e-9:
        cautions.append(f"In {state.step}, the curve fits worse than the baseline, the mean.")
    if not fit.spare_rows_:
        cautions.append(f"In {state.step}, there are as many parameters as rows: any data fit.")
    if not state.time_column:  # over time, see the next caution
        harm = "makes them too small. `fit` with LinearRegression allows for that"
        cautions += diagnostics.dependent_rows(state, "The curve's standard errors", harm)
    in_order = pd.Series(residuals).groupby(x).mean().to_numpy()
    if r2 < 1 - 1e-12 and len(in_order) >= 8 and in_order.any():
        autocorrelation = in_order[1:] @ in_order[:-1] / (in_order @ in_order)
        if autocorrelation > max(0.3, 2 / np.sqrt(len(in_order))):
            cautions.append(
                f"In {state.step}, the residuals of neighbouring points are correlated "
                f"({number(autocorrelation, 2)}), so the true uncertainty is wider than the "
                "standard errors and the band say."
            )
    return cautions


def _loose_ceiling(fit: CurveRegressor, x: Array) -> list[str]:
    if fit.curve != "logistic" or "ceiling" not in fit.free_:
        return []
    ceiling, rate, midpoint = fit.parameters_.values()
    error = fit.standard_errors_["ceiling"]
    midpoint = midpoint * fit.x_unit_
    edge = x.max() if rate > 0 else x.min()
    is_outside = (midpoint - edge) * rate > 0
    if not error > abs(ceiling) / (100 if is_outside else 5):
        return []
    outside = f", and the midpoint, {midpoint:.5g}, lies beyond the data, which end at {edge:g}"
    unit, word = draw.large_unit(ceiling)
    estimate = f"{number(ceiling / unit, 2)} ± {number(error / unit, 2)} {word}".strip()
    return [
        f"The data do not pin the ceiling down: it is {estimate}"
        f"{outside if is_outside else ''}. Do not read the curve as a forecast."
    ]
