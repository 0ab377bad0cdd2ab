"""Calling one step, and what follows for the state from the step's role."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from assay.data.dataset import Dataset
from assay.engine import parallel, registry, target
from assay.engine.options import Scope
from assay.engine.plan import Call
from assay.engine.registry import Step
from assay.engine.result import Result
from assay.engine.state import State
from assay.engine.step_call import StepCall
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
    if step.role == "columns" and state.edits is before.edits:
        old, new = before.table, state.table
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
    call: Call, state: State, data: Mapping[str, Dataset]
) -> tuple[Result, dict[str, Any]]:
    """The result of one step, and its options as the arguments that it was given."""
    step = registry.get(call.step)
    state = state.replace(step=call.name)
    scope = Scope(state, sure=False, data=data.get(f"{call.name}.data"))
    arguments = validate(step.function, call.options, call.name, scope)
    if step.check_model and state.model:
        step.check_model(state.model)
    with parallel.one_thread():
        result = step.function(state, **arguments)
    if not step.changes_state and result.state is not state:
        raise TypeError(f"The step {step.name} changed the state, so it must declare `gives`.")
    result = replace(result, state=after(step, call.options, state, result.state))
    if state.awaited:
        result = result.merge(target.told(result.state))
    return result, arguments
