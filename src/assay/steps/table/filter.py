"""Steps that choose rows. `predict` leaves no row out by them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import columns_of, without_unused
from assay.engine.edits import RowSelection
from assay.engine.options import Columns, Count, Fraction
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.engine.withheld import selection_bias, source_columns
from assay.errors import Mistake, placed_at
from assay.formulas import as_numbers
from assay.steps.table.derive import ByFormula, columns_in
from assay.text import count, shorten


@dataclass(frozen=True)
class Filter(ByFormula, RowSelection):
    def holds(self, table: pd.DataFrame) -> Array:
        return as_numbers(self.values(table)) == 1


@dataclass(frozen=True)
class DropRepeats(RowSelection):
    columns: list[str]
    keep: Literal["first", "last"]

    @property
    def reads(self) -> list[str]:
        return self.columns

    def holds(self, table: pd.DataFrame) -> Array:
        return ~table.duplicated(self.columns, keep=self.keep).to_numpy()


def choosing(state: State, choice: RowSelection, *notes: str) -> Result:
    chosen = choice.holds(state.table)
    after = state.replace(edits=(*state.edits, choice))
    result = _keeping(after, chosen, *notes)
    cautions = selection_bias(after, len(state.edits))
    if cautions and not chosen.all() and _depends_on_target(state, choice):
        return replace(result, cautions=cautions)
    return result


def _depends_on_target(state: State, choice: RowSelection) -> bool:
    """Whether the target's values matter, as they do not to `not missing(y) and x > 0`."""
    if isinstance(choice, DropRepeats) and set(state.features) <= set(choice.columns):
        return False  # whole duplicates tell nothing new
    of_target = source_columns(state.edits, [str(state.target)], state.target)
    rows = state.table.dropna(subset=state.target)
    shuffled = rows.copy(deep=False)
    for name in choice.reads:
        if source_columns(state.edits, [name], state.target) & of_target:
            shuffled[name] = rows[name].sample(frac=1, random_state=0).array
    return bool((choice.holds(rows) != choice.holds(shuffled)).any())


def _keeping(state: State, chosen: Any, *notes: str) -> Result:
    """The rows where `chosen` is true, with their numbers and in their order."""
    table = state.table[chosen]
    for name in columns_of(table, "category"):
        table[name] = without_unused(table[name])
    if state.test is not None and not 0 < table.index.isin(state.test).sum() < len(table):
        raise Mistake("That leaves no rows on one side of the data's own train and test split.")
    kept = f"Kept {len(table):,} of {count(len(state.table), 'row')}."
    metrics = {"rows": len(table), "removed": len(state.table) - len(table)}
    return Result(state.replace(table=table), metrics=metrics, notes=[" ".join([kept, *notes])])


@step("rows")
def filter(state: State, *, where: str) -> Result:
    """Keep the rows for which a formula holds.

    Args:
        where: The condition, such as `Year >= 2000 and Country != 'World'`. A row whose answer
            depends on a gap is left out; `missing(x)` tests for one. Put names with spaces or signs
            in backticks.
    """
    with placed_at("where"):
        choice = Filter(where, columns_in(where, state))
        holds = choice.values(state.table)
    with suppress(TypeError):  # it is text or dates, which is told next
        holds = as_numbers(holds)
    if holds.dtype.kind != "f" or not np.isin(holds[~np.isnan(holds)], [0, 1]).all():
        message = f"{shorten(where, 60)!r} is not true or false. Compare it, as in `x > 0`."
        raise Mistake(message, at=("where",))
    if not (holds == 1).any():
        message = f"No row has {shorten(where, 60)}. Text must match exactly, in quotes."
        raise Mistake(message, at=("where",))
    notes = [f"They have {shorten(where, 100)}."]
    if unknown := int(np.isnan(holds).sum()):
        notes.append(f"In {unknown:,} of the others, a gap left the answer open.")
    return choosing(state, choice, *notes)


@step("rows")
def sample(
    state: State,
    *,
    rows: Count | Fraction,
    method: Literal["random", "first", "last"] = "random",
) -> Result:
    """Keep some of the rows, as for a quick trial.

    Args:
        rows: How many, or below 1, what share.
        method: Which: a seeded random choice, or the first or the last.
    """
    total = len(state.table)
    wanted = rows if rows >= 1 else max(1, round(rows * total))
    ranks = np.arange(total)[:: -1 if method == "last" else 1]
    if method == "random":
        ranks = np.random.default_rng(state.seed).permutation(total)
    if wanted < total and state.sampled != "random":
        state = state.replace(sampled=method)
    return _keeping(state, ranks < min(wanted, total))


@step("rows", needs=["table"])
def drop_repeats(
    state: State, *, columns: Columns | None = None, keep: Literal["first", "last"] = "first"
) -> Result:
    """Keep one of each set of rows that repeat, so that none is on both sides of a split.

    Args:
        columns: The columns in which they must agree. By default, all but the id.
        keep: Which of them stays.
    """
    compared = columns or [name for name in state.table if name != state.id] or [*state.table]
    return choosing(state, DropRepeats(compared, keep))
