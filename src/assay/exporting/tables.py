"""The steps that shape and split the table, and those that add to the preprocessing."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import Dataset
from assay.engine import edits
from assay.exporting import reading, shaping
from assay.exporting.layout import Code, call, column, literal
from assay.exporting.printed import by_unit
from assay.exporting.work import Work
from assay.models import preprocessing
from assay.models.groups import Groups
from assay.steps.table.reshape import melting

_VARIABLES = {"impute": "imputer", "scale": "scaler", "encode": "encoder", "reduce": "projection"}
_VARIABLES |= {"select_features": "selector"}


def _reach(work: Work, table: pd.DataFrame, ways: shaping.Ways) -> None:
    script = work.script
    if not script.first_that(lambda values: reading.is_same(values["data"], table), ways):
        script.say("No plain call does this as the run did, so this is the table that it made.")
        reading.saved(script, "data", table, "shaped")


def edit(work: Work, **_: Any) -> None:
    """Any step that is made of edits."""
    table = work.state.table
    for one in work.after.edits[len(work.state.edits) :]:
        before, table = table, one.apply(table)
        if not table.equals(before) or isinstance(one, edits.EstimatorSpec):
            _reach(work, table, shaping.ways(one, before))


def sample(work: Work, *, method: str, **_: Any) -> None:
    size = len(work.after.table)
    drawn = f"np.random.default_rng({work.state.seed}).permutation(len(data))"
    rows = {"first": f"data.head({size})", "last": f"data.tail({size})"}
    _reach(
        work, work.after.table, iter([[f"data = {rows.get(method, f'data[{drawn} < {size}]')}"]])
    )


def join(work: Work, *, data: Dataset, on: Any, melt: Any, repeats: str, **_: Any) -> None:
    script, state = work.script, work.state
    made = work.after.edits[len(state.edits)]
    assert isinstance(made, edits.Join)
    wanted = made.apply(state.table)
    reading.table(script, "other", data.table, work.sources[f"{state.step}.data"], seed=state.seed)
    starts: list[list[str]] = [[]]
    if melt is not None:
        long = melting(data.table, None, melt.get("names", "name"), melt.get("values", "value"))
        starts = list(shaping.melting(long, data.table, "other"))
    rename = {str(theirs): str(ours) for ours, theirs in on.items()} if isinstance(on, dict) else {}
    renamed = call("other.rename", columns=rename) if rename else "other"
    taken = f"other = {column(renamed, [*made.on, *made.writes])}"
    single: str = call(
        "other.drop_duplicates", made.on, keep="last" if repeats == "last" else "first"
    )
    if repeats == "mean":
        single = call("other.groupby", made.on, as_index=False) + ".mean()"
    (joining,) = shaping.ways(made, state.table)
    ways = (
        [*start, taken, *middle, *joining]
        for start in starts
        for middle in ([], [f"other = {single}"])
    )
    if not script.first_that(lambda values: reading.is_same(values["data"], wanted), ways):
        script.say("This is that table with a row for each key that matches, under our names.")
        matched = wanted.loc[made.positions(state.table) >= 0, [*made.on, *made.writes]]
        reading.saved(script, "other", matched.drop_duplicates(made.on, ignore_index=True), "keys")
        _reach(work, wanted, iter([joining]))
    for matching in work.after.edits[len(state.edits) + 1 :]:
        _reach(work, work.after.table, shaping.ways(matching, wanted))


def units(work: Work, rows: str, table: pd.DataFrame, found: Groups) -> Code:
    """Set a variable to the number of each of these rows' group, moment or set of copies."""
    state, script = work.after, work.script
    name = {"group": "groups", "time": "moments"}.get(found.kind, "copies")
    if found.kind == "rows":
        return Code(f"np.arange(len({rows}))")

    def holds(values: dict[str, Any]) -> bool:
        return np.array_equal(values.get(name, ()), found.codes)

    if state.split_by:
        key = column(rows, state.split_by[1])
        ways = [
            [f"{name} = pd.factorize({one}, sort=True)[0]"] for one in (key, f"{key}.astype(float)")
        ]
    else:
        compared = f"{rows}.columns.drop({literal(state.id)})" if state.id else rows
        alike = f"{rows}.groupby(list({compared}), dropna=False, sort=False)"
        ways = [
            [
                "# Rows that repeat one another share a number.",
                f"copies = {alike}.ngroup().to_numpy()",
            ]
        ]
    if not holds(script.values) and not script.first_that(holds, ways):
        script.say("Rows that must stay together share a number in this file.")
        reading.saved(script, name, pd.DataFrame({"unit": found.codes}), name)
        script.run(f'{name} = {name}["unit"].to_numpy()')
    return Code(name)


def split(work: Work, **options: Any) -> None:
    state, script = work.after, work.script
    if not state.table.equals(work.state.table) and state.split_by:
        _reach(work, state.table, shaping.ways(edits.AsDates(state.split_by[1]), state.table))

    def holds(values: dict[str, Any]) -> bool:
        assert state.held_out is not None
        sides = {"train": state.train, "test": state.held_out}
        return all(values[name].index.equals(rows.index) for name, rows in sides.items())

    if not script.first_that(holds, _splits(work, **options)):
        script.say("This file lists the rows that the run set aside.")
        reading.saved(script, "tested", pd.DataFrame({"row": state.test}), "test_rows")
        script.run(*_sides('data.index.isin(tested["row"])'))
    script.code('print(len(train), "training rows and", len(test), "test rows")')


def own_split(work: Work) -> None:
    work.script.say("The data comes with test rows of its own.")
    split(work, test=None, time=None, group=None, stratify=False)


def _sides(is_test: str) -> list[str]:
    return [f"is_test = {is_test}", "train, test = data[~is_test], data[is_test]"]


def _splits(
    work: Work, *, test: Any, time: str | None, group: str | None, stratify: bool
) -> Iterator[list[str]]:
    state, rows, table = work.after, "data", work.after.table
    if (own := work.state.test) is not None:
        if "file" in table:
            yield _sides(
                f'data["file"].str.startswith({literal(table["file"][own[0]].split("/")[0] + "/")})'
            )
        yield _sides(f"data.index >= {own.min()}")
        return
    if state.target and table[state.target].hasnans:
        rows, table = "labelled", table.dropna(subset=state.target)
        work.script.run(f"labelled = data.dropna(subset={literal(state.target)})")
    share = {"test_size": test, "random_state": state.seed}
    classes = {}
    if stratify and state.task == "classification":
        classes["stratify"] = Code(work.target(rows))
    if time:
        latest = f"{column(rows, time)}.nlargest(int(np.ceil({test} * len({rows}))))"
        yield [f"start = {latest}.min()", *_sides(f"{column('data', time)} >= start")]
        return
    found = Groups.of(state, table)
    if found.kind == "rows":
        drawn = call("train_test_split", Code(rows), **share, **classes)
        if rows == "data":
            yield [f"train, test = {drawn}", "train, test = train.sort_index(), test.sort_index()"]
        yield [f"_, drawn = {drawn}", *_sides("data.index.isin(drawn.index)")]
        return
    numbers = units(work, rows, table, found)
    if group:
        splitter = call("GroupShuffleSplit", 1, **share)
        chosen = f"{column('data', group)}.isin({column(rows, group)}.iloc[drawn])"
        yield [f"_, drawn = next({splitter}.split({rows}, groups={numbers}))", *_sides(chosen)]
    else:
        splitter = call("StratifiedShuffleSplit" if classes else "ShuffleSplit", 1, **share)
        folds = call(work.script.define(by_unit), splitter, numbers, *classes.values())
        yield [f"_, drawn = next({folds})", *_sides(f"data.index.isin({rows}.index[drawn])")]


def prepare(work: Work, step: str) -> None:
    """Give the step's transformer a name, by which the pipelines will hold it."""
    if work.after.preprocessing == work.state.preprocessing or work.after.preprocessing[-1].sparse:
        return
    for name, transformer in preprocessing.stages(work.after):
        source = work.printer.to_source(transformer)
        if name == work.state.step and not source.isidentifier():
            stem = _VARIABLES.get(step, "transformer")
            names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
            variable = next(one for one in names if one not in work.printer.variables.values())
            work.script.code(f"{variable} = {source}")
            work.printer.variables[source] = variable
