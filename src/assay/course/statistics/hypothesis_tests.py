"""SciPy's hypothesis tests in one form, each with the size of the effect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from assay.arrays import Array
from assay.stats.association import cramers_v

Samples = Sequence[Array]
# Where an effect starts to be small, medium and large, by Cohen's conventions.
_THRESHOLDS = {
    "cohens_d": (0.2, 0.5, 0.8),
    "eta_squared": (0.01, 0.06, 0.14),
    "epsilon_squared": (0.01, 0.06, 0.14),
    "rank_biserial": (0.1, 0.3, 0.5),
    "cramers_v": (0.1, 0.3, 0.5),
}


@dataclass(frozen=True)
class HypothesisTest:
    symbol: str
    statistic: float
    p: float
    freedom: tuple[float, ...]
    effect: str  # the name of the effect's measure
    size: float
    more: dict[str, Any] = field(default_factory=dict)
    weight: float = 1  # the same Cramér's V means more in a larger table

    @property
    def size_in_words(self) -> str | None:
        if self.effect not in _THRESHOLDS:
            return None
        size = float(f"{abs(self.size):.3g}")  # as it is shown
        passed = sum(size * self.weight >= threshold for threshold in _THRESHOLDS[self.effect])
        return ("negligible", "small", "medium", "large")[passed]


def one_sample(values: Array, mean: float, sides: str, alpha: float) -> HypothesisTest:
    found = stats.ttest_1samp(values - mean, 0, alternative=sides)
    return _of_t(found, values.mean() - mean, values.std(ddof=1), alpha)


def two_samples(samples: Samples, sides: str, alpha: float, *, pooled: bool) -> HypothesisTest:
    first, second = samples
    found = stats.ttest_ind(first, second, equal_var=pooled, alternative=sides)
    variance = _sum_of_squares_within(samples) / (len(first) + len(second) - 2)
    return _of_t(found, first.mean() - second.mean(), np.sqrt(variance), alpha)


def _of_t(found: Any, difference: float, std: float, alpha: float) -> HypothesisTest:
    more = {"difference": difference, "interval": list(found.confidence_interval(1 - alpha))}
    return HypothesisTest(
        "t", found.statistic, found.pvalue, (found.df,), "cohens_d", difference / std, more
    )


def _sum_of_squares_within(samples: Samples) -> float:
    return sum(one.var() * len(one) for one in samples)


def anova(samples: Samples, sides: str, alpha: float) -> HypothesisTest:
    found, every = stats.f_oneway(*samples), np.concatenate(samples)
    freedom = (len(samples) - 1, len(every) - len(samples))
    share = 1 - _sum_of_squares_within(samples) / _sum_of_squares_within([every])
    return HypothesisTest("F", found.statistic, found.pvalue, freedom, "eta_squared", share)


def variances(samples: Samples, sides: str, alpha: float) -> HypothesisTest:
    first, second = samples
    ratio, freedom = first.var(ddof=1) / second.var(ddof=1), (len(first) - 1, len(second) - 1)
    tails = {"less": stats.f.cdf(ratio, *freedom), "greater": stats.f.sf(ratio, *freedom)}
    p = tails.get(sides, 2 * min(tails.values()))
    return HypothesisTest("F", ratio, p, freedom, "variance_ratio", ratio)


def mann_whitney(samples: Samples, sides: str, alpha: float) -> HypothesisTest:
    found = stats.mannwhitneyu(*samples, alternative=sides)
    size = 2 * found.statistic / (len(samples[0]) * len(samples[1])) - 1
    return HypothesisTest("U", found.statistic, found.pvalue, (), "rank_biserial", size)


def kruskal(samples: Samples, sides: str, alpha: float) -> HypothesisTest:
    found = stats.kruskal(*samples)
    size = found.statistic / (sum(map(len, samples)) - 1)
    return HypothesisTest(
        "H", found.statistic, found.pvalue, (len(samples) - 1,), "epsilon_squared", size
    )


def chi_square(counts: Array, *, yates: bool) -> tuple[HypothesisTest, Array]:
    """The test of independence, and the counts that independence would give."""
    found = stats.chi2_contingency(counts, correction=yates)
    test = ("χ²", found.statistic, found.pvalue, (found.dof,))
    weight = np.sqrt(min(counts.shape) - 1)
    return HypothesisTest(*test, "cramers_v", cramers_v(counts), weight=weight), found.expected_freq


OF_SAMPLES: dict[str, Callable[[Samples, str, float], HypothesisTest]] = {
    "t": lambda *given: two_samples(*given, pooled=True),
    "welch": lambda *given: two_samples(*given, pooled=False),
    "paired": lambda samples, *rest: one_sample(samples[0] - samples[1], 0, *rest),
    "anova": anova,
    "f": variances,
    "mann_whitney": mann_whitney,
    "kruskal": kruskal,
}
