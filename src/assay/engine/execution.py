"""Running a plan's steps. This touches no file, so it can happen on any machine."""

import pickle
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import pandas as pd

from assay import checkpoints, scores
from assay.data import writing
from assay.data.dataset import Dataset, fingerprint
from assay.engine import departures, parallel, registry, target
from assay.engine.cache import checkpoint_folder
from assay.engine.edits import StepCall
from assay.engine.figures import Drawings, Painter
from assay.engine.options import Choice, Scope
from assay.engine.plan import Call, Plan
from assay.engine.record import Record, strict_json
from assay.engine.registry import Step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, placed_at
from assay.signatures import validate

_ABOUT_THE_CODE = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def first_state(data: Dataset, settings: Mapping[str, Any]) -> State:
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
        state = state.replace(recipe_steps={**state.recipe_steps, state.step: (step.name, options)})
    if step.role in ("rows", "columns"):  # what was fitted belongs to another table
        lasting = state.given & {"table", "images", "target"}
        state = target.settled_if_made(state.replace(given=lasting, model=None, chosen={}))
    if state.prepared and (state.model or state.prepared.table is not state.table):
        state = state.replace(prepared=None)  # it is as large as the table
    return state.replace(given=state.given | step.gives)


def call_again(edit: StepCall, table: pd.DataFrame) -> pd.DataFrame:
    step = registry.get(edit.step)
    if step.role != "columns":
        raise Mistake(f"The model asks for the step {edit.step!r}, which does not edit columns.")
    state = State(Dataset(table), table, target=edit.target, step=edit.step)
    arguments = validate(step.function, edit.options, edit.step, Scope(state))
    try:
        return step.function(state, **arguments).state.table
    except KeyError as error:
        raise Mistake(f"`{edit.step}` needs {error}.") from error


def perform(
    plan: Plan,
    data: Mapping[str, Dataset],
    known: Mapping[str, Record],
    paint: Painter,
    *,
    resumable: bool,
    checkpointed: bool,
) -> Iterator[Record]:
    """A record for each step in turn: the known one, or else a new one.

    A later run can go on from `resumable` records, and from within a `checkpointed` step.
    """
    state = first_state(data["data"], plan.settings)
    to_do = {call.name for call in plan.calls if call.key not in known}
    for position, call in enumerate(plan.calls):
        record = known.get(call.key)
        with placed_at(call.name):
            if record is None:
                test = state.test
                if call.awaits_split:
                    state = state.replace(test=_coming_test(plan.calls[position:], state, data))
                with checkpoints.kept_in(checkpoint_folder(call.key) if checkpointed else None):
                    state, record = _run(call, state, data, paint, resumable)
                if call.awaits_split:
                    state = state.replace(test=test)
                to_do.remove(call.name)
            elif to_do and record.changes is None:
                result, _ = _call(call, state.replace(rehearsal=True), data)
                state = result.state.replace(rehearsal=False)
            elif to_do and record.changes:
                state = state.replace(**pickle.loads(record.changes))
        yield record.in_style(call.style, paint)


def _coming_test(calls: Sequence[Call], state: State, data: Mapping[str, Dataset]) -> pd.Index:
    """The rows that the split among these calls will set aside."""
    state = state.replace(rehearsal=True)
    for call in calls:
        if (step := registry.get(call.step)).fits_nothing:
            with warnings.catch_warnings(action="ignore"):  # its own turn will raise them
                state = _call(call, state, data)[0].state
        if step.role == "split":
            break
    return state.test


def _call(call: Call, state: State, data: Mapping[str, Dataset]) -> tuple[Result, dict[str, Any]]:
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


def _run(
    call: Call, before: State, data: Mapping[str, Dataset], paint: Painter, resumable: bool
) -> tuple[State, Record]:
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as raised, departures.collecting() as departed:
        warnings.simplefilter("always")
        result, arguments = _call(call, before, data)
        figures = Drawings.start(result.plots, call.style, paint)
        state, model = result.state, dict[str, bytes]()
        if state.model and state.model is not before.model:
            from assay.engine import model_store

            model, cautions = model_store.save(state)
            result = result.merge(Result(state, cautions=cautions))
    changed = {f.name: getattr(state, f.name) for f in fields(state) if f.name != "prepared"}
    changed = {name: new for name, new in changed.items() if new is not getattr(before, name)}
    # Editing a table again is quicker than keeping a copy of it for every step.
    keep_changes = resumable and not changed.keys() & {"table", "data"}
    tables = [_described(table) for table in result.tables]
    section = _section(call, result, raised)
    section["tables"] = [about for about, _ in tables]
    section["departures"] = [asdict(one) for one in departed]
    record = Record(
        key=call.key,
        section=section,
        metrics=strict_json(result.metrics),
        parameters=strict_json(_parameters(arguments, changed.get("model"))),
        files={about["file"]: content for about, content in tables},
        model=model,
        changes=pickle.dumps(changed) if keep_changes else None,
        seconds=time.perf_counter() - started,
        figures=figures,
    )
    return state, record


def _section(call: Call, result: Result, raised: list[warnings.WarningMessage]) -> dict[str, Any]:
    told = {
        f"{one.category.__name__}: {' '.join(str(one.message).split())}"
        for one in raised
        if not issubclass(one.category, _ABOUT_THE_CODE)
    }
    cautions = list(result.cautions)
    if any(warning.startswith("ConvergenceWarning") for warning in told):
        cautions.append(
            f"In {call.name}, a fit stopped before it converged, so its results may be off. "
            "Add `scale` before it, or raise the model's max_iter."
        )
    step, findings, notes = registry.get(call.step), list(result.findings), list(result.notes)
    if call.awaits_split:
        notes.append("It looks only at the rows that the split will leave for training.")
    elif between := call.rows_changed_by:
        findings.append(
            f"{call.name} saw all rows, the test rows too, since {between} changes the "
            f"rows before they are split. Move it after {between} to keep those unseen."
        )
    elif result.state.test is not None and step.role == "look" and step.needs == {"table"}:
        notes.append("It looks only at the training rows.")
    return {
        "name": call.name,
        "step": call.step,
        "summary": call.summary,
        "answer": result.answer,
        "score": result.score,
        "findings": findings,
        "cautions": cautions,
        "notes": notes,
        "failures": list(result.failures),
        "warnings": sorted(told)[:10],
        "basis": dict(result.basis) or _training_rows(result),
        "facts": strict_json(result.facts),
        "plots": [{"file": f"{plot.name}.png", "title": plot.title} for plot in result.plots],
    }


def _training_rows(result: Result) -> dict[str, str]:
    """What a step's scores were measured on, unless it says otherwise."""
    if not any(map(scores.direction, result.metrics)):
        return {}
    rows, target = result.state.train, result.state.target
    return {"rows": fingerprint(rows.index, rows[target] if target else None)}


def _described(table: Table) -> tuple[dict[str, Any], bytes]:
    frame = table.frame
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    about = {
        "file": f"{table.name}.csv",
        "title": table.title,
        "rows": len(frame),
        "shown": table.shown,
        "curve": table.curve,
        "role": table.role,
        "numbers": [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"],
    }
    return about, writing.to_bytes(frame, ".csv")


def _parameters(arguments: dict[str, Any], model: Any) -> dict[str, Any]:
    estimators = {"pipeline": model.pipeline} if model else {}
    for option, value in arguments.items():
        for index, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(item, Choice):
                estimators[option if index is None else f"{option}.{index}"] = item.estimator
    if not estimators:
        return {}
    from assay.engine.estimators import parameters_of

    return {name: parameters_of(estimator) for name, estimator in estimators.items()}
