"""Equal models must be called different no more often than the stated level."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from statsmodels.stats.contingency_tables import mcnemar

from assay.stats import model_comparison

TRIALS = 2000
ALLOWED = stats.binom.ppf(0.99, TRIALS, 0.05) / TRIALS  # 5%, and the simulation's own error


def share_called_different(compare):
    generator = np.random.default_rng(0)
    return np.mean([compare(generator).p_value < 0.05 for _ in range(TRIALS)])


def test_numbers_get_the_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 30))
    found, expected = model_comparison.on_rows(first, second), stats.ttest_rel(first, second)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval(0.05) == pytest.approx(tuple(expected.confidence_interval()))


def test_rights_and_wrongs_get_mcnemars_test():
    first, second = np.repeat([[1, 1, 0], [1, 0, 1]], [5000, 30, 14], axis=1).astype(float)
    expected = mcnemar([[5000, 30], [14, 0]], exact=False).pvalue
    assert model_comparison.on_rows(first, second).p_value == pytest.approx(expected, rel=0.01)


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


def test_equal_models_whose_rows_err_together_in_groups():
    groups = np.repeat(np.arange(12), 10)

    def compare(generator):
        errors = generator.normal(size=(2, 12))[:, groups] + generator.normal(size=(2, 120))
        return model_comparison.on_rows(
            *(model_comparison.by_block(one**2, groups) for one in errors)
        )

    assert share_called_different(compare) <= ALLOWED


def test_equal_models_on_a_score_that_is_no_mean():
    def compare(generator):
        true = generator.random(200) < 0.4

        def f1_parts(called):
            def f1(weights):
                return 2 * (weights @ (true & called)) / (weights @ true + weights @ called)

            return model_comparison.jackknife(f1, np.arange(200) % 20)

        return model_comparison.on_rows(
            *(f1_parts(true ^ (generator.random(200) < 0.2)) for _ in "ab")
        )

    assert share_called_different(compare) <= ALLOWED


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
        return model_comparison.on_folds(*np.transpose(scores), *sizes, counts_rows=True)

    assert share_called_different(compare) <= ALLOWED


def test_a_real_difference_is_found():
    def compare(generator):
        return model_comparison.on_rows(
            *(generator.random((2, 400)) < [[0.9], [0.8]]).astype(float)
        )

    assert share_called_different(compare) > 0.9


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=2, max_size=30))
def test_agreement_is_the_adjusted_rand_index(pairs):
    first, second = np.transpose(pairs)
    assert model_comparison.agreement(first, second) == pytest.approx(
        adjusted_rand_score(first, second)
    )
