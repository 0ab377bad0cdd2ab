"""Scoring the current model on the test set."""

import numpy as np
import pandas as pd

from assay import index
from assay.data.dataset import fingerprint
from assay.engine.options import Count
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.models.groups import Fold
from assay.models.model import Model, Outputs
from assay.models.validation import diagnostics
from assay.models.validation.intervals import FEWEST_BLOCKS, Intervals, confidence_intervals
from assay.models.validation.metrics import (
    TRAINING_ROWS_SCORED,
    Scorer,
    as_percent,
    chosen_score,
    score_name,
    shown,
)
from assay.models.validation.naive import Forecast
from assay.scores import METRICS, OTHER_BASELINES, baseline_in_words, direction, with_article
from assay.stats.sampling import sample_of
from assay.steps.supervised import plots as draw
from assay.steps.supervised import prediction_report
from assay.text import count, listing, number, quoted

MOST_TIMES_DRAWN = 400


def _check_evaluate(state: State, *, ahead: int | None) -> None:
    if "model" not in state.given:
        index.load("HOOKS", "check_test_rows")(state)
    elif state.replace(table=state.table[[state.target]]).scored.empty:
        raise Mistake(f"None of the rows to be scored has a value of {state.target!r}.")
    if ahead:
        index.load("HOOKS", "Backtest")(state, state.scored, ahead)


@step(
    "score",
    needs=["target", "model"],
    instead={"model": "outliers"},
    check=_check_evaluate,
    weighted=True,
)
def evaluate(state: State, *, ahead: Count | None = None) -> Result:
    """Score the current model on the test set, beside a baseline that ignores the features.

    Args:
        ahead: After `lag`, run a backtest: score forecasts 1 to this many periods ahead, from
            several origins in the test period.
    """
    model = state.model
    rows = state.scored
    if "model" not in state.given:  # an outlier detector is scored instead
        return index.load("HOOKS", "on_test_rows")(state, rows)
    assert model is not None
    by_horizon = None
    if ahead:  # from here on, a row is repeated for each origin that forecasts it
        backtest = index.load("HOOKS", "Backtest")(state, rows, ahead)
        rows, y_pred, forecast, by_horizon = backtest.run(model)
        outputs = Outputs(y_pred)
    else:
        outputs = model.outputs(model.inputs(state, rows))
        forecast = Forecast.of(state, rows)
    scorer = Scorer.of(state)
    y_true = state.y(rows)
    weights = state.sample_weight(rows)
    where = "the training set" if state.test is None else "the test set"
    scope = count(rows, "forecast" if ahead else "row")
    baselines = {"baseline": scorer.baseline(state.y_train, len(rows), state.train_weight)}
    if scorer.costs:
        at_stake = state.train_weight * scorer.cost_of_error(state.y_train)
        cheaper = scorer.baseline(state.y_train, len(rows), at_stake)
        baselines["cheaper_class"] = Outputs(cheaper.predicted)
    if forecast:
        baselines |= {name: Outputs(y_pred) for name, y_pred in forecast.naive.items()}
        scope += f", {forecast.in_words}"

    intervals = confidence_intervals(state, rows, outputs, baselines, ahead or 1)
    baseline_scores = {name: scorer(y_true, one, weights) for name, one in baselines.items()}
    table = pd.DataFrame({"model": scorer(y_true, outputs, weights)}).join(intervals.bounds)
    table = table.assign(**baseline_scores).rename_axis("score")
    score = _main_score(state, table)
    predictions = prediction_report.prediction_table(state, rows, outputs)
    if ahead:
        predictions["horizon"] = forecast.horizons
    own_report = None if ahead else traits.of(model.learner).test_report  # it scores no forecasts
    return Result(
        state,
        metrics={
            "scored_on": "train" if state.test is None else "test",
            **table["model"],
            **baseline_scores,
            "intervals": intervals.bounds.dropna().T.to_dict("list"),
        },
        answer=f"On {where} ({scope}), {model.name} has {_in_words(state, table.loc[score])}",
        score=score,
        cautions=[
            *_no_better(state, model, table, score, intervals, f"on {where}"),
            *([intervals.method] if intervals.has_too_few else []),
            *_cautions(state, model, rows, table, is_backtest=bool(ahead)),
            *diagnostics.imbalance(state),
        ],
        notes=[] if intervals.has_too_few else [intervals.method],
        tables=[
            Table("scores", "Scores, with 95% confidence intervals", table.dropna(subset="model")),
            Table("predictions", "Each row's prediction", predictions, 0, role="predictions"),
        ],
        basis={"rows": fingerprint(rows.index, y_true, state.weights and weights)},
        facts={
            "positive": model.positive,
            "ahead": _periods_ahead(state, rows, forecast),
            "costs": scorer.costs,
        },
    ).merge(
        by_horizon,
        own_report(state, model, rows) if own_report else None,
        _details(state, model, rows, outputs, where),
    )


def _periods_ahead(state: State, rows: pd.DataFrame, forecast: Forecast | None) -> int:
    """Without lags of the target, all of the test period is forecast from its start."""
    if forecast:
        return forecast.ahead
    return rows[time].nunique() if (time := state.time_column) else 1


def _main_score(state: State, table: pd.DataFrame) -> str:
    """The one that the experiment chose by. Of a series, R² mostly shows that it has a trend."""
    usual = "mae" if "last_value" in table else score_name(state)
    preferred = chosen_score(state) or usual, usual, "accuracy", "mae"
    return next(name for name in preferred if name in table["model"].dropna())


def _in_words(state: State, scores: pd.Series) -> str:
    """One row of the table of scores: the model's value, its interval, and the baselines'."""
    score = scores.name

    def show(value: float) -> str:
        if score in ("accuracy", "balanced_accuracy", "precision", "recall", "specificity"):
            return as_percent(value)
        unit = state.data.units.get(str(state.target)) if score in ("mae", "rmse") else None
        return f"{number(value, 3)} {unit}" if unit else shown(value, score)

    text = f"{with_article(score.removeprefix('neg_'))} of {show(scores['model'])}"
    if METRICS[score].task == "two classes":
        text += f" for class '{state.positive_class}'"
    if not np.isnan(scores["low"]):
        low, high = scores[["high", "low"] if score.startswith("neg_") else ["low", "high"]]
        text += f" (95% confidence interval {show(low)} to {show(high)})"
    baselines = (
        f"{show(value)} by {baseline_in_words(name, score)}"
        for name, value in scores.filter(
            ["cheaper_class"] if score == "cost" else [*OTHER_BASELINES, "baseline"]
        ).items()
    )
    return f"{text}. Baseline: {listing(baselines)}."


def _no_better(
    state: State, model: Model, table: pd.DataFrame, score: str, intervals: Intervals, where: str
) -> list[str]:
    """A caution unless the model clearly beats each baseline; it names the strongest."""
    naive = direction(score) * table.loc[score].filter(OTHER_BASELINES).dropna()
    for name in naive.sort_values(ascending=False).index:
        if score not in intervals.beats[name]:
            return diagnostics.no_better(model.name, where, table.loc[score], name)
    if score not in diagnostics.FAIR_TO_THE_BASELINE:
        score = "balanced_accuracy" if state.is_classification else "rmse"
    # A threshold may give up accuracy to find a rare class, so either accuracy will do.
    if intervals.beats["baseline"] & {"accuracy", "balanced_accuracy", "mse", score}:
        return []
    return diagnostics.no_better(model.name, where, table.loc[score])


def _cautions(
    state: State, model: Model, rows: pd.DataFrame, table: pd.DataFrame, *, is_backtest: bool
) -> list[str]:
    """Of duplicates, overfitting, and classes that are on one side of the split only."""
    if state.test is None:
        return [
            "The model was scored on its training set, so the scores are optimistically biased. "
            "Add `split` before it is fitted, to see how it does on new data."
        ]
    keys = state.table.filter(items=[state.target, state.id]).dropna(subset=state.target)
    is_test = state.is_test(keys)
    split = Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))
    cautions = diagnostics.duplicates(state, keys, [split], "the split")
    if is_backtest:  # its errors add up, and those on the training set do not
        return cautions

    score = score_name(state)
    drawn = split.train[sample_of(split.train, TRAINING_ROWS_SCORED, state.seed)]
    sample = state.table.loc[keys.index[drawn]]
    outputs = model.outputs(model.inputs(state, sample))
    train_scores = Scorer.of(state)(state.y(sample), outputs, state.sample_weight(sample))
    test_score, high = table.loc[score, ["model", "high"]]
    upper_bound = np.fmax(high, test_score) if len(rows) >= FEWEST_BLOCKS else np.inf
    cautions += diagnostics.overfitting(state, model, train_scores[score], test_score, upper_bound)

    if state.is_classification:
        tested = np.unique(state.y(rows))
        if len(unseen := np.setdiff1d(tested, state.classes)):
            cautions.append(
                f"No training row has class {quoted(unseen)}, so it is never predicted."
            )
        if len(untested := np.setdiff1d(state.classes, tested)):
            cautions.append(f"No test row has class {quoted(untested)}, so no score covers it.")
    return cautions


def _details(
    state: State, model: Model, rows: pd.DataFrame, outputs: Outputs, where: str
) -> Result:
    """The tables and figures that suit the task."""
    y_true = state.y(rows)
    y_pred = outputs.predicted
    target = state.label(state.target)
    if state.is_classification:
        weights = state.sample_weight(rows)
        scores = prediction_report.classification(
            state, y_true, outputs, model.positive, target, where, weights
        )
        return scores.merge(prediction_report.images(state, rows, outputs))
    errors = prediction_report.regression(state, y_true, y_pred, target, where)
    if not (time := state.time_column):
        return errors
    pairs = pd.DataFrame({"true": y_true, "predicted": y_pred})
    means = pairs.groupby(rows[time].to_numpy()).mean().tail(MOST_TIMES_DRAWN)
    title = f"Mean {state.target} for the last {len(means)} values of {time} in {where}"
    figure = plot("over_time", title, draw.over_time, means, state.label(time), target)
    return errors.merge(Result(state, plots=[figure]))
