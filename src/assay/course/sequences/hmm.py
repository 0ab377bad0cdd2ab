"""Hidden Markov models through hmmlearn: the same few parameters for symbols and for numbers."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from assay.arrays import Array

TOLERANCE = 1e-5  # the gain in log-likelihood for each row at which learning stops
_LETTERS = {"start": "s", "transitions": "t", "emissions": "e", "means": "m", "deviations": "c"}
_TRACE = 1 + 1e-9  # as a prior, it keeps the row of a state that is never left from being all zero


@dataclass(frozen=True)
class Decoded:
    parameters: dict[str, Array]  # a row per state in each
    path: Array
    path_log_probability: float
    posteriors: Array
    log_likelihoods: Array  # of each sequence


@dataclass(frozen=True)
class Problem:
    """Sequences end to end, and what is known of the model behind them.

    hmmlearn's floor on variances has no unit, so it gets numbers as z-scores. Everything that is
    given or returned here is in the data's own units.
    """

    observed: Array  # one column of codes if there are `symbols`, or else columns of numbers
    lengths: Array
    states: int
    symbols: int
    given: dict[str, Array]
    learned: tuple[str, ...]

    @property
    def free_parameters(self) -> int:
        sizes = {"start": self.states - 1, "transitions": self.states * (self.states - 1)}
        sizes["emissions"] = self.states * (self.symbols - 1)
        return sum(sizes.get(name, self.states * self.observed.shape[1]) for name in self.learned)

    def learn(self, iterations: int, seed: int) -> tuple[dict[str, Array], Array]:
        """Baum-Welch from one start: the parameters, and the log-likelihood on the way."""
        model = self._model(self._guess(np.random.RandomState(seed)) | self.given)
        model.monitor_.n_iter = model.n_iter = iterations
        # Scaling is several times quicker than logarithms, but an outlier's density underflows it.
        model.implementation = "scaling" if self.symbols else "log"
        model.monitor_.tol = TOLERANCE * len(self.observed)
        # hmmlearn logs what the step itself measures and tells: too few rows, and no convergence.
        logging.getLogger("hmmlearn.base").setLevel(logging.ERROR)
        with np.errstate(invalid="ignore", divide="ignore"):
            model.fit(self._points(), self.lengths)
        history = np.array(model.monitor_.history) - len(self.observed) * self._log_unit()
        return self._parameters(model), history

    def log_likelihood(self, parameters: dict[str, Array]) -> float:
        if not all(np.isfinite(values).all() for values in parameters.values()):
            return -np.inf
        scored = self._model(parameters).score(self._points(), self.lengths)
        return scored - len(self.observed) * self._log_unit()

    def guessed_log_likelihood(self, seed: int) -> float:
        """Minus infinity if the given parameters rule the sequences out, whatever the others."""
        return self.log_likelihood(self._guess(np.random.RandomState(seed)) | self.given)

    def decode(self, parameters: dict[str, Array]) -> Decoded:
        model, points, unit = self._model(parameters), self._points(), self._log_unit()
        log_probability, path = model.decode(points, self.lengths)
        scored = [model.score_samples(one) for one in np.split(points, self.lengths.cumsum()[:-1])]
        each = np.array([score for score, _ in scored]) - self.lengths * unit
        posteriors = np.concatenate([chances for _, chances in scored])
        return Decoded(parameters, path, log_probability - len(points) * unit, posteriors, each)

    def _guess(self, random: np.random.RandomState) -> dict[str, Array]:
        even = np.full(self.states, 1 / self.states)
        moves = random.dirichlet(np.ones(self.states), self.states)
        stays = random.uniform(0, 0.9)  # some starts look for runs, and others for alternation
        guess = {"start": even, "transitions": stays * np.eye(self.states) + (1 - stays) * moves}
        if self.symbols:
            return guess | {"emissions": random.dirichlet(np.ones(self.symbols), self.states)}
        from sklearn.cluster import kmeans_plusplus

        rows = kmeans_plusplus(
            self._points(), min(self.states, len(self.observed)), random_state=random
        )[1]
        means = self.observed[np.resize(rows, self.states)]
        return guess | {"means": means, "deviations": np.tile(self._units()[1], (self.states, 1))}

    def _model(self, parameters: dict[str, Array]) -> Any:
        from hmmlearn import hmm

        letters = "".join(_LETTERS[name] for name in self.learned)
        options = {"params": letters, "init_params": "", "transmat_prior": _TRACE}
        if self.symbols:
            model = hmm.CategoricalHMM(
                self.states, n_features=self.symbols, emissionprob_prior=_TRACE, **options
            )
            model.emissionprob_ = parameters["emissions"]
        else:
            centre, spread = self._units()
            model = hmm.GaussianHMM(self.states, "diag", **options)
            model.n_features = self.observed.shape[1]
            model.means_ = (parameters["means"] - centre) / spread
            model.covars_ = np.square(parameters["deviations"] / spread)
        model.startprob_, model.transmat_ = parameters["start"], parameters["transitions"]
        return model

    def _parameters(self, model: Any) -> dict[str, Array]:
        chain = {"start": model.startprob_, "transitions": model.transmat_}
        if self.symbols:
            return chain | {"emissions": model.emissionprob_}
        centre, spread = self._units()
        deviations = np.sqrt(np.diagonal(model.covars_, axis1=1, axis2=2)) * spread
        return chain | {"means": model.means_ * spread + centre, "deviations": deviations}

    def _units(self) -> tuple[Array, Array]:
        spread = self.observed.std(axis=0)
        return self.observed.mean(axis=0), np.where(np.ptp(self.observed, axis=0) > 0, spread, 1)

    def _points(self) -> Array:
        if self.symbols:
            return self.observed
        centre, spread = self._units()
        return (self.observed - centre) / spread

    def _log_unit(self) -> float:
        """What a row's log-density gains from being measured in z-scores."""
        return 0.0 if self.symbols else float(np.log(self._units()[1]).sum())


def reordered(decoded: Decoded, order: Array) -> Decoded:
    """The same model and path, with its state `order[n]` as state `n`."""
    parameters = {name: values[order] for name, values in decoded.parameters.items()}
    parameters["transitions"] = parameters["transitions"][:, order]
    path, posteriors = order.argsort()[decoded.path], decoded.posteriors[:, order]
    return Decoded(
        parameters, path, decoded.path_log_probability, posteriors, decoded.log_likelihoods
    )
