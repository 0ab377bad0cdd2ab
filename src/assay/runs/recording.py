"""From a plan to a record of each step. This needs no run folder, so any machine can do it."""

import pickle
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any

from assay import scores
from assay.data import writing
from assay.data.dataset import Dataset, fingerprint
from assay.engine import checkpoints, departures, registry
from assay.engine.cache import checkpoint_folder
from assay.engine.execution import call_step, first_state
from assay.engine.figures import Drawings, Painter
from assay.engine.plan import Call, Plan
from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.errors import placed_at
from assay.runs.record import Record, strict_json

_ABOUT_THE_CODE = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


def perform(
    plan: Plan,
    data: Mapping[str, Dataset],
    known: Mapping[str, Record],
    paint: Painter,
    rehearsed: dict[str, Result],
    *,
    resumable: bool,
    checkpointed: bool,
) -> Iterator[Record]:
    """A record for each step in turn: the known one, or else a new one.

    The results that `check` has `rehearsed` are used up, not computed again. A later run can go
    on from `resumable` records, and from within a `checkpointed` step.
    """
    state = first_state(data["data"], plan.settings)
    to_do = {call.name for call in plan.calls if call.key not in known}
    for call in plan.calls:
        record = known.get(call.key)
        result = rehearsed.pop(call.name, None)
        with placed_at(call.name):
            if record is None:
                test = state.test
                if call.awaits_split:
                    state = state.replace(test=pickle.loads(plan.test_rows))
                with checkpoints.kept_in(checkpoint_folder(call.key) if checkpointed else None):
                    state, record = _run(call, state, data, result, paint, resumable)
                if call.awaits_split:
                    state = state.replace(test=test)
                to_do.remove(call.name)
            elif to_do and record.changes is None:
                result, _ = call_step(call, state.replace(rehearsal=True), data, result)
                state = result.state.replace(rehearsal=False)
            elif to_do and record.changes:
                state = state.replace(**pickle.loads(record.changes))
        yield record.in_style(call.style, paint)


def _run(
    call: Call,
    before: State,
    data: Mapping[str, Dataset],
    rehearsed: Result | None,
    paint: Painter,
    resumable: bool,
) -> tuple[State, Record]:
    """Call a step, start drawing its figures, and save any model that it leaves."""
    started = time.perf_counter()
    with (
        warnings.catch_warnings(record=True, action="always") as raised,
        departures.collecting() as departed,
    ):
        result, arguments = call_step(call, before, data, rehearsed)
        figures = Drawings.start(result.plots, call.style, paint)
        state = result.state
        model: dict[str, bytes] = {}
        if state.model and state.model is not before.model:
            from assay.models.saving import model_store

            model, cautions = model_store.save(state)
            result = result.merge(Result(state, cautions=cautions))
    changed = {f.name: getattr(state, f.name) for f in fields(state) if f.name != "prepared"}
    changed = {name: new for name, new in changed.items() if new is not getattr(before, name)}
    # Editing a table again is quicker than keeping a copy of it for every step.
    keep_changes = resumable and not changed.keys() & {"table", "data"}
    tables = [_described(table) for table in result.tables]
    section = _section(call, result, raised)
    section["tables"] = [about for about, _ in tables]
    section["departures"] = [asdict(one) for one in (*result.departures, *departed)]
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
    """The step's entry in run.json."""
    messages = {
        f"{one.category.__name__}: {' '.join(str(one.message).split())}"
        for one in raised
        if not issubclass(one.category, _ABOUT_THE_CODE)
    }
    cautions = list(result.cautions)
    if any(warning.startswith("ConvergenceWarning") for warning in messages):
        cautions.append(
            f"In {call.name}, a fit stopped before it converged, so its results may be wrong. "
            "Add `scale` before it, or raise the model's max_iter."
        )
    step = registry.get(call.step)
    findings = list(result.findings)
    notes = list(result.notes)
    if call.awaits_split:
        notes.append(
            "This step uses only the training set, although it is listed before the split."
        )
    elif between := call.rows_changed_by:
        findings.append(
            f"{call.name} saw all rows, including the test set, because {between} changes the "
            f"rows before the split. Move it after {between} to keep the test set unseen."
        )
    elif result.state.test is not None and step.role == "look" and step.needs == {"table"}:
        notes.append("This step uses only the training set.")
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
        "warnings": sorted(messages)[:10],
        "basis": dict(result.basis) or _training_rows(result),
        "facts": strict_json(result.facts),
        "plots": [{"file": f"{plot.name}.png", "title": plot.title} for plot in result.plots],
    }


def _training_rows(result: Result) -> dict[str, str]:
    """What a step's scores were measured on, unless it says otherwise."""
    if not any(map(scores.direction, result.metrics)):
        return {}
    rows = result.state.train
    target = result.state.target
    return {"rows": fingerprint(rows.index, rows[target] if target else None)}


def _described(table: Table) -> tuple[dict[str, Any], bytes]:
    """A table's entry in run.json, and its CSV file."""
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
    """The parameters of the step's model, and of each estimator among its options."""
    estimators = {"pipeline": model.pipeline} if model else {}
    for option, value in arguments.items():
        for index, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if hasattr(item, "estimator"):  # its class would load scikit-learn for every run
                estimators[option if index is None else f"{option}.{index}"] = item.estimator
    if not estimators:
        return {}
    from assay.models.estimators import parameters_of

    return {name: parameters_of(estimator) for name, estimator in estimators.items()}
