"""What a writer is given: the script so far, and what its variables hold."""

import textwrap
import warnings
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from assay.containers import other_than
from assay.data.dataset import columns_of
from assay.data.labels import as_labels
from assay.data.sources import Source
from assay.engine.edits import Edit
from assay.engine.state import State
from assay.exporting.definitions import NeedsAssay, free_names
from assay.exporting.document import Block, imports_for
from assay.exporting.hand_in import HandIn
from assay.exporting.layout import PLACEHOLDER, Code, call, literal, margin_of, wrapped
from assay.exporting.objects import Printer
from assay.models.model import Model
from assay.runs.run import Run
from assay.steps.table.columns import Drop

MOST_FEATURES_LISTED = 15
MOST_LINES_INLINE = 25  # a longer definition of ours goes into the module beside the script


class Script(Printer):
    """A writer is called with this and with its step's arguments, and calls `code`."""

    def __init__(self, run: Run, file: Path, state: State, sources: Mapping[str, Source]) -> None:
        super().__init__()
        self.run = run
        self.hand_in = HandIn(file)
        self.sources = sources
        self.blocks: list[Block] = []
        self.state = state  # before the step that is being written; nothing in it is fitted
        self.after = state  # what that step leaves, as far as that needs no fitting
        self.arguments: dict[str, Any] = {}  # the step's
        self.metrics: dict[str, Any] = {}  # the step's, in the run
        self.rows = Code("data")  # the variable of the rows that the step may look at
        self.model: Model | None = None  # unfitted: what the variable `model` is a fitted copy of
        self.learner = Code("model")  # the code for that model's own fitted estimator
        self.predicting = ""  # the template by which it predicts for `$inputs`
        self.edits: list[tuple[Edit, Block]] = []  # those that have plain code, with that code
        self.endings: list[Callable[[Script], None]] = []  # they write after `predict`
        self.reading = Block("code", "")  # the code that reads the table `data`
        self.raw = state.data  # as it was read
        self.data_file: Path | None = None  # unless the script reads a copy, or no file
        self.has_read = False  # whether the function `read` is defined, for new rows
        self.assigned: dict[str, str] = {}  # the code that last set a variable of `once`
        self._names: set[str] = set()

    def say(self, text: str) -> None:
        """Add a comment, or in a notebook some text."""
        if text:
            self.blocks.append(Block("sentences", text))

    def fact(self, name: str) -> Any:
        """One of the `facts` of the step's result in the run, or None."""
        return self.run.section(self.state.step).get("facts", {}).get(name)

    def fill(self, template: str, **values: Any) -> Code:
        """The template, with the code of a value for each `$name` or `${name}`.

        Besides `values`, there are the step's arguments, and `$rows`, `$X`, `$y`, `$target`,
        `$seed` and `$learner`. A line that comes out empty is left out. Put no `$name` inside a
        string: make the whole string a value. Filling the result again changes nothing.
        """
        suffix = "" if self.state.test is None else "_train"
        usual = {
            "rows": self.rows,
            "X": Code(f"X{suffix}"),
            "y": Code(f"y{suffix}"),
            "target": self.state.target,
            "seed": self.state.seed,
            "learner": self.learner,
        }
        values = self.arguments | usual | values
        lines = []
        for line in textwrap.dedent(template).strip("\n").rstrip().split("\n"):
            filled = PLACEHOLDER.sub(lambda name: self.source(values[name[1].strip("{}")]), line)
            if filled.strip() or not line:
                lines.append(filled.replace("\n", f"\n{margin_of(line)}"))
        return Code("\n".join(lines))

    def code(self, template: str, **values: Any) -> Block:
        """Add statements, as `fill` makes them. The names of the libraries import themselves."""
        lines = self.fill(template, **values).split("\n")
        text = "\n".join(piece for line in lines for piece in wrapped(line))
        for name in sorted(free_names(text)):
            sources = self.definitions.needed_for({name})
            if "\n".join(sources.values()).count("\n") < MOST_LINES_INLINE:
                self._print(sources)
        self.blocks.append(Block("definition" if text.startswith("def ") else "code", text))
        return self.blocks[-1]

    def define(self, ours: Any) -> None:
        """Print a function or class of ours here, however long it is, with all that it uses."""
        self._print(self.definitions.needed_for({self.source(ours)}))

    def _print(self, sources: dict[str, str]) -> None:
        new = [Block("definition", source) for source in sources.values()]
        self.blocks += other_than(new, self.blocks)

    def draw(self, function: Callable[..., None], title: str, *arguments: Any) -> None:
        """Call one of our drawing functions on a new figure."""
        template = """
            figure = plt.figure(layout="constrained")
            $drawing
            figure.suptitle($title)
            plt.show()
        """
        drawing = call(self.source(function), Code("figure"), *map(self.source, arguments))
        self.code(template, drawing=drawing, title=title)

    def once(self, variable: str, value: Any) -> None:
        """Set a variable, unless it was set to this since the table last changed."""
        if self.assigned.get(variable) != (source := self.source(value)):
            self.code(f"{variable} = {source}")
            self.assigned[variable] = source

    def new_name(self, stem: str) -> Code:
        """The stem, with a number if it has been given out before."""
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        self._names.add(name := next(one for one in names if one not in self._names))
        return Code(name)

    def result_of(self, code: str, variable: str, **tables: pd.DataFrame) -> Any:
        """What the code leaves in a variable, or None if it fails, to check it against the run.

        That is safe for a stranger's run: the code is ours, and the run gives it only literals.
        """
        values = {  # a script has its categories as text
            name: table.astype(dict.fromkeys(columns_of(table, "category"), "str"))
            for name, table in tables.items()
        }
        ours = self.definitions.needed_for(free_names(code)).values()
        code = "\n".join([*ours, code])
        unset = "".join(f"{name} = None\n" for name in values)
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(f"{imports_for(unset + code, self.definitions)}\n{code}", values)
        except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError):
            return None
        return values[variable]

    def inputs(self, model: Model, rows: str) -> Code:
        """The code for what the model takes of these rows. It sets `features`."""
        if self.state.has_images:
            return Code(
                f"images[{rows}.index]" + (f".reshape(len({rows}), -1)" if model.flatten else "")
            )
        features = literal(model.columns)
        if len(model.columns) > MOST_FEATURES_LISTED:
            others = self.state.table.columns.drop(model.columns)
            features = call(f"{self.rows}.columns.drop", others)
        if self.assigned.get("features") != features:
            self.assigned.clear()
            self.once("features", features)
        return Code(f"{rows}[features]")

    def target(self, rows: str) -> Code:
        """The code for their target. Classes that are whole numbers are taken as numbers."""
        labels = self.state.table[self.state.target].dropna()
        cast = "" if self.state.is_regression else label_cast(labels)
        return Code(f"{rows}[{literal(self.state.target)}]{cast}")

    def block_of(self, edit: Edit) -> Block:
        """The code that made this edit."""
        for written, block in self.edits:
            if written is edit:
                return block
        raise NeedsAssay(edit)

    def table_with(self, column: str) -> Code:
        """The variable of a table that has this column, which a step may have dropped."""
        if column in self.state.table:
            return Code("data")
        for edit, block in reversed(self.edits):
            if isinstance(edit, Drop) and column in edit.columns:
                if not block.text.startswith("before_drop"):
                    block.text = f"{self.new_name('before_drop')} = data\n{block.text}"
                return Code(block.text.partition(" ")[0])
        raise NeedsAssay(column)

    def labelled(self, rows: str) -> Code:
        """The code for those of the rows that have a target."""
        if self.state.target and self.state.table[self.state.target].hasnans:
            return self.fill("$rows.dropna(subset=$target)", rows=Code(rows))
        return Code(rows)

    def examples(self, model: Model, *, test: bool = False) -> None:
        """Set `$X` and `$y`, or X_test and y_test, to the rows that have a target."""
        rows = self.labelled("test" if test else self.rows)
        pair = Code(f"{self.inputs(model, rows)}, {self.target(rows)}")
        self.once("X_test, y_test" if test else self.fill("$X, $y"), pair)

    def points(self, model: Model) -> None:
        """Set `points` to the rows, as the model's preprocessing leaves them."""
        inputs = self.inputs(model, self.rows)
        stages = model.pipeline.steps[:-1]
        if stages:
            # A copy, since an earlier model may hold the same transformers.
            self.once("preprocessing", self.fill("clone($steps)", steps=Pipeline(stages)))
            inputs = Code(f"preprocessing.fit_transform({inputs})")
        self.once("points", Code(f"pd.DataFrame({inputs}, dtype=float)"))

    def now_holds(self, model: Model, *, is_pipeline: bool) -> None:
        """Note that the variable `model` is a fitted copy of this one."""
        self.model = model
        self.predicting = "model.predict($inputs)"
        inside = ".regressor_" if model.learner is not model.estimator else ""
        self.learner = Code("model" + ("[-1]" if is_pipeline else "") + inside)

    def current_model(self) -> Model:
        """The model of the variable `model`, unfitted."""
        if self.model is None:
            raise NeedsAssay("model")
        return self.model


def label_cast(column: pd.Series) -> str:
    """What to add to the code of a column of classes, for it to hold the run's labels."""
    wanted = as_labels(column).dtype.kind
    if wanted == column.dtype.kind.replace("O", "U"):
        return ""
    return ".astype(int)" if wanted == "i" else ".astype(str)"
