"""The one table of scores: what each means, which way is better, and when two can be compared."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Metric:
    direction: Literal[1, -1]  # 1 where higher is better
    task: Literal["numbers", "classes", "two classes", "clusters", "other"]
    meaning: str = "The scikit-learn scorer of this name"
    label: str = ""  # where the name with spaces will not do
    row_mean: bool = False  # a mean over rows, so that a single row has one too
    # Two values can be compared only if they share the feature space, k or the positive class.
    needs_same: tuple[Literal["space", "k", "positive"], ...] = ()
    on_request: bool = False  # a scikit-learn scorer gives it, when a step asks


# A step that names no score of its own is ranked by the first of these that it has.
METRICS = {
    "equal_error_rate": Metric(
        -1, "other", "The error rate at which false accepts and false rejects are equally common"
    ),
    "aic": Metric(
        -1,
        "other",
        "Akaike information criterion: the lack of fit, plus a penalty for each parameter",
        "AIC",
        needs_same=("space",),
    ),
    "bic": Metric(
        -1,
        "other",
        "Bayesian information criterion: like AIC, with a penalty that grows with the rows",
        "BIC",
        needs_same=("space",),
    ),
    "mdl": Metric(
        -1, "other", "Minimum description length: the size of the model plus its errors", "MDL"
    ),
    "accuracy": Metric(
        1, "classes", "The share of rows whose class is predicted correctly", row_mean=True
    ),
    "balanced_accuracy": Metric(
        1, "classes", "The mean recall of the classes, so a rare class counts as much as any other"
    ),
    "f1_macro": Metric(1, "classes", "The mean of the F1 scores of the classes", "macro F1"),
    "roc_auc": Metric(
        1,
        "classes",
        "How often a positive row is ranked above a negative one; random guessing gives 0.5",
        "ROC AUC",
    ),
    "log_loss": Metric(
        -1,
        "classes",
        "The error of the predicted probabilities; a confident mistake costs most",
        row_mean=True,
    ),
    "precision": Metric(
        1,
        "two classes",
        "Of the rows predicted positive, the share that are positive",
        needs_same=("positive",),
    ),
    "recall": Metric(
        1,
        "two classes",
        "Of the positive rows, the share that are predicted positive",
        needs_same=("positive",),
    ),
    "f1": Metric(
        1,
        "two classes",
        "The harmonic mean of precision and recall",
        "F1",
        needs_same=("positive",),
    ),
    "average_precision": Metric(
        1, "two classes", "The area under the precision-recall curve", needs_same=("positive",)
    ),
    "r2": Metric(
        1,
        "numbers",
        "The share of the target's variance that is explained; 0 is as good as the mean of the "
        "scored rows, and below 0 is worse",
        "R²",
    ),
    "mae": Metric(
        -1, "numbers", "Mean absolute error, in the units of the target", "MAE", row_mean=True
    ),
    "mse": Metric(
        -1, "numbers", "Mean squared error, in the target's units squared", "MSE", row_mean=True
    ),
    "rmse": Metric(
        -1,
        "numbers",
        "Root mean squared error, in the units of the target; large errors count most",
        "RMSE",
    ),
    "mape": Metric(
        -1,
        "numbers",
        "Mean absolute percentage error, as a share of the true value: 0.05 is 5%",
        "MAPE",
        row_mean=True,
        on_request=True,
    ),
    "specificity": Metric(
        1,
        "two classes",
        "Of the negative rows, the share that are predicted negative",
        needs_same=("positive",),
        on_request=True,
    ),
    "cost": Metric(
        -1,
        "other",
        "The mean cost of the errors per row, by the threshold's `costs`",
        "cost per row",
    ),
    "silhouette": Metric(
        1,
        "clusters",
        "How much closer rows are to their own cluster than to the next one, from -1 to 1",
        needs_same=("space",),
    ),
    "adjusted_rand": Metric(
        1,
        "clusters",
        "How well the clusters match the true classes; random clusters give 0",
        "adjusted Rand index",
    ),
    "inertia": Metric(
        -1,
        "clusters",
        "The sum of squared distances from the rows to their centroids",
        needs_same=("space", "k"),
    ),
    "purity": Metric(
        1,
        "clusters",
        "The share of rows that belong to the most frequent class of their cluster",
        needs_same=("k",),
    ),
    "entropy": Metric(
        -1, "clusters", "How mixed the true classes are within the clusters", needs_same=("k",)
    ),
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

# What each baseline predicts, by its name in the metrics. The constant one is called `baseline`.
OTHER_BASELINES = {
    "last_value": "the last value",
    "last_season": "the last season's value",
    "series_mean": "the series' own mean",
    "cheaper_class": "the cheaper class",  # after `threshold` with `costs`
}


def of_task(*tasks: str, on_request: bool = False) -> tuple[str, ...]:
    """Their scores; the first is the one to rank by, unless another is asked for."""
    suited = (name for name, metric in METRICS.items() if metric.task in tasks)
    return tuple(name for name in suited if METRICS[name].on_request == on_request)


OF_PREDICTIONS = of_task("classes", "two classes", "numbers")
ON_REQUEST = of_task("classes", "two classes", "numbers", on_request=True)


def direction(score: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for a metric that ranks nothing."""
    return METRICS[score].direction if score in METRICS else 0


def explanation(score: str) -> str:
    """One line for a reader who does not know the score; "" for a metric that is no score.

    >>> explanation("mae")
    'Mean absolute error, in the units of the target. Lower is better.'
    """
    if score not in METRICS:
        return ""
    return f"{METRICS[score].meaning}. {'Higher' if direction(score) > 0 else 'Lower'} is better."


def in_words(score: str) -> str:
    """
    >>> in_words("r2"), in_words("average_precision")
    ('R²', 'average precision')
    """
    if score in ON_REQUEST:
        return METRICS[score].label or score
    return (score in METRICS and METRICS[score].label) or score.replace("_", " ")


def baseline_in_words(baseline: str, score: str) -> str:
    """How the baseline of this name gets its score.

    >>> baseline_in_words("baseline", "mae")
    "always predicting the training set's mean"
    """
    constant = "the most frequent class"
    if score in METRICS and METRICS[score].task == "numbers":
        constant = "the training set's mean"
    elif "log_loss" in score or "brier" in score:
        constant = "the class frequencies"
    return f"always predicting {OTHER_BASELINES.get(baseline, constant)}"


def strongest_baseline(metrics: dict[str, Any], score: str) -> str:
    """The name of the baseline with the best score in a step's metrics; "" if it has none."""
    names = (name for name in ("baseline", *OTHER_BASELINES) if isinstance(metrics.get(name), dict))
    values = {name: metrics[name].get(score) for name in names}
    merits = {name: direction(score) * one for name, one in values.items() if one is not None}
    return max(merits, key=merits.__getitem__, default="")


def with_article(score: str) -> str:
    """
    >>> with_article("mae"), with_article("roc_auc"), with_article("accuracy")
    ('an MAE', 'a ROC AUC', 'an accuracy')
    """
    words = in_words(score)
    is_spelled = words.startswith("f1") or words in ("F1", "R²", "MAE", "MSE", "RMSE", "MDL")
    return f"{'an' if is_spelled or words[0] in 'aeiouA' else 'a'} {words}"
