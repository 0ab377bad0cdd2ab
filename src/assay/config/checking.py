"""Every mistake that can be found without fitting, and the plan if there is none.

Steps that fit nothing are rehearsed, so each step is checked against the columns it will meet.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from assay.config import addresses, figures, order, settings, weights
from assay.config.experiment import STEP_KEYS, Experiment
from assay.config.order import Entry
from assay.containers import as_list, with_keys, without_keys
from assay.data import sources
from assay.data.dataset import Dataset, fingerprint
from assay.engine import cache, departures, execution, registry, target
from assay.engine.figures import Style
from assay.engine.options import Scope
from assay.engine.plan import Call, Plan
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake, collecting, raise_any
from assay.signatures import parameters, validate, with_defaults
from assay.yaml_files import plain

if TYPE_CHECKING:
    from assay.models.model import Model


def every_step(*, enabled: bool = True, name: str | None = None, notes: str | None = None) -> None:
    """The options that every step takes.

    Args:
        enabled: Whether the step runs.
        name: Its address and its folder; a step that is used twice needs one.
        notes: Markdown for its section of the report.
    """


def check(
    experiment: Experiment,
    data: Mapping[str, Dataset],
    keys: Mapping[str, str],
    rehearsed: dict[str, Result],
) -> Plan:
    """The experiment's plan; or else all of its mistakes, raised together.

    Args:
        experiment: With its parents and overrides worked in.
        data: What each of its sources holds, by address. One that could not be read is absent.
        keys: The cache key of each source, likewise.
        rehearsed: Gets the results of the opening table steps and of `split`, by name, unless
            they raised a warning. They are what a run would compute again.
    """
    mistakes = list(experiment.mistakes)
    tree = experiment.tree
    top = plain(without_keys(tree, ("data", "steps")))
    top_is_sound = False
    with collecting(mistakes):
        validate(settings.top_level, top, "")
        top_is_sound = True
    for key, example in {"data": "data: iris", "steps": "steps: [profile]"}.items():
        if not tree.get(key) and not experiment.mistakes:
            mistakes.append(Mistake(f"The experiment needs {key}, as in `{example}`.", at=key))
    entries, disabled, all_known = _entries(experiment, mistakes)
    with collecting(mistakes, "rank_by"):
        if top_is_sound and top.get("rank_by"):
            settings.check_rank_by(top["rank_by"], [name for name, _, _ in experiment.steps()])
    styles = {}
    with collecting(mistakes, "figures"):
        if top_is_sound:
            styles = figures.styles(top.get("figures"), [name for name, _, _ in experiment.steps()])
    for entry in disabled:
        with collecting(mistakes, "steps", entry.index, entry.step.name):
            validate(entry.step.function, entry.options, entry.name, Scope())
    for position, entry in enumerate(entries):
        with collecting(mistakes, "steps", entry.index):
            order.check_position(entry, entries[:position])
    state = None
    resolved = {}
    sure = all_known
    if "data" in data:
        before = len(mistakes)
        usable = top if top_is_sound else {"seed": 0}
        edited = any(entry.step.role in ("rows", "columns") for entry in entries)
        tasks = _model_tasks(entries)
        resolved = settings.resolve(usable, data["data"], tasks, mistakes, edited=edited)
        state = execution.first_state(data["data"], resolved).replace(rehearsal=True)
        sure = sure and top_is_sound and len(mistakes) == before and not experiment.mistakes
    entries = order.running_order(entries)
    with warnings.catch_warnings(action="ignore"):  # the run itself will raise and record them
        state = _rehearse(entries, Scope(state, sure), data, mistakes, rehearsed)
    if state and state.weights:
        with collecting(mistakes, "weights"):
            settings.check_weights(state)
        for entry in entries:
            if entry.step.role == "fit" and not entry.step.weighted:
                mistakes.append(
                    Mistake(
                        f"{entry.step.name} cannot use `weights`. Remove one of the two.",
                        at=("steps", entry.index),
                    )
                )
    raise_any(mistakes)
    assert state is not None
    return _plan(experiment, entries, disabled, state, resolved, keys, styles)


def _entries(
    experiment: Experiment, mistakes: list[Mistake]
) -> tuple[list[Entry], list[Entry], bool]:
    """The enabled steps, the disabled ones, and whether every step is known."""
    enabled: list[Entry] = []
    disabled: list[Entry] = []
    names: list[str] = []
    for index, (name, kind, written) in enumerate(experiment.steps()):
        shared = with_keys(written, STEP_KEYS)
        own = plain(without_keys(written, shared))
        with collecting(mistakes, "steps", index, kind):
            entry = Entry(
                index, name, registry.get(kind), addresses.inherited(experiment.tree, index) | own
            )
            (disabled if written.get("enabled") is False else enabled).append(entry)
            validate(every_step, shared, kind)
            order.check_name(name, names)
        names.append(name)
    return enabled, disabled, len(enabled) + len(disabled) == len(names)


def _model_tasks(entries: list[Entry]) -> Iterator[str]:
    """Classification or regression, for each model that a step fits."""
    for entry in entries:
        written = entry.options.get("models") or entry.options.get("model")
        if written and entry.step.role == "fit":
            from assay.models import estimators, model

            for one in as_list(written):
                with suppress(Mistake):  # told when the step itself is checked
                    task = model.task_of(estimators.build(one, 0))
                    if task in ("classification", "regression"):
                        yield task


def _rehearse(
    entries: list[Entry],
    scope: Scope,
    data: Mapping[str, Dataset],
    mistakes: list[Mistake],
    rehearsed: dict[str, Result],
) -> State | None:
    """Check each step against the state that it will meet, and return the last state.

    Steps that fit nothing are run. After a mistake the checks go on with what is still known: the
    state is None once the columns are unknown, and `sure` is false once the preprocessing is.
    """
    state = scope.state
    sure = scope.sure
    candidates: Sequence[Model] = ()  # one of these will be the current model
    edits = [entry for entry in entries if entry.step.role in ("rows", "columns")]
    is_reusable = True  # until a step such as `scale` or `fit`, which a check does not fit
    for entry in entries:
        target_is_due = "target" in entry.step.needs or not edits
        if state and state.awaited and target_is_due:
            state = _without_target(state, mistakes)
            sure = False
        edits = [edit for edit in edits if edit is not entry]
        step = entry.step
        is_reusable &= step.role in ("rows", "columns", "split") or not step.changes_state
        mistakes_before = len(mistakes)
        earlier = state
        models = None
        own_data = data.get(f"{entry.name}.data")
        if "data" in parameters(step.function) and "data" in entry.options and own_data is None:
            state = None  # its file could not be read, which has been told
        state = state and state.replace(step=entry.name)
        with collecting(mistakes, "steps", entry.index, step.name):
            if state and sure:
                order.check_needs(entry, state.given)
        with collecting(mistakes, "steps", entry.index, step.name):
            options = validate(
                step.function, entry.options, entry.name, Scope(state, sure, own_data)
            )
            can_run = state is not None and not step.lacks(state.given)
            if can_run and sure and step.check:
                models = step.check(state, **options)
            if can_run and step.check_model:
                _check_candidates(step.check_model, candidates)
            if can_run and step.fits_nothing:
                with (
                    warnings.catch_warnings(record=True, action="always") as raised,
                    departures.collecting() as departed,
                ):
                    result = step.function(state, **options)
                state = result.state
                if is_reusable and not raised:  # the run must raise a warning, to record it
                    for_run = state.replace(rehearsal=False)
                    rehearsed[entry.name] = replace(result, state=for_run, departures=departed)
        if "model" in step.gives - step.needs:
            candidates = models or ()
        if len(mistakes) > mistakes_before and step.fits_nothing:
            sure = False
            state = None if step.adds_columns else state
        state = state and earlier and execution.after(step, entry.options, earlier, state)
    return _without_target(state, mistakes) if state and state.awaited else state


def _without_target(state: State, mistakes: list[Mistake]) -> State:
    """Tell why no step has made the target that was awaited."""
    with collecting(mistakes):
        target.settled(state)
    return state.replace(awaited=None)


def _check_candidates(check: "Callable[[Model], None]", candidates: "Sequence[Model]") -> None:
    """Which of them wins is not known yet, so it is a mistake only if none would do."""
    mistakes: list[Mistake] = []
    for model in candidates:
        with collecting(mistakes):
            check(model)
    if len(mistakes) == len(candidates):
        raise_any(mistakes[:1])


def _plan(
    experiment: Experiment,
    entries: list[Entry],
    disabled: list[Entry],
    state: State,
    resolved: dict[str, Any],
    keys: Mapping[str, str],
    styles: Mapping[str, Style],
) -> Plan:
    """Give each step its cache key: a hash of its options and of the state that it meets."""
    options = {e.name: with_defaults(e.step.function, e.options) for e in [*entries, *disabled]}
    test_key = keys.get(experiment.test_address())
    revisions = weights.revisions(experiment)
    calls = []
    so_far = cache.key(keys["data"], resolved, test_key, revisions)
    for entry in entries:
        name = entry.name
        step = entry.step
        key = cache.key(so_far, name, step.name, options[name], keys.get(f"{name}.data"))
        calls.append(Call(name, step.name, step.summary, options[name], key, styles[name]))
        so_far = key if step.changes_state else so_far
    ahead = order.looks_ahead(entries)
    split = [call.key for call in calls if registry.get(call.step).role == "split"]
    for at, call in enumerate(calls):
        if call.name in ahead:
            key = cache.key(call.key, split)
            between = ahead[call.name]
            calls[at] = replace(call, key=key, awaits_split=not between, rows_changed_by=between)
    data = state.data
    held_out = state.held_out
    about = {
        "title": sources.title(experiment.tree["data"]),
        "rows": len(data.table),
        "columns": data.table.shape[1],
        "image_shape": None if data.images is None else list(data.images.shape[1:]),
        "task": state.task,
        "notes": list(data.notes),
        "cautions": list(data.cautions),
    }
    of_data = fingerprint(data.table, data.images)
    of_test = None if held_out is None else cache.key(of_data, fingerprint(held_out.index))[:24]
    fingerprints = {"data": of_data, "test_rows": of_test}
    return Plan(tuple(calls), resolved, options, about, fingerprints, pickle.dumps(state.test))
