"""A model: the recipe and an estimator in one pipeline, and how rows are fed to it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from assay.engine import recipe
from assay.engine.state import Label, State
from assay.errors import Mistake, blaming

TASKS = {"classifier": "classification", "regressor": "regression", "clusterer": "clustering"}


@dataclass(frozen=True)
class Model:
    pipeline: Pipeline  # its last step is called "model"
    task: str
    columns: list[str]
    flatten: bool = False  # images go in as rows of pixels
    positive: Label | None = None
    threshold: float | None = None  # the probability from which the positive class is predicted
    cluster_numbers: list[int] | None = None  # ours, for each of the estimator's own

    @classmethod
    def of(cls, state: State, estimator: Any) -> Self:
        """The unfitted model that the recipe so far and `estimator` make."""
        pipeline = Pipeline([*recipe.stages(state, estimator), ("model", clone(estimator))])
        takes_images = get_tags(estimator).input_tags.three_d_array and not state.recipe
        flatten = state.data.images is not None and not takes_images
        return cls(pipeline, task_of(estimator), state.features, flatten)

    @property
    def estimator(self) -> Any:
        return self.pipeline[-1]

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def inputs(self, state: State, rows: pd.DataFrame) -> Any:
        """What the pipeline takes for these rows of the state's table."""
        images = state.images(rows)
        if images is None:
            return rows[self.columns]
        return images.reshape(len(images), -1) if self.flatten else images

    def fitted(self, state: State) -> Self:
        """A copy fitted on the training rows that have a target."""
        rows = state.labelled
        with blaming(f"{type(self.estimator).__name__} could not be fitted"):
            pipeline = clone(self.pipeline).fit(self.inputs(state, rows), state.answers(rows))
        return self.but(pipeline=pipeline, positive=state.positive_class)

    def probabilities(self, inputs: Any) -> pd.DataFrame | None:
        """A column per class, or None where the estimator gives no probabilities."""
        if self.task != "classification" or not hasattr(self.pipeline, "predict_proba"):
            return None
        return pd.DataFrame(self.pipeline.predict_proba(inputs), columns=self.pipeline.classes_)

    def predict(self, inputs: Any) -> NDArray[Any]:
        if self.threshold is not None and (chances := self.probabilities(inputs)) is not None:
            (negative,) = chances.columns.drop(self.positive)
            is_positive = chances[self.positive].to_numpy() >= self.threshold
            return np.array([negative, self.positive])[is_positive.astype(int)]
        predicted = self.pipeline.predict(inputs)
        if self.cluster_numbers is None:
            return predicted
        return np.array([*self.cluster_numbers, -1])[predicted]  # noise stays -1


def types_of(estimator: Any) -> set[str]:
    stated = get_tags(estimator).estimator_type
    found = {stated} & TASKS.keys()
    if stated == "density_estimator" and hasattr(estimator, "fit_predict"):
        found.add("clusterer")
    return found | ({"transformer"} if hasattr(estimator, "fit_transform") else set())


def task_of(estimator: Any) -> str:
    return next((TASKS[kind] for kind in types_of(estimator) if kind in TASKS), "")


def input_shape(state: State) -> tuple[int | None, ...]:
    """The shape of one row as it reaches an estimator; None for a width that takes fitting."""
    if state.recipe:
        return (None,)
    return (len(state.features),) if state.data.images is None else state.data.images.shape[1:]


def check_suits(state: State, estimator: Any) -> None:
    name, task = type(estimator).__name__, task_of(estimator)
    if task != "clustering" and state.task not in (task, None):
        raise Mistake(f"{name} is for {task}, but predicting {state.target!r} is {state.task}.")
    if not state.features and state.data.images is None:
        raise Mistake(f"{name} has nothing to learn from: no column is left as a feature.")
    recipe.stages(state, estimator)
