"""What a careful reviewer would say of a model and its scores."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.engine.state import State
from assay.models import traits
from assay.models.groups import copies_of
from assay.models.model import Model
from assay.models.validation.folds import groups_of
from assay.models.validation.leakage import leaking_features, leaking_together
from assay.models.validation.metrics import score_name, shown
from assay.scores import in_words
from assay.text import percent, quoted

IMBALANCE = 3  # times as many rows in the commonest class as in the rarest
# At others, such as F1, any guessing beats a dummy that names one class only.
FAIR_TO_A_DUMMY = {"accuracy", "balanced_accuracy", "roc_auc", "log_loss", "matthews_corrcoef"}
FAIR_TO_A_DUMMY |= {"average_precision", "neg_log_loss", "neg_brier_score", "r2", "rmse", "mse"}
OVERFITTING = {"accuracy": 0.1, "r2": 0.15}


def no_better(
    name: str,
    score: str,
    value: float,
    baseline: float,
    naive: str = "",
    *,
    judge: str = "these rows",
) -> str:
    rival = f"repeating {naive}" if naive else "a dummy that ignores the features"
    return (
        f"{name} is no better than the baseline, as far as {judge} can tell: its "
        f"{in_words(score)} is {shown(value)}, and {rival} gets {shown(baseline)}."
    )


def overfitted(
    state: State, model: Model, on_train: float, unseen: float, at_most: float
) -> list[str]:
    """By accuracy or R². `at_most` is the best that the score on unseen rows could well be."""
    score, name = score_name(state, "auto"), model.name
    if traits.of(model.learner).with_tuned_settings:  # it chose its own size by cross-validation
        return []
    if not (on_train - unseen > OVERFITTING[score] and on_train - at_most > OVERFITTING[score] / 2):
        return []
    gap = (
        f"its {in_words(score)} is {shown(on_train)} on the rows that it learned from, but "
        f"{shown(unseen)} on"
    )
    if state.split_by and state.split_by[0] == "time":
        return [f"{name} is overfitted, or the data changes over time: {gap} later ones."]
    return [f"{name} is overfitted: {gap} others. A simpler model or more rows may help."]


def imbalance(state: State) -> list[str]:
    if state.task != "classification":
        return []
    classes, sizes = np.unique(state.y_train, return_counts=True)
    shares = pd.Series(sizes / sizes.sum(), classes).sort_values(ascending=False, kind="stable")
    if shares.iloc[0] < IMBALANCE * shares.iloc[-1]:
        return []
    return [
        f"The classes are imbalanced: '{shares.index[0]}' has {percent(shares.iloc[0])} of the "
        f"training rows and '{shares.index[-1]}' {percent(shares.iloc[-1])}. Accuracy hides "
        "mistakes on the rare class, so read recall, F1 and balanced accuracy too."
    ]


def dependent_rows(state: State, measures: str, harm: str) -> list[str]:
    alike = {"group": "fall into groups", "time": "follow each other in time", "copies": "repeat"}
    if (kind := groups_of(state).kind) == "rows":
        return []
    return [f"{measures} count each row as independent, but these {alike[kind]}, which {harm}."]


def leakage(state: State) -> list[str]:
    cautions = []
    if found := leaking_features(state):
        verb = "gives" if len(found) == 1 else "each give"
        cautions.append(
            f"{quoted(found)} {verb} the target away, predicting {state.target} almost perfectly "
            "with no other column. If that is only known afterwards, it is a leak: `drop` it."
        )
    if found := leaking_together(state):
        cautions.append(
            f"{quoted(found)} together give the target away: {state.target} follows from them "
            "almost exactly. If they are only known afterwards, that is a leak: `drop` them."
        )
    return cautions


def repeated_rows(
    state: State, rows: pd.DataFrame, sides: Iterable[tuple[Array, Array]], where: str
) -> list[str]:
    """Whether tested rows have copies among those learned from. `sides` are positions in `rows`."""
    pairs, identities = list(sides), {}
    what = "rows" if state.data.images is None else "images"
    remove = "Remove the repeats with `drop_repeats`" if what == "rows" else "Remove the copies"
    if (copies := copies_of(state, rows)) is not None:
        identities[f"{what} are"] = (copies, remove)
    if state.id and not state.split_by and rows[state.id].notna().all():
        fix = f"Split with `group: {state.id}`"
        identities[f"{state.id} is"] = (pd.factorize(rows[state.id])[0], fix)
    for same, (keys, fix) in identities.items():
        seen = [test[np.isin(keys[test], keys[train])] for train, test in pairs]
        share = sum(map(len, seen)) / sum(len(test) for _, test in pairs)
        if share >= 0.01 and len(np.unique(np.concatenate(seen))) >= 3:
            return [
                f"The same {same} on both sides of {where}: {percent(share)} of the "
                f"tested rows repeat one that was learned from, which flatters the scores. {fix}."
            ]
    if state.split_by or (copies := copies_of(state, state.table)) is None:
        return []
    return [
        f"{percent(1 - (copies.max() + 1) / len(copies))} of the {what} repeat another. Copies "
        "were kept on one side of every split, but they count more than once. If they are "
        f"mistakes: {remove[0].lower()}{remove[1:]}."
    ]
