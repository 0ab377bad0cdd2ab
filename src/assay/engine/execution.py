"""Running a plan's steps. This touches no file, so it can happen on any machine."""

import pickle
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from assay import checkpoints, scores, spreadsheets
from assay.data.dataset import Dataset, fingerprint
from assay.engine import parallel, registry
from assay.engine.cache import checkpoint_folder
from assay.engine.options import Choice, Scope
from assay.engine.painter import Painter
from assay.engine.plan import Call, Plan
from assay.engine.record import Record, strict_json
from assay.engine.registry import Step
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import Mistake, Mistakes
from assay.signatures import validate

_ABOUT_THE_CODE = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def first_state(data: Dataset, settings: Mapping[str, Any]) -> State:
    given = {"table" if data.images is None else "images"}
    given |= {"target"} if settings.get("target") else set()
    return State(data, data.table, test=data.test, given=frozenset(given), **settings)


def after(step: Step, options: dict[str, Any], state: State) -> State:
    """The state with what follows from a step's role, whatever the step itself did."""
    if step.role == "columns":
        state = state.replace(edits=(*state.edits, (step.name, options)))
    if step.role == "recipe":
        state = state.replace(recipe_steps={**state.recipe_steps, state.step: (step.name, options)})
    if step.role in ("rows", "columns"):  # what was fitted belongs to another table
        lasting = state.given & {"table", "images", "target"}
        state = state.replace(given=lasting, model=None, chosen={})
    return state.replace(given=state.given | step.gives)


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
    for call in plan.calls:
        record = known.get(call.key)
        try:
            if record is None:
                with checkpoints.kept_in(checkpoint_folder(call.key) if checkpointed else None):
                    state, record = _run(call, state, data, paint, resumable)
                to_do.remove(call.name)
            elif to_do and record.changes is None:
                result, _ = _call(call, state.replace(rehearsal=True), data)
                state = result.state.replace(rehearsal=False)
            elif to_do and record.changes:
                state = state.replace(**pickle.loads(record.changes))
        except Mistake as mistake:
            raise Mistakes(mistake.under(call.name)) from mistake
        yield record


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
    return replace(result, state=after(step, call.options, result.state)), arguments


def _run(
    call: Call, before: State, data: Mapping[str, Dataset], paint: Painter, resumable: bool
) -> tuple[State, Record]:
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        result, arguments = _call(call, before, data)
        drawings = {f"{plot.name}.png": paint(plot) for plot in result.plots}
        state, model = result.state, dict[str, bytes]()
        if state.model and state.model is not before.model:
            from assay.engine import model_store

            model, cautions = model_store.save(state)
            result = result.merge(Result(state, cautions=cautions))
    changed = {f.name: getattr(state, f.name) for f in fields(state)}
    changed = {name: new for name, new in changed.items() if new is not getattr(before, name)}
    # Editing a table again is quicker than keeping a copy of it for every step.
    keep_changes = resumable and not changed.keys() & {"table", "data"}
    tables = [_described(table) for table in result.tables]
    record = Record(
        key=call.key,
        section=_section(call, result, raised) | {"tables": [about for about, _ in tables]},
        metrics=strict_json(result.metrics),
        parameters=strict_json(_parameters(arguments, changed.get("model"))),
        files={about["file"]: content for about, content in tables},
        model=model,
        changes=pickle.dumps(changed) if keep_changes else None,
        seconds=time.perf_counter() - started,
        drawings=drawings,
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
    return {
        "name": call.name,
        "step": call.step,
        "summary": call.summary,
        "answer": result.answer,
        "score": result.score,
        "findings": list(result.findings),
        "cautions": cautions,
        "notes": list(result.notes),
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
        "numbers": [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"],
    }
    return about, spreadsheets.frame_to_csv(frame)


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
