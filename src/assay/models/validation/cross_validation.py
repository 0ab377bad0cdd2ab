"""Trying unfitted models on folds of the training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.engine import parallel
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models import threads
from assay.models.fitting import fitted_copy, fitted_stages
from assay.models.groups import Fold, Groups
from assay.models.inner_splits import take
from assay.models.model import Model, Outputs
from assay.models.traits import runs_alone
from assay.models.validation.metrics import TRAINING_ROWS_SCORED, Scorer
from assay.scores import METRICS
from assay.stats.sampling import sample_of

MOST_VALUES_PREPARED = 25_000_000  # held at a time, over all folds
BYTES_FOR_A_VALUE = 80  # in a fold, with the copies that its recipe and its estimator make


@dataclass(frozen=True)
class CVResults:
    """What one model predicted in each fold."""

    scorer: Scorer
    y: Array  # of all the rows that the folds divide
    folds: Sequence[Fold]
    outputs: Sequence[Outputs]
    train_scores: pd.DataFrame = field(default_factory=pd.DataFrame)  # by fold, if asked for

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per fold and a column per score."""
        pairs = zip(self.folds, self.outputs, strict=True)
        frame = pd.DataFrame([self.scorer(self.y[fold.test], one) for fold, one in pairs])
        if self.row_by_row:
            frame[[name for name in frame if not METRICS[name].row_mean]] = np.nan
        return frame

    @cached_property
    def means(self) -> dict[str, float]:
        """Over the folds; but one row has no R² or F1, so such folds are scored together."""
        return self.scorer(*self.pooled) if self.row_by_row else self.scores.mean().to_dict()

    def require(self, score: str) -> None:
        if np.isnan(self.means[score]):
            message = f"This model has no {score} on these folds. Choose another."
            raise Mistake(message, at=("score",))

    @property
    def metrics(self) -> dict[str, float]:
        return self.means | self.scores.std().add_suffix("_std").to_dict()

    @property
    def table(self) -> pd.DataFrame:
        sizes = [(n, len(fold.train), len(fold.test)) for n, fold in enumerate(self.folds, 1)]
        return pd.DataFrame(sizes, columns=["fold", "train_rows", "test_rows"]).join(self.scores)

    @property
    def pooled(self) -> tuple[Array, Outputs]:
        """The targets and the predictions of every fold's test rows, one fold after another."""
        tested = np.concatenate([fold.test for fold in self.folds])
        return self.y[tested], Outputs.joined(self.outputs)

    @property
    def baseline(self) -> "CVResults":
        """The same for a model that ignores the features."""
        # Of equal classes, the one whose row was left out is the rarest, and never guessed.
        from_all = self.row_by_row and self.scorer.classes is not None
        guesses = [
            self.scorer.dummy(self.y if from_all else self.y[train], len(test))
            for train, test in self.folds
        ]
        return CVResults(self.scorer, self.y, self.folds, guesses)

    @cached_property
    def row_by_row(self) -> bool:
        """Whether each fold tests one row, or rows with one target, such as a row's copies."""
        return all((self.y[fold.test] == self.y[fold.test[0]]).all() for fold in self.folds)


def cv_results(
    state: State, model: Model, folds: Sequence[Fold], *, on_train: bool = False
) -> CVResults:
    """Fit the model, recipe and all, in each fold. `on_train` also scores what it learned from."""
    (outcome,) = cv_results_of_each(state, [model], folds, on_train=on_train)
    if isinstance(outcome, Mistake):
        raise outcome
    return outcome


def cv_results_of_each(
    state: State, models: Sequence[Model], folds: Sequence[Fold], *, on_train: bool = False
) -> list[CVResults | Mistake]:
    """Each model's results, or why it failed. Models with one recipe share its fit in a fold."""
    rows, scorer = state.labelled, Scorer.of(state)
    y, groups = state.y_train, Groups.of(state, rows)
    alike: dict[str, list[int]] = {}
    for index, model in enumerate(models):
        preparation = (model.pipeline.steps[:-1], model.columns, model.flatten)
        alike.setdefault(joblib.hash(preparation), []).append(index)
    found: dict[int, CVResults | Mistake] = {}
    for indices in alike.values():
        first = models[indices[0]]
        inputs = first.inputs(state, rows)
        job = _Job(first.pipeline.steps[:-1], inputs, y, groups, scorer if on_train else None)
        by_model = _run(job, [models[index].estimator for index in indices], folds)
        for index, fits in zip(indices, by_model, strict=True):
            found[index] = _gathered(scorer, y, folds, fits)
    return [found[index] for index in range(len(models))]


class _Job(NamedTuple):
    preprocessing: list[tuple[str, Any]]
    inputs: Any
    y: Array
    groups: Groups
    train_scorer: Scorer | None  # where the rows that were learned from are scored too


class _Prepared(NamedTuple):
    train: Any
    y: Array
    groups: Groups
    test: Any


_Fit = tuple[Outputs, dict[str, float]] | Mistake


def _run(job: _Job, estimators: list[Any], folds: Sequence[Fold]) -> list[list[_Fit]]:
    """For each estimator, its fit in each fold."""
    alone = any(map(runs_alone, estimators))
    memory = BYTES_FOR_A_VALUE * job.inputs.size
    each = partial(parallel.each, label="fitting folds", alone=alone, memory=memory)
    threaded = [threads.gains_from_threads(one, len(folds[0].train)) for one in estimators]
    if len(estimators) == 1:
        tasks = [(job, fold, estimators[0]) for fold in folds]
        return [each(_prepare_and_fit, tasks, threaded=threaded[0])]
    fits: list[list[_Fit]] = [[] for _ in estimators]
    # Ensembles go first, so that no core is left with one of them at the end.
    order = sorted(
        range(len(fits)), key=lambda index: not hasattr(estimators[index], "n_estimators")
    )
    for ready in _prepared_in_batches(job, folds):
        # Among quick fits, those that could use many cores would each be left with one.
        for kind in True, False:
            some = [index for index in order if threaded[index] == kind]
            batch = [(rows, estimators[at], job.train_scorer) for at in some for rows in ready]
            done = iter(each(_fit, batch, threaded=kind))
            for index in some:
                fits[index] += islice(done, len(ready))
    return fits


def _prepared_in_batches(job: _Job, folds: Sequence[Fold]) -> Iterator[list[_Prepared | Mistake]]:
    ready = [_prepare(job, folds[0])]
    values = ready[0].train.size if isinstance(ready[0], _Prepared) else 0
    size = max(1, MOST_VALUES_PREPARED // max(values, 1))
    for start in range(0, len(folds), size):
        rest = folds[start + len(ready) : start + size]
        yield ready + parallel.each(partial(_prepare, job), rest, "preparing folds")
        ready = []


def _prepare_and_fit(task: tuple[_Job, Fold, Any]) -> _Fit:
    job, fold, estimator = task
    return _fit((_prepare(job, fold), estimator, job.train_scorer))


def _prepare(job: _Job, fold: Fold) -> _Prepared | Mistake:
    train, test = (take(job.inputs, positions) for positions in fold)
    y, groups = job.y[fold.train], job.groups.take(fold.train)
    try:
        with blaming("The steps before the model could not be fitted in a fold"):
            stages, train = fitted_stages(job.preprocessing, train, y, groups)
            for _, transformer in stages:
                test = transformer.transform(test)
    except Mistake as mistake:
        return mistake
    return _Prepared(train, y, groups, test)


def _fit(task: tuple[_Prepared | Mistake, Any, Scorer | None]) -> _Fit:
    rows, estimator, scorer = task
    if isinstance(rows, Mistake):
        return rows
    try:
        fitted = fitted_copy(estimator, rows.train, rows.y, rows.groups)
        on_train = {}
        if scorer:
            some = sample_of(len(rows.y), TRAINING_ROWS_SCORED, 0)
            on_train = scorer(rows.y[some], Outputs.of(fitted, take(rows.train, some)))
        return Outputs.of(fitted, rows.test), on_train
    except Exception as error:  # reported by the caller, beside the models that worked
        cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        return Mistake(f"{type(estimator).__name__} could not be fitted: {cause}")


def _gathered(
    scorer: Scorer, y: Array, folds: Sequence[Fold], fits: list[_Fit]
) -> CVResults | Mistake:
    if failures := [fit for fit in fits if isinstance(fit, Mistake)]:
        return failures[0]
    outputs, on_train = zip(*(fit for fit in fits if isinstance(fit, tuple)), strict=True)
    return CVResults(scorer, y, folds, outputs, pd.DataFrame(on_train))
