"""From the rows and the options of `hidden_markov` to sequences and given parameters."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from assay.arrays import Array
from assay.containers import other_than, unique
from assay.course.sequences.hmm import LETTERS, Parameters
from assay.data.dataset import columns_of, is_numeric
from assay.data.dates import instants
from assay.data.labels import as_labels
from assay.engine.options import find_column
from assay.engine.state import State
from assay.engine.withheld import withheld_columns
from assay.errors import Mistake, suggest
from assay.extras import require
from assay.models import preprocessing
from assay.text import count, quoted

MAX_SEQUENCES = 2000
MAX_SYMBOLS = 500
MAX_WORK = 30_000_000  # rows × states × (states + columns), which one iteration takes


class Sequences(NamedTuple):
    X: Array
    lengths: Array
    keys: pd.DataFrame  # the id, sequence and time columns, with the rows in the order of X
    sequence: str | None
    times: pd.Series | None
    columns: list[str]
    symbols: list[str]  # none if the states emit numbers
    states: list[str]
    given: Parameters
    learned: list[str]


def read(
    state: State,
    *,
    states: int | list[str | int],
    columns: list[str] | None,
    sequence: str | None,
    time: str | None,
    emits: str,
    refine: bool,
    **written: Any,
) -> Sequences:
    """`written` holds the options that give parameters."""
    require("hmmlearn", state.step)
    names = list(map(str, range(states) if isinstance(states, int) else states))
    if len(set(names)) < len(names):
        raise Mistake("Two states have the same name. Give each its own.", at="states")
    match state.split_by:
        case "group", column:
            sequence = sequence or column
        case "time", column:
            time = time or column
        case None if state.test is not None:
            raise Mistake(
                "A shuffled split leaves holes in the sequences. Split by `time` or `group`."
            )
    columns = columns or other_than(state.features, (sequence, time))
    order = _order(state.train, sequence, time)
    rows = state.train.loc[order.index]
    observed = _observed(state, rows[unique(columns)])
    lengths = np.bincount(order["sequence"])
    work = len(rows) * len(names) * (len(names) + len(columns))
    if work > MAX_WORK or len(lengths) > MAX_SEQUENCES:
        raise Mistake(
            f"There are {len(lengths):,} sequences, and rows × states × (states + columns) is "
            f"{work:,}. The limits are {MAX_SEQUENCES:,} and {MAX_WORK:,}. Use fewer states or "
            "columns, or keep some sequences with `filter`."
        )
    if (
        emits == "symbols"
        or written["emissions"]
        or columns_of(observed, "number") != list(observed)
    ):
        X, symbols = _as_symbols(observed, emits, written)
        parameters = ["start", "transitions", "emissions"]
    else:
        X = observed.to_numpy(float)
        symbols = []
        parameters = ["start", "transitions", "means", "deviations"]
        if not np.isfinite(X).all():
            raise Mistake(f"{quoted(observed)} must be finite. Leave infinities out with `filter`.")
    given = {
        name: _given(state, name, written[name], len(names), list(observed))
        for name in LETTERS
        if written[name]
    }
    learned = [name for name in parameters if refine or name not in given]
    if "deviations" in learned and (constant := list(observed.columns[observed.nunique() < 2])):
        raise Mistake(f"{quoted(constant)} never changes, so it shows no state. Leave it out.")
    if learned and len(rows) < len(names):
        raise Mistake(f"{len(names)} states cannot be learned from {count(rows, 'row')}.")
    keys = rows[unique(filter(None, [state.id, sequence, time]))]
    times = order["time"].rename(time) if time else None
    return Sequences(
        X, lengths, keys, sequence, times, list(observed), symbols, names, given, learned
    )


def _order(rows: pd.DataFrame, sequence: str | None, time: str | None) -> pd.DataFrame:
    """The number of each row's sequence, and its time, sorted by both."""
    for name in filter(None, [sequence, time]):
        if rows[name].hasnans:
            raise Mistake(f"Where {name!r} is missing, a row has no place. Add `filter` before.")
    order = pd.DataFrame({"sequence": rows[sequence].factorize()[0] if sequence else 0}, rows.index)
    if time:
        order["time"] = rows[time] if is_numeric(rows[time]) else instants(rows, time)
        if len(repeated := rows[time][order.duplicated()]):
            raise Mistake(
                f"{time!r} is {repeated.iloc[0]} in two rows of one sequence. "
                "Name the column that tells the sequences apart as `sequence`.",
                at="time",
            )
    return order.sort_values(list(order), kind="stable")


def imputers_for(state: State, columns: list[str]) -> list[tuple[str, Any]]:
    """The steps of a pipeline that imputes these columns; none if they have no missing value."""
    if not state.train[columns].isna().any(axis=None):
        return []
    others = set(state.features) - set(columns)
    return preprocessing.stages(state.hiding(others))


def _observed(state: State, observed: pd.DataFrame) -> pd.DataFrame:
    """The observed columns, with their missing values imputed."""
    columns = list(observed)
    if not columns:
        raise Mistake(
            f"{state.step} has nothing to observe: no column is left as a feature."
            + withheld_columns(state)
        )
    for stage in state.preprocessing:
        if stage.makes_numbers or not stage.fills_gaps:
            raise Mistake(
                f"{state.step} takes the columns in their own units, and needs no {stage.name}. "
                f"Move {state.step} before it."
            )
    if imputers := imputers_for(state, columns):
        observed = Pipeline(imputers).fit_transform(observed)[columns]
    if incomplete := list(observed.columns[observed.isna().any()]):
        raise Mistake(f"There are missing values in {quoted(incomplete)}. Add `impute` before.")
    return observed


def _as_symbols(
    observed: pd.DataFrame, emits: str, written: dict[str, Any]
) -> tuple[Array, list[str]]:
    """Each row's symbol as a code, (rows, 1), and every symbol that a state may emit."""
    column, *others = observed
    if others:
        raise Mistake(
            "A state emits numbers, or one column of symbols, which cannot go with other columns. "
            f"Of {quoted(observed)}, name what is observed in `columns`, or the order in `time`.",
            at="columns",
        )
    if emits == "numbers" or written["means"] or written["deviations"]:
        message = "`emits: numbers`, `means` and `deviations` do not apply"
        raise Mistake(f"{column!r} holds symbols, which have `emissions`: {message}.")
    values = as_labels(observed[column])
    seen = np.unique(values).astype(str).tolist()
    if len(seen) > MAX_SYMBOLS:
        raise Mistake(f"{column!r} has {len(seen):,} symbols, and the limit is {MAX_SYMBOLS}.")
    symbols = list(map(str, written["emissions"] or seen))
    if unknown := other_than(seen, symbols):
        hint = suggest(unknown[0], symbols, otherwise="Add a line for each.")
        raise Mistake(
            f"{column!r} holds {quoted(unknown)}, which `emissions` lacks. {hint}", at="emissions"
        )
    return pd.Index(symbols).get_indexer(values.astype(str))[:, None], symbols


def _given(state: State, name: str, written: Any, n_states: int, columns: list[str]) -> Array:
    """One parameter as the experiment gives it, with a row for each state."""
    is_gaussian = name in ("means", "deviations")
    if is_gaussian:
        by_column = {find_column(key, state): values for key, values in written.items()}
        if set(by_column) != set(columns):
            raise Mistake(f"{name} should have a line for each of {quoted(columns)}.", at=name)
        lines = [by_column[column] for column in columns]
    elif name == "emissions":
        lines = list(written.values())
    else:
        lines = [written] if name == "start" else written
    if any(len(line) != n_states for line in lines):
        raise Mistake(
            f"Each line of {name} should have one value for each of {n_states} states.", at=name
        )
    if name == "transitions" and len(lines) != n_states:
        raise Mistake(f"{name} has {count(lines, 'row')} for {n_states} states.", at=name)
    values = np.transpose(lines) if isinstance(written, dict) else np.array(written)
    if is_gaussian:
        return values
    totals = values.sum(axis=-1, keepdims=True)
    if len(wrong := totals[abs(totals - 1) > 0.0051]):  # allows for thirds written as 0.333
        raise Mistake(
            f"In {name}, probabilities add up to {wrong[0]:g}, and should add up to 1.", at=name
        )
    return values / totals
