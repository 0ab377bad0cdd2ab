"""Tuning the decision threshold: the probability from which the positive class is predicted."""

from collections.abc import Mapping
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
Cost = Annotated[float, Field(gt=0)]
MOST_TRIED = 300  # thresholds, for a score that takes a pass over the rows for each


class Costs(BaseModel):
    """The cost of a false negative (`missed`) and of a false positive (`false_alarm`)."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    missed: Cost = 1
    false_alarm: Cost = 1


def _check_threshold(state: State, *, folds: Any, **aims: Any) -> None:
    if state.positive_class is None:
        raise Mistake(f"A threshold is for two classes, which {state.target!r} does not have.")
    if len(given := [name for name, aim in aims.items() if aim is not None]) > 1:
        raise Mistake(f"threshold takes one aim, but has {' and '.join(given)}.", at=given[1])
    if (score := aims["score"]) in ("precision", "recall"):
        raise Mistake(f"Say how much {score} to reach instead, as in `{score}: 0.9`.", at="score")
    if score not in (None, "auto"):
        scorer = Scorer.of(state.choosing(score=score))
        if np.isnan(scorer(state.classes.repeat(2), Outputs(np.tile(state.classes, 2)))[score]):
            raise Mistake(
                f"{score} goes by the probabilities, so no threshold changes it. Try f1.",
                at="score",
            )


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
    weighted=True,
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
    """Tune the decision threshold: the probability from which the positive class is predicted.

    It is chosen on out-of-fold predictions for the training set. Give one aim; without one, it is
    the best F1.

    Args:
        costs: Minimise the cost of errors, as in `{missed: 5, false_alarm: 1}`: the costs of a
            false negative and of a false positive.
        score: Maximise this score: any that goes by the predicted classes.
        recall: Reach at least this recall, with the best precision.
        precision: Reach at least this precision, with the best recall.
        value: Use this threshold.
        folds: As in `cross_validate`.
    """
    model = state.model
    assert model is not None
    results = cv_results(state, model.with_tuned_settings(), folds.of(state))
    y_true, outputs, sample_weight = results.pooled
    assert outputs.probabilities is not None
    is_positive = y_true == model.positive
    probabilities = outputs.probabilities[model.positive].to_numpy()
    state = state.choosing(costs=costs and dict(costs))
    scored = is_positive, probabilities, state.chosen["costs"], sample_weight
    table = scores_at(candidate_thresholds(probabilities), *scored)

    # The aim is also the score that `evaluate` then answers in.
    if value:
        merit = pd.Series({value: 0})
        aim = "as given"
    elif costs:
        merit = -table["cost"]
        aim = "for the lowest cost"
    elif recall:
        merit = table["precision"][table["recall"] >= recall]
        state = state.choosing(score="recall")
        aim = f"for a recall of at least {recall:g}"
    elif precision:
        merit = table["recall"][table["precision"] >= precision]
        state = state.choosing(score="precision")
        aim = f"for a precision of at least {precision:g}"
        if merit.empty:
            raise Mistake(
                f"The highest precision at any threshold is {table['precision'].max():.3g}.",
                at="precision",
            )
    else:
        score = "f1" if score is None or score == "auto" else score
        state = state.choosing(score=score)
        aim = f"for the best {in_words(score)}"
        merit = (
            table[score]
            if score in table
            else _scored(state, table.index, y_true, probabilities, sample_weight)
        )
    best = merit.index[merit == merit.max()]
    chosen = float(best[np.abs(best - 0.5).argmin()])

    (_, at_chosen), (_, at_half) = scores_at([chosen, 0.5], *scored).iterrows()
    curve = scores_at(np.linspace(0, 1, 101).round(2), *scored)
    title = f"Scores at each threshold, for {state.target} = {model.positive}"
    return Result(
        state.replace(model=model.with_threshold(chosen)),
        metrics={"threshold": chosen, **at_chosen.drop(["accuracy", "balanced_accuracy"])},
        answer=(
            f"The threshold for class '{model.positive}' is {number(chosen, 3)}, {aim}. In "
            f"cross-validation on the training set ({folds.describe(state)}), it gives "
            f"{_in_words(at_chosen)}; the default of 0.5 gives {_in_words(at_half)}."
        ),
        tables=[Table("by_threshold", title, curve, 0, curve=True)],
        plots=[plot("by_threshold", title, draw.by_threshold, curve, chosen)],
    )


def scores_at(
    thresholds: Any,
    is_positive: Array,
    probabilities: Array,
    costs: Mapping[str, float] | None,
    sample_weight: Any = 1,
) -> pd.DataFrame:
    """A row of scores for each threshold, from one sort of the probabilities."""
    order = np.argsort(probabilities)
    by_class = np.array([is_positive, ~is_positive]) * np.asarray(sample_weight)
    below = np.insert(by_class[:, order].cumsum(axis=1), 0, 0, axis=1)  # the total before each row
    false_negatives, true_negatives = below[:, np.searchsorted(probabilities[order], thresholds)]
    positives, negatives = below[:, -1]
    true_positives = positives - false_negatives
    false_positives = negatives - true_negatives
    recall = true_positives / (positives or 1)
    scores = {
        "precision": true_positives / (true_positives + false_positives).clip(1e-300),
        "recall": recall,
        "f1": 2 * true_positives / (true_positives + positives + false_positives).clip(1e-300),
        "accuracy": (true_positives + true_negatives) / (positives + negatives),
        "balanced_accuracy": (recall + true_negatives / (negatives or 1)) / 2,
    }
    if costs:
        total = costs["missed"] * false_negatives + costs["false_alarm"] * false_positives
        scores["cost"] = total / (positives + negatives)
    return pd.DataFrame(scores, pd.Index(thresholds, name="threshold"))


def candidate_thresholds(probabilities: Array) -> Array:
    """A threshold for each way to cut these rows, halfway between two so that none lies on it."""
    levels = np.unique(probabilities).astype(float)
    return np.unique([0, *(levels + np.append(levels[1:], 1)) / 2])


def _scored(
    state: State, thresholds: pd.Index, y_true: Array, probabilities: Array, sample_weight: Array
) -> pd.Series:
    """The chosen score at up to `MOST_TRIED` of the thresholds."""
    scorer = Scorer.of(state)
    positive: Any = state.positive_class
    negative = y_true[np.argmax(y_true != positive)]
    scores = {}
    for cut in thresholds[:: 1 + len(thresholds) // MOST_TRIED]:
        y_pred = np.where(probabilities >= cut, positive, negative)
        scores[cut] = scorer(y_true, Outputs(y_pred), sample_weight)[state.chosen["score"]]
    return pd.Series(scores)


def _in_words(scores: pd.Series) -> str:
    return f"recall {as_percent(scores['recall'])} and precision {as_percent(scores['precision'])}"
