"""SciPy's hypothesis tests, each with its effect size. Each returns the values that it names."""

from typing import Any

import numpy as np
from scipy import stats

from assay.arrays import Array

Values = dict[str, Any]


def one_sample_t_test(differences: Array, alternative: str, alpha: float) -> Values:
    """Whether the differences, of pairs or from a given mean, have a mean of 0."""
    test = stats.ttest_1samp(differences, 0, alternative=alternative)
    return t_values(test, differences.mean(), differences.std(ddof=1), alpha)


def two_sample_t_test(
    first: Array, second: Array, alternative: str, alpha: float, equal_var: bool
) -> Values:
    """Student's t-test if the variances are taken to be equal, and otherwise Welch's."""
    test = stats.ttest_ind(first, second, equal_var=equal_var, alternative=alternative)
    pooled_variance = sum_of_squares(first, second) / (len(first) + len(second) - 2)
    return t_values(test, first.mean() - second.mean(), np.sqrt(pooled_variance), alpha)


def t_values(test: Any, difference: float, std: float, alpha: float) -> Values:
    return {
        "statistic": test.statistic,
        "df": test.df,
        "p": test.pvalue,
        "cohens_d": difference / std,
        "difference": difference,
        "interval": list(test.confidence_interval(1 - alpha)),
    }


def sum_of_squares(*samples: Array) -> float:
    """Of each value's distance from the mean of its own sample."""
    return sum(sample.var() * len(sample) for sample in samples)


def anova(*samples: Array) -> Values:
    statistic, p = stats.f_oneway(*samples)
    pooled = np.concatenate(samples)
    df = [len(samples) - 1, len(pooled) - len(samples)]
    eta_squared = 1 - sum_of_squares(*samples) / sum_of_squares(pooled)
    return {"statistic": statistic, "df": df, "p": p, "eta_squared": eta_squared}


def f_test(first: Array, second: Array, alternative: str) -> Values:
    ratio = first.var(ddof=1) / second.var(ddof=1)
    df = [len(first) - 1, len(second) - 1]
    tails = {"less": stats.f.cdf(ratio, *df), "greater": stats.f.sf(ratio, *df)}
    p = tails.get(alternative, 2 * min(tails.values()))
    return {"statistic": ratio, "df": df, "p": p, "variance_ratio": ratio}


def mann_whitney(first: Array, second: Array, alternative: str) -> Values:
    statistic, p = stats.mannwhitneyu(first, second, alternative=alternative)
    rank_biserial = 2 * statistic / (len(first) * len(second)) - 1
    return {"statistic": statistic, "df": None, "p": p, "rank_biserial": rank_biserial}


def kruskal(*samples: Array) -> Values:
    statistic, p = stats.kruskal(*samples)
    effect = statistic / (sum(map(len, samples)) - 1)
    return {"statistic": statistic, "df": len(samples) - 1, "p": p, "epsilon_squared": effect}


def chi_square(counts: Array, yates: bool) -> Values:
    """The test of independence for a contingency table."""
    statistic, p, df, _ = stats.chi2_contingency(counts, correction=yates)
    cramers_v = stats.contingency.association(counts)
    return {"statistic": statistic, "df": df, "p": p, "cramers_v": cramers_v}
