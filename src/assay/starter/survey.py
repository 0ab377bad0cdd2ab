"""What `assay new` finds out about a table before it writes an experiment for it."""

import math
import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from assay.containers import other_than, unique
from assay.data import heuristics
from assay.data.dataset import Dataset, as_word, column_named, is_numeric, kind_of
from assay.data.loading import load
from assay.engine.state import State, Task
from assay.errors import Mistake, Mistakes
from assay.starter import times
from assay.starter.leaks import leaks
from assay.starter.lines import as_yaml, in_formula, line, step
from assay.starter.series import Series, series_in, unknown_ahead
from assay.stats.descriptive import Spread

FEWEST_ROWS = 25  # for a test set and five folds
MOST_NUMBERED_CLASSES = 20
FEWEST_IN_CLASS = 7  # one to test on, and one for each of five folds, with room for rounding
FEWEST_GROUPS = 10
LEAST_SHARE_RECURRING = 0.25  # of rows, for a column of codes to be categories and not ids
_PERSON = r"(?i:^(patient|subject|participant|customer|user)(id|[\W_]?(no|nr|number))?$)"
_CALLED_GROUP = re.compile(rf"{heuristics.CALLED_ID.pattern}|{_PERSON}")
_CALLED_CODE = re.compile(
    rf"(?i:(^|[\W_])(id|zip|(zip|post|postal)?code)|[\W_](no|nr))$|[a-z](Code|Id|ID|No)$|{_PERSON}"
)
_CALLED_CLASS = re.compile(r"class|label|type|category|digit|species|group", re.IGNORECASE)
_CALLED_SAMPLE_WEIGHT = re.compile(r"(?i)(sampl(e|ing)|survey|p)[ _.-]?(weights?|wgt|wt)")
# A plain `weight` is usually a measurement, and these may be: `wt` of a car, or a `final_weight`.
_MAY_BE_SAMPLE_WEIGHT = re.compile(
    r"(?i)((sampl(e|ing)|survey|design|final|person|household|hh|p)[ _.-]?weight|"
    r"[a-z]*[ _.-]?(wgt|wt))s?[ _.-]?[0-9]*"
)
_UNKNOWN_AHEAD = (
    "not known for future periods (keep any that is, or use `new --ahead 0` not to forecast)"
)


def of(
    source: dict[str, Any], target: str | None, time: str | None, ahead: int | None
) -> tuple[State, list[str], Series | None]:
    """Read the data, and add to `source` the reading options that it seems to need.

    `time` and `ahead` are the command's options; "none" and 0 switch them off.

    Returns:
        The state after the cleaning; the steps of the cleaning, which make the time and leave out
        rows and columns; and any series to forecast.
    """
    data = _read(source)
    target = data.target if target is None else column_named(target, data.table)
    if time not in (None, "none"):
        time = column_named(time, other_than(data.table, [target]))
    if data.images is None and (options := _reading_options(data.table, source, target, time)):
        source |= options
        data = _read(source)
    task = _task(target, data.table[target].dropna()) if target else None
    state = State(data, data.table, hidden=data.hidden, target=target, task=task)
    cleaning: list[str] = []
    if data.images is not None:
        return _without_unsplittable(state, cleaning), cleaning, None

    has_duplicates = target and _has_duplicates(data.table)
    if has_duplicates:
        state = state.replace(table=data.table.drop_duplicates())
    series = None
    if time != "none" and can_predict(state):
        state, series = _with_time(state, time, ahead, cleaning)
    if ahead and not series:
        raise Mistake("--ahead needs a time series: a number for each of 16 or more even periods.")
    certain = list(filter(_CALLED_SAMPLE_WEIGHT.fullmatch, possible_weights(state)))
    if len(certain) == 1 and not state.labelled[certain[0]].hasnans:
        state = state.replace(weights=certain[0])
    keys = [*(state.split_by or ())[1:], *(series.group if series else ())]
    ids = [
        name
        for name in state.features
        if name not in (*data.units, *keys) and _is_id(state.table[name])
    ]
    state = state.replace(id=next(iter(ids), None))
    if has_duplicates:  # rows with ids of their own are different records, however alike
        reason = "duplicates in every column"
        cleaning.insert(0, step("drop_repeats", columns=ids[:1] or None, reason=reason))
    if target:
        state = _without_unsplittable(
            state if series or time in keys else _with_groups(state), cleaning
        )

    rows = state.labelled if target else state.table
    features = other_than(state.features, keys)
    reasons = {name: _why_dropped(rows[name], ids, target) for name in features}
    if series:
        reasons |= dict.fromkeys(unknown_ahead(state, series), _UNKNOWN_AHEAD)
    elif target:
        useless = list(filter(reasons.get, features))
        reasons |= leaks(state.replace(table=state.table.drop(columns=useless)))
    if dropped := {name: why for name in features if (why := reasons[name])}:
        state = state.replace(table=state.table.drop(columns=list(dropped)))
        cleaning += [
            "  - drop:",
            f"      reason: {as_yaml('; '.join(unique(dropped.values())))}",
            "      columns:",
            *(
                line(f"        - {as_yaml(name)}", why.partition(" (")[0])
                for name, why in dropped.items()
            ),
        ]
    return state, cleaning, series


def possible_weights(state: State) -> list[str]:
    """The positive features whose names suggest sample weights, if there is a target."""
    names = filter(_MAY_BE_SAMPLE_WEIGHT.fullmatch, state.number_features if state.target else [])
    return [name for name in names if state.table[name].min() > 0]


def can_predict(state: State) -> bool:
    """Whether there is a target that varies in enough rows, and something to predict it from."""
    has_inputs = state.features or state.split_by or state.has_images
    y = state.table.get(state.target)
    return bool(has_inputs and state.target and y.count() >= FEWEST_ROWS and y.nunique() > 1)


def _read(source: dict[str, Any]) -> Dataset:
    try:
        return load(source, seed=0)
    except Mistake as mistake:
        hint = "A reading option goes at the end of the command, as in data.header=false."
        raise Mistakes([mistake, Mistake(hint)]) from mistake


def _reading_options(
    table: pd.DataFrame, source: dict[str, Any], target: str | None, time: str | None
) -> dict[str, Any]:
    """Those that the data seems to need, and that the user has not given."""
    options = {}
    if "missing" not in source and (codes := _codes_for_missing(table)):
        options["missing"] = codes
    stated = source.get("kinds", {})
    others = table.drop(columns=[*stated, target], errors="ignore")
    kinds = {name: "category" for name in others if name != time and _holds_codes(others[name])}
    if time in others and kind_of(others[time]) in ("text", "category"):
        kinds[time] = "date"
    elif target and time != "none":
        dated = times.unread_dates(others.filter([time]) if time else others)
        kinds |= dict.fromkeys(dated, "date")
    return options | {"kinds": kinds | stated} if kinds and "path" in source else options


def _holds_codes(column: pd.Series) -> bool:
    """Whether its numbers stand for categories, as postal codes and ids that recur do."""
    if not is_numeric(column) or not _CALLED_CODE.search(column.name):
        return False
    return 2 < column.nunique() <= column.count() / 2 and not (column.dropna() % 1).any()


def _codes_for_missing(table: pd.DataFrame) -> Any:
    """One list where each code is a missing value wherever it occurs, or else lists by column."""
    numbers = table.select_dtypes("number")
    found = heuristics.sentinels(
        {name: Spread.of(numbers[name].to_numpy(float)) for name in numbers}
    )
    # Each code, with the columns in which it means a missing value.
    meant_in = found | dict.fromkeys([-math.inf, math.inf], numbers)
    by_column = defaultdict(list)
    is_ever_a_value = False
    for code, names in meant_in.items():
        for name in numbers.columns[(numbers == code).any()]:
            if name in names:
                by_column[name].append(int(code) if code.is_integer() else code)
            else:
                is_ever_a_value = True
    return by_column if is_ever_a_value else sorted(set().union(*by_column.values()))


def _task(name: str, target: pd.Series) -> Task:
    sizes = target.value_counts()
    kind = kind_of(target)
    if len(sizes) < 2 or kind in ("date", "text"):
        found = f"a {kind} column" if len(sizes) > 1 else "a column that does not vary"
        raise Mistake(f"{name!r} is {found}. The target must hold numbers or classes that differ.")
    if kind == "category":
        return "classification"
    if len(sizes) > MOST_NUMBERED_CLASSES or (target % 1).any():
        return "regression"
    balanced = FEWEST_IN_CLASS <= sizes.min() > sizes.max() / 3
    are_labels = len(sizes) == 2 or balanced or _CALLED_CLASS.search(name)
    return "classification" if are_labels else "regression"


def _has_duplicates(table: pd.DataFrame) -> bool:
    """Whether equal rows are duplicates of one record, and not records that happen to agree.

    Were it chance, many more rows would agree in just half of the columns, even the most varied.
    """
    repeats = heuristics.repeated_rows(table)
    if repeats < max(3, 0.005 * len(table)):
        return False
    distinct = table.nunique().clip(lower=1)
    most_varied = distinct.nlargest(math.ceil(len(distinct) / 2)).index
    has_room = np.log(distinct).sum() >= np.log(100 * len(table))
    return has_room and table.duplicated(most_varied).sum() < 1.1 * repeats


def _is_id(column: pd.Series) -> bool:
    if column.dtype.kind == "i" and column.min() >= 10**7 and column.is_unique:
        # An account number: of one length, as amounts are not, and led by any digit, unlike times.
        digits = column.astype(str)
        if digits.str.len().nunique() == 1 and digits.str[0].nunique() > 4:
            return True
    return heuristics.names_rows(column) and not heuristics.is_prose(column)


def _with_time(
    state: State, time: str | None, ahead: int | None, steps: list[str]
) -> tuple[State, Series | None]:
    """The state with any split by time, and the series to forecast.

    Steps that make the time are added to `steps`.
    """
    if not time:
        state, time = times.from_parts(state, steps)
    has_lags = any(name.startswith(f"{state.target}_lag") for name in state.table)
    forecasts = state.is_regression and ahead != 0 and not has_lags
    possible = {time: True} if time else times.possible_times(state.labelled[state.features])
    for name, is_certain in possible.items():
        if (forecasts or not is_certain) and (
            series := series_in(state, name, ahead if forecasts else 0)
        ):
            return state.replace(split_by=("time", name)), series if forecasts else None
    if not (time := next(filter(possible.get, possible), None)):
        return state, None
    state = state.replace(split_by=("time", time))
    early = times.earliest(state, 0.7)
    if early[time].nunique() < 6 or early[state.target].nunique() < 2:
        raise Mistake(
            f"{time!r} may be the time, but the earlier rows have too few different times or "
            f"classes to train on. {times.NOT_THE_TIME}"
        )
    if forecasts:
        steps.append("  # No lags, so no `--ahead`: the rows do not fill even steps in time.")
    return state, None


def _with_groups(state: State) -> State:
    """Split by an id that recurs; even before the time, if the id alone tells the target."""
    rows = state.labelled
    for name in filter(_CALLED_GROUP.search, state.features):
        targets = rows.groupby(name)[state.target].nunique()  # one count for each group
        if state.split_by and (targets.max() > 1 or len(targets) > len(rows) / 2):
            continue
        if FEWEST_GROUPS <= len(targets) < len(rows) and not rows[name].hasnans:
            return state.replace(split_by=("group", name), hidden=state.hidden | {name})
    return state


def _without_unsplittable(state: State, steps: list[str]) -> State:
    """Less the rows that a split cannot place. A filter for them is added to `steps`."""
    table = state.table
    reasons = {}
    if state.split_by and table[key := state.split_by[1]].hasnans:
        reasons[f"not missing({in_formula(key)})"] = "their time is missing"
        table = table.dropna(subset=key)
    if state.is_classification:
        sizes = table[state.target].value_counts()
        if rare := sizes.index[sizes.between(1, FEWEST_IN_CLASS - 1)].tolist():
            where = f"{in_formula(state.target)} not in [{', '.join(map(_literal, rare))}]"
            reasons[where] = f"their class has fewer than {FEWEST_IN_CLASS} rows"
            table = table[~table[state.target].isin(rare)]
    if reasons:
        steps.append(
            step("filter", where=" and ".join(reasons), reason=", or ".join(reasons.values()))
        )
    return state.replace(table=table)


def _literal(label: Any) -> str:
    """A class in a formula, whose text has no escapes but may stand in any kind of quotes."""
    if not isinstance(label, str):
        return as_word(label)
    return f"'{label}'" if "'" not in label else f'"{label}"' if '"' not in label else f"“{label}”"


def _why_dropped(column: pd.Series, ids: list[str], target: str | None) -> str | None:
    distinct = column.nunique()
    has_fractions = column.dtype.kind == "f" and (column % 1).any()  # as a price index has
    is_called_id = _CALLED_GROUP.search(column.name) and not has_fractions
    if column.name in ids or (is_called_id and distinct > max(20, column.count() / 5)):
        return "an id"
    if distinct < 2 and not (target and distinct and column.hasnans):
        return "constant" if distinct else "empty"
    if not target:  # only numbers are clustered, and they are imputed
        return "mostly missing values" if column.isna().mean() > 0.5 else None
    is_text = kind_of(column) == "text" and not heuristics.is_prose(column)
    if is_text and column.dropna().duplicated(keep=False).mean() < LEAST_SHARE_RECURRING:
        return "codes or names, of which few recur"
    return None
