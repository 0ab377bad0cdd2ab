"""The scores of predictions, with intervals, and the dummy that they must beat."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import AfterValidator, ValidationInfo, WithJsonSchema

from assay import scores
from assay.engine.model import Outputs
from assay.engine.state import Label, State
from assay.errors import Mistake, suggest
from assay.methods import weighted_scores

Array = NDArray[Any]
TRAINING_ROWS_SCORED = 2000  # enough to see overfitting, where a pass over all is costly
OF_NUMBERS = ("r2", "mae", "mse", "rmse")
OF_CLASSES = ("accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "log_loss")
OF_TWO_CLASSES = ("precision", "recall", "f1", "average_precision")


@dataclass(frozen=True)
class Scorer:
    """Scores predictions of one target. It is small, so it can go to a worker."""

    classes: Array | None = None  # sorted; None for regression
    positive: Label | None = None

    @classmethod
    def of(cls, state: State) -> Self:
        if state.task != "classification":
            return cls()
        return cls(np.unique(state.answers(state.labelled)), state.positive_class)

    @property
    def names(self) -> tuple[str, ...]:
        """Its scores; the first is the one to rank by, unless another is asked for."""
        if self.classes is None:
            return OF_NUMBERS
        return OF_CLASSES + (OF_TWO_CLASSES if self.positive is not None else ())

    def __call__(self, true: Array, outputs: Outputs) -> dict[str, float]:
        weighted = self.weighted(true, outputs, np.ones((1, len(true))))
        return {name: float(values[0]) for name, values in weighted.items()}

    def weighted(self, true: Array, outputs: Outputs, weights: Array) -> dict[str, Array]:
        """Each score under each row of `weights`."""
        if self.classes is None:
            return weighted_scores.of_numbers(true, outputs.predicted, weights)
        classes = np.union1d(self.classes, true)
        codes, called = (np.searchsorted(classes, one) for one in (true, outputs.predicted))
        positive = None if self.positive is None else classes.tolist().index(self.positive)
        found = weighted_scores.of_classes(codes, called, len(classes), positive, weights)
        if (confidence := outputs.confidence) is not None:
            ranked = [self.positive] if positive is not None else confidence.columns
            each = [
                weighted_scores.of_ranking(true == name, confidence[name].to_numpy(), weights)
                for name in ranked
                if name in confidence
            ]
            for name in ("roc_auc", "average_precision") if each else ():
                found[name] = weighted_scores.defined_mean(np.array([one[name] for one in each]).T)
        if outputs.probabilities is not None:
            chances = outputs.probabilities.reindex(columns=classes, fill_value=0).to_numpy(float)
            found["log_loss"] = weighted_scores.log_loss(codes, chances, weights)
        return {name: found.get(name, np.full(len(weights), np.nan)) for name in self.names}

    def dummy(self, learned_from: Array, rows: int) -> Outputs:
        """What a model that ignores the features predicts: the mean, or the commonest class."""
        if self.classes is None:
            return Outputs(np.full(rows, learned_from.mean()))
        classes, sizes = np.unique(learned_from, return_counts=True)
        shares = pd.DataFrame(np.tile(sizes / sizes.sum(), (rows, 1)), columns=classes)
        return Outputs(np.full(rows, classes[sizes.argmax()]), shares, shares)


def _score(name: str, info: ValidationInfo) -> str:
    state = info.context.state if info.context and info.context.sure else None
    names = Scorer.of(state).names if state and state.target else scores.OF_PREDICTIONS
    if name == "auto" or name in names:
        return name
    if name in scores.OF_PREDICTIONS:
        raise Mistake(f"{name} does not suit this target. Choose from: {', '.join(names)}.")
    raise Mistake(f"There is no score {name!r}. {suggest(name, names)}")


Score = Annotated[
    str, AfterValidator(_score), WithJsonSchema({"enum": ["auto", *scores.OF_PREDICTIONS]})
]


def score_name(state: State, score: str) -> str:
    """The option `score` with `auto` settled: accuracy for classes, and r2 for numbers."""
    if score != "auto":
        return score
    return "accuracy" if state.task == "classification" else "r2"
