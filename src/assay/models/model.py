"""A model: the preprocessing and an estimator in one pipeline, and how rows are fed to it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from assay.arrays import Array
from assay.data.labels import Label
from assay.engine import parallel
from assay.engine.state import HasTask, State
from assay.engine.withheld import withheld_columns
from assay.errors import Mistake, blaming
from assay.models import inner_splits, preprocessing, threads, traits, unpenalised
from assay.models.fitting import Stages, fitted_copy, fitted_stages, prepare
from assay.models.groups import Groups
from assay.models.renumbered import Renumbered
from assay.models.sample_weights import refuse_unweighted
from assay.models.transformers import is_layout

TASKS = {
    "classifier": "classification",
    "regressor": "regression",
    "clusterer": "clustering",
    "outlier detector": "outliers",
}


@dataclass(frozen=True)
class Outputs:
    """A model's output for some rows.

    Attributes:
        predicted: The predicted number, class or cluster, shaped (rows,).
        probabilities: Shaped (rows, classes), if the model is a classifier that gives them.
        confidence: What ranks the rows for each class: probabilities, or else `decision_function`.
    """

    predicted: Array
    probabilities: pd.DataFrame | None = None
    confidence: pd.DataFrame | None = None

    @classmethod
    def of(cls, estimator: Any, inputs: Any) -> Self:
        """Ask a fitted estimator, with one pass over the rows where that is enough."""
        parts = threads.in_parts(estimator, partial(cls._of_part, estimator), inputs)
        return parts[0] if len(parts) == 1 else cls.joined(parts)

    @classmethod
    def _of_part(cls, estimator: Any, inputs: Any) -> Self:
        if task_of(estimator) != "classification":
            return cls(np.asarray(estimator.predict(inputs)).reshape(np.shape(inputs)[0]))
        classes = np.asarray(estimator.classes_)
        if not hasattr(estimator, "predict_proba"):
            return cls(estimator.predict(inputs), None, _margins(estimator, inputs))
        probabilities = np.asarray(estimator.predict_proba(inputs))
        if isinstance(estimator, FixedThresholdClassifier):
            positive = classes.tolist().index(estimator.pos_label)
            is_positive = probabilities[:, positive] >= estimator.threshold
            y_pred = classes[np.where(is_positive, positive, 1 - positive)]
        elif traits.of(estimator).predicts_likeliest:
            y_pred = classes[probabilities.argmax(axis=1)]
        else:
            y_pred = estimator.predict(inputs)
        table = pd.DataFrame(probabilities, columns=classes)
        return cls(y_pred, table, table)

    @classmethod
    def joined(cls, parts: "Sequence[Outputs]") -> Self:
        """The outputs for consecutive batches of rows as one. A batch may lack some classes."""

        def stacked(tables: list[pd.DataFrame | None], absent: float) -> pd.DataFrame | None:
            if any(table is None for table in tables):
                return None
            return pd.concat(tables, ignore_index=True).fillna(absent).sort_index(axis=1)

        return cls(
            np.concatenate([part.predicted for part in parts]),
            stacked([part.probabilities for part in parts], 0),
            stacked([part.confidence for part in parts], -np.inf),
        )


def _margins(estimator: Any, inputs: Any) -> pd.DataFrame | None:
    """`decision_function` with a column for each class, or None if it has no such form."""
    by_pairs = getattr(estimator, "decision_function_shape", "") == "ovo"
    if not hasattr(estimator, "decision_function") or (by_pairs and len(estimator.classes_) > 2):
        return None
    margins = estimator.decision_function(inputs)
    by_class = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return pd.DataFrame(by_class, columns=estimator.classes_)


@dataclass(frozen=True)
class Model(HasTask):
    """What is scored, saved and applied. Its `pipeline` alone gives the same predictions."""

    pipeline: Pipeline  # its last step is called "model"
    task: str
    columns: list[str]
    flatten: bool = False  # images go in as rows of pixels
    positive: Label | None = None

    @classmethod
    def of(cls, state: State, estimator: Any) -> Self:
        """The unfitted model that the preprocessing so far and `estimator` make."""
        if state.split_by:
            estimator = inner_splits.with_open_folds(estimator)
        pipeline = Pipeline(
            preprocessing.stages(state, estimator) + unpenalised.last_steps(state, estimator)
        )
        takes_images = get_tags(estimator).input_tags.three_d_array and not state.preprocessing
        flatten = state.has_images and not takes_images
        return cls(pipeline, task_of(estimator), state.features, flatten)

    @property
    def stages(self) -> Stages:
        """The preprocessing: the name and the transformer of each step before the last."""
        return self.pipeline.steps[:-1]

    @property
    def estimator(self) -> Any:
        """The pipeline's last step, without the wrapper that holds a threshold."""
        last = self.pipeline[-1]
        return last if self.threshold is None else getattr(last, "estimator_", last.estimator)

    @property
    def threshold(self) -> float | None:
        """The probability from which the positive class is predicted, if one was chosen."""
        last = self.pipeline[-1]
        return last.threshold if isinstance(last, FixedThresholdClassifier) else None

    def with_estimator(self, estimator: Any) -> Self:
        return self.replace(pipeline=Pipeline([*self.stages, ("model", estimator)]))

    def with_tuned_settings(self) -> Self:
        """To fit again on other rows: without a threshold, and keeping what it tuned by itself."""
        fix_settings = traits.of(self.estimator).with_tuned_settings
        return self.with_estimator(fix_settings(self.estimator) if fix_settings else self.estimator)

    def with_threshold(self, threshold: float | None) -> Self:
        """The same fitted model, predicting the positive class from this probability up.

        With None, it is unchanged.
        """
        if threshold is None:
            return self
        classifier = FixedThresholdClassifier(
            clone(self.estimator),
            threshold=threshold,
            pos_label=self.positive,
            response_method="predict_proba",
        )
        classifier.estimator_ = self.estimator
        return self.with_estimator(classifier)

    def with_cluster_numbers(self, numbers: Sequence[int]) -> Self:
        """The same fitted clusterer, calling its cluster `n` by `numbers[n]`."""
        estimator = copy(self.estimator)
        if not (arrays := traits.of(estimator).per_cluster):
            return self.with_estimator(Renumbered(estimator, list(numbers)))
        for name in arrays:
            setattr(estimator, name, getattr(estimator, name)[np.argsort(numbers)])
        if hasattr(estimator, "labels_"):
            estimator.labels_ = np.array([*numbers, -1])[estimator.labels_]
        return self.with_estimator(estimator)

    @property
    def learner(self) -> Any:
        """The estimator, without the wrapper that transforms its target."""
        estimator = self.estimator
        if not isinstance(estimator, TransformedTargetRegressor) or not (
            estimator.func or unpenalised.least_target_spread(estimator.regressor)
        ):
            return estimator
        return getattr(estimator, "regressor_", estimator.regressor)

    @property
    def name(self) -> str:
        return type(self.learner).__name__

    def replace(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def inputs(self, state: State, rows: pd.DataFrame) -> Any:
        """What the pipeline takes for these rows of the state's table."""
        images = state.images(rows)
        return rows[self.columns] if images is None else self.of_images(images)

    def of_images(self, images: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return images.reshape(len(images), -1) if self.flatten else images

    def fitted(self, state: State) -> Self:
        """A copy fitted on the training rows that have a target. Set any threshold afterwards."""
        rows = state.labelled
        groups = Groups.of(state, rows) if inner_splits.splits_inside(self.pipeline) else None
        with blaming(f"{self.name} could not be fitted"):
            stages, inputs = self.fitted_preprocessing(state, rows, state.y_train, groups)
            del rows  # a copy of the table
            last = fitted_copy(self.estimator, inputs, state.y_train, groups, state.train_weight)
        pipeline = Pipeline([*stages, ("model", last)])
        return self.replace(pipeline=pipeline, positive=state.positive_class)

    def fitted_preprocessing(
        self, state: State, rows: pd.DataFrame, y: Any = None, groups: Groups | None = None
    ) -> tuple[Stages, Any]:
        """Copies of the stages, fitted on these rows of the table, and what they make of them."""
        if not self.stages or self.columns != state.features:
            return fitted_stages(self.stages, self.inputs(state, rows), y, groups)
        prepared = prepare(state, self.stages, rows, y, groups)
        return prepared.stages, prepared.made

    def probabilities(self, inputs: Any) -> pd.DataFrame | None:
        """A column per class, or None where the estimator gives no probabilities."""
        return self.outputs(inputs).probabilities

    def prepared(self, inputs: Any) -> Any:
        """The rows as the fitted preprocessing hands them to the estimator."""
        for _, transformer in self.stages:
            inputs = transformer.transform(inputs)
        return inputs

    def outputs(self, inputs: Any) -> Outputs:
        """Apply the fitted pipeline to these inputs."""
        with blaming(f"{self.name} could not predict"):
            with parallel.sequential():
                prepared = self.prepared(inputs)
            return Outputs.of(self.pipeline[-1], prepared)

    def predict(self, inputs: Any) -> Array:
        return self.outputs(inputs).predicted


def types_of(estimator: Any) -> set[str]:
    """What it can be used as: some of the keys of `TASKS`, and "transformer"."""
    stated = (get_tags(estimator).estimator_type or "").replace("outlier_", "outlier ")
    found = {stated} & TASKS.keys()
    if stated == "density_estimator" and hasattr(estimator, "fit_predict"):
        found.add("clusterer")
    if hasattr(estimator, "fit_transform"):
        found.add("transformer")
    return found


def task_of(estimator: Any) -> str:
    """One of the values of `TASKS`, or "" for a transformer."""
    return next((TASKS[kind] for kind in types_of(estimator) if kind in TASKS), "")


def input_shape(state: State) -> tuple[int | None, ...]:
    """The shape of one row as it reaches an estimator; None for a width that takes fitting."""
    if state.preprocessing:
        return (None,)
    return (len(state.features),) if state.data.images is None else state.data.images.shape[1:]


def check_suits(state: State, estimator: Any) -> None:
    """Raise if this estimator cannot be fitted on the state's data after its preprocessing."""
    name = type(estimator).__name__
    task = task_of(estimator)
    unsupervised = {
        "clustering": "use KMeans or BisectingKMeans",
        "outliers": "use IsolationForest",
    }
    if task not in unsupervised and state.task not in (task, None):
        raise Mistake(f"{name} is for {task}, but predicting {state.target!r} is {state.task}.")
    if not state.features and not state.has_images:
        raise Mistake(
            f"{name} has nothing to learn from: no column is left as a feature."
            + withheld_columns(state)
        )
    for stage in state.preprocessing if task != "clustering" else ():
        if is_layout(part := stage.parts[0][0]):
            raise Mistake(
                f"{type(part.estimator).__name__} cannot be applied to new rows, so it cannot feed "
                f"{name}. Set `feed: false` on {stage.name} to only look at it, or use PCA."
            )
    if state.weights:
        refuse_unweighted(estimator)
    preprocessing.stages(state, estimator)
    if task in unsupervised or not state.target:
        otherwise = unsupervised.get(task, "choose another model")
        traits.refuse_too_many(estimator, len(state.train), otherwise)
        return
    traits.refuse_too_many(estimator, len(state.y_train), "choose another model")
    if state.split_by:
        inner_splits.refuse_what_cannot_follow(
            estimator, state.split_by[0], weighted=bool(state.weights)
        )
    if name == "SelfTrainingClassifier" and (state.y_train == -1).any():
        raise Mistake(f"{name} takes the class -1 for 'no class'. Rename that class with `map`.")
