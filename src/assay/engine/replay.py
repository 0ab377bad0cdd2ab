"""New rows, edited as the experiment edited its own, and what a model says of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import Dataset, as_categories, column_named, columns_of
from assay.engine import parallel, registry
from assay.engine.model import Model, Outputs
from assay.engine.options import Scope
from assay.engine.state import State
from assay.engine.traits import runs_alone
from assay.errors import Mistake, closest
from assay.signatures import validate
from assay.text import count, listing, quoted

Edits = Sequence[tuple[str, Mapping[str, Any]]]
VALUES_AT_A_TIME = 2_000_000


def features(data: Dataset, edits: Edits, wanted: Sequence[str], **settings: Any) -> pd.DataFrame:
    """The wanted columns. An edit that cannot be made only matters if one of them depends on it."""
    state, trouble = State(data, data.table, **settings), []
    for name, options in _one_by_one(edits):
        step = registry.get(name)
        if step.role != "columns":
            raise Mistake(f"The model asks for the step {name!r}, which does not edit columns.")
        if name in ("keep", "drop"):
            state = _without(state, options) if name == "drop" else state
            continue
        try:
            arguments = validate(step.function, options, name, Scope(state))
            state = step.function(state.replace(step=name), **arguments).state
        except Mistake as mistake:
            trouble.append(f"`{name}` could not be repeated: {mistake}")
            state = _without(
                state, options
            )  # what it should have changed must not pass for changed
    if absent := [name for name in wanted if name not in state.table]:
        spare = [name for name in data.table if name not in wanted]
        alike = [
            f"Is {near!r} meant as {one!r}?" for one in absent[:3] if (near := closest(one, spare))
        ]
        needs = f"The model needs {quoted(absent)}, which these rows do not give."
        raise Mistake(" ".join([needs, *(trouble or alike)]))
    return state.table[list(wanted)]


def _one_by_one(edits: Edits) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each formula of a `derive` by itself, since one that needs the target spoils no other."""
    for name, options in edits:
        if name == "derive":
            yield from ((name, {"columns": {key: one}}) for key, one in options["columns"].items())
        else:
            yield name, options


def _without(state: State, options: Mapping[str, Any]) -> State:
    """Less the columns that an edit's options name, where they are there."""
    written, found = options.get("columns", options.get("column", [])), []
    for name in written if isinstance(written, list | dict) else [written]:
        with suppress(Mistake):
            found.append(column_named(name, state.table.columns))
    return state.replace(table=state.table.drop(columns=found))


def known_categories(state: State, columns: Sequence[str]) -> dict[str, list[str]]:
    rows = state.train if state.target is None else state.labelled
    return _categories(rows[list(columns)])


def _categories(rows: pd.DataFrame) -> dict[str, list[str]]:
    return {
        name: sorted(map(str, rows[name].dropna().unique()))
        for name in columns_of(rows, "category")
    }


def may_use(name: str, edits: Edits, wanted: Sequence[str]) -> bool:
    """Whether a column of the file can matter to the wanted ones."""
    edited = repr([options for step, options in edits if step not in ("drop", "keep")])
    return name in wanted or name.casefold() in edited.casefold()


def spellings(state: State, wanted: Sequence[str]) -> dict[str, list[str]]:
    """The categories as they were read, before any edit."""
    read = state.data.table
    used = [name for name in columns_of(read, "category") if may_use(name, state.edits, wanted)]
    return _categories(read.loc[read.index.isin(state.train.index), used])


def spelled_as_known(rows: pd.DataFrame, known: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """With each new word that differs from just one known category by case, as that category."""
    rows = rows.copy(deep=False)
    for name in known.keys() & set(columns_of(rows, "category")):
        folded = Counter(one.casefold() for one in known[name])
        only = {one.casefold(): one for one in known[name] if folded[one.casefold()] == 1}
        spelling = {one: only.get(one.casefold(), one) for one in rows[name].cat.categories}
        if any(one != other for one, other in spelling.items()):
            rows[name] = as_categories(rows[name].map(spelling))
    return rows


def new_categories(rows: pd.DataFrame, known: Mapping[str, Sequence[str]]) -> list[str]:
    cautions = []
    for name, categories in known.items():
        values = rows[name].dropna().astype(str)
        if len(new := values[~values.isin(categories)]):
            cautions.append(
                f"{name!r} has a category that the model never saw, {quoted(new.unique())}, in "
                f"{count(len(new), 'row')}. It counts as none of the known ones."
            )
    return cautions


def predicted(model: Model, inputs: Any) -> pd.DataFrame:
    """`prediction`, and for a classifier each `probability_<class>`."""
    if not hasattr(model.estimator, "predict"):
        raise Mistake(f"{model.name} only labels the rows it was fitted on, not new ones.")
    size = max(1, VALUES_AT_A_TIME * len(inputs) // max(np.size(inputs), 1))
    batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
    try:
        alone = runs_alone(model.estimator)
        outputs = Outputs.joined(parallel.each(model.outputs, batches, "predicting", alone=alone))
    except ValueError as error:
        raise Mistake(_why_not(model, inputs, error)) from error
    table = pd.DataFrame({"prediction": outputs.predicted})
    if outputs.probabilities is None:
        return table
    return table.join(outputs.probabilities.add_prefix("probability_"))


def _why_not(model: Model, inputs: Any, error: ValueError) -> str:
    if isinstance(inputs, pd.DataFrame) and "NaN" in str(error):
        gaps = inputs.isna()
        rows = np.flatnonzero(gaps.any(axis=1)) + 1
        if len(rows):
            return (
                f"{model.name} cannot take the gaps in {quoted(gaps.columns[gaps.any()])}, in "
                f"{'row' if len(rows) == 1 else 'rows'} {listing(rows)}. Fill them, or add "
                "`impute` to the experiment and run it again."
            )
    return f"{model.name} could not predict: {error}"
