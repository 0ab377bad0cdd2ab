"""The criteria that penalise a model for its parameters: AIC, BIC, MDL and Vapnik's bound."""

import numpy as np

from assay.arrays import Array


def normal_log_likelihood(residuals: Array) -> float:
    """At the variance that maximises the likelihood; infinite for an exact fit."""
    with np.errstate(divide="ignore"):
        return -len(residuals) / 2 * (np.log(2 * np.pi * np.mean(residuals**2)) + 1)


def information(log_likelihood: float, parameters: int, rows: int) -> dict[str, float]:
    """AIC and BIC as statsmodels defines them, and the two-part description length in bits."""
    bic = parameters * np.log(rows) - 2 * log_likelihood
    return {"aic": 2 * parameters - 2 * log_likelihood, "bic": bic, "mdl": bic / (2 * np.log(2))}


def risk_bound(error: float, dimension: int, rows: int, *, of_classes: bool) -> float:
    """Vapnik's bound on the error for new rows, from the training error and the VC dimension.

    For an error rate it holds with 95% confidence. For a mean squared error it is the practical
    form of Cherkassky and Mulier, which is infinite where the rows are too few.
    """
    share = min(max(dimension, 1) / rows, 1)
    if of_classes:
        return error + np.sqrt(share * (np.log(2 / share) + 1) + np.log(4 / 0.05) / rows)
    room = 1 - np.sqrt(share - share * np.log(share) + np.log(rows) / (2 * rows))
    return error / room if room > 0 else np.inf
