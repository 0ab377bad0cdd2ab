"""Each row's main reasons: Shapley values. Those that are not known exactly are sampled.

A path turns a typical row into the user's, one column at a time, and credits each change in the
prediction to its column. That asks only for predictions, so it suits any pipeline, and it sums
exactly. shap does the same, but brings a compiler with it and takes only arrays of numbers.
"""

from functools import partial

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.containers import in_batches
from assay.data.dataset import as_text, columns_of
from assay.engine import parallel
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.saving import replay
from assay.models.saving.expected import Expected
from assay.models.traits import runs_alone
from assay.prediction import exact_reasons
from assay.prediction.exact_reasons import Effects
from assay.text import cell, count, shorten

SHOWN = 5
MOST_COLUMNS = 1000
MOST_CELLS = 5_000_000_000  # in all the rows along all the paths


def reasons(
    model: Model, features: pd.DataFrame, y_pred: pd.Series, expected: Expected
) -> pd.DataFrame:
    """`explained` names a model output; `average` and the effects add up to the row's value."""
    if not expected.averages:
        raise Mistake("This model was saved without what --why needs. Run its experiment again.")
    # Of two classes the positive one is explained, and otherwise the one that was predicted.
    labels = np.asarray(y_pred if model.positive is None else [model.positive] * len(y_pred))
    output_names, average, effects = (
        exact_reasons.of_linear(model, features, labels, expected)
        or exact_reasons.of_lightgbm(model, features, labels)
        or _sampled(model, features, labels, expected)
    )
    table = pd.DataFrame({"explained": output_names, "average": average}, features.index)
    ranked = np.argsort(-np.abs(effects), axis=1, kind="stable")
    effects = np.take_along_axis(effects, ranked, axis=1)
    cells = features.to_numpy(object)
    for rank in range(min(SHOWN, features.shape[1])):
        columns = ranked[:, rank]
        values = cells[np.arange(len(cells)), columns]
        table[f"reason_{rank + 1}"] = list(map(_reason, features.columns[columns], values))
        table[f"effect_{rank + 1}"] = effects[:, rank]
    return table.assign(other_effects=effects[:, SHOWN:].sum(axis=1))


def _reason(name: str, value: object) -> str:
    if pd.isna(value):
        return f"{name} is missing"
    return f"{name} = {cell(value, 6) if isinstance(value, float) else shorten(as_text(value), 60)}"


def _sampled(model: Model, features: pd.DataFrame, labels: Array, expected: Expected) -> Effects:
    typical = expected.typical_rows()
    width = features.shape[1]
    each_row = len(typical) * width**2
    if width > MOST_COLUMNS:
        raise Mistake(f"--why takes up to {MOST_COLUMNS:,} columns, and the model has {width:,}.")
    if each_row * len(features) > MOST_CELLS:
        most = count(MOST_CELLS // each_row, "row")
        raise Mistake(f"With this model, --why takes up to {most}. Give it those that matter.")
    first_output = next(iter(expected.averages))
    output_names = np.repeat(first_output, len(labels))
    if model.task not in ("regression", "outliers"):
        output_names = np.array([f"{first_output.partition('_')[0]}_{label}" for label in labels])
    rows = features.set_axis(output_names)
    size = max(1, replay.VALUES_AT_A_TIME // each_row)
    batches = in_batches(rows, size)
    walk = partial(_along_paths, model, typical)
    parts = parallel.each(walk, batches, "reasons", alone=runs_alone(model.pipeline))
    effects, values = (np.concatenate(part) for part in zip(*parts, strict=True))
    average = np.array([expected.averages.get(name, 0) for name in output_names])
    # The typical rows' average is not quite the training set's, so each effect takes its share.
    sizes = np.abs(effects)
    sizes[~sizes.any(axis=1)] = 1
    rest = values - average - effects.sum(axis=1)
    return Effects(output_names, average, effects + sizes * (rest / sizes.sum(axis=1))[:, None])


def _along_paths(model: Model, typical: pd.DataFrame, rows: pd.DataFrame) -> tuple[Array, Array]:
    """The mean effects (rows, columns) and the values (rows,), of the outputs in the index."""
    paths, width = typical.shape
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(width), (paths, 1)), axis=1)
    orders[1::2] = orders[: paths - 1 : 2, ::-1]  # walking backwards too cancels most of the luck
    turns = np.argsort(orders, axis=1)  # the step of each path at which each column changes
    row, path, step = np.indices((len(rows), paths, width + 1)).reshape(3, -1)
    pool = pd.concat([rows, typical]).astype(
        dict.fromkeys(columns_of(rows, "category"), "category")
    )
    mixed = {
        name: pool[name].array.take(np.where(turns[path, column] < step, row, len(rows) + path))
        for column, name in enumerate(rows)
    }
    measured = replay.measured(model, pd.DataFrame(mixed))
    output_of_row, names = pd.factorize(rows.index)
    values = measured.reindex(columns=names, fill_value=0).to_numpy(float)
    values = values[np.arange(len(row)), output_of_row[row]].reshape(len(rows), paths, -1)
    effects = np.take_along_axis(np.diff(values), turns[None], axis=2)
    return effects.mean(axis=1), values[:, 0, -1]
