"""What the steps' writers share: the script so far, and what its variables hold."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from assay.data.sources import Source
from assay.engine.state import State
from assay.exporting.definitions import NeedsAssay
from assay.exporting.layout import Code, column, literal
from assay.exporting.objects import Printer
from assay.exporting.script import Script
from assay.models.model import Model
from assay.runs.run import Run
from assay.scores import METRICS


@dataclass
class Work:
    run: Run
    script: Script
    printer: Printer
    sources: dict[str, Source]
    state: State  # before the step that is being written; nothing in it is fitted
    after: State  # for a step that fits nothing, the state that it leaves
    metrics: dict[str, Any] = field(default_factory=dict)  # the run's, of that step
    rows: str = "data"  # the code for the rows that the step may look at
    model: Model | None = None  # unfitted: what the variable `model` is a fitted copy of
    unfitted: str = "model"  # the code for it without a threshold, to fit again
    is_bare: bool = False  # it is an estimator in no pipeline
    holds_folds: bool = False  # it was given folds that fit only the rows that it learned from
    has_labels: bool = False  # the variable `labels` holds the clusters
    networks: dict[tuple[str, ...], str] = field(default_factory=dict)  # classes, by their lines
    written: dict[str, Any] = field(default_factory=dict)  # what some variables were last set to

    def once(self, variable: str, *lines: str, run: bool = True) -> None:
        """Set a variable, unless these lines have set it since the table last changed."""
        if self.written.get(variable) != lines:
            (self.script.run if run else self.script.code)(*lines)
            self.written[variable] = lines

    @property
    def scores(self) -> dict[str, float]:
        """Those that the step gave in the run."""
        return {
            name: one for name, one in self.metrics.items() if name in METRICS and one is not None
        }

    @property
    def xy(self) -> tuple[Code, Code]:
        suffix = "" if self.state.test is None else "_train"
        return Code(f"X{suffix}"), Code(f"y{suffix}")

    def inputs(self, model: Model, rows: str) -> str:
        if self.state.data.images is None:
            return f"{rows}[features]"
        flat = f".reshape(len({rows}), -1)" if model.flatten else ""
        return f"images[{rows}.index]{flat}"

    def features(self, model: Model) -> None:
        """Set the variable that `inputs` uses."""
        if self.state.data.images is None and self.written.get("columns") != model.columns:
            self.script.run(f"features = {literal(model.columns)}")
            self.written = {"columns": model.columns}

    def examples(self, model: Model, *, test: bool = False) -> None:
        """Set X and y to the rows that have a target."""
        state, rows = self.state, "test" if test else self.rows
        self.features(model)
        lines = []
        if state.table[state.target].hasnans:
            lines.append(f"labelled = {rows}.dropna(subset={literal(state.target)})")
            rows = "labelled"
        x, y = ("X_test", "y_test") if test else self.xy
        lines.append(f"{x}, {y} = {self.inputs(model, rows)}, {self.target(rows)}")
        self.once(x, *lines)

    def target(self, rows: str) -> str:
        """Classes that are whole numbers are taken as numbers, so that 2 comes before 10."""
        state = self.state
        kind = self.script.values["data"][state.target].dtype.kind
        wanted = state.y(state.table[[state.target]].dropna()).dtype.kind
        if state.task == "regression" or kind == wanted or (kind, wanted) == ("O", "U"):
            return column(rows, state.target)
        return f"{column(rows, state.target)}.astype({'int' if wanted == 'i' else 'str'})"

    def source(self, pipeline: Pipeline) -> Code:
        """Of a pipeline, or of its one step."""
        return self.printer.to_source(pipeline if len(pipeline) > 1 else pipeline[-1])

    def fitted(self) -> Model:
        """The model of the variable `model`, for a step that needs it."""
        if self.model is None:
            raise NeedsAssay("model")
        return self.model


def printing(variable: str, values: Any) -> list[str]:
    """Print a dict of scores with four decimals, or as many more as show the smallest."""
    sizes = [abs(one) for one in values if isinstance(one, float) and abs(one) > 1e-12]
    decimals = int(np.clip(2 - math.floor(math.log10(min(sizes, default=1))), 4, 12))
    return [
        f"for name, value in {variable}.items():",
        f'    print(f"{{name}}: {{value:.{decimals}f}}")',
    ]


def shown(table: str, digits: str = "") -> str:
    if not digits:
        return f"print({table}.to_string())"
    return f'print({table}.to_string(float_format="{{:{digits}}}".format))'
