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
    on_request: bool = False  # scikit-learn's scorer of this name gives it, when a step asks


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
    "equal_error_rate": Metric(-1, "other"),
    "aic": Metric(-1, "other", "AIC", needs_same=("space",)),
    "bic": Metric(-1, "other", "BIC", needs_same=("space",)),
    "mdl": Metric(-1, "other", "MDL"),
}
_SCORERS = {
    Metric(1, "classes", on_request=True): """adjusted_mutual_info_score adjusted_rand_score
        completeness_score d2_brier_score d2_log_loss_score f1_micro f1_weighted
        fowlkes_mallows_score homogeneity_score jaccard_macro jaccard_micro jaccard_weighted
        matthews_corrcoef mutual_info_score neg_brier_score neg_log_loss
        normalized_mutual_info_score precision_macro precision_micro precision_weighted rand_score
        recall_macro recall_micro recall_weighted roc_auc_ovo roc_auc_ovo_weighted roc_auc_ovr
        roc_auc_ovr_weighted top_k_accuracy v_measure_score""",
    Metric(1, "two classes", needs_same=("positive",), on_request=True): """jaccard
        neg_negative_likelihood_ratio positive_likelihood_ratio""",
    Metric(1, "numbers", on_request=True): """d2_absolute_error_score explained_variance
        neg_max_error neg_mean_absolute_error neg_mean_absolute_percentage_error
        neg_mean_gamma_deviance neg_mean_poisson_deviance neg_mean_squared_error
        neg_mean_squared_log_error neg_median_absolute_error neg_root_mean_squared_error
        neg_root_mean_squared_log_error""",
}
METRICS |= {name: metric for metric, names in _SCORERS.items() for name in names.split()}


def of_task(*tasks: str, on_request: bool = False) -> tuple[str, ...]:
    """Their scores; the first is the one to rank by, unless another is asked for."""
    suited = (name for name, metric in METRICS.items() if metric.task in tasks)
    return tuple(name for name in suited if METRICS[name].on_request == on_request)


OF_PREDICTIONS = of_task("classes", "two classes", "numbers")
ON_REQUEST = of_task("classes", "two classes", "numbers", on_request=True)


def direction(score: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for a metric that ranks nothing."""
    return METRICS[score].direction if score in METRICS else 0


def in_words(score: str) -> str:
    """
    >>> in_words("r2"), in_words("average_precision")
    ('R²', 'average precision')
    """
    if score in ON_REQUEST:
        return score
    return (score in METRICS and METRICS[score].label) or score.replace("_", " ")


def with_article(score: str) -> str:
    """
    >>> with_article("mae"), with_article("roc_auc"), with_article("accuracy")
    ('an MAE', 'a ROC AUC', 'an accuracy')
    """
    words = in_words(score)
    is_spelled = words.startswith("f1") or words in ("F1", "R²", "MAE", "MSE", "RMSE", "MDL")
    return f"{'an' if is_spelled or words[0] in 'aeiouA' else 'a'} {words}"
