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
from assay.stats.descriptive import Spread
from assay.steps.exploration._plot_data import floats

MOST_CATEGORIES = 100
MOST_NUMBERED_CLASSES = 20
FEWEST_IN_CLASS = 7  # one to test on, and one for each of five folds, with room for rounding
FEWEST_GROUPS = 10
_CALLED_CLASS = re.compile(r"class|label|type|category|digit|species|group", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    state: State  # as it will be once the rows and columns below are gone
    missing: Any = None  # the reading option, where some numbers seem to stand for gaps
    repeats: int = 0
    filters: dict[str, str] = field(default_factory=dict)  # formulas, with their reasons
    dropped: dict[str, str] = field(default_factory=dict)  # columns, with their reasons


def of(source: dict[str, Any], target: str | None) -> Survey:
    data = _read(source)
    if missing := _codes_for_gaps(data.table):
        data = _read(source | {"missing": missing})
    state = State(data, data.table)
    target = data.target if target is None else find_column(target, state)
    ids = [
        name for name in data.table if name != target and heuristics.names_rows(data.table[name])
    ]
    state = state.replace(target=target, id=next(iter(ids), None))
    rows = _without_repeats(state)
    state, filters = state.replace(table=rows), dict[str, str]()
    if target:
        state = state.replace(task=_task(target, rows[target].dropna()))
        state, filters = _without_misfits(_with_split(state))
    used = state.labelled if target else state.table
    reasons = {
        name: _why_dropped(used[name], ids, modelled=bool(target)) for name in state.features
    }
    dropped = {name: why for name, why in reasons.items() if why}
    state = state.replace(table=state.table.drop(columns=list(dropped)))
    if leaks := _leaks(state):
        dropped |= dict.fromkeys(leaks, "gives the target away; keep it only if known beforehand")
        state = state.replace(table=state.table.drop(columns=leaks))
    return Survey(state, missing, len(data.table) - len(rows), filters, dropped)


def _read(source: dict[str, Any]) -> Dataset:
    try:
        data = load(source, seed=0)
    except Mistake as mistake:
        if not re.search(r"`\w+[:`]", str(mistake)):
            raise
        hint = (
            "Reading options go beside `path` under `data`, in an experiment that you write. "
            "`extends: exploration`, `classification` or `regression` gives it its steps."
        )
        raise Mistakes([mistake, Mistake(hint)]) from mistake
    if data.images is not None:
        raise Mistake("`assay new` is for tables. For images, start from `extends: cnn_digits`.")
    return data


def _codes_for_gaps(table: pd.DataFrame) -> Any:
    """One list where each code is a gap wherever it occurs, or else lists by column."""
    columns = {name: floats(table[name]) for name in columns_of(table, "number")}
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


def _with_split(state: State) -> State:
    rows = state.labelled[state.features]
    if (line := heuristics.timeline(rows)) and rows[line.column].nunique() >= FEWEST_GROUPS:
        return state.replace(split_by=("time", line.column), hidden=frozenset([line.column]))
    for name in filter(heuristics.CALLED_ID.search, rows):
        if FEWEST_GROUPS <= rows[name].nunique() < len(rows) and not rows[name].hasnans:
            return state.replace(split_by=("group", name), hidden=frozenset([name]))
    return state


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
    if distinct < 2:
        return "has only one value" if distinct else "is empty"
    if column.isna().mean() > 0.5:
        return f"{column.isna().mean():.0%} of it is gaps"
    if not modelled:  # the rest can be looked at, and only numbers are clustered
        return None
    if kind == "date":
        return "a date; date_parts would make numbers of it"
    if kind == "text" or (kind == "category" and distinct > MOST_CATEGORIES):
        return f"text with {distinct:,} different values"
    return None


def _leaks(state: State) -> list[str]:
    if not state.target:
        return []
    from assay.validation.diagnostics import leaking_features

    found = leaking_features(state)
    return found if len(found) < len(state.features) else []
