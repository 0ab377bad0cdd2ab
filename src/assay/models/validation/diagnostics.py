"""Cautions: reasons to doubt a model or its scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from assay.data.labels import class_sizes
from assay.engine.state import State
from assay.models import traits
from assay.models.groups import Fold, duplicates_of
from assay.models.model import Model
from assay.models.validation.folds import groups_of
from assay.models.validation.leakage import leaking_features, leaking_together
from assay.models.validation.metrics import score_name, shown
from assay.scores import baseline_in_words, in_words
from assay.text import percent, quoted

IMBALANCE = 3  # times as many rows in the most frequent class as in the rarest
_REWEIGHTING = (
    "class_weight",
    "class_weights",
    "pos_weight",
    "is_unbalance",
    "priors",
    "class_prior",
)
OVERFITTING = {"accuracy": 0.1, "r2": 0.15}
# At others, such as F1, any guessing beats a baseline that predicts one class only.
FAIR_TO_THE_BASELINE = {
    "accuracy",
    "balanced_accuracy",
    "roc_auc",
    "log_loss",
    "matthews_corrcoef",
    "average_precision",
    "neg_log_loss",
    "neg_brier_score",
    "r2",
    "rmse",
    "mse",
}


def no_better(name: str, where: str, scores: pd.Series, baseline: str = "baseline") -> list[str]:
    """`scores` is named after one score, and holds its value for "model" and for the baseline."""
    score = scores.name
    return [
        f"{name} is not significantly better than the baseline {where}: its "
        f"{in_words(score.removeprefix('neg_'))} is {shown(scores['model'], score)}, and "
        f"{baseline_in_words(baseline, score)} gets {shown(scores[baseline], score)}."
    ]


def overfitting(
    state: State, model: Model, train_score: float, held_out_score: float, upper_bound: float
) -> list[str]:
    """By accuracy or R². `upper_bound` is the best that the held-out score could well be."""
    score = score_name(state)
    if (
        traits.of(model.learner).with_tuned_settings  # it chose its own size by cross-validation
        or not train_score - held_out_score > OVERFITTING[score]
        or train_score - upper_bound <= OVERFITTING[score] / 2
    ):
        return []
    drift = ", or the data changes over time" if groups_of(state).kind == "time" else ""
    return [
        f"{model.name} is overfitting{drift}: its {in_words(score)} is {shown(train_score)} on "
        f"its training rows, but {shown(held_out_score)} on held-out rows. A simpler model or "
        "more data may help."
    ]


def imbalance(state: State) -> list[str]:
    if not state.is_classification:
        return []
    shares = class_sizes(state.y_train) / len(state.y_train)
    if shares.max() < IMBALANCE * shares.min():
        return []
    return [
        f"The classes are imbalanced: '{shares.idxmax()}' is {percent(shares.max())} of the "
        f"training set, and '{shares.idxmin()}' is {percent(shares.min())}. Accuracy hides errors "
        "on the rare class, so also read recall, F1 and balanced accuracy."
    ]


def distorted_probabilities(model: Model) -> list[str]:
    """A caution where a hyperparameter changes the class frequencies that the model sees."""
    if model.name == "CalibratedClassifierCV" or not hasattr(model.estimator, "predict_proba"):
        return []
    return [
        f"With `{name}`, the probabilities of {model.name} do not match the class frequencies: "
        "those of a favoured class are too high. To find a rare class and keep true "
        "probabilities, remove it and add `threshold`."
        for name, value in model.estimator.get_params().items()
        if name.endswith(_REWEIGHTING) and value not in (None, False, 1)
    ]


def dependent_rows(state: State, measures: str, harm: str) -> list[str]:
    """For `measures` that assume independent rows. `harm` ends the sentence, after "which"."""
    how = {"group": "fall into groups", "time": "follow each other in time", "copies": "repeat"}
    if (kind := groups_of(state).kind) == "rows":
        return []
    return [f"{measures} assume independent rows, but these {how[kind]}, which {harm}."]


def leakage(state: State) -> list[str]:
    suspects = {"alone": leaking_features(state), "together": leaking_together(state)}
    return [
        f"Possible target leakage: on the training set, {state.target} follows almost exactly "
        f"from {quoted(names)} {how}. `drop` any column that is only known after the target."
        for how, names in suspects.items()
        if names
    ]


def duplicates(state: State, rows: pd.DataFrame, splits: Sequence[Fold], where: str) -> list[str]:
    """Whether held-out rows repeat training rows, or their ids. `splits` divide `rows`."""
    what = "images"
    remove = "Remove the duplicates"
    if not state.has_images:
        what = "rows"
        remove = "Remove the duplicates with `drop_repeats`"
    identities = [(what, duplicates_of(state, rows), remove)]
    if state.id and not state.split_by and rows[state.id].notna().all():
        codes = pd.factorize(rows[state.id])[0]
        identities.append((f"values of {state.id}", codes, f"Split with `group: {state.id}`"))
    for same, keys, fix in identities:
        if keys is None:
            continue
        repeated = np.concatenate(
            [test[np.isin(keys[test], keys[train])] for train, test in splits]
        )
        share = len(repeated) / sum(len(test) for _, test in splits)
        if share >= 0.01 and len(np.unique(repeated)) >= 3:
            return [
                f"The same {same} are on both sides of {where}: {percent(share)} of the held-out "
                f"rows duplicate a training row, so the scores are optimistically biased. {fix}."
            ]
    if state.split_by or (keys := duplicates_of(state, state.table)) is None:
        return []
    return [
        f"{percent(pd.Index(keys).duplicated().mean())} of all {what} are duplicates. They were "
        f"kept on one side of every split, but count more than once. {remove} if they are errors."
    ]
