"""What a run stored to test its scores with: predictions, fold scores and cluster labels."""

from functools import lru_cache
from typing import Any

import numpy as np

from assay import spreadsheets
from assay.arrays import Array
from assay.results.groups import Group, footing
from assay.results.run import Run
from assay.stats import model_comparison

BLOCKS = 20


def difference(first: Group, second: Group, metric: str) -> model_comparison.Difference | None:
    """The first group's score less the second's, or None if they stored nothing to test it."""
    step, _, score = metric.partition(".")
    each = [_between(one, other, step, score) for one, other in _pairs(first, second, metric)]
    return None if None in each else model_comparison.over_seeds([one for one in each if one])


def agreement(first: Run, second: Run, step: str) -> float | None:
    """Of two clusterings, if they are of the same rows."""
    same = [
        (run.record["fingerprints"]["data"], run.section(step)["basis"].get("rows"))
        for run in (first, second)
    ]
    if same[0] != same[1]:
        return None
    labels = (_table(run, step, "assignments")["cluster"].astype(int) for run in (first, second))
    return model_comparison.agreement(*labels)


def _pairs(first: Group, second: Group, metric: str) -> list[tuple[Run, Run]]:
    """Replicates scored on the same rows. Where one side has fewer, they are used again."""
    sides: dict[str, tuple[list[Run], list[Run]]] = {}
    for side, group in enumerate((first, second)):
        for run in group.replicates:
            sides.setdefault(repr(footing(run, metric)), ([], []))[side].append(run)
    return [
        (ones[index % len(ones)], others[index % len(others)])
        for ones, others in sides.values()
        for index in range(max(len(ones), len(others)) if ones and others else 0)
    ]


def _between(first: Run, second: Run, step: str, score: str) -> model_comparison.Difference | None:
    if all(run.has_table(step, "folds") for run in (first, second)):
        one, other = _table(first, step, "folds"), _table(second, step, "folds")
        if score not in one or score not in other:
            return None
        defined = (one[score] != "") & (other[score] != "")
        columns = one[score], other[score], one["train_rows"], one["test_rows"]
        ours, theirs, train, test = (column[defined].astype(float) for column in columns)
        return model_comparison.on_folds(ours, theirs, train, test, counts_rows=score == "accuracy")
    if all(run.has_table(step, "predictions") for run in (first, second)):
        ones, others = _contributions(first, step, score), _contributions(second, step, score)
        if ones is not None and others is not None and len(ones) == len(others):
            return model_comparison.on_rows(ones, others)
    return None


@lru_cache(maxsize=16)
def _contributions(run: Run, step: str, score: str) -> Array | None:
    """Independent values whose mean is the score."""
    table = _table(run, step, "predictions")
    if "true" not in table:
        return None
    rows, blocks = len(table["true"]), None
    if "group" in table:
        blocks = np.unique(table["group"], return_inverse=True)[1]
    elif any(address.endswith(".time") and value for address, value in run.settings.items()):
        blocks = np.arange(rows) * min(BLOCKS, rows) // rows  # neighbours in time err together
    if (by_row := _by_row(table, score)) is not None:
        return by_row if blocks is None else model_comparison.by_block(by_row, blocks)
    blocks = (np.arange(rows) if blocks is None else blocks) % BLOCKS
    return _jackknifed(table, score, run.section(step)["facts"].get("positive"), blocks)


def _by_row(table: dict[str, Array], score: str) -> Array | None:
    if score == "accuracy":
        return (table["true"] == table["predicted"]).astype(float)
    if score not in ("r2", "mae", "mse", "rmse"):
        return None
    true = table["true"].astype(float)
    errors = np.abs(true - table["predicted"].astype(float))
    rmse = np.sqrt(np.mean(errors**2))
    return {
        "mae": errors,
        "mse": errors**2,
        "rmse": (errors**2 / (rmse or 1) + rmse) / 2,  # to first order
        "r2": 1 - errors**2 / (true.var() or np.nan),
    }[score]


def _jackknifed(table: dict[str, Array], score: str, positive: Any, blocks: Array) -> Array | None:
    import pandas as pd

    from assay.engine.model import Outputs
    from assay.validation.metrics import Scorer

    named = {k.removeprefix("probability_"): v for k, v in table.items() if k.startswith("prob")}
    chances = pd.DataFrame(named).astype(float) if named else None
    outputs = Outputs(table["predicted"], chances, chances)
    classes = np.union1d(table["true"], table["predicted"])
    scorer = Scorer(classes, str(positive) if str(positive) in classes else None)
    if score not in scorer.names:
        return None
    values = model_comparison.jackknife(
        lambda masks: scorer.weighted(table["true"], outputs, masks)[score], blocks
    )
    return None if np.isnan(values).all() else values


@lru_cache(maxsize=16)
def _table(run: Run, step: str, name: str) -> dict[str, Array]:
    header, *rows = spreadsheets.read_rows(run.file(step, f"{name}.csv"))
    return dict(zip(header, map(np.array, zip(*rows, strict=True)), strict=True))
