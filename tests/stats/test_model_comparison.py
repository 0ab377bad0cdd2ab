"""Equal models must be called different no more often than the stated level."""

import numpy as np
import pytest
from scipy import signal, stats
from statsmodels.stats.contingency_tables import mcnemar

from assay.comparing import evidence
from assay.stats import model_comparison

TRIALS = 1000
ALLOWED = stats.binom.ppf(0.99, TRIALS, 0.05) / TRIALS  # 5%, and the simulation's own error
SIZES = np.full(5, 800), np.full(5, 200)


def share_called_different(compare):
    generator = np.random.default_rng(0)
    return np.mean([compare(generator).p_value < 0.05 for _ in range(TRIALS)])


def test_numbers_get_the_paired_t_test():
    first, second = np.random.default_rng(0).uniform(size=(2, 9))
    found, expected = model_comparison.on_rows(first, second), stats.ttest_rel(first, second)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval(0.05) == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize(("both", "wins", "losses"), [(24, 6, 0), (5000, 30, 14), (9, 2, 2)])
def test_rights_and_wrongs_get_the_exact_mcnemar_test(both, wins, losses):
    first, second = np.repeat([[1, 1, 0], [1, 0, 1]], [both, wins, losses], axis=1).astype(float)
    found, expected = model_comparison.on_rows(first, second), mcnemar([[both, wins], [losses, 0]])
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.interval(0.05)[0] >= 0) == (expected.pvalue < 0.05)


def test_folds_by_hand():
    gaps = np.array([0.01, 0.02, 0.03, 0.04, 0.05])
    found = model_comparison.on_folds(gaps, 0 * gaps, np.full(5, 80), np.full(5, 20))
    assert (found.mean, found.variance) == pytest.approx((0.03, 0.00025 * (1 / 5 + 1 / 4)))


@pytest.mark.parametrize("rows", [15, 30, 200])
def test_equal_classifiers_on_test_rows(rows):
    def compare(generator):
        return model_comparison.on_rows(*(generator.random((2, rows)) < 0.85).astype(float))

    assert share_called_different(compare) <= ALLOWED


def test_equal_regressions_with_heavy_tails():
    assert (
        share_called_different(lambda g: model_comparison.on_rows(*g.standard_t(3, (2, 40)) ** 2))
        <= ALLOWED
    )


@pytest.mark.parametrize("sizes", [[10] * 12, [100, 30, 10, 5, 5, 5, 5, 5], [20] * 4])
def test_models_whose_rows_err_together_in_groups(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)

    def compare(generator, worse=1):
        errors = generator.normal(size=(2, len(sizes)))[:, groups]
        errors = np.abs(errors + generator.normal(size=(2, len(groups))))
        return model_comparison.on_rows(errors[0], worse * errors[1], groups)

    assert share_called_different(compare) <= ALLOWED
    if len(sizes) > 10:
        assert share_called_different(lambda generator: compare(generator, 2.5)) > 0.9


def autocorrelated(generator, days, autocorrelation):
    """Two models' errors, each a stationary AR(1) series of variance 1."""
    shocks = generator.normal(size=(2, days))
    shocks[:, 1:] *= np.sqrt(1 - autocorrelation**2)
    return signal.lfilter([1], [1, -autocorrelation], shocks)


def in_time(first, second, times, score="mae"):
    tables = [{"true": 0 * one, "predicted": one, "time": times} for one in (first, second)]
    return evidence.on_predictions(tables, score, None)


def share_with_a_winner(compare, trials=200):
    generator = np.random.default_rng(0)
    return np.mean([compare(generator).p_value < 0.05 for _ in range(trials)])


@pytest.mark.parametrize("days", [10, 30, 200])
@pytest.mark.parametrize("autocorrelation", [0, 0.8, 0.97, 0.99])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_equal_models_whose_errors_persist(days, autocorrelation, noise):
    def compare(generator):
        errors = autocorrelated(generator, days, autocorrelation)
        return in_time(*errors + noise * generator.normal(size=(2, days)), np.arange(days))

    assert share_with_a_winner(compare) <= stats.binom.ppf(0.99, 200, 0.05) / 200


@pytest.mark.parametrize(("days", "shops", "memory"), [(80, 5, 0.7), (400, 1, 0.9)])
def test_errors_that_persist_under_noise_whatever_the_order_of_the_rows(days, shops, memory):
    times = np.random.default_rng(1).permutation(np.repeat(np.arange(days), shops))

    def compare(generator, worse=1):
        drift = 2 * autocorrelated(generator, days, memory)
        first, second = drift[:, times] + generator.normal(size=(2, len(times)))
        return in_time(first, worse * second, times)

    assert share_with_a_winner(compare) <= ALLOWED
    assert share_with_a_winner(lambda generator: compare(generator, 3)) > 0.8


def on_folds_in_time(errors):
    """Five folds that follow one another, after a first stretch that is only trained on."""
    days = errors.shape[1]
    sizes = {"train_rows": np.arange(1, 6) * days // 5, "test_rows": np.full(5, days // 5)}
    folds = [sizes | {"mae": np.abs(own).reshape(5, -1).mean(axis=1)} for own in errors]
    as_text = [{name: cells.astype(str) for name, cells in table.items()} for table in folds]
    rows = [{"true": 0 * own, "predicted": own, "time": np.arange(days)} for own in errors]
    return evidence.on_folds(as_text, rows, "mae")


@pytest.mark.parametrize("days", [25, 50, 200])
@pytest.mark.parametrize("autocorrelation", [0, 0.9, 0.97, 0.995])
def test_equal_models_on_folds_in_time(days, autocorrelation):
    share = share_with_a_winner(
        lambda g: on_folds_in_time(autocorrelated(g, days, autocorrelation))
    )
    assert share <= stats.binom.ppf(0.99, 200, 0.05) / 200


def test_a_real_difference_on_folds_in_time_is_found():
    assert (
        share_with_a_winner(lambda g: on_folds_in_time(autocorrelated(g, 200, 0.5) * [[1], [2]]))
        > 0.8
    )


def test_a_model_that_follows_a_trend_beats_one_that_does_not():
    def compare(generator):
        first, second = generator.normal(size=(2, 60))
        return in_time(first, second + np.linspace(5, 15, 60), np.arange(60), "rmse")

    assert share_with_a_winner(compare) > 0.85


def test_the_effective_sample_size_of_a_long_series_is_a_little_below_the_textbooks():
    series, _ = autocorrelated(np.random.default_rng(0), 100_000, 0.95)
    expected = 100_000 * (1 - 0.95) / (1 + 0.95)
    assert 0.5 * expected < model_comparison.effective_sample_size(series) < expected


def test_a_few_wild_rows_do_not_hide_a_plain_difference():
    def compare(generator):
        errors = generator.lognormal(sigma=1.5, size=(2, 60)) * [[0.004], [8.5]]
        return model_comparison.on_rows(*errors**2)

    assert share_called_different(compare) > 0.95


def _folds(generator):
    """Two models' luck in five folds, which is alike since the folds share training rows."""
    return 0.2**0.5 * generator.normal(size=(2, 1)) + 0.8**0.5 * generator.normal(size=(2, 5))


@pytest.mark.parametrize(
    "errors",
    [
        lambda g: 10 + _folds(g),
        lambda g: np.exp(_folds(g)),
        lambda g: np.exp(g.normal(size=5) + 0.3 * _folds(g)),
        lambda g: 10 + _folds(g) + 100 * (g.random((2, 5)) < 0.1),
    ],
    ids=["normal", "skewed", "hard folds", "collapses"],
)
def test_equal_models_with_wild_folds(errors):
    def compare(generator):
        return model_comparison.on_folds(*errors(generator), *SIZES, "mae")

    assert share_called_different(compare) <= ALLOWED


@pytest.mark.parametrize(
    ("score", "winner", "loser"),
    [
        ("mae", [0.004, 0.005, 0.003, 0.004, 0.004], [0.5, 1, 0.2, 38, 3]),
        ("r2", [0.9, 0.91, 0.89, 0.9, 0.92], [0.8, 0.82, 0.78, -40, 0.8]),
        ("accuracy", [0.95, 0.96, 0.94, 0.95, 0.97], [0.9, 0.9, 0.89, 0.2, 0.91]),
    ],
)
def test_one_wild_fold_does_not_blind_the_test_and_is_found(score, winner, loser):
    winner, loser = np.array(winner), np.array(loser)
    assert stats.ttest_rel(winner, loser).pvalue > 0.2
    assert model_comparison.on_folds(winner, loser, *SIZES, score).p_value < 0.05
    assert [model_comparison.collapse(one, score) for one in (winner, loser)] == [None, 3]


@pytest.mark.parametrize("repeats", [1, 5])
def test_equal_learners_on_overlapping_folds(repeats):
    """Each learns a threshold on one of two equally telling columns of a fresh sample."""

    def compare(generator):
        classes = np.arange(100) % 2
        columns = generator.normal(size=(100, 2)) + classes[:, None]
        scores = []
        for test in np.vstack([generator.permutation(100).reshape(5, 20) for _ in range(repeats)]):
            cut = np.delete(columns, test, axis=0).mean(axis=0)
            scores.append(((columns[test] > cut) == classes[test, None]).mean(axis=0))
        sizes = np.full(len(scores), 80), np.full(len(scores), 20)
        return model_comparison.on_folds(*np.transpose(scores), *sizes, "accuracy")

    assert share_called_different(compare) <= ALLOWED


def test_a_real_difference_is_found():
    def compare(generator):
        return model_comparison.on_rows(
            *(generator.random((2, 400)) < [[0.9], [0.8]]).astype(float)
        )

    assert share_called_different(compare) > 0.9
