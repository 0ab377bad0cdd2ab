"""From the rows and the options of `hidden_markov` to the problem that it solves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from assay.arrays import Array
from assay.course.sequences.hmm import Problem
from assay.data.dataset import columns_of, kind_of
from assay.data.dates import instants
from assay.data.labels import as_labels
from assay.engine.options import find_column
from assay.engine.state import State
from assay.engine.withheld import withheld_columns
from assay.errors import Mistake, collecting, raise_any, suggest
from assay.extras import require
from assay.models import preprocessing
from assay.text import count, quoted

MAX_SEQUENCES = 2000
MAX_SYMBOLS = 500
MAX_WORK = 30_000_000  # rows × states × (states + columns), which one iteration takes


@dataclass(frozen=True)
class Sequences:
    problem: Problem
    rows: pd.DataFrame  # of the state's table, in the order of the problem's
    observed: pd.DataFrame
    states: list[str]
    symbols: list[str]
    sequence: str | None
    time: pd.Series | None


def read(
    state: State,
    *,
    states: int | list[str | int],
    columns: list[str] | None,
    sequence: str | None,
    time: str | None,
    emits: str,
    refine: bool,
    **options: Any,
) -> Sequences:
    require("hmmlearn", state.step)
    names = list(map(str, range(states) if isinstance(states, int) else states))
    if len(set(names)) < len(names):
        raise Mistake("Two states have the same name. Give each its own.", at=("states",))
    sequence, time = _following_split(state, sequence, time)
    columns = columns or [name for name in state.features if name not in (sequence, time)]
    rows, lengths, moments = _in_order(state, sequence, time)
    observed = _observed(state, rows, list(dict.fromkeys(columns)))
    symbols = _symbols(observed, emits, options)
    if (work := len(rows) * len(names) * (len(names) + observed.shape[1])) > MAX_WORK:
        raise Mistake(
            f"Rows × states × (states + columns) is {work:,}, and the limit is {MAX_WORK:,}. Use "
            "fewer states or columns, or keep some sequences with `filter`."
        )
    given = _given(state, options, len(names), list(observed))
    every = ("start", "transitions", *(["emissions"] if symbols else ["means", "deviations"]))
    learned = tuple(name for name in every if refine or name not in given)
    if "deviations" in learned and (flat := list(observed.columns[observed.nunique() < 2])):
        raise Mistake(f"{quoted(flat)} never changes, so it shows no state. Leave it out.")
    if learned and len(rows) < len(names):
        raise Mistake(f"{len(names)} states cannot be learned from {count(len(rows), 'row')}.")
    if symbols:
        values = pd.Index(symbols).get_indexer(_as_symbols(observed))[:, None]
    else:
        values = observed.to_numpy(float)
    problem = Problem(values, lengths, len(names), len(symbols), given, learned)
    return Sequences(problem, rows, observed, names, symbols, sequence, moments)


def _following_split(state: State, sequence: str | None, time: str | None) -> tuple[Any, Any]:
    how, column = state.split_by or (None, None)
    if state.test is not None and how is None:
        raise Mistake(
            f"A shuffled split leaves holes in the sequences that {state.step} reads. "
            "Split by `time` or by `group`."
        )
    if how == "group" and sequence is None:
        return column, time
    return sequence, column if how == "time" and time is None else time


def _in_order(
    state: State, sequence: str | None, time: str | None
) -> tuple[pd.DataFrame, Array, pd.Series | None]:
    rows, moments = state.train, None
    for option, name in {"sequence": sequence, "time": time}.items():
        if name and (gaps := int(rows[name].isna().sum())):
            message = f"{name!r} has {count(gaps, 'gap')}, so those rows have no place."
            raise Mistake(f"{message} Leave them out with `filter`.", at=(option,))
    keys = pd.DataFrame(
        {"sequence": pd.factorize(rows[sequence])[0] if sequence else 0}, rows.index
    )
    if time:
        keys["time"] = rows[time] if kind_of(rows[time]) == "number" else instants(rows, time)
        if keys.duplicated().any():
            raise Mistake(
                f"{time!r} is {rows[time][keys.duplicated()].iloc[0]} in two rows of one sequence. "
                "Name the column that tells the sequences apart as `sequence`.",
                at=("time",),
            )
    keys = keys.sort_values(list(keys), kind="stable")
    if time:
        moments = keys["time"].rename(time)
    lengths = np.bincount(keys["sequence"])
    if len(lengths) > MAX_SEQUENCES:
        message = f"{sequence!r} makes {len(lengths):,} sequences; the limit is {MAX_SEQUENCES:,}."
        raise Mistake(f"{message} Keep some with `filter`.", at=("sequence",))
    return rows.loc[keys.index], lengths, moments


def _observed(state: State, rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    if not columns:
        message = f"{state.step} has nothing to observe: no column is left as a feature."
        raise Mistake(message + withheld_columns(state))
    for stage in state.preprocessing:
        if stage.makes_numbers or not stage.fills_gaps:
            raise Mistake(
                f"{state.step} takes the columns in their own units, and needs no {stage.name}. "
                f"Move {state.step} before it."
            )
    words = columns_of(rows[columns], "category", "text", "date")
    if words and len(columns) > 1:
        raise Mistake(
            f"A state emits numbers or one column of symbols, and {quoted(words)} cannot go with "
            "other columns. Name what is observed in `columns`, or the order in `time`.",
            at=("columns",),
        )
    observed = rows[columns]
    if observed.isna().any(axis=None):
        only_these = state.replace(hidden=state.hidden | (set(state.features) - set(columns)))
        if filling := preprocessing.stages(only_these):
            observed = Pipeline(filling).fit_transform(observed)[columns]
    if gaps := list(observed.columns[observed.isna().any()]):
        raise Mistake(
            f"{state.step} cannot take the gaps in {quoted(gaps)}. Add `impute` before it."
        )
    if not words and (endless := list(observed.columns[np.isinf(observed.astype(float)).any()])):
        raise Mistake(f"There are infinities in {quoted(endless)}. Leave them out with `filter`.")
    return observed


def _as_symbols(observed: pd.DataFrame) -> Array:
    return as_labels(observed.iloc[:, 0]).astype(str)


def _symbols(observed: pd.DataFrame, emits: str, options: dict[str, Any]) -> list[str]:
    """Every symbol that a state may emit; none where states emit numbers."""
    written, first = options["emissions"], observed.columns[0]
    is_words = kind_of(observed[first]) != "number"
    if emits == "numbers" and (is_words or written):
        why = f"{first!r} holds no numbers" if is_words else "`emissions` is for symbols"
        raise Mistake(f"emits is numbers, but {why}. Remove `emits`.", at=("emits",))
    if not (is_words or written or emits == "symbols"):
        return []
    if observed.shape[1] > 1:
        raise Mistake(f"Symbols come from one column. Name one of {quoted(observed)} in `columns`.")
    for name in ("means", "deviations"):
        if options[name]:
            raise Mistake(f"{first!r} holds symbols, which have `emissions`, not {name}.", (name,))
    seen = np.unique(as_labels(observed[first])).astype(str).tolist()
    if len(seen) > MAX_SYMBOLS:
        raise Mistake(f"{first!r} has {len(seen):,} symbols, and the limit is {MAX_SYMBOLS}.")
    symbols = list(map(str, written or seen))
    if unknown := [symbol for symbol in seen if symbol not in symbols]:
        hint = suggest(unknown[0], symbols, otherwise="Add a line for each.")
        message = f"{first!r} holds {quoted(unknown)}, which `emissions` lacks. {hint}"
        raise Mistake(message, at=("emissions",))
    return symbols


def _given(
    state: State, options: dict[str, Any], states: int, columns: list[str]
) -> dict[str, Array]:
    """The parameters that the experiment gives, each with a row per state."""
    given: dict[str, Array] = {}
    mistakes: list[Mistake] = []
    for name in ("start", "transitions", "emissions", "means", "deviations"):
        if not (written := options[name]):
            continue
        with collecting(mistakes, name):
            if name in ("means", "deviations"):
                by_column = {find_column(key, state): values for key, values in written.items()}
                if set(by_column) != set(columns):
                    raise Mistake(f"{name} should have a line for each of {quoted(columns)}.")
                given[name] = _by_state(name, [by_column[one] for one in columns], states).T
            elif name == "emissions":
                given[name] = _chances(name, _by_state(name, list(written.values()), states).T)
            elif name == "start":
                given[name] = _chances(name, _by_state(name, [written], states))[0]
            elif len(written) == states:
                given[name] = _chances(name, _by_state(name, written, states))
            else:
                raise Mistake(f"{name} has {count(len(written), 'row')} for {states} states.")
    raise_any(mistakes)
    return given


def _by_state(name: str, lines: list[list[float]], states: int) -> Array:
    for line in lines:
        if len(line) != states:
            raise Mistake(f"In {name}, {line} should have one value for each of {states} states.")
    return np.array(lines, float)


def _chances(name: str, rows: Array) -> Array:
    """Rows that add up to 1, allowing for thirds written as 0.333."""
    totals = rows.sum(axis=1, keepdims=True)
    for row, total in zip(rows, totals[:, 0], strict=True):
        if abs(total - 1) > 0.0051:
            whose = {"start": "The start chances"}.get(name, f"One state's {name}")
            raise Mistake(f"{whose}, {row.tolist()}, add up to {total:g}, and should add up to 1.")
    return rows / totals
