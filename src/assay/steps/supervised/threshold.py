"""Choosing the probability from which the positive class is predicted."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from assay.arrays import Array
from assay.engine.options import Fraction
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model, Outputs
from assay.models.validation.cross_validation import cv_results
from assay.models.validation.folds import FIVE, Folds
from assay.models.validation.metrics import Score, Scorer, as_percent
from assay.scores import in_words
from assay.steps.supervised import plots as draw
from assay.text import number

Share = Annotated[float, Field(gt=0, le=1)]
MOST_TRIED = 300  # thresholds, for a score that takes a pass over the rows for each


class Costs(BaseModel):
    """The price of each kind of mistake."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    missed: Annotated[float, Field(gt=0)] = 1
    false_alarm: Annotated[float, Field(gt=0)] = 1

    def per_row(self, missed: Any, false_alarms: Any, rows: int) -> Any:
        return (self.missed * missed + self.false_alarm * false_alarms) / rows


def _check_threshold(state: State, *, folds: Any, **aims: Any) -> None:
    if state.positive_class is None:
        raise Mistake(f"A threshold is for two classes, which {state.target!r} does not have.")
    if len(given := [name for name, aim in aims.items() if aim is not None]) > 1:
        raise Mistake(f"threshold takes one aim, but has {' and '.join(given)}.", at=(given[1],))
    if (score := aims["score"]) in ("precision", "recall"):
        raise Mistake(
            f"Say how much {score} to reach instead, as in `{score}: 0.9`.", at=("score",)
        )
    if score not in (None, "auto"):
        scorer, y = Scorer.of(state.choosing(score=score)), np.unique(state.y_train)
        if np.isnan(scorer(y.repeat(2), Outputs(np.tile(y, 2)))[score]):
            message = f"{score} goes by the probabilities, so no threshold changes it. Try f1."
            raise Mistake(message, at=("score",))


def _check_model(model: Model) -> None:
    if not hasattr(model.estimator, "predict_proba"):
        raise Mistake(
            f"{model.name} gives no probabilities to set a threshold on. Wrap it, as in "
            f"CalibratedClassifierCV: {{estimator: {model.name}}}."
        )


@step(
    "fit",
    needs=["target", "model"],
    gives=["model"],
    check=_check_threshold,
    check_model=_check_model,
)
def threshold(
    state: State,
    *,
    costs: Costs | None = None,
    score: Score | None = None,
    recall: Share | None = None,
    precision: Share | None = None,
    value: Fraction | None = None,
    folds: Folds = FIVE,
) -> Result:
    """Choose the probability from which the current model predicts the positive class.

    Each training row is predicted by a copy of the model that did not learn from it. Give one aim;
    without one, it is the best F1.

    Args:
        costs: Make mistakes cheapest, as in `{missed: 5, false_alarm: 1}`.
        score: Make this score highest: any that goes by the predicted classes.
        recall: Find at least this share of the positive rows, with the best precision.
        precision: Be right at least this often about a positive row, with the best recall.
        value: Use this threshold.
        folds: As in `cross_validate`.
    """
    model = state.model
    assert model is not None
    true, outputs = cv_results(state, model.with_tuned_settings(), folds.of(state)).pooled
    assert outputs.probabilities is not None
    is_positive, chances = true == model.positive, outputs.probabilities[model.positive].to_numpy()
    table = _at(_candidates(chances), is_positive, chances, costs)
    score = None if score == "auto" else score
    if score and score not in table:
        table = table.iloc[:: 1 + len(table) // MOST_TRIED]
        scorer, classes = Scorer.of(state.choosing(score=score)), outputs.probabilities.columns
        positive, other = sorted(classes, key=lambda one: one != model.positive)
        calls = (np.where(chances >= cut, positive, other) for cut in table.index)
        table = table.assign(**{score: [scorer(true, Outputs(called))[score] for called in calls]})
    chosen, aim = (value, "as given") if value else _choose(table, score, recall, precision)
    here, usual = (row for _, row in _at([chosen, 0.5], is_positive, chances, costs).iterrows())
    said = (
        f"'{model.positive}' is predicted from a probability of {number(chosen, 3)}, {aim}. Over "
        f"{folds.describe(state)}, that {_finds(here)}; a threshold of 0.5 {_finds(usual)}."
    )
    # With a recall to reach, that is the promise for `evaluate` to check.
    aims = {"recall": recall, "precision": precision, score or "f1": not (costs or value)}
    if by := next((name for name, given in aims.items() if given), None):
        state = state.choosing(score=by)
    curve = _at(np.linspace(0, 1, 101).round(2), is_positive, chances, costs)
    lines = {name: curve[name].to_numpy() for name in curve}
    title = f"What each threshold gives for {state.target} = {model.positive}"
    return Result(
        state.replace(model=model.with_threshold(chosen)).choosing(costs=costs),
        metrics={"threshold": chosen, **here.drop(["accuracy", "balanced_accuracy"])},
        answer=said,
        tables=[Table("by_threshold", "Scores at each threshold", curve, 0, curve=True)],
        plots=[
            plot("by_threshold", title, draw.by_threshold, curve.index.to_numpy(), lines, chosen)
        ],
    )


def _finds(scores: pd.Series) -> str:
    if not scores["recall"]:
        return "finds none of them"
    recall, precision = as_percent(scores["recall"]), as_percent(scores["precision"])
    return f"finds {recall} of them at a precision of {precision}"


def _candidates(chances: Array) -> Array:
    """One for each way to cut these rows, halfway between two, so that no row lies on it."""
    levels = np.unique(np.asarray(chances, float))
    return np.unique([0, *(levels[:-1] + levels[1:]) / 2, (levels[-1] + 1) / 2])


def _at(thresholds: Any, is_positive: Array, chances: Array, costs: Costs | None) -> pd.DataFrame:
    positives, negatives = np.sort(chances[is_positive]), np.sort(chances[~is_positive])
    missed, cleared = (np.searchsorted(side, thresholds) for side in (positives, negatives))
    found, alarms = len(positives) - missed, len(negatives) - cleared
    recall = found / max(len(positives), 1)
    scores = {
        "precision": found / (found + alarms).clip(1),
        "recall": recall,
        "f1": 2 * found / (2 * found + missed + alarms).clip(1),
        "accuracy": (found + cleared) / len(chances),
        "balanced_accuracy": (recall + cleared / max(len(negatives), 1)) / 2,
    }
    if costs:
        scores["cost"] = costs.per_row(missed, alarms, len(chances))
    return pd.DataFrame(scores, pd.Index(thresholds, name="threshold"))


def _choose(
    table: pd.DataFrame, score: str | None, recall: float | None, precision: float | None
) -> tuple[float, str]:
    if "cost" in table:
        worth, aim = -table["cost"], "where mistakes cost least"
    elif recall:
        worth = table["precision"][table["recall"] >= recall]
        aim = f"for a recall of at least {recall:g}"
    elif precision:
        worth = table["recall"][table["precision"] >= precision]
        aim = f"for a precision of at least {precision:g}"
        if worth.empty:
            most = number(table["precision"].max(), 3)
            message = f"No threshold gives a precision of {precision:g}; the most is {most}."
            raise Mistake(message, at=("precision",))
    else:
        worth, aim = table[score or "f1"], f"where {in_words(score or 'f1')} is highest"
    equals = worth.index[worth == worth.max()]
    return float(equals[np.abs(equals - 0.5).argmin()]), aim
