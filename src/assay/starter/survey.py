"""What `assay new` finds out about a table before it writes an experiment for it."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from assay.data import heuristics
from assay.data.dataset import Dataset, as_word, columns_of, kind_of
from assay.data.loading import load
from assay.engine.options import find_column
from assay.engine.state import State, Task
from assay.errors import Mistake, Mistakes
from assay.starter.leaks import leaks
from assay.starter.series import Series, series_in
from assay.stats.descriptive import Spread

MOST_NUMBERED_CLASSES = 20
FEWEST_IN_CLASS = 7  # one to test on, and one for each of five folds, with room for rounding
FEWEST_GROUPS = 10
LEAST_SHARE_RECURRING = 0.25  # of rows, for a column of codes to be categories and not ids
_CALLED_GROUP = re.compile(
    rf"{heuristics.CALLED_ID.pattern}|(?i:^(patient|subject|participant|customer|user)$)"
)
_CALLED_CODE = re.compile(r"(?i:(^|[\W_])(zip|(zip|post|postal)?code))$|[a-z]Code$")
_CALLED_CLASS = re.compile(r"class|label|type|category|digit|species|group", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    state: State  # as it will be once the rows and columns below are gone
    reading: dict[str, Any] = field(default_factory=dict)  # options that the data seems to need
    repeats: int = 0
    filters: dict[str, str] = field(default_factory=dict)  # formulas, with their reasons
    dropped: dict[str, str] = field(default_factory=dict)  # columns, with their reasons
    series: Series | None = None


def of(source: dict[str, Any], target: str | None) -> Survey:
    data = _read(source)
    target = data.target if target is None else find_column(target, State(data, data.table))
    reading = {}
    if data.images is None:
        reading = {"missing": _codes_for_gaps(data.table)}
        if "path" in source:
            codes = (name for name in data.table if _holds_codes(data.table[name]))
            reading["kinds"] = {name: "category" for name in codes if name != target}
    if reading := {key: one for key, one in reading.items() if one and key not in source}:
        data = _read(source | reading)
    task = _task(target, data.table[target].dropna()) if target else None
    state = State(data, data.table, hidden=data.hidden, target=target, task=task)
    if data.images is not None:
        state, filters = _without_misfits(state.replace(id=data.id))
        return Survey(state, filters=filters)
    lagged = any(name.startswith(f"{target}_lag") for name in data.table)
    series = series_in(data.table, state.features) if task == "regression" and not lagged else None
    ids = [name for name in state.features if _is_id(data.table[name])]
    ids = [name for name in ids if name not in (*data.units, series and series.time)]
    state = state.replace(id=next(iter(ids), None))
    rows = _without_repeats(state)
    state, filters = state.replace(table=rows), {}
    if state.target:
        state, filters = _without_misfits(_with_split(state, series))
    keys = [*(state.split_by or ())[1:], *(series.group if series else ())]
    used, modelled = (state.labelled, True) if state.target else (state.table, False)
    reasons = {name: _why_dropped(used[name], ids, modelled=modelled) for name in state.features}
    dropped = {name: why for name, why in reasons.items() if why and name not in keys}
    state = state.replace(table=state.table.drop(columns=list(dropped)))
    if state.target:
        found = {name: why for name, why in leaks(state).items() if name not in keys}
        dropped, state = dropped | found, state.replace(table=state.table.drop(columns=list(found)))
    return Survey(state, reading, len(data.table) - len(rows), filters, dropped, series)


def _read(source: dict[str, Any]) -> Dataset:
    try:
        return load(source, seed=0)
    except Mistake as mistake:
        hint = "A reading option goes at the end of the command, as in data.header=false."
        raise Mistakes([mistake, Mistake(hint)]) from mistake


def _is_id(column: pd.Series) -> bool:
    if column.dtype.kind == "i" and column.min() >= 10**7 and column.is_unique:
        # An account number: of one length, as amounts are not, and led by any digit, unlike times.
        digits = column.astype(str)
        if digits.str.len().nunique() == 1 and digits.str[0].nunique() > 4:
            return True
    return heuristics.names_rows(column) and not heuristics.is_prose(column)


def _holds_codes(column: pd.Series) -> bool:
    """Whether its numbers stand for categories, as those of a postal code do."""
    if kind_of(column) != "number" or not _CALLED_CODE.search(str(column.name)):
        return False
    return 2 < column.nunique() <= column.count() / 2 and not (column.dropna() % 1).any()


def _codes_for_gaps(table: pd.DataFrame) -> Any:
    """One list where each code is a gap wherever it occurs, or else lists by column."""
    columns = {
        name: table[name].to_numpy(float, na_value=np.nan) for name in columns_of(table, "number")
    }
    found = heuristics.sentinels({name: Spread.of(values) for name, values in columns.items()})
    where = {int(code) if code % 1 == 0 else code: list(names) for code, names in found.items()}

    def having(code: float) -> list[str]:
        return [name for name, values in columns.items() if (values == code).any()]

    where |= {code: names for code in (-math.inf, math.inf) if (names := having(code))}
    if all(having(code) == names for code, names in where.items()):
        return list(where)
    by_column = {name: [code for code in where if name in where[code]] for name in columns}
    return {name: codes for name, codes in by_column.items() if codes}


def _without_repeats(state: State) -> pd.DataFrame:
    """Unless there are so few possible rows that some repeat by chance, or hardly any do."""
    compared = state.table.drop(columns=[state.id] if state.id else [])
    if compared.empty or heuristics.repeated_rows(compared) < 0.005 * len(compared):
        return state.table
    if np.log(compared.nunique().clip(lower=1)).sum() < np.log(100 * len(compared)):
        return state.table
    return state.table[~compared.duplicated()]


def _task(name: str, target: pd.Series) -> Task:
    sizes = target.value_counts()
    if kind_of(target) == "category" and len(sizes) > 1:
        return "classification"
    if kind_of(target) != "number" or len(sizes) < 2:
        found = f"a {kind_of(target)} column" if len(sizes) > 1 else "a column that does not vary"
        raise Mistake(f"{name!r} is {found}. The target must hold numbers or classes that differ.")
    if len(sizes) > MOST_NUMBERED_CLASSES or (target % 1 != 0).any():
        return "regression"
    balanced = FEWEST_IN_CLASS <= sizes.min() > sizes.max() / 3
    are_labels = len(sizes) == 2 or balanced or _CALLED_CLASS.search(name)
    return "classification" if are_labels else "regression"


def _with_split(state: State, series: Series | None) -> State:
    if series:
        return state.replace(split_by=("time", series.time))
    rows = state.labelled[state.features]
    years = {
        name: pd.to_datetime(rows[name].astype("str").str[:4], format="%Y", errors="coerce")
        for name in columns_of(rows, "number")
        if name.lower() == "year"
    }
    line = heuristics.timeline(rows.drop(columns=list(years)))
    line = line or heuristics.timeline(pd.DataFrame(years))
    if line and rows[line.column].nunique() >= FEWEST_GROUPS:
        in_time = state.replace(split_by=("time", line.column))
        if varies_early(in_time, 0.7):
            return in_time
    for name in filter(_CALLED_GROUP.search, rows):
        if FEWEST_GROUPS <= rows[name].nunique() < len(rows) and not rows[name].hasnans:
            return state.replace(split_by=("group", name), hidden=state.hidden | {name})
    return state


def varies_early(state: State, share: float) -> bool:
    """Whether, under a split by time, that share of the rows has two values to learn from."""
    if not state.split_by or state.split_by[0] != "time":
        return True
    times = state.labelled[state.split_by[1]]
    return state.labelled[state.target][times < times.quantile(share)].nunique() > 1


def _without_misfits(state: State) -> tuple[State, dict[str, str]]:
    """Less the rows that a split cannot place: those without a date, and the rarest classes."""
    filters = {}
    if state.split_by and state.table[key := state.split_by[1]].hasnans:
        filters[f"not missing(`{key}`)"] = "rows without a date belong on neither side"
        state = state.replace(table=state.table.dropna(subset=key))
    if state.task == "classification":
        sizes = state.table[state.target].value_counts()
        if rare := sizes.index[sizes.between(1, FEWEST_IN_CLASS - 1)].tolist():
            listed = ", ".join(repr(one) if isinstance(one, str) else as_word(one) for one in rare)
            filters[f"`{state.target}` not in [{listed}]"] = "too few rows of these to test on"
            state = state.replace(table=state.labelled[~state.labelled[state.target].isin(rare)])
    return state, filters


def _why_dropped(column: pd.Series, ids: list[str], *, modelled: bool) -> str | None:
    kind, distinct = kind_of(column), column.nunique()
    if column.name in ids:
        return "another id"
    if distinct < 2 and not (modelled and distinct and column.hasnans):
        return "has only one value" if distinct else "is empty"
    if not modelled:  # only numbers are clustered, and their gaps are filled
        gaps = column.isna().mean()
        return f"{gaps:.0%} of it is gaps" if gaps > 0.5 else None
    if heuristics.CALLED_ID.search(str(column.name)) and distinct > max(20, column.count() / 5):
        return "an id, by its name"
    recurring = column.dropna().duplicated(keep=False).mean() if kind == "text" else 1
    if recurring < LEAST_SHARE_RECURRING and not heuristics.is_prose(column):
        return f"{distinct:,} codes or names, of which few recur"
    return None
