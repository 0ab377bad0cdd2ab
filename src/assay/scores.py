"""The one table of scores: which way is better, what they are called, and what they need."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    direction: Literal[1, -1]  # 1 where higher is better
    task: Literal["numbers", "classes", "two classes", "clusters", "other"]
    label: str = ""  # where the name with spaces will not do
    row_mean: bool = False  # a mean over rows, so that a single row has one too
    # Two values can be compared only if they share the feature space, k or the positive class.
    needs_same: tuple[Literal["space", "k", "positive"], ...] = ()


METRICS = {
    "accuracy": Metric(1, "classes", row_mean=True),
    "balanced_accuracy": Metric(1, "classes"),
    "f1_macro": Metric(1, "classes", "macro F1"),
    "roc_auc": Metric(1, "classes", "ROC AUC"),
    "log_loss": Metric(-1, "classes", row_mean=True),
    "precision": Metric(1, "two classes", needs_same=("positive",)),
    "recall": Metric(1, "two classes", needs_same=("positive",)),
    "f1": Metric(1, "two classes", "F1", needs_same=("positive",)),
    "average_precision": Metric(1, "two classes", needs_same=("positive",)),
    "r2": Metric(1, "numbers", "R²"),
    "mae": Metric(-1, "numbers", "MAE", row_mean=True),
    "mse": Metric(-1, "numbers", "MSE", row_mean=True),
    "rmse": Metric(-1, "numbers", "RMSE"),
    "silhouette": Metric(1, "clusters", needs_same=("space",)),
    "adjusted_rand": Metric(1, "clusters"),
    "inertia": Metric(-1, "clusters", needs_same=("space", "k")),
    "purity": Metric(1, "clusters", needs_same=("k",)),
    "entropy": Metric(-1, "clusters", needs_same=("k",)),
    "f1_micro": Metric(1, "other"),
    "f1_weighted": Metric(1, "other"),
    "aic": Metric(-1, "other", "AIC", needs_same=("space",)),
    "bic": Metric(-1, "other", "BIC", needs_same=("space",)),
    "mdl": Metric(-1, "other", "MDL"),
}


def of_task(*tasks: str) -> tuple[str, ...]:
    """Their scores; the first is the one to rank by, unless another is asked for."""
    return tuple(name for name, metric in METRICS.items() if metric.task in tasks)


OF_PREDICTIONS = of_task("classes", "two classes", "numbers")


def direction(score: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for a metric that ranks nothing."""
    return METRICS[score].direction if score in METRICS else 0


def in_words(score: str) -> str:
    """
    >>> in_words("r2"), in_words("average_precision")
    ('R²', 'average precision')
    """
    return (score in METRICS and METRICS[score].label) or score.replace("_", " ")
