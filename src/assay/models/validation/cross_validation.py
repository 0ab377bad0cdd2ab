"""Cross-validation of unfitted models on the training set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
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
BYTES_FOR_A_VALUE = 80  # in a fold, with the copies that the pipeline makes


@dataclass(frozen=True)
class CVResults:
    """What one model predicted for the validation rows of each fold."""

    scorer: Scorer
    y: Array  # of all the rows that the folds divide
    sample_weight: Array  # likewise
    folds: Sequence[Fold]
    outputs: Sequence[Outputs]
    train_scores: pd.DataFrame  # by fold, if asked for

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per fold and a column per score."""
        y_true = (self.y[fold.test] for fold in self.folds)
        weights = (self.sample_weight[fold.test] for fold in self.folds)
        table = pd.DataFrame(map(self.scorer, y_true, self.outputs, weights))
        if self.row_by_row:
            table[[name for name in table if not METRICS[name].row_mean]] = np.nan
        return table

    @cached_property
    def means(self) -> dict[str, float]:
        """Over the folds; but one row has no R² or F1, so such folds are scored together."""
        return self.scorer(*self.pooled) if self.row_by_row else self.scores.mean().to_dict()

    @property
    def metrics(self) -> dict[str, float]:
        return self.means | self.scores.std().add_suffix("_std").to_dict()

    @property
    def table(self) -> pd.DataFrame:
        sizes = [(number, *map(len, fold)) for number, fold in enumerate(self.folds, 1)]
        return pd.DataFrame(sizes, columns=["fold", "train_rows", "test_rows"]).join(self.scores)

    @property
    def validation_rows(self) -> Array:
        """The positions of every fold's validation rows, one fold after another."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def pooled(self) -> tuple[Array, Outputs, Array]:
        """The targets, out-of-fold predictions and weights of `validation_rows`."""
        rows = self.validation_rows
        return self.y[rows], Outputs.joined(self.outputs), self.sample_weight[rows]

    @cached_property
    def baseline(self) -> "CVResults":
        """The results of a model that ignores the features, on the same folds."""
        # Of equally frequent classes, leave-one-out would never predict that of the row left out.
        from_all = self.row_by_row and self.scorer.classes is not None
        outputs = []
        for train, test in self.folds:
            rows = slice(None) if from_all else train
            outputs.append(self.scorer.baseline(self.y[rows], len(test), self.sample_weight[rows]))
        return replace(self, outputs=outputs)

    @cached_property
    def row_by_row(self) -> bool:
        """Whether each fold tests one row, or rows with one target, such as duplicates."""
        return all((self.y[test] == self.y[test[0]]).all() for _, test in self.folds)


def cv_results(state: State, model: Model, folds: Sequence[Fold]) -> CVResults:
    """Fit the whole pipeline in each fold."""
    outcome = cv_results_of_each(state, {"": model}, folds)[""]
    if isinstance(outcome, Mistake):
        raise outcome
    return outcome


def cv_results_of_each(
    state: State, models: Mapping[str, Model], folds: Sequence[Fold], *, on_train: bool = False
) -> dict[str, CVResults | Mistake]:
    """Each model's results, or why it failed. Equal preprocessing is fitted once in each fold.

    `on_train` also scores each fold's training rows.
    """
    rows = state.labelled
    train_scorer = Scorer.of(state) if on_train else None
    by_preprocessing = defaultdict[str, dict[str, Any]](dict)
    for name, model in models.items():
        key = joblib.hash((model.stages, model.columns, model.flatten))
        by_preprocessing[key][name] = model.estimator

    fits = defaultdict[str, list[_Fit | Mistake]](list)
    for estimators in by_preprocessing.values():
        first = models[next(iter(estimators))]
        data = _Data(
            first.stages,
            first.inputs(state, rows),
            state.y_train,
            Groups.of(state, rows),
            state.train_weight,
        )
        try:
            for name, fit in _fit_each(data, estimators, folds, train_scorer):
                fits[name].append(fit)
        except Mistake as mistake:
            fits |= dict.fromkeys(estimators, [mistake])  # noqa: RUF024
    return {name: _results(state, folds, fits[name]) for name in models}


class _Data(NamedTuple):
    """All the rows that the folds divide, and their unfitted preprocessing."""

    preprocessing: list[tuple[str, Any]]
    X: Any
    y: Array
    groups: Groups
    sample_weight: Array


class _PreparedFold(NamedTuple):
    X_train: Any
    y_train: Array
    groups: Groups
    sample_weight: Array
    X_validation: Any


class _Fit(NamedTuple):
    outputs: Outputs
    train_scores: dict[str, float]


def _fit_each(
    data: _Data, estimators: dict[str, Any], folds: Sequence[Fold], train_scorer: Scorer | None
) -> Iterator[tuple[str, _Fit | Mistake]]:
    """Each estimator's name with its fit, for each fold in order."""
    in_parallel = partial(
        parallel.each,
        label="fitting folds",
        alone=any(map(runs_alone, estimators.values())),
        memory=BYTES_FOR_A_VALUE * data.X.size,
    )
    uses_threads = {
        name: threads.gains_from_threads(estimator, len(folds[0].train))
        for name, estimator in estimators.items()
    }
    if len(estimators) == 1:  # nothing is shared, so no prepared fold need be kept
        ((name, estimator),) = estimators.items()
        fit_fold = partial(_prepare_and_fit, data, estimator, train_scorer)
        for fit in in_parallel(fit_fold, folds, threaded=uses_threads[name]):
            yield name, fit
        return
    # Ensembles go first, so that no core is left with one of them at the end.
    order = sorted(estimators, key=lambda name: not hasattr(estimators[name], "n_estimators"))
    for batch in _prepared_in_batches(data, folds):
        # Among quick fits, those that could use many cores would each be left with one.
        for threaded in True, False:
            names = [name for name in order if uses_threads[name] == threaded]
            tasks = [(estimators[name], fold) for name in names for fold in batch]
            fits = in_parallel(partial(_fit, train_scorer), tasks, threaded=threaded)
            yield from zip(np.repeat(names, len(batch)), fits, strict=True)


def _prepared_in_batches(data: _Data, folds: Sequence[Fold]) -> Iterator[list[_PreparedFold]]:
    """As many folds at a time as fit in memory, going by the size of the first."""
    ready = [_prepare(data, folds[0])]
    size = max(1, MOST_VALUES_PREPARED // max(ready[0].X_train.size, 1))
    for start in range(0, len(folds), size):
        rest = folds[start + len(ready) : start + size]
        yield ready + parallel.each(partial(_prepare, data), rest, "preparing folds")
        ready = []


def _prepare_and_fit(
    data: _Data, estimator: Any, train_scorer: Scorer | None, fold: Fold
) -> _Fit | Mistake:
    return _fit(train_scorer, (estimator, _prepare(data, fold)))


def _prepare(data: _Data, fold: Fold) -> _PreparedFold:
    y_train = data.y[fold.train]
    groups = data.groups.take(fold.train)
    X_validation = take(data.X, fold.test)
    with blaming("The preprocessing steps could not be fitted in a fold"):
        fitted, X_train = fitted_stages(
            data.preprocessing, take(data.X, fold.train), y_train, groups
        )
        for _, transformer in fitted:
            X_validation = transformer.transform(X_validation)
    return _PreparedFold(X_train, y_train, groups, data.sample_weight[fold.train], X_validation)


def _fit(train_scorer: Scorer | None, task: tuple[Any, _PreparedFold]) -> _Fit | Mistake:
    estimator, (X_train, y_train, groups, sample_weight, X_validation) = task
    try:
        fitted = fitted_copy(estimator, X_train, y_train, groups, sample_weight)
        train_scores = {}
        if train_scorer:
            sample = sample_of(y_train, TRAINING_ROWS_SCORED, 0)
            outputs = Outputs.of(fitted, take(X_train, sample))
            train_scores = train_scorer(y_train[sample], outputs, sample_weight[sample])
        return _Fit(Outputs.of(fitted, X_validation), train_scores)
    except Exception as error:  # reported by the caller, beside the models that worked
        cause = error if isinstance(error, ValueError) else repr(error)
        return Mistake(f"{type(estimator).__name__} could not be fitted: {cause}")


def _results(state: State, folds: Sequence[Fold], fits: list[Any]) -> CVResults | Mistake:
    for fit in fits:
        if isinstance(fit, Mistake):
            return fit
    outputs, train_scores = zip(*fits, strict=True)
    return CVResults(
        Scorer.of(state),
        state.y_train,
        state.train_weight,
        folds,
        outputs,
        pd.DataFrame(train_scores),
    )
