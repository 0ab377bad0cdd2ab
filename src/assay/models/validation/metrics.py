"""The scores of predictions, and the baseline that they must beat.

Every score is computed under many weightings of the rows at once, which makes a bootstrap a few
matrix products. `weights` has the shape (weightings, rows), and each score the shape
(weightings,). With weights of 1, each score equals scikit-learn's. An undefined score is NaN.
"""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, ValidationInfo, WithJsonSchema

from assay import scores
from assay.arrays import Array
from assay.data.labels import Label
from assay.engine.options import Scope
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.models.model import Outputs
from assay.models.validation import library_scores
from assay.text import number

TRAINING_ROWS_SCORED = 2000  # enough to see overfitting, where a pass over all is costly


def regression_scores(y_true: Array, y_pred: Array, weights: Array) -> dict[str, Array]:
    """R², MAE, MSE and RMSE."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    residuals = y_true - y_pred
    mse = shares @ residuals**2
    centred = y_true - y_true.mean()
    mean_square = shares @ centred**2
    variance = mean_square - (shares @ centred) ** 2
    varies = (variance > 1e-12 * mean_square) & (np.ptp(y_true) > 0)  # by more than rounding
    return {
        "r2": 1 - _ratio(mse, variance * varies),
        "mae": shares @ np.abs(residuals),
        "mse": mse,
        "rmse": np.sqrt(mse),
    }


def per_class_scores(
    y_true: Array, y_pred: Array, n_classes: int, weights: Array
) -> dict[str, Array]:
    """Precision, recall, F1 and support, of shape (weightings, classes). Classes count from 0."""
    true_positives = _totals(y_true, weights * (y_true == y_pred), n_classes)
    support = _totals(y_true, weights, n_classes)
    predicted = _totals(y_pred, weights, n_classes)
    return {
        "precision": np.nan_to_num(_ratio(true_positives, predicted)),
        "recall": _ratio(true_positives, support),
        "f1": _ratio(2 * true_positives, support + predicted),
        "rows": support,
    }


def ranking_scores(is_positive: Array, y_score: Array, weights: Array) -> tuple[Array, Array]:
    """The ROC AUC and the average precision of `y_score`, which is higher for positive rows.

    Recall only changes at the score of a positive row, so those are the thresholds. The rows are
    sorted once, and each weighting then only adds up weights.
    """
    # Negated, the thresholds run from the strictest to a last one that every row passes.
    thresholds = np.unique(np.append(-y_score[is_positive], np.inf))
    first_passed = np.searchsorted(thresholds[:-1], -y_score)
    is_tied = thresholds[first_passed] == -y_score

    # At each threshold, the weight that enters: negatives above it, negatives on it, positives.
    row_kind = np.where(is_positive, 2, is_tied)
    cells = row_kind * len(thresholds) + first_passed
    totals = _totals(cells, weights, 3 * len(thresholds))
    negatives_above, negatives_tied, new_positives = np.hsplit(totals, 3)

    true_positives = new_positives.cumsum(axis=1)
    false_positives = (negatives_above + negatives_tied).cumsum(axis=1)
    positives = true_positives[:, -1]
    negatives = false_positives[:, -1]
    negatives_below = negatives[:, None] - false_positives + negatives_tied / 2
    precision = np.nan_to_num(_ratio(true_positives, true_positives + false_positives))
    roc_auc = _ratio((new_positives * negatives_below).sum(axis=1), positives * negatives)
    average_precision = _ratio((new_positives * precision).sum(axis=1), positives)
    return roc_auc, average_precision


def _macro_mean(per_class: Array) -> Array:
    """The mean over the classes for which the score is defined."""
    return _ratio(np.nansum(per_class, axis=1), np.isfinite(per_class).sum(axis=1))


def _totals(codes: Array, weights: Array, size: int) -> Array:
    """The total weight of the rows with each code, of shape (weightings, size)."""
    return np.array([np.bincount(codes, weighting, size) for weighting in weights])


def _ratio(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, np.nan)


@dataclass(frozen=True)
class Scorer:
    """Scores predictions of one target. It is small, so it can go to a worker."""

    classes: Array | None = None  # sorted; None for regression
    positive: Label | None = None
    extra: tuple[str, ...] = ()  # scikit-learn's scorers, beside the usual scores
    is_weighted: bool = False  # if not, a weight is how often a sample holds the row
    costs: Any = None  # those of `threshold`, which add the score "cost"

    @classmethod
    def of(cls, state: State) -> Self:
        extra = tuple({state.chosen.get("score", "")} & {*scores.ON_REQUEST})
        classes = state.classes if state.is_classification else None
        return cls(
            classes, state.positive_class, extra, bool(state.weights), state.chosen.get("costs")
        )

    @property
    def tasks(self) -> tuple[str, ...]:
        if self.classes is None:
            return ("numbers",)
        return ("classes",) if self.positive is None else ("classes", "two classes")

    def __call__(self, y_true: Array, outputs: Outputs, sample_weight: Any = 1) -> dict[str, float]:
        """Each score; by default, every row counts once."""
        weighted = self.weighted(y_true, outputs, sample_weight * np.ones((1, len(y_true))))
        return {name: values.item() for name, values in weighted.items()}

    def weighted(self, y_true: Array, outputs: Outputs, weights: Array) -> dict[str, Array]:
        """Each score under each weighting of the rows."""
        if (classes := self.classes) is None:
            found = regression_scores(y_true, outputs.predicted, weights)
        else:
            classes = np.union1d(classes, np.unique(y_true))
            found = self._classification_scores(y_true, outputs, classes, weights)
            classes = classes[np.argsort(classes == self.positive, kind="stable")]
        for name in self.extra:
            found[name] = library_scores.weighted(
                name, y_true, outputs, classes, weights, as_counts=not self.is_weighted
            )
        undefined = np.full(len(weights), np.nan)
        names = scores.of_task(*self.tasks) + self.extra + ("cost",) * bool(self.costs)
        return {name: found.get(name, undefined) for name in names}

    def _classification_scores(
        self, y_true: Array, outputs: Outputs, classes: Array, weights: Array
    ) -> dict[str, Array]:
        true_codes = np.searchsorted(classes, y_true)
        predicted_codes = np.searchsorted(classes, outputs.predicted)
        per_class = per_class_scores(true_codes, predicted_codes, len(classes), weights)
        total_weight = weights.sum(axis=1)
        found = {
            "accuracy": weights @ (true_codes == predicted_codes) / total_weight,
            "balanced_accuracy": _macro_mean(per_class["recall"]),
            "f1_macro": _macro_mean(per_class["f1"]),
        }
        if self.positive is not None:
            column = classes.tolist().index(self.positive)
            found |= {name: values[:, column] for name, values in per_class.items()}
        if self.costs:
            costs = self.cost_of_error(y_true) * (true_codes != predicted_codes)
            found["cost"] = weights @ costs / total_weight
        if outputs.confidence is not None:
            one_against_rest = [
                ranking_scores(y_true == label, y_score.to_numpy(), weights)
                for label, y_score in outputs.confidence.items()
                if self.positive in (None, label)
            ]
            for name, each in zip(_RANKING_SCORES, zip(*one_against_rest)):  # noqa: B905
                found[name] = _macro_mean(np.transpose(each))
        if outputs.probabilities is not None:
            probabilities = outputs.probabilities.reindex(columns=classes, fill_value=0)
            of_true_class = probabilities.to_numpy(float)[np.arange(len(y_true)), true_codes]
            losses = -np.log(of_true_class.clip(np.finfo(float).eps, 1))
            found["log_loss"] = weights @ losses / total_weight
        return found

    def cost_of_error(self, y_true: Array) -> Array:
        """What it costs to predict each row wrongly."""
        return np.where(y_true == self.positive, self.costs["missed"], self.costs["false_alarm"])

    def baseline(self, y_train: Array, n_rows: int, sample_weight: Array) -> Outputs:
        """Predictions that ignore the features: the mean, or the most frequent class."""
        if self.classes is None:
            return Outputs(np.full(n_rows, np.average(y_train, weights=sample_weight)))
        classes, codes = np.unique(y_train, return_inverse=True)
        counts = np.bincount(codes, sample_weight)
        priors = pd.DataFrame(np.tile(counts / counts.sum(), (n_rows, 1)), columns=classes)
        return Outputs(np.full(n_rows, classes[counts.argmax()]), priors, priors)


def _valid_score(name: str, info: ValidationInfo) -> str:
    scope = Scope.of(info)
    state = scope.state if scope.sure else None
    tasks = Scorer.of(state).tasks if state and state.target else ()
    usual = scores.of_task(*tasks) or scores.OF_PREDICTIONS
    suited = usual + (scores.of_task(*tasks, on_request=True) or scores.ON_REQUEST)
    if state and state.weights and re.search(library_scores.UNWEIGHTED, name):
        raise Mistake(f"{name} takes no sample weights. Use another score.")
    if state and name == "mape" and tasks == ("numbers",) and not state.y_train.all():
        raise Mistake("mape divides by the target, which is 0 in some rows. Use mae.")
    if name == "auto" or name in suited:
        return name
    choices = f"Choose from: {', '.join(usual)}; or name one of scikit-learn's scorers."
    hint = suggest(name, suited, otherwise=choices)
    raise Mistake(f"There is no score {name!r} for this target. {hint}")


_RANKING_SCORES = ("roc_auc", "average_precision")
_NAMES = ["auto", *scores.OF_PREDICTIONS, *scores.ON_REQUEST]
Score = Annotated[str, AfterValidator(_valid_score), WithJsonSchema({"enum": _NAMES})]


def score_name(state: State, score: str = "auto") -> str:
    """The score that the option names; `auto` is accuracy for classes, and r2 for numbers."""
    default = "accuracy" if state.is_classification else "r2"
    return default if score == "auto" else score


def chosen_score(state: State) -> str | None:
    """The score that the earlier steps were told to aim for, if any."""
    return "cost" if state.chosen.get("costs") else state.chosen.get("score")


def choosing_by(state: State, score: str) -> tuple[State, str]:
    """The state in which this score is measured and `evaluate` answers in it, and its name."""
    return state if score == "auto" else state.choosing(score=score), score_name(state, score)


def rounded(mean: float) -> float:
    """So that the order of a sum does not break a tie, however small the target's unit."""
    return float(f"{mean:.12g}")


def best_of(means: pd.Series, score: str) -> int:
    """The position of the best; of equals, the first."""
    return int((scores.direction(score) * means.map(rounded)).argmax())


def shown(value: float, score: str = "") -> str:
    """A score in three digits, or in as many more as keep it from looking perfect.

    Given the name of one of scikit-learn's `neg_` scorers, it shows the error without the minus.
    """
    value = abs(value) if score.startswith("neg_") else value
    digits = next((n for n in range(3, 9) if number(value, n) != "1"), 3)
    return number(value, digits)


def as_percent(share: float) -> str:
    """A share as a percentage, with enough decimals that it is not rounded to 0% or 100%."""
    if np.isnan(share):
        return "undefined"
    places = next((n for n in range(1, 6) if 0 < round(100 * share, n) < 100), 1)
    return f"{share:.{places}%}"
