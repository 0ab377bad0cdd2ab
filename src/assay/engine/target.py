"""The target, checked against the table: as it was read, or once a step has made it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import is_numeric, kind_of
from assay.data.labels import as_labels
from assay.engine.edits import RowSelection
from assay.engine.options import find_column
from assay.engine.result import Result
from assay.engine.state import State
from assay.engine.withheld import ingredients, selection_bias
from assay.errors import Mistake, collecting, raise_any, suggest
from assay.text import count, listing

MAX_CLASSES = 1000


def resolve(state: State, written: Mapping[str, Any], mistakes: list[Mistake]) -> dict[str, Any]:
    """As much of `target`, `task` and `positive` as the table bears out."""
    settings: dict[str, Any] = {}
    with collecting(mistakes, "target"):
        settings["target"] = find_column(written["target"], state)
    if not settings:
        return settings
    target = settings["target"]
    if target == state.id:
        mistakes.append(Mistake(f"{target!r} cannot be both the target and the id.", at="id"))
    column = state.table[target].dropna()
    if written["task"] == "classification" and not state.edits:
        column = state.data.with_classes(target).table[target].dropna()
    by_kind = "regression" if is_numeric(column) else "classification"
    settings["task"] = written["task"] or by_kind
    with collecting(mistakes, "target"):
        if written["task"]:
            _check_suits(target, column, written["task"])
    with collecting(mistakes, "positive"):
        if written["positive"] is not None:
            settings["positive"] = _find_class(written["positive"], target, column)
    return settings


def settled(state: State) -> State:
    """The state with the target that it awaits, or the mistakes that keep it from having it."""
    if state.awaited is None:
        return state
    mistakes: list[Mistake] = []
    settings = resolve(state, state.awaited, mistakes)
    raise_any(mistakes)
    state = state.replace(**settings, awaited=None, given=state.given | {"target"})
    return state.replace(hidden=(state.hidden | (ingredients(state) - state.kept)) - {state.target})


def settled_if_made(state: State) -> State:
    with suppress(Mistake):  # `check` tells it, at the first step that cannot wait
        return settled(state)
    return state


def told(state: State) -> Result:
    """What has become of the ingredients, for the step that made the target."""
    found = ingredients(state)
    made = f"The target {state.target} is made here"
    findings = []
    cautions = []
    for position, edit in enumerate(state.edits):
        if isinstance(edit, RowSelection) and edit.written_formula:
            cautions += selection_bias(state, position)
    if withheld := sorted(found & state.hidden):
        findings.append(
            f"{made}, so these are not features unless `keep` names them: {listing(withheld, 12)}."
        )
    if kept := sorted(found.intersection(state.features)):
        cautions.append(
            f"{made}, and an earlier `keep` names {listing(kept, 12)}, so the model may read the "
            "answer off its features. Unless that is meant, `drop` them after this step."
        )
    return Result(state, findings=findings, cautions=cautions)


def _check_suits(name: str, column: pd.Series, task: str) -> None:
    kind = kind_of(column)
    distinct = column.nunique()
    if column.empty:
        raise Mistake(f"The target {name!r} has no values.")
    if task == "regression" and kind != "number":
        raise Mistake(f"Regression predicts numbers, but {name!r} is a {kind} column.")
    if task == "regression":
        return
    if kind == "number" and (column % 1 != 0).any() and distinct > 20:
        raise Mistake(f"{name!r} holds measurements, not classes. Use a regression model.")
    if not 2 <= distinct <= MAX_CLASSES:
        found = count(distinct, "distinct value")
        raise Mistake(f"{name!r} has {found}; classification takes 2 to {MAX_CLASSES:,} classes.")


def _find_class(written: Any, target: str, column: pd.Series) -> Any:
    classes = np.unique(as_labels(column)).tolist()
    if len(classes) != 2:
        raise Mistake(f"`positive` is for two classes, and {target!r} has {len(classes):,}.")
    for same in (str, _plain):
        for label in classes:
            if same(label) == same(written):
                return label
    raise Mistake(f"{target!r} has no class {written!r}. {suggest(written, classes)}")


def _plain(label: Any) -> str:
    word = str(label).casefold().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(word, word)
