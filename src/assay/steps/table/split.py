"""Holding rows out."""

import re
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from assay.data.dataset import kind_of
from assay.data.dates import as_dates, instants
from assay.data.magnitudes import magnitudes, other_scales
from assay.engine.edits import as_text
from assay.engine.options import Column, Fraction
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.text import count, quoted


def _no_percentage(test: Any) -> Any:
    if isinstance(test, str) and re.fullmatch(r"[\d.,%\s]*", test):
        raise Mistake(f"Write the share of test rows as a number such as 0.2, not as {test!r}.")
    return test


TestRows = Annotated[Fraction | str | dict[str, Any], BeforeValidator(_no_percentage)]


@step("split")
def split(
    state: State,
    *,
    test: TestRows = 0.2,
    time: Column | None = None,
    group: Column | None = None,
    stratify: bool = True,
) -> Result:
    """Set rows aside for `evaluate`; no other step sees them.

    Args:
        test: The share of rows to set aside, or with `group` the share of groups. Or a file of
            test rows, which is read as the data is.
        time: A column of dates or numbers. The latest rows are set aside, and later folds also
            test on rows that come after those they learn from.
        group: A column such as a patient. Each group stays on one side, in later folds too, and
            the column is no longer a feature.
        stratify: Keep the shares of the classes the same on both sides of a shuffled split.
    """
    if time and group:
        raise Mistake("split takes `time` or `group`, not both.", at=("group",))
    if (state.table[state.target].count() if state.target else len(state.table)) < 2:
        with_target = f" with a value of {state.target!r}" if state.target else ""
        raise Mistake(f"A split needs at least two rows{with_target}.")
    if time or group:
        state = _keyed(state, time, group)
    cautions = []
    if state.test is not None:
        _check_own_split(state)
        cautions = _other_scales(state)
        note = "The data came with its own split, which is kept."
        note = note if isinstance(test, float) else "The test rows are those of the second file."
    elif not isinstance(test, float):
        return Result(state)  # its file could not be read, which `check` has told
    else:
        with blaming("The rows could not be split"):
            if time:
                held_out, note = _latest(state, time, test)
            elif group:
                held_out, note = _whole_groups(state, group, test)
            else:
                held_out, note = _at_random(state, test, stratify)
        state = state.replace(test=held_out)
    state.check_split()
    in_test = _usable(state).index.isin(state.test)
    notes = [note]
    if without := len(state.table) - len(in_test):
        notes.append(f"Not counted: {count(without, 'row')} with no {state.target}.")
    metrics = {"train_rows": (~in_test).sum(), "test_rows": in_test.sum()}
    return Result(state, metrics=metrics, notes=notes, cautions=cautions)


def _other_scales(state: State) -> list[str]:
    known = magnitudes(state.train.filter([*state.features, state.target]))
    return [f"In the test rows, {told}" for _, told in other_scales(state.held_out, known)]


def _check_own_split(state: State) -> None:
    rows = _usable(state)
    tested = rows.index.isin(state.test)
    if state.task == "classification" and 0 < tested.sum() < len(rows):
        ours, theirs = (set(state.y(side).tolist()) for side in (rows[~tested], rows[tested]))
        if ours.isdisjoint(theirs):
            raise Mistake(
                f"The test rows' classes, {quoted(sorted(theirs))}, are none of the training "
                f"rows', {quoted(sorted(ours))}. Spell them alike with `map`, before this step."
            )
    if state.split_by is None:
        return
    how, name = state.split_by
    if how == "group":
        follows = not rows[name][tested].isin(rows[name][~tested]).any()
    else:
        follows = instants(rows, name)[tested].min() > instants(rows, name)[~tested].max()
    if not follows:
        message = f"The data came with its own split, which does not follow {name}"
        raise Mistake(f"{message}, so `{how}` cannot apply.", at=(how,))


def _usable(state: State) -> pd.DataFrame:
    return state.table.dropna(subset=state.target) if state.target else state.table


def _keyed(state: State, time: str | None, group: str | None) -> State:
    how, name = ("time", time) if time else ("group", group)
    assert name is not None
    if name == state.target:
        raise Mistake(f"{name!r} is the target, so the rows cannot be split by it.", at=(how,))
    kind = kind_of(state.table[name])
    if time and kind not in ("number", "date"):
        state = state.replace(table=state.table.assign(**{name: as_dates(state.table[name])}))
    if gaps := _usable(state)[name].isna().sum():
        message = f"{name!r} has a gap in {count(gaps, 'row')}, which would belong to neither side."
        raise Mistake(f"{message} Leave them out with `filter`.", at=(how,))
    is_feature = time and kind == "number"  # a year can be learned from; a date or a group cannot
    return state.replace(
        split_by=(how, name), hidden=state.hidden | (set() if is_feature else {name})
    )


def _at_random(state: State, test: float, stratify: bool) -> tuple[pd.Index, str]:
    from assay.models.validation.folds import held_out_at_random

    state.check_split(shuffled=True)
    rows = _usable(state)
    classes = state.y(rows) if stratify and state.task == "classification" else None
    held_out, notes = held_out_at_random(state, rows, test, classes)
    alike = "" if classes is None else f", with the same mix of {state.target} on both sides"
    return held_out, " ".join([f"The rows were shuffled and split{alike}.", *notes])


def _latest(state: State, time: str, test: float) -> tuple[pd.Index, str]:
    moments = instants(_usable(state), time).sort_values()
    start = moments.iloc[-int(np.ceil(test * len(moments)))]
    if start == moments.iloc[0]:
        raise Mistake(f"{time!r} leaves no earlier rows to learn from.", at=("time",))
    shown = as_text(state.table[time][moments.index[moments == start][0]])
    held_out = state.table.index[instants(state.table, time) >= start]
    return held_out, f"The test rows are those with {time} from {shown} on."


def _whole_groups(state: State, group: str, test: float) -> tuple[pd.Index, str]:
    from sklearn.model_selection import GroupShuffleSplit

    rows = _usable(state)
    codes, names = pd.factorize(rows[group], sort=True)
    if len(names) < 2:
        raise Mistake(f"{group!r} has one value, and a split needs two groups.", at=("group",))
    splitter = GroupShuffleSplit(1, test_size=test, random_state=state.seed)
    chosen = rows[group].iloc[next(splitter.split(codes, groups=codes))[1]].unique()
    note = f"The test rows are those of {len(chosen):,} of the {len(names):,} values of {group}."
    return state.table.index[state.table[group].isin(chosen)], note
