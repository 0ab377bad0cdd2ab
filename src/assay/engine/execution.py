"""Calling one step, and what follows for the state from the step's role."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from assay.data.dataset import Dataset
from assay.engine import parallel, registry, target
from assay.engine.edits import Edit, with_columns
from assay.engine.options import Scope
from assay.engine.plan import Call
from assay.engine.registry import Step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake
from assay.signatures import validate


def first_state(data: Dataset, settings: Mapping[str, Any]) -> State:
    """The state before any step, from the data and the plan's settings."""
    given = {"table" if data.images is None else "images"}
    if settings.get("target") not in data.table:
        settings = {**settings, "target": None}
    else:
        given.add("target")
        if settings.get("task") == "classification":
            data = data.with_classes(settings["target"])
    return State(
        data, data.table, test=data.test, hidden=data.hidden, given=frozenset(given), **settings
    )


def after(step: Step, options: dict[str, Any], before: State, state: State) -> State:
    """The state with what follows from a step's role, whatever the step itself did."""
    if step.role == "columns" and len(state.edits) == len(before.edits):
        old = before.table
        new = state.table
        changed = [name for name in new if name not in old or not new[name].equals(old[name])]
        edit = StepCall(step.name, options, before.target, saw=list(old), changed=changed)
        state = state.replace(edits=(*state.edits, edit))
    if step.role == "recipe":
        state = state.replace(
            preprocessing_steps={**state.preprocessing_steps, state.step: (step.name, options)}
        )
    if step.role in ("rows", "columns"):  # what was fitted belongs to another table
        lasting = state.given & {"table", "images", "target"}
        state = target.settled_if_made(state.replace(given=lasting, model=None, chosen={}))
    if state.prepared and (state.model or state.prepared.table is not state.table):
        state = state.replace(prepared=None)  # it is as large as the table
    return state.replace(given=state.given | step.gives)


def call_step(
    call: Call, state: State, data: Mapping[str, Dataset], rehearsed: Result | None
) -> tuple[Result, dict[str, Any]]:
    """The result of one step, and its options as the arguments that it was given.

    The step's function is not called if `check` has `rehearsed` it on the same state.
    """
    step = registry.get(call.step)
    state = state.replace(step=call.name)
    scope = Scope(state, sure=False, data=data.get(f"{call.name}.data"))
    arguments = validate(step.function, call.options, call.name, scope)
    if step.check_model and state.model:
        step.check_model(state.model)
    with parallel.one_thread():
        result = rehearsed or step.function(state, **arguments)
    if not step.changes_state and result.state is not state:
        raise TypeError(f"The step {step.name} changed the state, so it must declare `gives`.")
    result = replace(result, state=after(step, call.options, state, result.state))
    if state.awaited:
        result = result.merge(target.told(result.state))
    if state.weights and step.weighted:
        note = f"Fits and scores are weighted by {state.weights}. Counts of rows are not."
        result = replace(result, notes=[*result.notes, note])
    elif state.weights and step.role in ("look", "recipe") and "model" not in step.needs:
        result = replace(result, notes=[*result.notes, "Unweighted: each row counts once here."])
    return result, arguments


@dataclass(frozen=True)
class StepCall(Edit):
    """A plugin's `columns` step that declared no edit. It is repeated by calling it again."""

    step: str
    options: dict[str, Any]
    target: str | None
    saw: list[str]
    changed: list[str]

    @property
    def reads(self) -> list[str]:
        return self.saw

    @property
    def writes(self) -> list[str]:
        return self.changed

    def lacks(self, columns: Collection[str]) -> list[str]:
        return []  # only calling it shows which of the columns it uses

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        made = _call_again(self, table[[name for name in self.saw if name in table]])
        return with_columns(table, {name: made[name] for name in self.changed if name in made})


def _call_again(edit: StepCall, table: pd.DataFrame) -> pd.DataFrame:
    step = registry.get(edit.step)
    if step.role != "columns":
        raise Mistake(f"The model asks for the step {edit.step!r}, which does not edit columns.")
    state = State(Dataset(table), table, target=edit.target, step=edit.step)
    arguments = validate(step.function, edit.options, edit.step, Scope(state))
    try:
        return step.function(state, **arguments).state.table
    except KeyError as error:
        raise Mistake(f"`{edit.step}` needs {error}.") from error
