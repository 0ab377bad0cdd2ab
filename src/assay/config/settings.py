"""The top-level settings, checked against the data."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from assay import scores
from assay.data.dataset import Dataset, kind_of
from assay.engine.labels import as_labels
from assay.engine.options import find_column
from assay.engine.state import State, Task
from assay.errors import Mistake, collecting, suggest
from assay.text import count

MAX_CLASSES = 1000
_FROM_DATA: Any = "auto"


def top_level(
    *,
    description: str | None = None,
    notes: str | None = None,
    target: str | int | None = _FROM_DATA,
    id: str | int | None = _FROM_DATA,
    task: Task | None = None,
    positive: str | int | float | bool | None = None,
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0,
    rank_by: str | None = None,
) -> None:
    """The top-level keys besides `data` and `steps`.

    Args:
        description: The question that the experiment asks; the report's title.
        notes: Markdown for the top of the report.
        target: The column to predict, or to score clusters by. Named data sets bring their own.
        id: A column that names each row, and is never a feature.
        task: Follows from the models, or else from the target's kind.
        positive: Of two classes, the one to detect; by default the rarer.
        seed: Goes into every `random_state` that is not set.
        rank_by: The score that picks a sweep's winner, as `step.metric`.
    """


def check_rank_by(rank_by: str, steps: list[str] | None = None) -> None:
    step, _, score = rank_by.rpartition(".")
    if not scores.direction(score):
        hint = suggest(score, sorted(scores.METRICS))
        raise Mistake(f"{score!r} is not a score that runs can be ranked by. {hint}")
    if step and steps is not None and step.partition(".")[0] not in steps:
        raise Mistake(f"There is no step {step!r} to rank by. {suggest(step, steps)}")


def resolve(
    tree: dict[str, Any], data: Dataset, model_tasks: Iterable[str], mistakes: list[Mistake]
) -> dict[str, Any]:
    state = State(data, data.table)
    settings = {"target": None, "id": None, "task": None, "positive": None, "seed": tree["seed"]}
    for key in ("target", "id"):
        with collecting(mistakes, key):
            name = tree.get(key, _FROM_DATA)
            if name == _FROM_DATA and name not in data.table:
                name = getattr(data, key)
            settings[key] = None if name is None else find_column(name, state)
    if (target := settings["target"]) is None:
        return settings
    if target == settings["id"]:
        mistakes.append(Mistake(f"{target!r} cannot be both the target and the id.", at=("id",)))
    column = data.table[target].dropna()
    by_kind = "regression" if kind_of(column) == "number" else "classification"
    wanted = tree.get("task") or next(iter(model_tasks), None)
    settings["task"] = wanted or by_kind
    with collecting(mistakes, "target"):
        if wanted:
            _check_target(target, column, wanted)
    with collecting(mistakes, "positive"):
        if tree.get("positive") is not None:
            settings["positive"] = _find_class(tree["positive"], target, column)
    return settings


def _check_target(name: str, column: Any, task: str) -> None:
    kind, distinct = kind_of(column), column.nunique()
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


def _find_class(written: Any, target: str, column: Any) -> Any:
    classes = np.unique(as_labels(column)).tolist()
    if len(classes) != 2:
        raise Mistake(f"`positive` is for two classes, and {target!r} has {len(classes):,}.")
    for same in (str, lambda label: str(label).casefold().removesuffix(".0")):
        for label in classes:
            if same(label) == same(written):
                return label
    raise Mistake(f"{target!r} has no class {written!r}. {suggest(written, classes)}")
