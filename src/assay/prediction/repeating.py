"""The experiment's edits, made again to new rows."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from assay.containers import other_than, unique
from assay.engine.edits import (
    Edit,
    Reshape,
    RowSelection,
    needed,
    origins,
)
from assay.errors import Mistake, closest
from assay.models.saving.expected import Expected
from assay.steps.table.join import Join
from assay.steps.table.reshape import Aggregate, Melt
from assay.text import listing, quoted


def edits_for(table: pd.DataFrame, expected: Expected, cautions: list[str]) -> list[Edit]:
    """Those to make. Rows may bring a column ready made, or come in the shape that a step gives."""
    columns = set(table)
    ready = set(table) - set(expected.columns)
    chosen: list[Edit] = []
    absent: dict[str, list[str]] = {}  # a column that cannot be made, and what it lacks
    for edit in expected.edits:
        lacking = _roots(edit.lacks(columns), absent)
        if isinstance(edit, RowSelection) and _needs_the_target(edit, table, lacking, expected):
            cautions.append(
                f"The experiment left out rows by their {expected.target}. These have none, so all "
                "of them count, and their summaries or lags may differ."
            )
        elif isinstance(edit, RowSelection) and lacking:
            absent |= dict.fromkeys(columns, lacking)  # no later summary or lag would be right
            columns = set()
        elif isinstance(edit, Reshape) and lacking:
            columns = set(table)
            chosen = []
            absent = dict.fromkeys([*edit.keys, *edit.writes], lacking)
            cautions += _as_reshaped(table, edit, lacking)
        elif lacking or (isinstance(edit, Join) and ready.issuperset(edit.writes)):
            columns -= set(edit.writes) - ready
            absent |= dict.fromkeys(edit.writes, lacking)
        else:
            chosen.append(edit)
            columns = {*(edit.by if isinstance(edit, Aggregate) else columns), *edit.writes}
        ready -= set(edit.writes)
    if missing := _roots(other_than(expected.inputs, columns), absent):
        message = _lacking(missing, table, [*expected.columns, *(expected.used or ())])
        if expected.target in missing and any(one.shifts for one in expected.edits):
            message += (
                f" It forecasts from earlier values of {expected.target}: give those rows too, "
                "with it empty in the new ones, or give them alone with --ahead N."
            )
        raise Mistake(message)
    chosen, _ = needed(chosen, expected.inputs)
    if any(edit.thinned for edit in chosen):
        raise Mistake(
            "The model was trained on summaries or lags of the rows that `sample` left, and whole "
            "data gives others. Move `sample` after that step, and run the experiment again."
        )
    return chosen


def _roots(names: list[str], absent: dict[str, list[str]]) -> list[str]:
    return unique(root for name in names for root in absent.get(name, [name]))


def _needs_the_target(
    choice: RowSelection, table: pd.DataFrame, lacking: list[str], expected: Expected
) -> bool:
    target = expected.target
    made = origins(expected.edits)
    reads_it = any(target in {name, *made.get(name, ())} for name in choice.reads)
    is_empty = target in table and table[target].isna().all()
    return lacking == [target] or (reads_it and is_empty and not lacking)


def _as_reshaped(table: pd.DataFrame, edit: Reshape, lacking: list[str]) -> list[str]:
    if isinstance(edit, Melt):
        return []
    if not all(key in table for key in edit.keys):
        keys = listing(edit.keys)
        return [f"With no {quoted(lacking)}, each row was taken to sum up one {keys} already."]
    if table.duplicated(edit.keys).any():
        raise Mistake(_lacking(lacking, table, edit.reads))
    return []


def _lacking(names: list[str], table: pd.DataFrame, used: Collection[str]) -> str:
    spare = other_than(table, used)
    alike = [f"Is {near!r} meant as {one!r}?" for one in names[:3] if (near := closest(one, spare))]
    needs = f"The model needs {quoted(names)}, which these rows do not give."
    return " ".join([needs, *alike])


def repeated(
    table: pd.DataFrame, edits: Sequence[Edit], cautions: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The edited table; and after an `aggregate`, the groups of which no row counted."""
    counted = np.ones(len(table), bool)
    emptied = pd.DataFrame()
    for edit in edits:
        cautions += edit.cautions(table)
        if isinstance(edit, RowSelection):
            counted[counted] = edit.holds(table[counted])
        elif isinstance(edit, Aggregate):
            if not counted.any():
                raise Mistake("The experiment's steps leave none of these rows to `aggregate`.")
            if {*edit.writes} <= {*table} and 1 < len(table.drop_duplicates(edit.by)) == len(table):
                cautions.append(
                    "Each group has one row, which was summed up by itself. If these rows are "
                    f"summaries already, leave out {quoted(edit.by)}."
                )
            uncounted = table.loc[~counted, edit.by]
            table = edit.apply(table[counted])
            emptied = pd.concat([table[edit.by], uncounted]).drop_duplicates()[len(table) :]
            counted = np.ones(len(table), bool)
        elif isinstance(edit, Melt):
            counted = np.repeat(counted, len(edit.melted(table)))
            emptied = pd.DataFrame()
            table = edit.apply(table)
        else:
            table = edit.apply_among(table, counted)
    return table, emptied
