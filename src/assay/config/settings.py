"""The top-level settings, checked against the data."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from assay import scores
from assay.data.dataset import Dataset, as_text
from assay.engine import target as targets
from assay.engine.options import find_column
from assay.engine.state import State, Task
from assay.errors import Mistake, collecting, suggest

_FROM_DATA: Any = "auto"


def top_level(
    *,
    description: str | None = None,
    notes: str | None = None,
    target: str | int | None = _FROM_DATA,
    id: str | int | None = _FROM_DATA,
    weights: str | int | None = None,
    task: Task | None = None,
    positive: str | int | float | bool | None = None,
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0,
    rank_by: str | None = None,
    figures: dict[str, Any] | None = None,
) -> None:
    """The top-level keys besides `data` and `steps`.

    Args:
        description: The question that the experiment asks; the report's title.
        notes: Markdown for the top of the report.
        target: The column to predict, or to score clusters by. Named data sets bring their own.
            A step may make it.
        id: A column that names each row, and is never a feature.
        weights: A column with each row's weight in fits and scores. It is never a feature.
        task: Follows from the models, or else from the target's kind.
        positive: Of two classes, the one to detect: by default 1, true or yes, or else the rarer.
        seed: Goes into every `random_state` that is not set.
        rank_by: The score that picks a sweep's winner, as `step.metric`.
        figures: The format, size, resolution and titles of the figures.
    """


def check_rank_by(rank_by: str, steps: list[str] | None = None) -> None:
    step, _, score = rank_by.rpartition(".")
    if not scores.direction(score):
        hint = suggest(score, sorted(scores.METRICS))
        raise Mistake(f"{score!r} is not a score that runs can be ranked by. {hint}")
    if step and steps is not None and step.partition(".")[0] not in steps:
        raise Mistake(f"There is no step {step!r} to rank by. {suggest(step, steps)}")


def check_weights(state: State) -> None:
    """Raise unless each row with a target has a weight, and each side of the split has some."""
    table = state.with_dropped(state.table)
    name = str(state.weights)
    if name not in table or name == state.target:
        others = table.columns.difference([state.target])
        raise Mistake(f"`weights` needs a column besides the target. {suggest(name, others)}")
    known = table.dropna(subset=state.target or [])[name]
    weights = pd.to_numeric(known, errors="coerce")
    if len(bad := known[~weights.between(0, np.inf, "left")]):
        raise Mistake(
            f"A weight is a number, 0 or more, but row {bad.index[0] + 1} of {name!r} has "
            f"{as_text(bad.iloc[0]) or 'a missing value'}. Correct such rows, or `filter` them."
        )
    if not weights.groupby(weights.index.isin(state.train.index)).any().all():
        raise Mistake(f"All weights in {name!r} are 0, in the training set or in the test set.")


def resolve(
    tree: dict[str, Any],
    data: Dataset,
    model_tasks: Iterable[str],
    mistakes: list[Mistake],
    *,
    edited: bool,
) -> dict[str, Any]:
    """`target`, `id`, `task`, `positive` and `seed` as the data bears them out.

    Where steps edit the table (`edited`), one of them may yet make the target. So a target that
    does not suit the data as it was read is `awaited`, and is no mistake so far.
    """
    settings = {"target": None, "id": None, "task": None, "positive": None, "seed": tree["seed"]}
    target, id = (_written(tree, data, key) for key in ("target", "id"))
    with collecting(mistakes, "id"):
        settings["id"] = None if id is None else find_column(id, State(data, data.table))
    if (weights := tree.get("weights")) is not None:
        settings["weights"] = str(weights)  # a step may make it, so `check_weights` comes later
    if target is None:
        return settings
    task = tree.get("task") or next(iter(model_tasks), None)
    written = {"target": target, "task": task, "positive": tree.get("positive")}
    state = State(data, data.table, id=settings["id"])
    trouble: list[Mistake] = []
    found = targets.resolve(state, written, trouble)
    if trouble and edited:
        so_far = targets.resolve(state, written | {"task": None, "positive": None}, [])
        return settings | {"target": str(target), "awaited": written} | so_far
    mistakes += trouble
    return settings | found


def _written(tree: dict[str, Any], data: Dataset, key: str) -> Any:
    """The column that `target` or `id` names; by default, the data set's own."""
    name = tree.get(key, _FROM_DATA)
    return getattr(data, key) if name == _FROM_DATA and name not in data.table else name
