"""Whether two models differ by more than chance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, fdtr, stdtr, stdtrit

from assay import scores
from assay.arrays import Array

# One huge difference inflates a t-test's variance more than its mean, so that a larger win counts
# for less. Such outliers get a second test, whose penalty keeps the two together at the level.
OUTLIER = 3  # times the usual difference
ROBUST_PENALTY = 1.25
COLLAPSE = 4  # times the loss in the next worst fold
FEWEST_INDEPENDENT = 3  # observations, for a t-test over time
SHORT_PERIOD = 50  # distinct times
FALLBACK_PENALTY = 5  # on the p-value of a test that is made only where the first one cannot be


@dataclass(frozen=True)
class Difference:
    """An estimate of one score less another, for Student's t."""

    mean: float
    variance: float
    freedom: float
    known_p: float | None = None  # from a test that suits better than Student's
    is_too_short: bool = False  # the test period holds too few independent observations

    @property
    def p_value(self) -> float:
        if self.known_p is not None:
            return self.known_p
        if not self.mean or self.freedom < 1 or np.isnan(self.mean + self.variance):
            return 1.0
        if not self.variance:
            return 0.0
        return float(2 * stdtr(self.freedom, -abs(self.mean) / np.sqrt(self.variance)))

    def interval(self, level: float) -> tuple[float, float]:
        """Student's, cut or stretched to 0 where it would contradict the p-value."""
        margin = stdtrit(self.freedom, 1 - level / 2) * np.sqrt(self.variance)
        near = abs(self.mean) - margin
        far = abs(self.mean) + margin
        near = max(near, 0) if self.p_value < level else min(near, 0)
        return (float(near), float(far)) if self.mean >= 0 else (float(-far), float(0 - near))


def on_rows(
    first: Array, second: Array, blocks: Array | None = None, *, in_time: bool = False
) -> Difference:
    """From what each row contributes to two mean scores.

    `blocks` numbers from 0 the rows that err together: groups, or stretches `in_time`.
    """
    differences = _differences(first, second)

    def tested(values: Array) -> Difference:
        alone = on_units(values)
        if blocks is None:
            return alone
        if not blocks.any():
            return Difference(alone.mean, np.nan, 0)
        sizes = np.bincount(blocks)
        without = (values.sum() - np.bincount(blocks, values)) / (len(values) - sizes)
        together = on_jackknife(np.append(alone.mean, without), in_time=in_time)
        # A few blocks can agree by luck, and are no more evidence than their rows.
        return replace(together, variance=max(together.variance, alone.variance))

    found = tested(differences)
    if np.isin(first, (0, 1)).all() and np.isin(second, (0, 1)).all():
        exact = mcnemar(first, second)
        return replace(found, known_p=exact if blocks is None else max(exact, found.p_value))
    leads = differences * np.sign(found.mean)
    cap = np.quantile(leads, 0.8)
    if len(differences) < 10 or not 0 < OUTLIER * cap < leads.max():
        return found
    capped = np.minimum(leads, cap)  # which can only cost the leader
    return _with_robust_tests(found, [tested(capped)])


def mcnemar(first: Array, second: Array) -> float:
    """The exact test's p-value, from whether each of two models had each row right."""
    wins = np.sum(first > second)
    losses = np.sum(first < second)
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def on_units(differences: Array, *, in_time: bool = False) -> Difference:
    """The t-test. Units `in_time` may each resemble the one before, which counts against them."""
    count = len(differences)
    centred = differences - differences.mean()
    variance = differences.var(ddof=1) / count if count > 1 else np.nan
    if in_time and variance > 0:
        lag_1 = centred[1:] @ centred[:-1] / (centred @ centred)
        autocorrelation = np.clip(lag_1 + 1 / count, 0, 0.8)
        variance *= (1 + autocorrelation) / (1 - autocorrelation)
    return Difference(differences.mean(), variance, count - 1)


def stretches(times: Array) -> Array:
    """Each row's stretch of time. They are few, so that each outlasts a run of bad luck."""
    moments, order = np.unique(times, return_inverse=True)
    count = min(len(moments), int(np.clip(len(moments) // 12, 5, 8)))
    return order * count // len(moments)


def allowing_for_autocorrelation(
    found: Difference, first: Array, second: Array, times: Array, *, are_numbers: bool
) -> Difference:
    """Limit a test over time to the independent observations that the test period holds.

    `first` and `second` are two models' errors in each row: residuals, if they `are_numbers`.
    """
    moments = np.unique(times, return_inverse=True)[1]
    differences = _differences(np.abs(first), np.abs(second))
    independent = effective_sample_size(_means_by(moments, differences))
    if are_numbers and moments.max() < SHORT_PERIOD:
        # Residuals that stay on one side of 0 may be one run of bad luck, which a longer period
        # would show as a drift.
        residuals = _means_by(moments, max(first, second, key=np.linalg.norm))
        independent = min(independent, _size_under_ar1(residuals, margin=1, centre=0))
    if independent >= FEWEST_INDEPENDENT:
        limited = replace(found, freedom=min(found.freedom, independent - 1), known_p=None)
        return replace(limited, known_p=max(found.p_value, limited.p_value))
    # Errors that are many times as large are worse, however long each of them lasts.
    ratio_p = _variance_ratio_p(np.abs(first), np.abs(second), moments) if are_numbers else 1
    p_value = min(1, FALLBACK_PENALTY * ratio_p)
    return Difference(found.mean, np.nan, 0, p_value, is_too_short=True)


def effective_sample_size(series: Array) -> float:
    """How many independent observations an autocorrelated series is worth, at a low estimate."""
    size = _size_under_ar1(series, margin=1.5)
    if _autocorrelation(series) > 1 / np.sqrt(len(series)):
        # Noise hides a slow drift from the lag-1 autocorrelation, but less so in block means.
        count = min(len(series), max(15, len(series) // 8))
        blocks = np.arange(len(series)) * count // len(series)
        size = min(size, _size_under_ar1(_means_by(blocks, series), margin=1))
    return size


def _size_under_ar1(series: Array, margin: float, centre: float | None = None) -> float:
    """n (1 − ρ) / (1 + ρ), with ρ `margin` standard errors above its estimate.

    A short series understates ρ. The margins are the least that kept the level in simulations.
    """
    count = len(series)
    estimate = _autocorrelation(series, centre)
    bias = 3 * estimate / count
    standard_error = np.sqrt((1 - estimate**2) / count)
    bound = min(estimate + bias + margin * standard_error, 1)
    return max(count * (1 - bound) / (1 + bound), 1)


def _autocorrelation(series: Array, centre: float | None = None) -> float:
    """At lag 1, by von Neumann's ratio, around `centre` or the mean. Below 0, it counts as 0."""
    if not np.ptp(series):
        return 0
    variance = series.var(ddof=1) if centre is None else np.mean((series - centre) ** 2)
    return max(1 - np.mean(np.diff(series) ** 2) / (2 * variance), 0)


def _variance_ratio_p(first: Array, second: Array, moments: Array) -> float:
    """The two-sided F-test of two mean squared errors."""
    smaller, larger = sorted((first, second), key=np.linalg.norm)
    if not larger.any():
        return 1
    # The larger errors may be a single deviation that lasts for the whole period.
    freedom = effective_sample_size(_means_by(moments, smaller)), 1
    of_squares = np.sum(smaller**2) / np.sum(larger**2)
    of_sizes = (smaller.sum() / larger.sum()) ** 2  # which one outlier moves less
    return 2 * float(fdtr(*freedom, max(of_squares, of_sizes)))


def _means_by(groups: Array, values: Array) -> Array:
    return np.bincount(groups, values) / np.bincount(groups)


def on_folds(
    first: Array, second: Array, train_rows: Array, test_rows: Array, score: str = ""
) -> Difference:
    """Nadeau and Bengio's test, which allows for the training rows that folds share."""
    differences = _differences(first, second)
    if len(differences) < 2:
        return Difference(differences.sum(), np.nan, 0)
    distinct_rows = min(test_rows.sum(), (train_rows + test_rows).max())

    def tested(values: Array) -> Difference:
        variance = values.var(ddof=1) * (1 / len(values) + test_rows.mean() / train_rows.mean())
        if score == "accuracy":  # folds can agree by luck; the rows that differ still set a floor
            variance = max(variance, np.abs(values).mean() / distinct_rows)
        return Difference(values.mean(), variance, len(values) - 1)

    found = tested(differences)
    leads = np.sort(differences * np.sign(found.mean))
    if len(differences) < 4 or leads[0] <= 0 or leads[-1] <= OUTLIER * np.median(leads[:-1]):
        return found
    robust = [leads[:-1]]
    losses = _losses(np.array([first, second]), score)
    is_unbounded = _is_an_error(score) or score in scores.of_task("numbers")
    if is_unbounded and (losses > 0).all():  # such errors differ by factors
        ratios = np.sort(np.abs(np.log(losses[0] / losses[1])))
        robust += [ratios, ratios[:-1]]
    return _with_robust_tests(found, map(tested, robust))


def collapse(fold_scores: Array, score: str) -> int | None:
    """The position of the one fold in which a model did far worse than in every other."""
    losses = _losses(fold_scores, score)
    known = np.sort(losses[~np.isnan(losses)])
    if len(known) < 3 or known[0] < 0 or known[-1] <= COLLAPSE * known[-2]:
        return None
    is_large = known[-1] - known[-2] > (1e-9 if _is_an_error(score) else 0.25)
    return int(np.nanargmax(losses)) if is_large else None


def _is_an_error(score: str) -> bool:
    return scores.direction(score) < 0 or score.startswith("neg_")  # as scikit-learn names them


def _losses(values: Array, score: str) -> Array:
    return np.abs(values) if _is_an_error(score) else 1 - values


def _differences(first: Array, second: Array) -> Array:
    """Rounding is no difference, however regular."""
    return np.where(np.isclose(first, second, rtol=1e-9, atol=0), 0, first - second)


def _with_robust_tests(found: Difference, robust: Iterable[Difference]) -> Difference:
    """Let tests that outliers cannot sway lower the p-value, at a penalty for the extra tests."""
    best = min((test.p_value for test in robust if test.mean > 0), default=1.0)
    return replace(found, known_p=min(found.p_value, ROBUST_PENALTY * best))


def over_seeds(differences: Sequence[Difference]) -> Difference:
    """Replicates reuse the same rows, so averaging them is given no credit for more rows."""
    if len(differences) == 1:
        return differences[0]
    means = np.array([one.mean for one in differences])
    variance = np.mean([one.variance for one in differences]) + means.var(ddof=1) / len(means)
    found = Difference(means.mean(), float(variance), min(one.freedom for one in differences))
    each = [one.p_value for one in differences]
    p_value = max(found.p_value, min(each))
    if abs(np.sign(means).sum()) == len(means):  # what every seed shows alone, they show together
        p_value = min(p_value, max(each))
    is_too_short = any(one.is_too_short for one in differences)
    return replace(found, known_p=p_value, is_too_short=is_too_short)


def jackknife_weights(blocks: Array) -> Array:
    """Weights of shape (1 + blocks, rows): of all rows, and then without each block in turn."""
    return (blocks != np.arange(-1, blocks.max() + 1)[:, None]).astype(float)


def on_jackknife(estimates: Array, *, in_time: bool) -> Difference:
    """The t-test on the pseudo-values of a difference, from its estimates under those weights."""
    whole = estimates[0]
    without = estimates[1:]
    return on_units(whole + (len(without) - 1) * (without.mean() - without), in_time=in_time)
