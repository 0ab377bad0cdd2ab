"""Going through a run's steps: the text that each left, and its code."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from assay.config.planning import Job
from assay.data.dataset import Dataset, columns_of
from assay.engine import execution, plugins, registry
from assay.engine.options import Scope
from assay.engine.plan import Call, Plan
from assay.engine.state import State
from assay.exporting import clustering, looks, networks, reading, selection, supervised, tables
from assay.exporting.definitions import NeedsAssay
from assay.exporting.layout import Code, literal
from assay.exporting.objects import Printer
from assay.exporting.printed import show
from assay.exporting.script import Block, Script
from assay.exporting.work import Work
from assay.runs.run import Run
from assay.signatures import validate, with_defaults

_EDITS = "drop keep map derive date_parts lag filter drop_repeats melt aggregate"
_PREPARING = "impute scale encode transform select_features"
_BY_MODULE = {
    tables: "sample join split",
    supervised: "fit evaluate threshold refit predict_values",
    selection: "cross_validate compare_models tune",
    clustering: "choose_k cluster reduce",
    looks: "profile correlate pairs trends category_codes associations distributions plot "
    "show_images fit_curve",
}
# The steps that are written as the libraries' own calls. Each takes the step's arguments.
WRITERS: dict[str, Callable[..., None]] = {
    **dict.fromkeys(_EDITS.split(), tables.edit),
    **{
        name: lambda work, name=name, **_: tables.prepare(work, name) for name in _PREPARING.split()
    },
    **{
        name: getattr(module, name)
        for module, names in _BY_MODULE.items()
        for name in names.split()
    },
}


# Where the start of a step's own summary is no heading, or speaks of assay.
_TITLES = {
    "keep": "Choose the columns",
    "split": "Split into training and test rows",
    "filter": "Choose the rows",
    "drop_repeats": "Remove repeated rows",
    "transform": "Transform the columns",
    "evaluate": "Evaluate the model",
    "threshold": "Choose the threshold",
    "refit": "Fit the model again on all rows",
    "predict_values": "Predict for some values",
    "cross_validate": "Cross-validate",
    "compare_models": "Compare models",
    "tune": "Tune the settings",
    "choose_k": "Choose the number of clusters",
    "associations": "Measure how the columns go together",
    "plot": "Plot",
}


class Walk:
    def __init__(self, run: Run, job: Job, plan: Plan, file: Path) -> None:
        self.run, self.job, self.plan = run, job, plan
        self.data: Mapping[str, Dataset] = job.data()
        self.script = Script(file, run.record["description"] or run.name)
        state = execution.first_state(self.data["data"], plan.settings).replace(rehearsal=True)
        self.work = Work(run, self.script, Printer(self.script), job.sources, state, state)
        self.work.printer.network = partial(networks.write, self.work)
        self.through_assay: list[str] = []  # the steps that call it
        self._is_lost = False  # a plugin changed the table, so only assay can go on
        self._owes_split = False  # the data has its own, and `train` and `test` are not yet set

    def content(self) -> str:
        self._read()
        waiting: list[tuple[Call, Any, str]] = []
        for position, call in enumerate(self.plan.calls):
            if call.awaits_split:
                waiting.append((call, self.work.state, self._snapshot(position)))
                continue
            self._step(call)
            if registry.get(call.step).role == "split":
                self._looks_before_split(waiting)
        self._ending()
        return self.script.content(self._opening())

    def _read(self) -> None:
        script, work, sources = self.script, self.work, self.job.sources
        data, table = work.state.data, work.state.table.copy(deep=False)
        parts = [sources[key] for key in ("data", self.job.experiment.test_address()) if key]
        script.heading("The data")
        if not reading.may_hold_more(parts[0]):  # its notes may name the other tables
            script.say(*data.notes)
        if data.images is None:
            reading.table(script, "data", table, *parts, seed=work.state.seed, test=data.test)
        else:
            reading.images(script, data, table, *parts)
        words = [table[name].dropna().unique()[:1000] for name in columns_of(table, "category")]
        script.has_dollars = "$" in literal([self.run.config, list(table), *map(list, words)])
        self._owes_split = data.test is not None

    def _snapshot(self, position: int) -> str:
        """The variable that will hold the table as it is now, once the split has been made."""
        for call in self.plan.calls[position:]:
            if (role := registry.get(call.step).role) == "split":
                return "data"
            if role in ("rows", "columns"):
                break
        name = f"before_step_{position + 1}"
        self.script.run(f"{name} = data.copy()  # to look at once the test rows are set aside")
        return name

    def _looks_before_split(self, waiting: list[tuple[Call, Any, str]]) -> None:
        """They see only the training rows, so their code comes after the split's."""
        work, state = self.work, self.work.state
        for call, then, table in waiting:
            work.state, work.written = then.replace(test=state.test), {}
            self._step(call, None if table == "data" else f"{table}.drop(test.index)")
        work.state, work.written = state, {}

    def _step(self, call: Call, rows: str | None = None) -> None:
        script, work, step = self.script, self.work, registry.get(call.step)
        before = work.state = work.state.replace(step=call.name)
        if self._owes_split and step.role not in ("rows", "columns") and not self._is_lost:
            work.after, self._owes_split = before, False
            if step.role != "split":
                tables.own_split(work)
        with warnings.catch_warnings(action="ignore"):  # the run has told them
            arguments, work.after = self._rehearsed(call, before)
        work.metrics = self.run.metrics.get(call.name, {})
        work.rows = "data" if before.test is None else "train"
        title = _TITLES.get(call.step) or re.split(r"[.:;]|, ", call.summary)[0] or call.step
        script.heading(title if call.name == call.step else f"{title}: {call.name}")
        written = next(one for name, _, one in self.job.experiment.steps() if name == call.name)
        script.notes(written.get("notes"))
        if rows:
            script.run(f"seen = {rows}")
            work.rows = "seen"
        if not self._write(call, arguments):
            self._call_assay(call)
        self._findings(call)
        if step.role in ("rows", "columns", "split"):
            work.written, work.model, work.has_labels = {}, None, False
            if step.role == "rows":
                self._owes_split = work.after.test is not None
            elif (
                step.role == "columns"
                and "train" in script.values
                and not (self._is_lost or self._owes_split)
            ):
                script.run("train, test = data.loc[train.index], data.loc[test.index]")
        work.state = work.after

    def _rehearsed(self, call: Call, state: State) -> tuple[dict[str, Any], State]:
        """The step's arguments, and as much of the state after it as needs no fitting."""
        step = registry.get(call.step)
        scope = Scope(state, sure=False, data=self.data.get(f"{call.name}.data"))
        arguments, left = validate(step.function, call.options, call.name, scope), state
        if step.fits_nothing:
            left = step.function(state, **arguments).state
        elif step.role == "refit":
            left = state.replace(test=None)
        return arguments, execution.after(step, call.options, state, left)

    def _write(self, call: Call, arguments: dict[str, Any]) -> bool:
        work, blocks = self.work, len(self.script.blocks)
        writer = WRITERS.get(call.step)
        if writer is None and registry.get(call.step).role == "recipe":
            writer = WRITERS["transform"]
        if writer is None or self._is_lost:
            return False
        known = dict(work.networks), dict(work.printer.variables)
        try:
            with warnings.catch_warnings(action="ignore"):
                writer(work, **arguments)
        except NeedsAssay:
            del self.script.blocks[blocks:]
            (work.networks, work.printer.variables), work.written = known, {}
            return False
        return True

    def _call_assay(self, call: Call) -> None:
        step, names = registry.get(call.step), [one.name for one in self.plan.calls]
        if not self.through_assay:
            self._experiment()
        self.through_assay.append(call.name)
        last = names.index(call.name)
        if call.awaits_split:
            last = [registry.get(one.step).role for one in self.plan.calls].index("split")
        name = literal(call.name)
        self.script.code(f"""
            # CALLS ASSAY: this step is not written out in the libraries' own calls.
            run = assay.run(experiment | {{"steps": steps[:{last + 1}]}})
            {self.script.define(show)}(run, {name})
        """)
        self._is_lost |= step.role in ("rows", "columns", "split")
        self._is_lost |= bool(step.gives - {"model", "score", "outliers"})
        if "model" in step.gives:
            self.work.model = None
            self.script.code("model = run.model.pipeline")

    def _experiment(self) -> None:
        """With only the options that differ from their defaults."""
        config, steps = self.job.config(self.plan), []
        for item, (step, _, _) in zip(config["steps"], self.job.experiment.steps(), strict=True):
            ((kind, options),) = item.items()
            usual = with_defaults(registry.get(kind).function, {}) | {"enabled": True}
            if options.get("enabled") is not False:
                own = {
                    key: one
                    for key, one in options.items()
                    if key != "notes" and (key, one) not in usual.items()
                }
                steps.append({kind: self._anchored(own, f"{step}.")} if own else kind)
        for name in plugins.loaded:
            self.script.definitions.imports["plugins"] = "from assay.engine import plugins"
            where = (
                f"str({self.script.path(self.script.near(Path(name)))})"
                if name.endswith(".py")
                else literal(name)
            )
            self.script.code(f"plugins.load({where})")
        left_out = ("steps", "description", "notes", "figures")
        top = {key: one for key, one in config.items() if key not in left_out and one is not None}
        self.script.code(
            f"experiment = {literal(self._anchored(top))}", f"steps = {literal(steps)}"
        )

    def _anchored(self, options: dict[str, Any], prefix: str = "") -> dict[str, Any]:
        """With each file of data as the script finds it. `prefix` begins the options' addresses."""
        found = dict(options)
        for key in options:
            source = self.job.sources.get(address := prefix + key, {})
            if reading.may_hold_more(source):
                found[key] = reading.table_alone(self.script, self._read_from(address), key)
            elif "path" in source:
                path = self.script.path(self.script.near(Path(source["path"])))
                found[key] = source | {"path": path} if len(source) > 1 else Code(path)
        return found

    def _read_from(self, address: str) -> Dataset:
        """What one source gave. A file of test rows was added to the data as it was read."""
        is_test = address == self.job.experiment.test_address()
        data = self.data["data" if is_test else address]
        if data.test is None:
            return data
        if is_test:
            return replace(data, table=data.table.loc[data.test], units={})
        return replace(data, table=data.table.drop(data.test))

    def _findings(self, call: Call) -> None:
        section = self.run.section(call.name)
        cautions = [f"Caution: {one}" for one in section.get("cautions", ())]
        self.script.items(
            filter(None, [section.get("answer"), *section.get("findings", ()), *cautions])
        )

    def _opening(self) -> list[Block]:
        notes, answer = self.run.config.get("notes"), self.run.answer_section.get("answer")
        origin = (
            f"Exported from the experiment {self.run.name}. The code works out every result "
            "afresh. The sentences after each step are what the run found, and do not change "
            "with the code."
        )
        blocks = [Block("sentences", answer)] if answer else []
        return [
            *blocks,
            *([Block("markdown", str(notes).strip())] if notes else []),
            Block("sentences", origin),
        ]

    def _ending(self) -> None:
        work, model = self.work, self.work.model
        if model is None:
            return
        self.script.heading("Using the model")
        if work.state.data.images is None:
            made = " Shape new rows as the data was shaped above." if work.state.edits else ""
            self.script.say(f"The fitted model predicts for any table with these features.{made}")
        else:
            self.script.say("The fitted model takes images of the same size as these.")
        work.features(model)
        self.script.code("new = data.tail(3)", f"print(model.predict({work.inputs(model, 'new')}))")
