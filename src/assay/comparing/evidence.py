"""What a run stored to test its scores with: predictions, fold scores and cluster labels."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from assay import scores
from assay.arrays import Array
from assay.comparing import damage
from assay.comparing.replicates import Group, all_rows, footing
from assay.errors import Mistake
from assay.runs.run import Run
from assay.stats import model_comparison
from assay.stats.model_comparison import Difference

JACKKNIFE_WEIGHTS = 90_000  # rows × blocks
FEWEST_BLOCKS = 30
MOST_CLUSTERS_MATCHED = 100  # far more than there are colours
Columns = dict[str, Array]


def difference(first: Group, second: Group, metric: str) -> Difference | None:
    """The first group's score less the second's, or None if they stored nothing to test it."""
    step, _, score = metric.partition(".")
    each = [_between(one, other, step, score) for one, other in _pairs(first, second, metric)]
    return None if None in each else model_comparison.over_seeds([one for one in each if one])


def agreement(first: Run, second: Run, step: str) -> float | None:
    """Of two clusterings, if they are of the same rows."""
    labels = _clusters(first, second, step)
    return None if labels is None else model_comparison.agreement(*labels)


def counterparts(first: Run, second: Run, step: str) -> dict[int, int] | None:
    """For each cluster of the second run, the first run's that shares most of its rows.

    No two get the same one, and those that are left over get numbers of their own.
    """
    from scipy.optimize import linear_sum_assignment

    if (labels := _clusters(first, second, step)) is None:
        return None
    ours, theirs = labels
    size, both = max(ours.max(), theirs.max()) + 1, (ours >= 0) & (theirs >= 0)
    if size > MOST_CLUSTERS_MATCHED:
        return None
    shared = np.zeros((size, size))
    np.add.at(shared, (theirs[both], ours[both]), 1)
    return dict(enumerate(linear_sum_assignment(-shared - np.eye(size) / 2)[1].tolist()))


def _clusters(first: Run, second: Run, step: str) -> tuple[Array, Array] | None:
    rows = {
        (run.record["fingerprints"]["data"], all_rows(run.section(step))) for run in (first, second)
    }
    if len(rows) > 1:
        return None
    ours, theirs = (_table(run, step, "assignments")["cluster"] for run in (first, second))
    return ours.astype(int), theirs.astype(int)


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


def _between(first: Run, second: Run, step: str, score: str) -> Difference | None:
    if all(run.has_table(step, "folds") for run in (first, second)):
        one, other = _table(first, step, "folds"), _table(second, step, "folds")
        if score not in one or score not in other:
            return None
        defined = (one[score] != "") & (other[score] != "")
        columns = one[score], other[score], one["train_rows"], one["test_rows"]
        ours, theirs, train, test = (column[defined].astype(float) for column in columns)
        return model_comparison.on_folds(ours, theirs, train, test, score)
    if not all(run.has_table(step, "predictions") for run in (first, second)):
        return None
    one, other = _table(first, step, "predictions"), _table(second, step, "predictions")
    if "true" not in one or "true" not in other:
        return None
    if "time" not in one | other and any(map(_hides_its_times, (first, second))):
        raise Mistake("an earlier assay did not save each row's time, so run them again")
    return on_predictions(one, other, score, first.section(step)["facts"].get("positive"))


def _hides_its_times(run: Run) -> bool:
    in_time = any(address.endswith(".time") and value for address, value in run.settings.items())
    return in_time and run.record["format"] == 1


def on_predictions(one: Columns, other: Columns, score: str, positive: Any) -> Difference | None:
    """From two tables of predictions for the same rows."""
    found = _on_rows_or_blocks(one, other, score, positive)
    if found is None or (times := (other | one).get("time")) is None:
        return found
    are_numbers = _is_of_numbers(score)
    # Where the score is not one of labels, the labels may be the same for both models.
    by_probability = not are_numbers and not _is_of_labels(one, score, positive)
    first, second = (_errors(table, are_numbers, by_probability) for table in (one, other))
    return model_comparison.allowing_for_autocorrelation(
        found, first, second, _sortable(times), are_numbers=are_numbers
    )


def _errors(table: Columns, are_numbers: bool, by_probability: bool) -> Array:
    """Each row's residual, or how far its predicted class or probability is from the truth."""
    if are_numbers:
        return table["true"].astype(float) - table["predicted"].astype(float)
    errors = 1.0 * (table["true"] != table["predicted"])
    for name in np.unique(table["true"]) if by_probability else []:
        if (probabilities := table.get(f"probability_{name}")) is not None:
            errors = np.where(table["true"] == name, 1 - probabilities.astype(float), errors)
    return errors


def _on_rows_or_blocks(
    one: Columns, other: Columns, score: str, positive: Any
) -> Difference | None:
    either = other | one
    blocks, in_time = None, "time" in either
    if in_time:
        blocks = model_comparison.stretches(_sortable(either["time"]))
    elif "group" in either:
        blocks = np.unique(either["group"], return_inverse=True)[1]
    sides = one["true"], one["predicted"], other["predicted"]
    if by_row := model_comparison.on_predictions(score, *sides, blocks, in_time=in_time):
        return by_row
    units = np.arange(len(one["true"])) if blocks is None else blocks
    if not units.any():
        return Difference(0, np.nan, 0)
    is_quick = score in scores.of_task("classes", "two classes")
    most = max(FEWEST_BLOCKS, JACKKNIFE_WEIGHTS // len(units) if is_quick else 0)
    if units.max() >= most:
        # At random, since the order of the file may follow the classes, or anything else.
        units = np.random.default_rng(0).permutation(units.max() + 1)[units] % most
    first, second = (_jackknifed(table, score, positive, units) for table in (one, other))
    if np.isnan(first - second).any():
        return None
    found = model_comparison.on_units(first - second, in_time=in_time)
    return replace(found, known_p=max(found.p_value, _least_p(one, other, score, positive)))


def _sortable(times: Array) -> Array:
    try:
        return times.astype(float)
    except ValueError:  # dates are saved with the year first
        return times


def _least_p(one: Columns, other: Columns, score: str, positive: Any) -> float:
    """With a rare class the jackknife is too sure, so a score of labels must pass McNemar's too."""
    if _is_of_numbers(score) or not _is_of_labels(one, score, positive):
        return 0
    ours, theirs = (table["true"] == table["predicted"] for table in (one, other))
    parts = [slice(None), *(one["true"] == name for name in np.unique(one["true"]))]
    return min(model_comparison.mcnemar(ours[rows], theirs[rows]) for rows in parts)


def _is_of_labels(table: Columns, score: str, positive: Any) -> bool:
    if score == "accuracy":  # known without loading scikit-learn
        return True
    labels = {name: table[name] for name in ("true", "predicted")}
    return not np.isnan(_scores(labels, score, positive, np.ones((1, len(table["true"]))))[0])


def _is_of_numbers(score: str) -> bool:
    return score in scores.METRICS and scores.METRICS[score].task == "numbers"


def _jackknifed(table: Columns, score: str, positive: Any, blocks: Array) -> Array:
    return model_comparison.jackknife(lambda masks: _scores(table, score, positive, masks), blocks)


def _scores(table: Columns, score: str, positive: Any, weights: Array) -> Array:
    import pandas as pd

    from assay.models.model import Outputs
    from assay.models.validation.metrics import Scorer

    extra = (score,) if score in scores.ON_REQUEST else ()
    if _is_of_numbers(score):
        true, predicted = (table[name].astype(float) for name in ("true", "predicted"))
        return Scorer(extra=extra).weighted(true, Outputs(predicted), weights)[score]
    prefix = "probability_"
    named = {k.removeprefix(prefix): v for k, v in table.items() if k.startswith(prefix)}
    chances = pd.DataFrame(named).astype(float) if named else None
    classes = np.union1d(table["true"], table["predicted"])
    scorer = Scorer(classes, str(positive) if str(positive) in classes else None, extra)
    found = scorer.weighted(table["true"], Outputs(table["predicted"], chances, chances), weights)
    return found.get(score, np.full(len(weights), np.nan))


@lru_cache(maxsize=16)
def _table(run: Run, step: str, name: str) -> Columns:
    return {key: np.array(cells) for key, cells in damage.columns(run, step, name).items()}
