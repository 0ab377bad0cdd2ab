"""The split into a training set and a test set."""

import math
import re
from typing import Annotated, Any, Literal, cast

import pandas as pd
from pydantic import BeforeValidator

from assay.data.dataset import as_text, is_numeric
from assay.data.dates import as_dates, instants
from assay.data.magnitudes import magnitudes, other_scales
from assay.data.sources import ISO_DATE
from assay.engine.options import Column, Count, Fraction
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.text import count, quoted


def _no_percentage(test: Any) -> Any:
    if isinstance(test, str) and re.fullmatch(r"[\d.,%\s]*", test):
        raise Mistake(f"Write the share of test rows as a number such as 0.2, not as {test!r}.")
    return test


TestRows = Annotated[Fraction | Count | str | dict[str, Any], BeforeValidator(_no_percentage)]


@step("split")
def split(
    state: State,
    *,
    test: TestRows = 0.2,
    time: Column | None = None,
    group: Column | None = None,
    stratify: bool = True,
) -> Result:
    """Split the rows into a training set and a test set, which only `evaluate` sees.

    Args:
        test: The share of rows in the test set, or with `group` the share of groups. With `time`,
            also a number of periods, or the first date, such as 2024-01-31. Or a file of test rows,
            which is read as the data is.
        time: A column of dates or numbers. The latest rows are the test set, and cross-validation
            also tests on rows that come after those it trains on.
        group: A column such as a patient. Each group stays on one side, in cross-validation too,
            and the column is no longer a feature.
        stratify: Keep the shares of the classes the same on both sides of a shuffled split.
    """
    if time and group:
        raise Mistake("split takes `time` or `group`, not both.", at="group")
    is_period = isinstance(test, int) or re.fullmatch(ISO_DATE, str(test))
    if is_period and not time:
        raise Mistake(
            "Write the share of test rows as a number such as 0.2, or add `time`.", at="test"
        )
    if len(_with_target(state)) < 2:
        raise Mistake("A split needs at least two rows, each with a value of any target.")
    if key := time or group:
        state = _keyed(state, "time" if time else "group", key)
    rows = _with_target(state)
    cautions = []
    if state.test is not None:
        _check_own_split(state, rows)
        known = magnitudes(state.train.filter(items=[*state.features, state.target]))
        cautions = [f"In the test set, {one}" for _, one in other_scales(state.held_out, known)]
        note = "The test set is the data's own, or that of the second file."
    elif not (isinstance(test, float) or is_period):
        return Result(state)  # its file could not be read, which `check` has reported
    else:
        with blaming("The rows could not be split"):
            if time:
                held_out, note = _latest(state, rows, time, test)
            elif group:
                held_out, note = _whole_groups(state, rows, group, cast(float, test))
            else:
                held_out, note = _at_random(state, rows, cast(float, test), stratify)
        state = state.replace(test=held_out)
    state.check_split()
    if without := len(state.table) - len(rows):
        note += f" Not counted: {count(without, 'row')} with no {state.target}."
    is_test = state.is_test(rows)
    metrics = {"train_rows": (~is_test).sum(), "test_rows": is_test.sum()}
    return Result(state, metrics=metrics, notes=[note], cautions=cautions)


def _with_target(state: State) -> pd.DataFrame:
    return state.table.dropna(subset=state.target) if state.target else state.table


def _keyed(state: State, how: Literal["time", "group"], name: str) -> State:
    """The state that knows the column by which its rows are split."""
    if name == state.target:
        raise Mistake(f"{name!r} is the target, so the rows cannot be split by it.", at=how)
    if how == "group" or not is_numeric(state.table[name]):  # a year can stay a feature
        state = state.hiding({name})
        if how == "time":
            state = state.replace(table=state.table.assign(**{name: as_dates(state.table[name])}))
    if missing := _with_target(state)[name].isna().sum():
        raise Mistake(
            f"{name!r} is missing in {count(missing, 'row')}. Leave them out with `filter`.", at=how
        )
    return state.replace(split_by=(how, name))


def _check_own_split(state: State, rows: pd.DataFrame) -> None:
    is_test = state.is_test(rows)
    train = rows[~is_test]
    test = rows[is_test]
    if state.is_classification and len(train) and len(test):
        trained, tested = ({*state.y(side).tolist()} for side in (train, test))
        if trained.isdisjoint(tested):
            raise Mistake(
                f"The test set's classes, {quoted(sorted(tested))}, are none of the training "
                f"set's, {quoted(sorted(trained))}. Spell them alike with `map`, before this step."
            )
    if state.split_by:
        how, name = state.split_by
        if how == "group":
            follows = not test[name].isin(train[name]).any()
        else:
            follows = instants(test, name).min() > instants(train, name).max()
        if not follows:
            raise Mistake(
                f"The data came with its own split, which does not follow {name}.", at=how
            )


def _at_random(
    state: State, rows: pd.DataFrame, test: float, stratify: bool
) -> tuple[pd.Index, str]:
    from assay.models.validation.folds import held_out_at_random

    state.check_split(shuffled=True)
    classes = state.y(rows) if stratify and state.is_classification else None
    held_out, notes = held_out_at_random(state, rows, test, classes)
    stratified = "" if classes is None else f", stratified by {state.target}"
    return held_out, " ".join([f"The rows were shuffled and split{stratified}.", *notes])


def _latest(state: State, rows: pd.DataFrame, time: str, test: Any) -> tuple[pd.Index, str]:
    times = instants(rows, time).sort_values()
    if isinstance(test, str):
        latest = times[as_dates(rows[time])[times.index] >= pd.Timestamp(test)]
    elif isinstance(test, int):
        latest = times.drop_duplicates().tail(test)
    else:
        latest = times.tail(math.ceil(test * len(times)))
    if latest.empty:
        raise Mistake(f"No row has a {time} from {test} on.", at="test")
    first = latest.index[0]
    if times[first] == times.iloc[0]:
        raise Mistake(f"{time!r} leaves no earlier rows for the training set.", at="time")
    held_out = state.table.index[instants(state.table, time) >= times[first]]
    return held_out, f"The test set is the rows with {time} from {as_text(rows[time][first])} on."


def _whole_groups(
    state: State, rows: pd.DataFrame, group: str, test: float
) -> tuple[pd.Index, str]:
    from sklearn.model_selection import ShuffleSplit

    names = pd.factorize(rows[group], sort=True)[1]
    if len(names) < 2:
        raise Mistake(f"{group!r} has one value, and a split needs two groups.", at="group")
    _, chosen = next(ShuffleSplit(1, test_size=test, random_state=state.seed).split(names))
    note = f"The test set is the rows of {len(chosen):,} of the {len(names):,} values of {group}."
    return state.table.index[state.table[group].isin(names[chosen])], note
