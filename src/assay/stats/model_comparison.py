"""Whether two models differ by more than chance, and the criteria that charge for parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from assay.arrays import Array


@dataclass(frozen=True)
class Difference:
    """An estimate of one score less another, for Student's t."""

    mean: float
    variance: float
    freedom: int
    slack: float = 0  # a continuity correction, for scores that count rows

    @property
    def p_value(self) -> float:
        excess = abs(self.mean) - self.slack
        if excess <= 1e-12 or self.freedom < 1 or np.isnan(self.variance):
            return 1.0
        if not self.variance:
            return 0.0
        return float(2 * stdtr(self.freedom, -excess / np.sqrt(self.variance)))

    def interval(self, level: float) -> tuple[float, float]:
        """It leaves out 0 exactly when the p-value is below `level`."""
        margin = stdtrit(self.freedom, 1 - level / 2) * np.sqrt(self.variance) + self.slack
        return float(self.mean - margin), float(self.mean + margin)


def on_rows(first: Array, second: Array) -> Difference:
    """From what each independent row, or block of rows, contributes to the two mean scores."""
    gaps, count = first - second, len(first)
    if np.isin(first, (0, 1)).all() and np.isin(second, (0, 1)).all():  # McNemar's test
        return Difference(gaps.mean(), np.abs(gaps).sum() / count**2, count - 1, 1 / count)
    return Difference(gaps.mean(), gaps.var(ddof=1) / count if count > 1 else np.nan, count - 1)


def on_folds(
    first: Array, second: Array, train_rows: Array, test_rows: Array, counts_rows: bool = False
) -> Difference:
    """Nadeau and Bengio's test, which allows for the training rows that folds share."""
    gaps, folds = first - second, len(first)
    if folds < 2:
        return Difference(gaps.mean(), np.nan, 0)
    variance = gaps.var(ddof=1) * (1 / folds + test_rows.mean() / train_rows.mean())
    if counts_rows:  # folds can agree by luck; the rows that differ still set a floor
        distinct_rows = min(test_rows.sum(), (train_rows + test_rows).max())
        variance = max(variance, np.abs(gaps).mean() / distinct_rows)
    return Difference(gaps.mean(), variance, folds - 1)


def over_seeds(differences: Sequence[Difference]) -> Difference:
    """Replicates reuse the same rows, so averaging them is given no credit for more rows."""
    means = np.array([one.mean for one in differences])
    between = means.var(ddof=1) / len(means) if len(means) > 1 else 0
    within = np.mean([one.variance for one in differences])
    freedom, slack = min(one.freedom for one in differences), max(one.slack for one in differences)
    return Difference(means.mean(), float(within + between), freedom, slack)


def by_block(contributions: Array, blocks: Array) -> Array:
    """One contribution for each block of rows that depend on each other, with the same mean."""
    mean, count = contributions.mean(), blocks.max() + 1
    return mean + np.bincount(blocks, contributions - mean) * count / len(blocks)


def jackknife(score: Callable[[Array], Array], blocks: Array) -> Array:
    """What each block contributes to a score that is no mean over rows.

    `score` takes rows of weights, and gives the score under each.
    """
    whole, *without = score((blocks != np.arange(-1, blocks.max() + 1)[:, None]).astype(float))
    return whole + (len(without) - 1) * (np.mean(without) - np.array(without))


def agreement(first: Array, second: Array) -> float:
    """The adjusted Rand index, here so that comparing runs need not load scikit-learn."""

    def pairs(labels: Array) -> int:
        sizes = np.unique(labels, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    together = pairs((first - first.min()) * (np.ptp(second) + 1) + second - second.min())
    in_first, in_second, every = pairs(first), pairs(second), len(first) * (len(first) - 1) // 2
    if together == in_first == in_second:
        return 1.0
    expected = in_first * in_second / every
    return (together - expected) / ((in_first + in_second) / 2 - expected)


def normal_log_likelihood(residuals: Array) -> float:
    """At the variance that makes the residuals likeliest; infinite for an exact fit."""
    with np.errstate(divide="ignore"):
        return float(-len(residuals) / 2 * (np.log(2 * np.pi * np.mean(residuals**2)) + 1))


def criteria(log_likelihood: float, parameters: int, rows: int) -> dict[str, float]:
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
        return float(error + np.sqrt(share * (np.log(2 / share) + 1) + np.log(4 / 0.05) / rows))
    room = 1 - np.sqrt(share - share * np.log(share) + np.log(rows) / (2 * rows))
    return float(error / room) if room > 0 else np.inf
