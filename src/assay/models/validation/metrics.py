"""The scores of predictions, and the dummy that they must beat.

`weights` has a row per weighting and a column per row of data, which makes a bootstrap one matrix
product. With one row of ones, each score is scikit-learn's; a score that is undefined is NaN.
"""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, ValidationInfo, WithJsonSchema

from assay import scores
from assay.arrays import Array
from assay.data.labels import Label
from assay.engine.state import State
from assay.errors import Mistake, suggest
from assay.models.model import Outputs
from assay.models.validation import library_scores
from assay.text import number

TRAINING_ROWS_SCORED = 2000  # enough to see overfitting, where a pass over all is costly


def of_numbers(true: Array, predicted: Array, weights: Array) -> dict[str, Array]:
    shares = weights / weights.sum(axis=1, keepdims=True)
    errors, centred = true - predicted, true - true.mean()
    mse, square = shares @ errors**2, shares @ centred**2
    variance = square - (shares @ centred) ** 2
    varies = (variance > 1e-12 * square) & (true.min() < true.max())
    return {
        "r2": 1 - _ratio(mse, variance * varies),
        "mae": shares @ np.abs(errors),
        "mse": mse,
        "rmse": np.sqrt(mse),
    }


def by_class(true: Array, predicted: Array, classes: int, weights: Array) -> dict[str, Array]:
    """A column per class, which are numbered from 0."""
    right = _totals(true, weights * (true == predicted), classes)
    rows, called = _totals(true, weights, classes), _totals(predicted, weights, classes)
    return {
        "precision": np.nan_to_num(_ratio(right, called)),
        "recall": _ratio(right, rows),
        "f1": _ratio(2 * right, rows + called),
        "rows": rows,
    }


def of_classes(
    true: Array, predicted: Array, classes: int, positive: int | None, weights: Array
) -> dict[str, Array]:
    each = by_class(true, predicted, classes, weights)
    scores = {
        "accuracy": weights @ (true == predicted) / weights.sum(axis=1),
        "balanced_accuracy": defined_mean(each["recall"]),
        "f1_macro": defined_mean(each["f1"]),
    }
    if positive is not None:
        scores |= {name: each[name][:, positive] for name in ("precision", "recall", "f1")}
    return scores


def of_ranking(is_positive: Array, confidence: Array, weights: Array) -> dict[str, Array]:
    # Only at a positive row's confidence does a score change. Each such level has three slots:
    # for the negative rows above it, for those at it, and for the positive ones at it.
    levels = np.unique(np.append(-confidence[is_positive], np.inf))
    level = np.searchsorted(levels[:-1], -confidence)
    slots = 3 * level + (levels[level] == -confidence) + is_positive
    totals = _totals(slots, weights, 3 * len(levels))
    above, tied, hits = totals[:, ::3], totals[:, 1::3], totals[:, 2::3]
    found, raised = hits.cumsum(axis=1), (above + tied).cumsum(axis=1)
    positives, negatives = found[:, -1], raised[:, -1]
    precision = np.nan_to_num(_ratio(found, found + raised))
    outranked = negatives[:, None] - raised + tied / 2
    return {
        "roc_auc": _ratio((hits * outranked).sum(axis=1), positives * negatives),
        "average_precision": _ratio((hits * precision).sum(axis=1), positives),
    }


def log_loss(true: Array, probabilities: Array, weights: Array) -> Array:
    given = probabilities[np.arange(len(true)), true].clip(np.finfo(float).eps, 1)
    return weights @ -np.log(given) / weights.sum(axis=1)


def defined_mean(columns: Array) -> Array:
    return _ratio(np.nansum(columns, axis=1), (~np.isnan(columns)).sum(axis=1))


def _totals(codes: Array, weights: Array, size: int) -> Array:
    return np.array([np.bincount(codes, row, size) for row in weights])


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)


@dataclass(frozen=True)
class Scorer:
    """Scores predictions of one target. It is small, so it can go to a worker."""

    classes: Array | None = None  # sorted; None for regression
    positive: Label | None = None
    extra: tuple[str, ...] = ()  # scikit-learn's scorers, beside the usual scores

    @classmethod
    def of(cls, state: State) -> Self:
        extra = tuple({state.chosen.get("score", "")} & {*scores.ON_REQUEST})
        if state.task != "classification":
            return cls(extra=extra)
        return cls(np.unique(state.y_train), state.positive_class, extra)

    @property
    def tasks(self) -> tuple[str, ...]:
        if self.classes is None:
            return ("numbers",)
        return ("classes",) if self.positive is None else ("classes", "two classes")

    @property
    def names(self) -> tuple[str, ...]:
        """Its scores; the first is the one to rank by, unless another is asked for."""
        return scores.of_task(*self.tasks) + self.extra

    def __call__(self, true: Array, outputs: Outputs) -> dict[str, float]:
        weighted = self.weighted(true, outputs, np.ones((1, len(true))))
        return {name: float(values[0]) for name, values in weighted.items()}

    def weighted(self, true: Array, outputs: Outputs, weights: Array) -> dict[str, Array]:
        """Each score under each row of `weights`."""
        if self.classes is None:
            found, classes = of_numbers(true, outputs.predicted, weights), None
        else:
            classes = np.union1d(self.classes, np.unique(true))
            found = self._of_classes(true, outputs, classes, weights)
            classes = classes[np.argsort(classes == self.positive, kind="stable")]
        for name in self.extra:
            found[name] = library_scores.weighted(name, true, outputs, classes, weights)
        return {name: found.get(name, np.full(len(weights), np.nan)) for name in self.names}

    def _of_classes(
        self, true: Array, outputs: Outputs, classes: Array, weights: Array
    ) -> dict[str, Array]:
        codes, called = (np.searchsorted(classes, one) for one in (true, outputs.predicted))
        positive = None if self.positive is None else classes.tolist().index(self.positive)
        found = of_classes(codes, called, len(classes), positive, weights)
        if (confidence := outputs.confidence) is not None:
            ranked = [self.positive] if positive is not None else confidence.columns
            each = [
                of_ranking(true == name, confidence[name].to_numpy(), weights)
                for name in ranked
                if name in confidence
            ]
            for name in ("roc_auc", "average_precision") if each else ():
                found[name] = defined_mean(np.array([one[name] for one in each]).T)
        if outputs.probabilities is not None:
            chances = outputs.probabilities.reindex(columns=classes, fill_value=0).to_numpy(float)
            found["log_loss"] = log_loss(codes, chances, weights)
        return found

    def dummy(self, learned_from: Array, rows: int) -> Outputs:
        """What a model that ignores the features predicts: the mean, or the commonest class."""
        if self.classes is None:
            return Outputs(np.full(rows, learned_from.mean()))
        classes, sizes = np.unique(learned_from, return_counts=True)
        shares = pd.DataFrame(np.tile(sizes / sizes.sum(), (rows, 1)), columns=classes)
        return Outputs(np.full(rows, classes[sizes.argmax()]), shares, shares)


def _score(name: str, info: ValidationInfo) -> str:
    state = info.context.state if info.context and info.context.sure else None
    tasks = Scorer.of(state).tasks if state and state.target else ()
    usual = scores.of_task(*tasks) or scores.OF_PREDICTIONS
    suited = usual + (scores.of_task(*tasks, on_request=True) or scores.ON_REQUEST)
    if name == "auto" or name in suited:
        return name
    choices = f"Choose from: {', '.join(usual)}; or name one of scikit-learn's scorers."
    if name in _NAMES or name.endswith("_samples"):
        raise Mistake(f"{name} does not suit this target. {choices}")
    raise Mistake(f"There is no score {name!r}. {suggest(name, suited, otherwise=choices)}")


_NAMES = ["auto", *scores.OF_PREDICTIONS, *scores.ON_REQUEST]
Score = Annotated[str, AfterValidator(_score), WithJsonSchema({"enum": _NAMES})]


def score_name(state: State, score: str) -> str:
    """The option `score` with `auto` settled: accuracy for classes, and r2 for numbers."""
    usual = scores.of_task("classes" if state.task == "classification" else "numbers")[0]
    return usual if score == "auto" else score


def choosing_by(state: State, score: str) -> tuple[State, str]:
    """The state in which this score is measured and `evaluate` answers in it, and its name."""
    return state if score == "auto" else state.choosing(score=score), score_name(state, score)


def rounded(mean: float) -> float:
    """So that the order of a sum does not break a tie, however small the target's unit."""
    return float(f"{mean:.12g}")


def best_of(means: pd.Series, score: str) -> int:
    """The position of the best; of equals, the first."""
    return int((scores.direction(score) * means.map(rounded)).argmax())


def shown(value: float) -> str:
    """A score in three digits, or in as many more as keep it from passing for a perfect one."""
    digits = next((n for n in range(3, 9) if number(value, n) != "1"), 3)
    return number(value, digits)


def as_percent(share: float) -> str:
    """The same for a share."""
    if np.isnan(share):
        return "undefined"
    places = next((n for n in range(1, 6) if 0 < round(100 * share, n) < 100), 1)
    return f"{share:.{places}%}"
