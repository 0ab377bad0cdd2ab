"""The split into a training and a test set, and the folds of cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import resample

from assay.exporting.layout import Code, call, given
from assay.exporting.script import Script
from assay.exporting.writers import reading
from assay.exporting.writers.table import write_edit
from assay.models.groups import Groups
from assay.models.validation.folds import Splitter
from assay.steps.table.derive import AsDates

_SIDES = """
train, test = data[~is_test], data[is_test]
print(len(train), "training rows and", len(test), "test rows")
"""


def by_group(splitter: Any, groups: Any, classes: Any = None) -> Iterator[Any]:
    """Splits that keep the rows of each group together. Groups are numbered from 0."""
    first_rows = np.unique(groups, return_index=True)[1]
    classes = None if classes is None else np.asarray(classes)[first_rows]
    for sides in splitter.split(first_rows, classes):
        yield tuple(np.flatnonzero(np.isin(groups, side)) for side in sides)


def bootstrap(groups: Any, repeats: int, seed: int, classes: Any = None) -> Iterator[Any]:
    """Draw groups, numbered from 0, with replacement, and test on those never drawn."""
    first_rows = np.unique(groups, return_index=True)[1]
    classes = None if classes is None else np.asarray(classes)[first_rows]
    every = np.arange(len(first_rows))
    random = np.random.RandomState(seed)
    while repeats:
        drawn = resample(every, random_state=random, stratify=classes)
        times = np.bincount(drawn, minlength=len(every))[groups]
        if not times.all():
            repeats -= 1
            yield np.repeat(np.arange(len(times)), times), np.flatnonzero(times == 0)


def numbered(script: Script, groups: Groups, rows: pd.DataFrame, code: str) -> Code:
    """The code for the number of each row's group, time or set of duplicates."""
    if groups.kind == "rows":
        return Code(f"np.arange(len({code}))")
    state = script.after
    name = {"group": "groups", "time": "times"}.get(groups.kind, "duplicates")
    if state.split_by:
        template = "pd.factorize($rows[$key], sort=True)[0]"
        key = state.split_column
    else:
        template = "$rows.groupby($key, dropna=False, sort=False).ngroup().to_numpy()"
        key = Code(f"list(data.columns{call('.drop', state.id) * bool(state.id)})")
    trial = script.fill(f"numbers = {template}", rows=Code("data"), key=key)
    if np.array_equal(script.result_of(trial, "numbers", data=rows), groups.codes):
        script.once(name, script.fill(template, rows=Code(code), key=key))
    elif script.assigned.get(name) != code:
        script.say("Rows that must stay together share a number in this file.")
        reading.saved(script, name, pd.DataFrame({"group": groups.codes}), name)
        script.code(f'{name} = {name}["group"].to_numpy()')
        script.assigned[name] = code
    return Code(name)


def training_groups(script: Script) -> tuple[Groups, Code]:
    """The groups of the rows that have a target, and the code for their numbers."""
    rows = script.state.labelled
    groups = Groups.of(script.state, rows)
    return groups, numbered(script, groups, rows, script.labelled(script.rows))


def own_split(script: Script) -> None:
    """For data that comes with a test set."""
    test = script.state.test
    index = script.state.table.index
    assert test is not None
    span = range(min(test), max(test) + 1)
    script.say("The data comes with a test set of its own.")
    rows = Code(span)
    if (index.isin(test) != index.isin(span)).any():
        reading.saved(script, "tested", pd.DataFrame({"row": test}), "test_rows")
        rows = Code('tested["row"]')
    script.code("is_test = data.index.isin($rows)" + _SIDES, rows=rows)


def split(script: Script, *, test: Any, time: Any, group: Any, stratify: bool) -> None:
    before = script.state
    state = script.after
    if not state.table.equals(before.table):
        write_edit(script, AsDates(time), before.table)
    if before.test is not None:
        own_split(script)
        return
    rows = script.labelled("data")
    table = state.table.dropna(subset=state.target) if state.target else state.table
    has_classes = stratify and state.is_classification
    classes = given(stratify=has_classes and script.target(rows))
    share = {"test_size": test, "random_state": state.seed}
    groups = Groups.of(state, table)
    if time:
        starts = {
            float: "$rows[$time].nlargest(int(np.ceil($test * len($rows)))).min()",
            int: "$rows[$time].drop_duplicates().nlargest($test).min()",
            str: "$rows[$time][pd.to_datetime($rows[$time].astype(str)) >= $test].min()",
        }
        template = f"start = {starts[type(test)]}\nis_test = data[$time] >= start"
        chosen = script.fill(template, rows=rows)
    elif groups.kind == "rows":
        drawn = call("train_test_split", rows, **share, **classes)
        chosen = Code(f"_, drawn = {drawn}\nis_test = data.index.isin(drawn.index)")
    elif group:
        template = """
            splitter = GroupShuffleSplit(1, test_size=$test, random_state=$seed)
            _, drawn = next(splitter.split($rows, groups=$groups))
            is_test = data[$group].isin($rows[$group].iloc[drawn])
        """
        chosen = script.fill(template, rows=rows, groups=numbered(script, groups, table, rows))
    else:
        splitter = call(f"{'Stratified' * has_classes}ShuffleSplit", 1, **share)
        numbers = numbered(script, groups, table, rows)
        splits = call(script.source(by_group), splitter, numbers, *classes.values())
        template = """
            _, drawn = next($splits)  # duplicates stay on one side
            is_test = data.index.isin($rows.index[drawn])
        """
        chosen = script.fill(template, rows=rows, splits=splits)
    script.code(chosen + _SIDES)


def set_folds(script: Script, splitter: Splitter) -> None:
    """Set the variable `folds`. Call it once `$X` and `$y` are set."""
    groups, numbers = training_groups(script)
    script.once("folds", folds(script, splitter, groups, numbers, script.fill("$y")))


def folds(script: Script, splitter: Splitter, groups: Groups, numbers: Code, y: Code) -> Code:
    """The code for a splitter or, where rows must stay together, for a list of folds."""
    seed = script.state.seed
    options = splitter.options
    kind = groups.kind
    has_classes = script.state.is_classification
    classes = [y] if has_classes and kind in ("rows", "copies") else []
    stratified = "Stratified" if has_classes else ""
    repeats = options.get("repeats", 1)
    k = options.get("k")
    is_plain = kind != "group" and np.array_equal(groups.codes, range(len(groups.codes)))
    if splitter.name == "bootstrap":
        return call("list", call(script.source(bootstrap), numbers, repeats, seed, *classes))
    if splitter.name == "leave_one_out":
        made = call("LeaveOneOut")
        classes = []
    elif splitter.name == "random_splits":
        name = "StratifiedShuffleSplit" if classes else "ShuffleSplit"
        made = call(name, repeats, test_size=options["test"], random_state=seed)
        is_plain &= bool(classes)  # without classes, the run keeps the rows in their order
    elif kind == "time":
        made = call("TimeSeriesSplit", k)
    elif kind == "group":
        random = call("np.random.RandomState", seed)
        made = call(f"{stratified}GroupKFold", k, shuffle=True, random_state=random)
        splits = f"split({y}, {y}, {numbers})"
        if repeats == 1:
            return Code(f"list({made}.{splits})")
        return Code(f"[fold for one in [{made}] * {repeats} for fold in one.{splits}]")
    elif repeats == 1:
        made = call(f"{stratified}KFold", k, shuffle=True, random_state=seed)
    else:
        made = call(f"Repeated{stratified}KFold", n_splits=k, n_repeats=repeats, random_state=seed)
    return (
        made if is_plain else call("list", call(script.source(by_group), made, numbers, *classes))
    )
