"""Going through a run's steps: the text that each left, and its code."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path

from assay import index
from assay.config.planning import Job
from assay.data.dataset import columns_of
from assay.engine import execution, registry
from assay.engine.options import Scope
from assay.engine.plan import Call, Plan
from assay.engine.state import State
from assay.exporting import document
from assay.exporting.definitions import NeedsAssay
from assay.exporting.document import Block
from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.through_assay import ThroughAssay
from assay.exporting.writers import predicting, preprocessing, reading, splits, table
from assay.runs.run import Run
from assay.signatures import validate

_TABLE_ROLES = ("rows", "columns", "split")
_BY_ROLE = {"rows": table.edits, "columns": table.edits, "recipe": preprocessing.transformer}


def writer_of(step: str) -> Callable[..., None] | None:
    """The writer that a manifest lists for a step, or else the one for all steps of its role."""
    if step in index.modules("SCRIPTS"):
        return index.load("SCRIPTS", step)
    return _BY_ROLE.get(registry.get(step).role)


class Walk:
    def __init__(self, run: Run, job: Job, plan: Plan, file: Path) -> None:
        self.run, self.job, self.plan, self.data = run, job, plan, job.data()
        state = execution.first_state(self.data["data"], plan.settings).replace(rehearsal=True)
        self.script = Script(run, file, state, job.sources)
        self.through_assay = ThroughAssay(self.script, job, plan)
        self._is_lost = False  # only assay knows what an earlier step left
        self._is_split = False  # `train` and `test` are set

    def content(self) -> str:
        script = self.script
        run = self.run
        script.blocks.append(Block("heading", "Read the data"))
        source = script.sources["data"]
        test = self.job.experiment.test_address()
        if script.raw.images is None:
            test_source = script.sources[test] if test else None
            script.reading = reading.table(script, "data", script.raw, source, test_source)
        else:
            reading.images(script, script.raw, {} if test else source)
        waiting = []
        for position, call in enumerate(self.plan.calls):
            if call.awaits_split:
                waiting.append((call, script.state, self._snapshot(position)))
                continue
            self._step(call)
            if registry.get(call.step).role == "split":
                self._looks_before_split(waiting)
        predicting.ending(script)
        texts = [
            Block("heading", " ".join((run.record["description"] or run.name).split())),
            Block("markdown", str(run.config.get("notes") or "").strip()),
            Block(
                "sentences",
                f"Exported from the experiment {run.name}. The code works out every result. The "
                "sentences after each step are what the run found, and do not change with it.",
            ),
        ]
        rows = self.data["data"].table
        words = [list(rows[name].cat.categories) for name in columns_of(rows, "category")]
        has_dollars = "$" in str([run.config, list(rows), words, script.state.data.units])
        opening = [block for block in texts if block.text]
        return document.content(
            opening, script.blocks, script.definitions, script.hand_in, has_dollars=has_dollars
        )

    def _snapshot(self, position: int) -> str:
        """The code for the training rows of the table as it is now, once the split is made."""
        roles = (registry.get(call.step).role for call in self.plan.calls[position:])
        if next(role for role in roles if role in _TABLE_ROLES) == "split":
            return ""
        name = self.script.new_name("before_split")
        self.script.code("$name = data.copy()  # to explore once the test set is known", name=name)
        return f"{name}.drop(test.index)"

    def _looks_before_split(self, waiting: list[tuple[Call, State, str]]) -> None:
        """They see only the training set, so their code comes after the split's."""
        script = self.script
        state = self.script.state
        for call, then, rows in waiting:
            script.state = then.replace(test=state.test)
            self._step(call, rows)
        script.state = state

    def _step(self, call: Call, rows: str = "") -> None:
        script = self.script
        step = registry.get(call.step)
        script.state = before = script.state.replace(step=call.name)
        if before.test is not None and not (self._is_split or step.role in _TABLE_ROLES):
            splits.own_split(script)
            self._is_split = True
        title = re.split(r"[.:;]|, ", call.summary)[0]
        if before.test is None:
            title = title.replace("on the test set", "on the training set")
        script.blocks.append(Block("heading", f"{call.name}: {title}"))
        written = next(one for name, _, one in self.job.experiment.steps() if name == call.name)
        if notes := written.get("notes"):
            script.blocks.append(Block("markdown", str(notes).strip()))
        script.metrics = self.run.metrics.get(call.name, {})
        script.rows = Code("data" if before.test is None else "train")
        if rows:
            script.once("explored", Code(rows))
            script.rows = Code("explored")
        with warnings.catch_warnings(action="ignore"):  # the run has told them
            self._rehearse(call)
            self._write(call)
        if step.role == "columns" and self._is_split:
            script.code("train, test = data.loc[train.index], data.loc[test.index]")
        if step.role in _TABLE_ROLES:
            script.model = None
            script.predicting = ""
            script.assigned = {}
        elif step.role == "recipe":
            script.assigned.pop("points", None)
        self._is_split |= step.role == "split"
        section = self.run.section(call.name)
        cautions = (f"Caution: {one}" for one in section.get("cautions", ()))
        found = [section.get("answer") or "", *section.get("findings", ()), *cautions]
        script.say(" ".join(" ".join(found).split()))
        script.state = script.after

    def _rehearse(self, call: Call) -> None:
        """Find the step's arguments, and as much of the state after it as needs no fitting."""
        script = self.script
        step = registry.get(call.step)
        state = self.script.state
        scope = Scope(state, sure=False, data=self.data.get(f"{call.name}.data"))
        script.arguments = validate(step.function, call.options, call.name, scope)
        left = state.replace(test=None) if step.role == "refit" else state
        if step.fits_nothing:
            left = step.function(state, **script.arguments).state
        script.after = execution.after(step, call.options, state, left)

    def _write(self, call: Call) -> None:
        script = self.script
        step = registry.get(call.step)
        written = len(self.script.blocks)
        variables = dict(script.variables)
        try:
            if self._is_lost or not (writer := writer_of(call.step)):
                raise NeedsAssay(call.step)
            writer(script, **script.arguments)
        except NeedsAssay:
            del script.blocks[written:]
            script.variables = variables
            script.assigned = {}
            self.through_assay.write(call)
            gives_state = step.gives - {"model", "score"}
            self._is_lost |= step.role in _TABLE_ROLES or bool(gives_state)
            if "model" in step.gives:
                script.model = None
                script.predicting = ""
