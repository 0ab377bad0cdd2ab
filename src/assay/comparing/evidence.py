"""Significance tests between runs, from their saved predictions, fold scores and cluster labels."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, islice
from typing import Any

import numpy as np

from assay import scores, spreadsheets
from assay.arrays import Array
from assay.comparing.groups import Group
from assay.comparing.ranking import Score, all_rows
from assay.errors import Mistake
from assay.runs.run import Run
from assay.stats import model_comparison
from assay.stats.model_comparison import Difference

JACKKNIFE_WEIGHTS = 90_000  # rows × blocks
FEWEST_BLOCKS = 30
_OF_PROBABILITIES = re.compile("roc_auc|log_loss|brier|average_precision|top_k")
Columns = dict[str, Array]  # a table's cells as text, by column


@lru_cache(maxsize=16)
def read_columns(run: Run, step: str, name: str) -> Columns:
    """One of a run's tables, if it is as whole as run.json says."""
    try:
        header, *rows = spreadsheets.read_rows(run.file(step, f"{name}.csv"))
        if len(rows) != run.about_table(step, name)["rows"]:
            raise ValueError("rows are missing")
        return dict(zip(header, map(np.array, zip(*rows, strict=True)), strict=True))
    except (OSError, ValueError) as error:
        raise Mistake(f"{step}/{name}.csv of {run.folder.name} is damaged") from error


def as_numbers(cells: Array) -> Array:
    return np.where(cells == "", "nan", cells).astype(float)


def cluster_labels(first: Run, second: Run, step: str) -> list[Array]:
    """The labels of two clusterings, if they are of the same rows; otherwise none."""
    runs = first, second
    rows = {(run.record["fingerprints"]["data"], all_rows(run.section(step))) for run in runs}
    if len(rows) > 1:
        return []
    return [read_columns(run, step, "assignments")["cluster"].astype(int) for run in runs]


def difference(first: Group, second: Group, metric: str) -> Difference | None:
    """The first group's score less the second's, or None if they stored nothing to test it."""
    step, _, score = metric.partition(".")
    each: list[Any] = [_of_runs(*pair, step, score) for pair in _pairs(first, second, metric)]
    return None if None in each else model_comparison.over_seeds(each)


def _pairs(first: Group, second: Group, metric: str) -> list[tuple[Run, Run]]:
    """Replicates scored on the same rows. Where one side has fewer, they are used again."""

    def conditions(run: Run) -> str:
        return repr(Score.of(run, metric).conditions)

    ones, others = (sorted(group.replicates, key=conditions) for group in (first, second))
    pairs = islice(zip(cycle(ones), cycle(others)), max(len(ones), len(others)))
    return [(one, other) for one, other in pairs if conditions(one) == conditions(other)]


def _of_runs(first: Run, second: Run, step: str, score: str) -> Difference | None:
    def tables(name: str) -> list[Columns]:
        both_have_it = first.about_table(step, name) and second.about_table(step, name)
        return [read_columns(run, step, name) for run in (first, second) if both_have_it]

    folds = tables("folds")
    predictions = tables("predictions") or tables("out_of_fold")
    splits = (section["name"] for section in first.sections if section["step"] == "split")
    is_in_time = any(first.settings.get(f"{split}.time") for split in splits)
    if is_in_time and (folds or predictions) and not any("time" in one for one in predictions):
        raise Mistake("an earlier assay did not save each row's time, so run them again")
    if folds and all(score in table for table in folds):
        return on_folds(folds, predictions, score)
    if predictions and all("true" in table for table in predictions):
        facts = first.section(step)["facts"]
        return on_predictions(predictions, score, facts.get("positive"), facts.get("costs"))
    return None


def on_folds(folds: list[Columns], predictions: list[Columns], score: str) -> Difference:
    """From two tables of fold scores and, for folds in time, two of out-of-fold predictions."""
    columns = [table[score] for table in folds] + [folds[0]["train_rows"], folds[0]["test_rows"]]
    numbers = np.array(list(map(as_numbers, columns)))
    first, second, train_rows, test_rows = numbers[:, ~np.isnan(numbers).any(axis=0)]
    found = model_comparison.on_folds(first, second, train_rows, test_rows, score)
    return _over_time(found, predictions, score) if predictions else found


def on_predictions(
    tables: list[Columns], score: str, positive: Any, costs: Any = None
) -> Difference | None:
    """From two tables of predictions for the same rows."""
    either = tables[1] | tables[0]
    in_time = "time" in either
    blocks = None
    if in_time:
        blocks = model_comparison.stretches(_sortable(either["time"]))
    elif "group" in either:
        blocks = np.unique(either["group"], return_inverse=True)[1]
    found: Difference | None
    if score in ("accuracy", "r2", "mae", "mse", "rmse") and "sample_weight" not in either:
        ours, theirs = (np.abs(_errors(t, score)) ** (1 if score == "mae" else 2) for t in tables)
        found = model_comparison.on_rows(ours, theirs, blocks, in_time=in_time)
        # From a difference of mean losses to one of scores.
        scale = -1 if score == "accuracy" else 1
        if score == "r2":
            scale = -either["true"].astype(float).var() or 1
        elif score == "rmse":  # a difference of roots is that of their squares over their sum
            scale = np.sqrt(ours.mean()) + np.sqrt(theirs.mean()) or 1
        found = replace(found, mean=found.mean / scale, variance=found.variance / scale**2)
    else:
        blocks = np.arange(len(either["true"])) if blocks is None else blocks
        found = _by_jackknife(tables, score, positive, costs, blocks, in_time)
    return _over_time(found, tables, score) if found and in_time else found


def _over_time(found: Difference, tables: list[Columns], score: str) -> Difference:
    """Limit a test to the independent observations that the predicted period holds."""
    first, second = (_errors(table, score) for table in tables)
    times = _sortable((tables[1] | tables[0])["time"])
    return model_comparison.allowing_for_autocorrelation(
        found, first, second, times, are_numbers=_is_for_regression(score)
    )


def _errors(table: Columns, score: str) -> Array:
    """Each row's residual, or how far its predicted class or probability is from the truth."""
    y_true = table["true"]
    y_pred = table["predicted"]
    if _is_for_regression(score):
        return y_true.astype(float) - y_pred.astype(float)
    errors = 1.0 * (y_true != y_pred)
    if _OF_PROBABILITIES.search(score):  # the two models may predict the same classes
        for name, probabilities in _probabilities(table).items():
            errors = np.where(y_true == name, 1 - probabilities, errors)
    return errors


def _by_jackknife(
    tables: list[Columns], score: str, positive: Any, costs: Any, blocks: Array, in_time: bool
) -> Difference | None:
    """For a score that is no mean over rows. `blocks` numbers from 0 the rows that err together."""
    if not blocks.any():
        return Difference(0, np.nan, 0)
    is_quick = score in scores.of_task("classes", "two classes")
    most = max(FEWEST_BLOCKS, JACKKNIFE_WEIGHTS // len(blocks) if is_quick else 0)
    if blocks.max() >= most:
        # At random, since the order of the file may follow the classes, or anything else.
        blocks = np.random.default_rng(0).permutation(blocks.max() + 1)[blocks] % most
    weights = model_comparison.jackknife_weights(blocks)
    first, second = (_weighted_scores(table, score, positive, costs, weights) for table in tables)
    if np.isnan(first - second).any():
        return None
    found = model_comparison.on_jackknife(first - second, in_time=in_time)
    if _is_for_regression(score) or _OF_PROBABILITIES.search(score) or "sample_weight" in tables[0]:
        return found
    # With a rare class the jackknife is too sure, so McNemar's test must agree.
    y_true = tables[0]["true"]
    ours, theirs = (y_true == table["predicted"] for table in tables)
    parts = [slice(None), *(y_true == name for name in np.unique(y_true))]
    least_p = min(model_comparison.mcnemar(ours[rows], theirs[rows]) for rows in parts)
    return replace(found, known_p=max(found.p_value, least_p))


def _weighted_scores(
    table: Columns, score: str, positive: Any, costs: Any, weights: Array
) -> Array:
    """The score under each row of `weights`, which has the shape (weightings, rows)."""
    import pandas as pd

    from assay.models.model import Outputs
    from assay.models.validation.metrics import Scorer

    y_true = table["true"]
    y_pred = table["predicted"]
    extra = (score,) if score in scores.ON_REQUEST else ()
    if is_weighted := "sample_weight" in table:
        weights = weights * as_numbers(table["sample_weight"])
    if _is_for_regression(score):
        outputs = Outputs(y_pred.astype(float))
        return Scorer(extra=extra, is_weighted=is_weighted).weighted(
            y_true.astype(float), outputs, weights
        )[score]
    by_class = _probabilities(table)
    probabilities = pd.DataFrame(by_class) if by_class else None
    classes = np.union1d(y_true, y_pred)
    scorer = Scorer(
        classes, str(positive) if str(positive) in classes else None, extra, is_weighted, costs
    )
    found = scorer.weighted(y_true, Outputs(y_pred, probabilities, probabilities), weights)
    return found.get(score, np.full(len(weights), np.nan))


def _probabilities(table: Columns) -> dict[str, Array]:
    """By class."""
    names = [name for name in table if name.startswith("probability_")]
    return {name.removeprefix("probability_"): table[name].astype(float) for name in names}


def _is_for_regression(score: str) -> bool:
    return scores.METRICS[score].task == "numbers"


def _sortable(times: Array) -> Array:
    try:
        return times.astype(float)
    except ValueError:  # dates are saved with the year first
        return times
