"""What a careful reviewer would say of a model and its scores."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import kind_of
from assay.engine.state import State
from assay.scores import in_words
from assay.stats.sampling import sample_of
from assay.text import number, percent, quoted
from assay.validation.metrics import score_name

IMBALANCE = 3  # times as many rows in the commonest class as in the rarest
OVERFITTING = {"accuracy": 0.1, "r2": 0.15}
ROWS_SEARCHED = 5000


def no_better(name: str, score: str, value: float, baseline: float) -> str:
    return (
        f"{name} is no better than the baseline, as far as these rows can tell: its "
        f"{in_words(score)} is {number(value, 3)}, and a dummy that ignores the features gets "
        f"{number(baseline, 3)}."
    )


def overfitted(
    state: State, name: str, on_train: float, unseen: float, at_most: float
) -> list[str]:
    """By accuracy or R². `at_most` is the best that the score on unseen rows could well be."""
    score = score_name(state, "auto")
    if not (on_train - unseen > OVERFITTING[score] and on_train - at_most > OVERFITTING[score] / 2):
        return []
    gap = (
        f"its {in_words(score)} is {number(on_train, 3)} on the rows that it learned from, but "
        f"{number(unseen, 3)} on"
    )
    if state.split_by and state.split_by[0] == "time":
        return [f"{name} is overfitted, or the data changes over time: {gap} later ones."]
    return [f"{name} is overfitted: {gap} others. A simpler model or more rows may help."]


def imbalance(state: State) -> list[str]:
    if state.task != "classification":
        return []
    shares = pd.Series(state.y(state.labelled)).value_counts(normalize=True)
    if shares.iloc[0] < IMBALANCE * shares.iloc[-1]:
        return []
    return [
        f"The classes are imbalanced: '{shares.index[0]}' has {percent(shares.iloc[0])} of the "
        f"training rows and '{shares.index[-1]}' {percent(shares.iloc[-1])}. Accuracy hides "
        "mistakes on the rare class, so read recall, F1 and balanced accuracy too."
    ]


def leakage(state: State) -> list[str]:
    if not (found := leaking_features(state)):
        return []
    verb = "gives" if len(found) == 1 else "each give"
    return [
        f"{quoted(found)} {verb} the target away, predicting {state.target} almost perfectly with "
        "no other column. If that is only known afterwards, it is a leak: `drop` it."
    ]


def leaking_features(state: State) -> list[str]:
    """Features that alone settle the target: in their order, it hardly changes from row to row."""
    if len(state.features) < 2:
        return []
    rows = state.labelled
    drawn = sample_of(len(rows), ROWS_SEARCHED, state.seed)
    rows = rows.iloc[np.random.default_rng(state.seed).permutation(drawn)]  # ties fall at random
    y = state.y(rows)
    if len(rows) < 50 or len(np.unique(y)) < 2:
        return []
    settles = _settles_number if state.task == "regression" else _settles_class
    codes = y if state.task == "regression" else pd.factorize(y)[0]
    return [name for name in state.features if settles(codes, _order(rows[name], codes))]


def _order(column: pd.Series, y: Array) -> Array:
    if kind_of(column) == "number":
        return column.to_numpy(float, na_value=np.nan).argsort(kind="stable")
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    if codes.max() * 5 > len(codes):  # with a row or two each, any categories would seem to
        return np.arange(len(codes))
    means = np.bincount(codes, y) / np.bincount(codes)
    return np.lexsort((codes, means[codes]))


def _settles_class(codes: Array, order: Array) -> bool:
    sizes = np.bincount(codes)
    by_chance = len(codes) - (sizes**2).sum() / len(codes) - len(sizes)
    needless = np.count_nonzero(np.diff(codes[order])) - (len(sizes) - 1)
    return by_chance >= 20 and needless <= 0.02 * by_chance


def _settles_number(y: Array, order: Array) -> bool:
    # The largest jump is spared: even a copy of the target jumps to an outlier.
    jumps = np.sort(np.diff(y[order]) ** 2)[:-1]
    return jumps.mean() < 0.005 * 2 * np.sort(y)[1:-1].var()


def repeated_rows(
    state: State, rows: pd.DataFrame, sides: Iterable[tuple[Array, Array]], where: str
) -> list[str]:
    """Whether tested rows have copies among those learned from. `sides` are positions in `rows`."""
    pairs = list(sides)
    for what, (keys, fix) in _identities(state, rows).items():
        copies = [test[np.isin(keys[test], keys[train])] for train, test in pairs]
        share = sum(map(len, copies)) / sum(len(test) for _, test in pairs)
        if share >= 0.01 and len(np.unique(np.concatenate(copies))) >= 3:
            return [
                f"The same {what} on both sides of {where}: {percent(share)} of the "
                f"tested rows repeat one that was learned from, which flatters the scores. {fix}."
            ]
    return []


def _identities(state: State, rows: pd.DataFrame) -> Mapping[str, tuple[Array, str]]:
    images = state.images(rows)
    if images is not None:
        keys = np.array([hash(image.tobytes()) for image in images])
        return {"images are": (keys, "Remove the copies")}
    # On the few columns that `keep` left, different rows can look the same.
    read = state.with_dropped(rows)
    distinct = read.nunique()
    whole = read.select_dtypes("integer")
    serial = [name for name in whole if name not in rows and distinct[name] == len(rows)]
    telling = [name for name in read if name not in (state.id, *serial)]
    found = {}
    if np.log(distinct[telling].clip(lower=1)).sum() > np.log(100 * len(rows)):  # not by chance
        keys = pd.util.hash_pandas_object(read[telling], index=False).to_numpy()
        found["rows are"] = (keys, "Remove the repeats with `drop_repeats`")
    if state.id and not state.split_by and rows[state.id].notna().all():
        fix = f"Split with `group: {state.id}`"
        found[f"{state.id} is"] = (pd.factorize(rows[state.id])[0], fix)
    return found
