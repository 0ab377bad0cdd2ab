"""Fitting copies of transformers and estimators, each once and with its share of cores."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from traceback import walk_tb
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from assay.arrays import Array
from assay.engine import parallel, plugins
from assay.engine.state import State
from assay.models import threads, traits
from assay.models.groups import Groups
from assay.models.sample_weights import as_argument
from assay.models.sizes import refuse_too_wide

Stages = list[tuple[str, Any]]
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Prepared:
    """Training rows after the first stages of the preprocessing, so that none is fitted twice.

    Attributes:
        table: The table that the rows are from.
        rows: Their labels in it.
        keys: Hashes of the columns that went in, and of each stage before it was fitted.
        stages: The fitted stages.
        made: Their output for the rows.
    """

    table: pd.DataFrame
    rows: pd.Index
    keys: list[str]
    stages: Stages
    made: Any

    def then(self, stages: Stages, y: Any, groups: Groups | None) -> Self:
        """The same rows after these further stages."""
        fitted, made = fitted_stages(stages, self.made, y, groups)
        keys = [*self.keys, *map(joblib.hash, stages)]
        return replace(self, keys=keys, stages=self.stages + fitted, made=made)


def prepare(
    state: State, stages: Stages, rows: pd.DataFrame, y: Any, groups: Groups | None
) -> Prepared:
    """Fit the stages on these rows, going on from where an earlier preprocessing step got to."""
    keys = list(map(joblib.hash, [state.features, *stages]))
    done = state.prepared
    if not (
        done
        and done.table is state.table
        and done.keys == keys[: len(done.keys)]
        and done.rows.equals(rows.index)
        and not plugins.loaded  # their transformers may use the target without saying so
    ):
        images = state.images(rows)
        inputs = rows[state.features] if images is None else images.reshape(len(images), -1)
        done = Prepared(state.table, rows.index, keys[:1], [], inputs)
    return done.then(stages[len(done.stages) :], y, groups)


def fitted_copy(
    estimator: Any, inputs: Any, y: Array, groups: Groups | None, sample_weight: Array
) -> Any:
    """A fitted clone of an estimator or a pipeline. Every supervised fit goes through here.

    With `groups`, any split that it makes of these rows keeps each group on one side. As in
    scikit-learn, the weights go to the last step of a pipeline, and not to its transformers.
    """
    refuse_too_wide(estimator, len(y), np.shape(inputs)[1])
    if isinstance(estimator, Pipeline):
        stages, inputs = fitted_stages(estimator.steps[:-1], inputs, y, groups)
        name, last = estimator.steps[-1]
        return Pipeline([*stages, (name, fitted_copy(last, inputs, y, groups, sample_weight))])
    estimator = clone(estimator)
    with _fitting(estimator), threads.threads_for(estimator, len(y)):
        if type(estimator).__name__ in ("LabelPropagation", "LabelSpreading"):
            classes, codes = np.unique(y, return_inverse=True)  # it takes -1 for "no class"
            estimator.fit(inputs, codes).classes_ = classes
            return estimator
        if groups is None or groups.kind == "rows":
            return estimator.fit(inputs, y, **as_argument(sample_weight))
        from assay.models import grouped_fitting

        grouped_fitting.record_departures(estimator, y, groups)
        return grouped_fitting.fit(estimator, inputs, y, groups, sample_weight)


def fitted_stages(stages: Stages, inputs: Any, y: Any, groups: Groups | None) -> tuple[Stages, Any]:
    """Fitted copies of a pipeline's transformers, and their output for these inputs."""
    if not stages:
        return [], inputs
    pipeline = clone(Pipeline(stages))
    following: AbstractContextManager[dict[str, Any]] = nullcontext({})
    if groups and groups.kind != "rows":
        from assay.models import grouped_fitting

        grouped_fitting.record_departures(pipeline, y, groups)
        following = grouped_fitting.following(pipeline, y, groups)
    with _fitting(pipeline), following as metadata:
        output = pipeline.fit_transform(inputs, y, **metadata)
    return pipeline.steps, output


@contextmanager
def _fitting(estimator: Any) -> Iterator[None]:
    """Run fits that share a global random generator one at a time, and explain a breakdown."""
    with ExitStack() as stack, traits.raising_value_errors():
        if any(traits.of(part).shares_generator for part in traits.parts(estimator)):
            stack.enter_context(_ONE_AT_A_TIME)
            stack.enter_context(parallel.sequential())
        try:
            yield
        except (IndexError, ArithmeticError) as error:
            *_, (frame, _) = walk_tb(error.__traceback__)
            if frame.f_globals["__name__"].partition(".")[0] not in ("sklearn", "numpy", "scipy"):
                raise  # a fault in our own code or a plugin's, which needs its traceback
            raise ValueError(
                f"scikit-learn broke down on these rows ({error}). A column that is constant, "
                "tiny or huge, also within a class, can cause this: `drop` or `scale` it."
            ) from error
