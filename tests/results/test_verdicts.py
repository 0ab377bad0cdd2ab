"""Scores that are no mean over rows, tested from simulated tables of predictions."""

import numpy as np
import pytest
from scipy import stats

from assay.comparing import evidence

TRIALS = 150
ALLOWED = stats.binom.ppf(0.99, TRIALS, 0.05) / TRIALS


def share_called_different(score, positives, error_rates):
    generator, true = np.random.default_rng(0), np.arange(60) < positives  # sorted by class
    called = 0
    for _ in range(TRIALS):
        one, other = (
            {
                "true": true.astype(str),
                "predicted": (true ^ (generator.random(60) < rate)).astype(str),
            }
            for rate in error_rates
        )
        found = evidence.on_predictions([one, other], score, True)
        called += found.p_value < 0.05
    return called / TRIALS


@pytest.mark.parametrize(("score", "positives"), [("f1", 25), ("recall", 4)])
def test_equal_models_are_rarely_called_different_even_on_a_rare_class(score, positives):
    assert share_called_different(score, positives, [0.4, 0.4]) <= ALLOWED


def test_a_plain_difference_is_found():
    assert share_called_different("f1", 25, [0.05, 0.4]) > 0.9
