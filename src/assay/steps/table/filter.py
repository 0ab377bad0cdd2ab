"""Steps that choose rows. `predict` leaves no row out by them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.containers import other_than
from assay.data.dataset import as_word, columns_of, without_unused
from assay.engine.edits import RowSelection
from assay.engine.options import Columns, Count, Fraction
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.engine.withheld import selection_bias, source_columns
from assay.errors import Mistake, placed_at
from assay.formulas import as_numbers
from assay.steps.table.derive import ByFormula, columns_in
from assay.text import count, quoted, shorten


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


def choosing(state: State, choice: RowSelection, reason: str | None = None) -> Result:
    """The rows that the edit chooses, with a caution if that biases the scores, or has a reason."""
    after = state.replace(edits=(*state.edits, choice))
    cautions = selection_bias(after, len(state.edits))
    is_biased = cautions and _depends_on_target(state, choice)
    result = _keeping(after, choice.holds(state.table))
    if not (removed := result.metrics["removed"]):
        return result
    cautions = cautions if is_biased else []
    facts = {}
    if reason:
        cautions.append(f"Left out {count(removed, 'row')}: {reason}.")
    if reason and state.is_classification:
        classes = state.table[state.target].dropna()
        if len(lost := classes[~classes.isin(result.state.table[state.target])].unique()):
            facts["caution_for_predict"] = (
                f"The model never predicts the class {quoted(map(as_word, lost))}, whose rows the "
                "experiment left out."
            )
    return replace(result, cautions=[*cautions, *facts.values()], facts=facts)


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


def _keeping(state: State, chosen: Array) -> Result:
    """The rows where `chosen` is true, with their numbers and in their order."""
    table = state.table[chosen]
    for name in columns_of(table, "category"):
        table[name] = without_unused(table[name])
    if state.test is not None and state.is_test(table).mean() in (0, 1):
        raise Mistake("That leaves the data's own training set or test set empty.")
    return Result(
        state.replace(table=table),
        metrics={"rows": len(table), "removed": len(state.table) - len(table)},
        notes=[f"Kept {len(table):,} of {count(state.table, 'row')}."],
    )


@step("rows")
def filter(state: State, *, where: str, reason: str | None = None) -> Result:
    """Keep the rows for which a formula holds.

    Args:
        where: The condition, such as `Year >= 2000 and Country != 'World'`. A row whose answer
            depends on a missing value is left out; `missing(x)` tests for one. Put names with
            spaces or signs in backticks.
        reason: Why the other rows are removed. The run then counts them in a caution; it and
            `predict` also name any class that is left without rows.
    """
    with placed_at("where"):
        choice = Filter(where, columns_in(where, state))
        holds = choice.values(state.table)
        with suppress(TypeError):  # text or dates are refused next
            holds = as_numbers(holds)
        if not pd.Series(holds).dropna().isin([0, 1]).all():
            raise Mistake(
                f"{shorten(where, 60)!r} is not true or false. Compare it, as in `x > 0`."
            )
        if not (holds == 1).any():
            raise Mistake(f"No row has {shorten(where, 60)}. Text must match exactly, in quotes.")
    notes = [f"The condition is {shorten(where, 100)}."]
    if undecided := np.isnan(holds).sum():
        notes.append(f"Left out for a missing value in it: {count(undecided, 'row')}.")
    return choosing(state, choice, reason).merge(Result(state, notes=notes))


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
    return _keeping(state, ranks < wanted)


@step("rows", needs=["table"])
def drop_repeats(
    state: State,
    *,
    columns: Columns | None = None,
    keep: Literal["first", "last"] = "first",
    reason: str | None = None,
) -> Result:
    """Remove duplicate rows, so that no row is in both the training set and the test set.

    Args:
        columns: The columns in which they must agree. By default, all but the id.
        keep: Which of them stays.
        reason: Why they are removed. The run then counts them in a caution.
    """
    compared = columns or other_than(state.table, [state.id]) or [*state.table]
    return choosing(state, DropRepeats(compared, keep), reason)
