"""Hidden Markov models through hmmlearn, as plain functions.

X holds the sequences end to end: one column of symbol codes, or columns of numbers. `lengths` has
each sequence's rows. Parameters are arrays with a row for each state, under the names `start`,
`transitions`, and either `emissions` or `means` and `deviations`.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.preprocessing import StandardScaler

from assay.arrays import Array

Parameters = dict[str, Array]
TOLERANCE = 1e-5  # the gain in log-likelihood for each row at which learning stops
LETTERS = {"start": "s", "transitions": "t", "emissions": "e", "means": "m", "deviations": "c"}
PRIOR = 1 + 1e-9  # keeps the probabilities of a state that is never left from being all zero


class Fit(NamedTuple):
    parameters: Parameters
    log_likelihood: float  # minus infinity if a state was left without rows
    history: list[float]  # the log-likelihood before each iteration


def build_hmm(parameters: Parameters) -> Any:
    """hmmlearn's model with these parameters."""
    from hmmlearn import hmm

    n_states = len(parameters["start"])
    if "emissions" in parameters:
        n_symbols = parameters["emissions"].shape[1]
        model = hmm.CategoricalHMM(n_states, n_features=n_symbols, emissionprob_prior=PRIOR)
        model.emissionprob_ = parameters["emissions"]
    else:
        model = hmm.GaussianHMM(n_states)
        model.means_ = parameters["means"]
        model.covars_ = parameters["deviations"] ** 2
    model.startprob_ = parameters["start"]
    model.transmat_ = parameters["transitions"]
    return model


def random_parameters(X: Array, n_states: int, n_symbols: int, seed: int) -> Parameters:
    """A start for Baum-Welch. `n_symbols` is 0 if the states emit numbers."""
    random = np.random.RandomState(seed)
    moves = random.dirichlet(np.ones(n_states), n_states)
    stay = random.uniform(0, 0.9)  # some starts look for long runs, and others for alternation
    parameters = {
        "start": np.full(n_states, 1 / n_states),
        "transitions": stay * np.eye(n_states) + (1 - stay) * moves,
    }
    if n_symbols:
        return parameters | {"emissions": random.dirichlet(np.ones(n_symbols), n_states)}
    scaler = StandardScaler()
    _, rows = kmeans_plusplus(scaler.fit_transform(X), n_states, random_state=random)
    return parameters | {"means": X[rows], "deviations": np.tile(scaler.scale_, (n_states, 1))}


def baum_welch(
    X: Array, lengths: Array, learned: list[str], iterations: int, start: Parameters
) -> Fit:
    """Learn the parameters that `learned` names, and keep the others as they are in `start`."""
    model = build_hmm(start).set_params(
        params="".join(LETTERS[name] for name in learned),
        init_params="",
        n_iter=iterations,
        transmat_prior=PRIOR,
    )
    model.monitor_.n_iter = iterations
    model.monitor_.tol = TOLERANCE * len(X)
    if "emissions" in start:
        model.set_params(implementation="scaling").fit(X, lengths)
        found = {"emissions": model.emissionprob_}
    else:
        # Centred numbers keep their digits when squared, and the floor on a variance needs a unit.
        centre = X.mean(axis=0)
        X = X - centre
        model.means_ = model.means_ - centre
        model.set_params(covars_prior=0.01 * X.var(axis=0)).fit(X, lengths)
        variances = model.covars_.diagonal(axis1=1, axis2=2)
        found = {"means": model.means_ + centre, "deviations": np.sqrt(variances)}
    found = {"start": model.startprob_, "transitions": model.transmat_} | found
    is_defined = all(np.isfinite(values).all() for values in found.values())
    return Fit(found, model.score(X, lengths) if is_defined else -np.inf, [*model.monitor_.history])


def largest_state_first(parameters: Parameters, X: Array, lengths: Array) -> Parameters:
    """The same model, with its states numbered by their share of the most probable path."""
    path = build_hmm(parameters).predict(X, lengths)
    counts = Counter([*path, *range(len(parameters["start"]))])  # also the states not on the path
    order = [state for state, _ in counts.most_common()]
    reordered = {name: values[order] for name, values in parameters.items()}
    reordered["transitions"] = reordered["transitions"][:, order]
    return reordered
