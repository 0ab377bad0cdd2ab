"""Likelihood, and the criteria that charge it for a model's parameters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def normal_log_likelihood(residuals: NDArray[Any]) -> float:
    """At the variance that makes the residuals likeliest; infinite for an exact fit."""
    with np.errstate(divide="ignore"):
        return float(-len(residuals) / 2 * (np.log(2 * np.pi * np.mean(residuals**2)) + 1))


def criteria(log_likelihood: float, parameters: int, rows: int) -> dict[str, float]:
    """AIC and BIC as statsmodels defines them, and the two-part description length in bits."""
    bic = parameters * np.log(rows) - 2 * log_likelihood
    return {"aic": 2 * parameters - 2 * log_likelihood, "bic": bic, "mdl": bic / (2 * np.log(2))}
