"""What naive Bayes learned: each class's prior, and each feature's likelihood given the class."""

import numpy as np
import pandas as pd

from assay.engine.result import Result, Table
from assay.engine.state import State
from assay.models import preprocessing
from assay.models.model import Model
from assay.steps.supervised.coefficients import terms_of
from assay.text import cell

MOST_IN_METRICS = 100


def report(state: State, model: Model) -> Result | None:
    bayes = model.learner
    if not type(bayes).__module__.startswith("sklearn.naive_bayes"):
        return None
    priors = bayes.class_prior_ if model.name == "GaussianNB" else np.exp(bayes.class_log_prior_)
    classes = pd.Index(bayes.classes_, name=state.target)
    table = pd.DataFrame({"rows": bayes.class_count_.round().astype(int), "prior": priors}, classes)
    metrics = {"priors": table["prior"]}
    tables = [Table("priors", "Prior probability of each class", table)]
    if not state.has_images and model.name != "ComplementNB":  # it has weights instead
        likelihoods = _likelihoods(state, model).set_axis(bayes.classes_)
        title = f"Likelihood of each feature, given each {state.target}"
        tables.append(Table("likelihoods", title, likelihoods.T.rename_axis("likelihood"), 60))
        if likelihoods.shape[1] <= MOST_IN_METRICS:
            metrics["likelihoods"] = likelihoods
    return Result(state, metrics, tables=tables)


def _likelihoods(state: State, model: Model) -> pd.DataFrame:
    """A row per class, and a column for each parameter of a feature's distribution."""
    bayes = model.learner
    names = preprocessing.feature_names(model.pipeline)
    parameters = {}
    if model.name == "GaussianNB":
        terms = terms_of(state, model)
        for name, means, variances in zip(names, bayes.theta_.T, bayes.var_.T, strict=True):
            feature, offset, slope = _unscaled(name, terms)
            parameters[f"{feature}: mean"] = (means - offset) / slope
            parameters[f"{feature}: standard deviation"] = np.sqrt(variances) / abs(slope)
    elif model.name == "CategoricalNB":
        X = model.inputs(state, state.labelled)
        codes = pd.DataFrame(model.prepared(X), X.index, names).astype(int)
        for name, log_probabilities in zip(names, bayes.feature_log_prob_, strict=True):
            for code, values in X.get(name, codes[name]).groupby(codes[name]).unique().items():
                value = cell(values[0]) if len(values) == 1 else f"code {code}"
                parameters[f"{name} = {value}"] = np.exp(log_probabilities[:, code])
    else:
        return pd.DataFrame(np.exp(bayes.feature_log_prob_), columns=names)
    return pd.DataFrame(parameters)


def _unscaled(name: str, terms: pd.DataFrame | None) -> tuple[str, float, float]:
    """For an input that was only scaled: the original feature, and the offset and the slope."""
    if terms is not None:
        slopes = terms[name].iloc[1:]
        if np.count_nonzero(slopes) == 1:
            return slopes.abs().idxmax(), terms[name].iloc[0], slopes.sum()
    return name, 0, 1
