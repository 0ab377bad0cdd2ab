"""Which way each column pushes a model's predictions: partial dependence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import kind_of
from assay.data.heuristics import holds_categories
from assay.data.ordering import in_reading_order
from assay.engine.edits import DateParts
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.models.model import Model
from assay.stats.sampling import sample_of
from assay.steps.inspection import plots as draw
from assay.text import cell, count, number, quoted

ROWS_AVERAGED, MOST_VALUES, MOST_CLASSES, MOST_TOLD = 200, 12, 10, 3
WOBBLE = 0.15  # of a curve's range: it may turn back by this much, and still count as one way


@dataclass(frozen=True)
class _Curve:
    column: str
    means: pd.DataFrame  # a row for each of its values, and a column for each outcome
    is_ordered: bool
    of_words: bool
    at_gap: pd.Series | None  # each outcome's mean where the column has a gap, if it has some


def describe(
    state: State, model: Model, rows: pd.DataFrame, columns: list[str], *, told: pd.Index
) -> Result:
    """A curve for each of the columns, and a sentence for the first few of those in `told`."""
    inputs = model.inputs(state, rows)
    some = inputs.iloc[sample_of(len(inputs), ROWS_AVERAGED, state.seed)]
    curves = [one for name in columns if (one := _curve(state, model, inputs, some, name))]
    if not curves:
        return Result(state)
    outcome = _outcome(state, model)
    means = {one.column: one.means.rename(index=_written) for one in curves}
    table = pd.concat(means, names=["column", "value"]).reset_index()
    panels = {
        f"{one.column}, with a word added" if one.of_words else state.label(one.column): (
            one.means.index.to_numpy() if one.is_ordered else [*map(_written, one.means.index)],
            {str(name): values.to_numpy() for name, values in one.means.items()},
        )
        for one in curves
    }
    return Result(
        state,
        metrics={"dependence": {name: one.squeeze(axis=1) for name, one in means.items()}},
        findings=[_pushes(state, model, one) for one in curves if one.column in told][:MOST_TOLD],
        notes=[
            f"Partial dependence is the mean prediction for {count(len(some), 'training row')}, "
            "with one column set to each value in turn."
        ],
        tables=[Table("dependence", f"The mean {outcome} at each value", table, 0)],
        plots=[
            plot(
                "dependence", "Which way each main column pushes", draw.dependence, panels, outcome
            )
        ],
    )


def _outcome(state: State, model: Model, of: Any = None) -> str:
    if model.task == "regression":
        return f"predicted {state.label(state.target)}"
    what = "probability of" if hasattr(model.pipeline, "predict_proba") else "share predicted as"
    of = model.positive if of is None else of
    return f"{what} each {state.target}" if of is None else f"{what} {state.target} = {of}"


def _curve(
    state: State, model: Model, inputs: pd.DataFrame, some: pd.DataFrame, name: str
) -> _Curve | None:
    column = inputs[name].dropna()
    is_ordered = kind_of(column) in ("number", "date")
    of_words = not is_ordered and not holds_categories(column)
    if of_words:
        values = _telling_words(state, model, inputs, name)
    elif not is_ordered:
        values = pd.Series(in_reading_order([*column.value_counts().index[:MOST_VALUES]]))
        values = values[values.isin(column.unique())].astype(column.dtype)
    elif column.nunique() <= MOST_VALUES:
        values = column.drop_duplicates().sort_values()
    else:
        levels = np.linspace(0.05, 0.95, MOST_VALUES)
        values = column.quantile(levels, interpolation="nearest").drop_duplicates()
        values = values if len(values) > 1 else pd.Series([column.min(), column.max()])
    if len(values) < 2:
        return None
    grid = pd.concat([some] * len(values), ignore_index=True)
    repeated = values.repeat(len(some)).set_axis(grid.index)
    grid[name] = grid[name].fillna("") + " " + repeated if of_words else repeated
    means = _predicted(state, model, grid).groupby(grid.index // len(some)).mean()
    if name in (f"{one.column}_trend" for one in state.edits if isinstance(one, DateParts)):
        values = pd.to_datetime(values, unit="D").dt.round("s")  # it counts days from 1970
    means = means.set_axis(values.tolist())
    if of_words:
        means = means.sort_values(means.columns[0])
    at_gap = None
    if not of_words and some[name].isna().any():
        at_gap = _predicted(state, model, some.assign(**{name: some[name].shift(len(some))})).mean()
    return _Curve(name, means, is_ordered, of_words, at_gap)


def _predicted(state: State, model: Model, inputs: pd.DataFrame) -> pd.DataFrame:
    outputs = model.outputs(inputs)
    if model.task == "regression":
        return pd.DataFrame({"prediction": outputs.predicted})
    classes, sizes = np.unique(state.y_train, return_counts=True)
    chances = outputs.probabilities
    if chances is None:
        chances = pd.DataFrame(outputs.predicted[:, None] == classes, columns=classes)
    commonest = classes[np.argsort(-sizes, kind="stable")[:MOST_CLASSES]].tolist()
    wanted = in_reading_order(commonest) if model.positive is None else [model.positive]
    return chances.reindex(columns=wanted, fill_value=0).astype(float)


def _telling_words(state: State, model: Model, inputs: pd.DataFrame, name: str) -> pd.Series:
    """Of the common words, those that go most with high predictions and with low ones."""
    rows = inputs.iloc[sample_of(len(inputs), 5 * ROWS_AVERAGED, state.seed)].reset_index(drop=True)
    # As objects, texts get Python's lower case, like the model's. Arrow's differs in Greek.
    words = rows[name].astype(object).str.lower().str.findall(r"\w\w+").explode().dropna()
    pairs = words.rename("word").reset_index().drop_duplicates()
    predicted = _predicted(state, model, rows).iloc[:, 0]
    leads = (predicted - predicted.mean())[pairs["index"]].groupby(pairs["word"].to_numpy())
    ranked = (leads.sum() / np.sqrt(leads.size()))[leads.size() >= 3].sort_values().index
    return pd.Series([*ranked[: MOST_VALUES // 2], *ranked[-MOST_VALUES // 2 :]]).drop_duplicates()


def _written(value: Any) -> str:
    return cell(value, 9).removesuffix(" 00:00:00")


def _pushes(state: State, model: Model, curve: _Curve) -> str:
    every = pd.concat([curve.means, pd.DataFrame(curve.at_gap).T])
    moved = (every.max() - every.min()).idxmax()
    said = _along(curve, curve.means[moved], _outcome(state, model, moved))
    if curve.at_gap is None or np.ptp(every[moved]) <= (1 + WOBBLE) * np.ptp(curve.means[moved]):
        return said
    at_gap = number(curve.at_gap[moved], _digits(every[moved], 3))
    return f"{said} Where {curve.column} has a gap, it is {at_gap}."


def _digits(values: Any, least: int) -> int:
    """Enough to show how numbers differ that lie close together, far from 0."""
    if np.asarray(values).dtype.kind != "f" or not np.ptp(values):
        return least
    return int(np.clip(np.log10(np.abs(values).max() / np.ptp(values)) + 2.5, least, 12))


def _along(curve: _Curve, means: pd.Series, outcome: str) -> str:
    name, digits = curve.column, _digits(means, 3)
    if not (reach := np.ptp(means.to_numpy())) > 1e-12 * means.abs().max():
        usual = number(means.iloc[0], 3)
        return f"On average, the {outcome} is {usual} at each value of {name} that was tried."
    if curve.of_words:
        leads = (means - means.median()).sort_values() / reach
        ends = {
            "raised": leads[leads > WOBBLE].index[::-1],
            "lowered": leads[leads < -WOBBLE].index,
        }
        said = [f"{verb} most by {quoted(words[:3])}" for verb, words in ends.items() if len(words)]
        return f"Of the words tried in {name}, the {outcome} is {', and '.join(said)}."

    def at(position: int) -> str:
        value = cell(means.index[position], _digits(means.index, 5)).removesuffix(" 00:00:00")
        return f"{number(means.iloc[position], digits)} at {value}"

    values: Array = means.to_numpy()
    for verb, sign in (("rises", 1), ("falls", -1)) if curve.is_ordered else ():
        if (np.maximum.accumulate(sign * values) - sign * values).max() <= WOBBLE * reach:
            return f"The {outcome} {verb} with {name}, from {at(0)} to {at(-1)}."
    return (
        f"Over the values of {name} that were tried, the {outcome} runs from "
        f"{at(int(values.argmin()))} to {at(int(values.argmax()))}."
    )
