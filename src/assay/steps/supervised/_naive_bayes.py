"""What naive Bayes learned: each class's prior, and each column's likelihood given the class."""

from typing import Any

import numpy as np
import pandas as pd

from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models import preprocessing
from assay.models.model import Model
from assay.stats import linear_terms
from assay.text import cell

MOST_IN_METRICS = 100


def describe(state: State, model: Model) -> Result:
    bayes = model.learner
    if not type(bayes).__module__.startswith("sklearn.naive_bayes"):
        return Result(state)
    classes = pd.Index(bayes.classes_, name=state.target)
    priors = bayes.class_prior_ if model.name == "GaussianNB" else np.exp(bayes.class_log_prior_)
    table = pd.DataFrame({"rows": bayes.class_count_.round().astype(int), "prior": priors}, classes)
    metrics, tables = {"priors": table["prior"]}, [Table("priors", "Each class's prior", table)]
    if state.data.images is None and model.name != "ComplementNB":  # it has weights instead
        title, likelihoods = _likelihoods(state, model, bayes)
        likelihoods = likelihoods.set_axis(bayes.classes_, axis=1)
        tables.append(Table("likelihoods", title, likelihoods.rename_axis("likelihood"), 60))
        if len(likelihoods) <= MOST_IN_METRICS:
            metrics["likelihoods"] = likelihoods.T
    return Result(state, metrics=metrics, tables=tables)


def _likelihoods(state: State, model: Model, bayes: Any) -> tuple[str, pd.DataFrame]:
    """A title, and a table with a column per class."""
    names, given = preprocessing.feature_names(model.pipeline), f"given each {state.target}"
    if model.name == "GaussianNB":
        rows = {}
        for at, (name, offset, slope) in enumerate(_own_units(state, model, names)):
            rows[f"{name}: mean"] = (bayes.theta_[:, at] - offset) / slope
            rows[f"{name}: standard deviation"] = np.sqrt(bayes.var_[:, at]) / abs(slope)
        return f"The normal likelihood of each column, {given}", pd.DataFrame(rows).T
    if model.name != "CategoricalNB":
        what = "that each column is on" if model.name == "BernoulliNB" else "of each counted column"
        table = pd.DataFrame(np.exp(bayes.feature_log_prob_.T), names)
        return f"The probability {what}, {given}", table
    inputs = model.inputs(state, state.labelled)
    prepared, rows = pd.DataFrame(model.prepared(inputs), inputs.index, names), {}
    for name, logs in zip(names, bayes.feature_log_prob_, strict=True):
        written = inputs.get(name, prepared[name]).groupby(prepared[name].astype(int))
        for code, values in written.unique().items():
            value = cell(values[0]) if len(values) == 1 else f"code {code}"
            rows[f"{name} = {value}"] = np.exp(logs[:, code])
    return f"The probability of each value, {given}", pd.DataFrame(rows).T


def _own_units(state: State, model: Model, names: list[str]) -> list[tuple[str, float, float]]:
    """For each column that was only scaled, the offset and slope that undo it."""
    plain = [(name, 0.0, 1.0) for name in names]
    if any(stage.sparse for stage in state.preprocessing):
        return plain
    try:
        terms = linear_terms.expansion(model.pipeline.steps[:-1], model.columns)
    except linear_terms.TooManyTermsError:
        return plain
    for at, (_, column) in enumerate(terms.items()):
        if len(slopes := column.iloc[1:][column.iloc[1:] != 0]) == 1:
            plain[at] = slopes.index[0], column.iloc[0], slopes.iloc[0]
    return plain
