"""Partial dependence: the mean prediction as one feature is set to each of several values.

scikit-learn's `partial_dependence` gives the same numbers, but takes no text or dates.
"""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import holds_categories, kind_of
from assay.data.ordering import in_reading_order
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.models.model import Model
from assay.stats.sampling import sample_of
from assay.steps.inspection import plots as draw
from assay.steps.wording import distinctly
from assay.text import cell, count

ROWS_AVERAGED = 200
MOST_VALUES = 12
MOST_CLASSES = 10
MOST_FINDINGS = 3


def report(
    state: State, model: Model, rows: pd.DataFrame, features: Iterable[str], clear: Collection[str]
) -> Result:
    """A curve for each of the features, and a finding for the first few that are in `clear`."""
    X = model.inputs(state, rows)
    weights = state.sample_weight(rows)
    counted = np.flatnonzero(weights)
    drawn = counted[sample_of(counted, ROWS_AVERAGED, state.seed)]
    sample = X.iloc[drawn]
    weights = weights[drawn]
    curves = {name: _curve(state, model, X, sample, weights, name) for name in features}
    curves = {name: means for name, means in curves.items() if len(means) > 1}
    if not curves:
        return Result(state)
    findings = [
        _finding(state, model, sample, weights, name, curves[name])
        for name in curves
        if name in clear
    ]
    written = {name: means.rename(index=_written) for name, means in curves.items()}
    table = pd.concat(written, names=["column", "value"]).reset_index()
    outcome = _outcome(state, model, model.positive)
    title = f"Partial dependence, over {count(sample, 'training row')}"
    return Result(
        state,
        metrics={"dependence": {name: means.squeeze(axis=1) for name, means in written.items()}},
        findings=findings[:MOST_FINDINGS],
        tables=[Table("dependence", f"{title}: the mean {outcome}", table, 0)],
        plots=[plot("dependence", title, draw.dependence, list(curves.values()), outcome)],
    )


def _outcome(state: State, model: Model, label: Any) -> str:
    """What is averaged: the prediction, or the probability of the class `label`, or of each."""
    if model.is_regression:
        return f"predicted {state.label(state.target)}"
    what = "probability of" if hasattr(model.pipeline, "predict_proba") else "share predicted as"
    return f"{what} each {state.target}" if label is None else f"{what} {state.target} = {label}"


def _curve(
    state: State, model: Model, X: pd.DataFrame, sample: pd.DataFrame, weights: Array, name: str
) -> pd.DataFrame:
    """The sample's mean predictions: a row for each value of the feature, a column per outcome."""
    column = X[name].dropna()
    is_text = False
    if kind_of(column) in ("number", "date"):
        values = grid_values(column)
    elif holds_categories(column):
        values = pd.Series(in_reading_order(list(grid_values(column))), dtype=column.dtype)
    else:
        is_text = True
        values = _informative_words(state, model, X, name)
    if len(values) < 2:
        return pd.DataFrame()
    grid = pd.concat([sample] * len(values), ignore_index=True)
    repeated = values.repeat(len(sample)).set_axis(grid.index)
    grid[name] = grid[name].fillna("") + " " + repeated if is_text else repeated
    weighted = _predictions(state, model, grid).mul(
        np.tile(weights / weights.mean(), len(values)), axis=0
    )
    means = weighted.groupby(grid.index // len(sample)).mean()
    if any(edit.time_parts.get(name) == "trend" for edit in state.edits):
        values = pd.to_datetime(values, unit="D").dt.round("s")  # it counts days from 1970
    means.index = pd.Index(values.tolist(), name=state.label(name))
    if is_text:
        return means.sort_values(means.columns[0]).rename_axis(f"word added to {name}")
    return means


def grid_values(column: pd.Series) -> pd.Series:
    """The most frequent categories, or values from the 5th to the 95th percentile; all, if few."""
    if column.dtype.kind == "O":
        return column[column.isin(column.value_counts().index[:MOST_VALUES])].drop_duplicates()
    if column.nunique() <= MOST_VALUES:
        return column.drop_duplicates().sort_values()
    levels = np.linspace(0.05, 0.95, MOST_VALUES)
    values = column.quantile(levels, interpolation="nearest").drop_duplicates()
    return values if len(values) > 1 else column.agg(["min", "max"])


def _predictions(state: State, model: Model, X: pd.DataFrame) -> pd.DataFrame:
    """A column for the prediction, for the positive class, or for each frequent class."""
    outputs = model.outputs(X)
    if model.is_regression:
        return pd.DataFrame({"prediction": outputs.predicted})
    probabilities = outputs.probabilities
    if probabilities is None:
        probabilities = pd.get_dummies(outputs.predicted)
    classes = [model.positive]
    if model.positive is None:
        classes = in_reading_order([*pd.Series(state.y_train).value_counts().index[:MOST_CLASSES]])
    return probabilities.reindex(columns=classes, fill_value=0).astype(float)


def _informative_words(state: State, model: Model, X: pd.DataFrame, name: str) -> pd.Series:
    """Of the common words, those that go most with high predictions and with low ones."""
    rows = X.iloc[sample_of(X, 5 * ROWS_AVERAGED, state.seed)].reset_index(drop=True)
    # As objects, texts get Python's lower case, like the model's. Arrow's differs in Greek.
    words = rows[name].astype(object).str.lower().str.findall(r"\w\w+").explode().dropna()
    pairs = words.rename("word").reset_index().drop_duplicates()
    y_pred = _predictions(state, model, rows).iloc[:, 0]
    by_word = (y_pred - y_pred.mean())[pairs["index"]].groupby(pairs["word"].to_numpy())
    ranked = (by_word.sum() / np.sqrt(by_word.size()))[by_word.size() >= 3].sort_values().index
    return pd.Series([*ranked[: MOST_VALUES // 2], *ranked[-MOST_VALUES // 2 :]]).drop_duplicates()


def _written(value: Any, digits: int = 9) -> str:
    return cell(value, digits).removesuffix(" 00:00:00")


def _finding(
    state: State, model: Model, sample: pd.DataFrame, weights: Array, name: str, curve: pd.DataFrame
) -> str:
    """The range of the outcome that moves most, and the mean for a missing value if beyond it."""
    label = (curve.max() - curve.min()).idxmax()
    means = curve[label]
    lowest, highest = distinctly(means.min(), means.max(), digits=3)
    finding = (
        f"Partial dependence on {curve.index.name}, in the training set: the mean "
        f"{_outcome(state, model, label)} ranges from {lowest} at {_written(means.idxmin(), 5)} to "
        f"{highest} at {_written(means.idxmax(), 5)}."
    )
    if sample[name].hasnans:
        emptied = sample.assign(**{name: sample[name].shift(len(sample))})  # this keeps its dtype
        if_missing = np.average(_predictions(state, model, emptied)[label], weights=weights)
        if not means.min() <= if_missing <= means.max():
            finding += f" Where {name} is missing, it is {cell(if_missing, 3)}."
    return finding
