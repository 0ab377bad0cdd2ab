"""Each row's main reasons: Shapley values. Those that are not known exactly are sampled.

A path turns a typical row into the user's, one column at a time, and credits each change in the
prediction to its column. That asks only for predictions, so it suits any pipeline, and it sums
exactly. shap does the same, but brings a compiler with it and takes only arrays of numbers.
"""

from functools import partial

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import kind_of
from assay.engine import parallel
from assay.engine.edits import as_text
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
    model: Model, features: pd.DataFrame, said: pd.Series, expected: Expected
) -> pd.DataFrame:
    """`explained` names the scale; `average` and the effects add up to the row's value on it."""
    if not expected.averages:
        raise Mistake("This model was saved without what --why needs. Run its experiment again.")
    # Of two classes the positive one is explained, and otherwise the one that was predicted.
    labels = np.asarray(said if model.positive is None else [model.positive] * len(said))
    scales, average, effects = (
        exact_reasons.of_linear(model, features, labels, expected)
        or exact_reasons.of_lightgbm(model, features, labels)
        or _sampled(model, features, labels, expected)
    )
    table = pd.DataFrame({"explained": scales, "average": average}, features.index)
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
        return f"{name} is a gap"
    return f"{name} = {cell(value, 6) if isinstance(value, float) else shorten(as_text(value), 60)}"


def _sampled(model: Model, features: pd.DataFrame, labels: Array, expected: Expected) -> Effects:
    typical, width = expected.typical_rows(), features.shape[1]
    each_row = len(typical) * width**2
    if width > MOST_COLUMNS:
        raise Mistake(f"--why takes up to {MOST_COLUMNS:,} columns, and the model has {width:,}.")
    if each_row * len(features) > MOST_CELLS:
        most = count(MOST_CELLS // each_row, "row")
        raise Mistake(f"With this model, --why takes up to {most}. Give it those that matter.")
    scales = _scales(model, labels, list(expected.averages))
    size = max(1, replay.VALUES_AT_A_TIME // each_row)
    batches = [
        (features[at : at + size], scales[at : at + size]) for at in range(0, len(labels), size)
    ]
    walk = partial(_along_paths, model, typical, replay.measured(model, typical))
    parts = parallel.each(walk, batches, "reasons", alone=runs_alone(model.estimator))
    effects, values = (np.concatenate(part) for part in zip(*parts, strict=True))
    average = np.array([expected.averages.get(scale, 0) for scale in scales])
    # The typical rows' average is not quite the training rows', so each effect takes its share.
    sizes = np.abs(effects)
    sizes[~sizes.any(axis=1)] = 1
    rest = values - average - effects.sum(axis=1)
    return Effects(scales, average, effects + sizes * (rest / sizes.sum(axis=1))[:, None])


def _scales(model: Model, labels: Array, measures: list[str]) -> Array:
    if model.task in ("regression", "outliers"):
        return np.repeat(measures[0], len(labels))
    return np.array([f"{measures[0].partition('_')[0]}_{label}" for label in labels])


def _along_paths(
    model: Model, typical: pd.DataFrame, starts: pd.DataFrame, batch: tuple[pd.DataFrame, Array]
) -> tuple[Array, Array]:
    rows, scales = batch
    paths, width = typical.shape
    # Each order is also walked backwards, which cancels most of its luck.
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(width), (paths, 1)), axis=1)
    orders[1::2] = orders[: paths - 1 : 2, ::-1]
    turns = np.argsort(orders, axis=1)
    pools = {name: _pooled(column, typical[name]) for name, column in rows.items()}
    codes = np.column_stack([pd.factorize(pool)[0] for pool in pools.values()])
    differs = codes[: len(rows), None] != codes[None, len(rows) :]
    changes = np.take_along_axis(differs, orders[None], axis=2)
    # From its last change on, a path is at the row itself.
    arrived = np.cumsum(changes, axis=2) == changes.sum(axis=2, keepdims=True)
    row, path, turn = np.nonzero(changes & ~arrived)
    own = np.arange(len(rows))
    mixed = {
        name: pool.array.take(
            np.append(own, np.where(turns[path, at] <= turn, row, len(rows) + path))
        )
        for at, (name, pool) in enumerate(pools.items())
    }
    names, scale = np.unique(scales, return_inverse=True)
    measured = replay.measured(model, pd.DataFrame(mixed)).reindex(columns=names, fill_value=0)
    found = measured.to_numpy(float)[np.arange(len(measured)), scale[np.append(own, row)]]
    values = np.full((len(rows), paths, width + 1), np.nan)
    values[:, :, 0] = starts.reindex(columns=names, fill_value=0).to_numpy().T[scale]
    values[:, :, 1:] = np.where(arrived, found[own, None, None], np.nan)
    values[row, path, turn + 1] = found[len(rows) :]
    filled = pd.DataFrame(values.reshape(-1, width + 1)).ffill(axis=1).to_numpy()
    steps = np.diff(filled.reshape(values.shape), axis=2)
    return np.take_along_axis(steps, turns[None], axis=2).mean(axis=1), found[own]


def _pooled(column: pd.Series, typical: pd.Series) -> pd.Series:
    if kind_of(column) != "category":
        return pd.concat([column, typical], ignore_index=True)
    return pd.concat([column.astype("str"), typical.astype("str")]).astype("category")
