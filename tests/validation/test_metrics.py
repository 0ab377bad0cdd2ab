"""The vectorised scores equal scikit-learn's under any weights, also with tied probabilities."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from assay.models.model import Outputs
from assay.models.validation.metrics import Scorer
from assay.steps.supervised.threshold import scores_at


def sample(seed):
    random = np.random.default_rng(seed)
    y_true = random.permutation([0, 1] * 10 + [0] * 10)
    probability = random.integers(1, 8, 30) / 8
    return y_true, probability, random.uniform(0.1, 3, (3, 30))


@pytest.mark.parametrize("seed", range(5))
def test_weighted_classification_scores(seed):
    y_true, probability, weights = sample(seed)
    y_pred = (probability >= 0.5).astype(int)
    table = pd.DataFrame({0: 1 - probability, 1: probability})
    found = Scorer(np.arange(2), 1).weighted(y_true, Outputs(y_pred, table, table), weights)
    oracles = {
        "accuracy": (metrics.accuracy_score, y_pred),
        "balanced_accuracy": (metrics.balanced_accuracy_score, y_pred),
        "precision": (metrics.precision_score, y_pred),
        "recall": (metrics.recall_score, y_pred),
        "f1": (metrics.f1_score, y_pred),
        "roc_auc": (metrics.roc_auc_score, probability),
        "average_precision": (metrics.average_precision_score, probability),
        "log_loss": (metrics.log_loss, probability),
    }
    for name, (oracle, predicted) in oracles.items():
        expected = [oracle(y_true, predicted, sample_weight=one) for one in weights]
        assert found[name] == pytest.approx(expected), name


@pytest.mark.parametrize("seed", range(5))
def test_weighted_regression_scores(seed):
    y_true, y_pred, weights = sample(seed)
    found = Scorer().weighted(y_true, Outputs(y_pred), weights)
    oracles = {
        "r2": metrics.r2_score,
        "mae": metrics.mean_absolute_error,
        "rmse": metrics.root_mean_squared_error,
    }
    for name, oracle in oracles.items():
        expected = [oracle(y_true, y_pred, sample_weight=one) for one in weights]
        assert found[name] == pytest.approx(expected), name


@pytest.mark.parametrize("seed", range(5))
def test_the_scores_at_a_threshold(seed):
    y_true, probability, _ = sample(seed)
    table = scores_at([0, 0.25, 0.6], y_true == 1, probability, None)
    for name, found in table.items():
        oracle = getattr(metrics, f"{name}_score")
        expected = [oracle(y_true, probability >= cut) for cut in table.index]
        assert found.tolist() == pytest.approx(expected), name
