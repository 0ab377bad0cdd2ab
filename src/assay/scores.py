"""Which metrics are scores, and which way is better."""

HIGHER_IS_BETTER = frozenset(
    {"accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_micro", "f1_weighted"}
    | {"precision", "recall", "roc_auc", "average_precision", "r2"}
    | {"silhouette", "purity", "adjusted_rand"}
)
LOWER_IS_BETTER = frozenset(
    {"mae", "mse", "rmse", "log_loss", "aic", "bic", "mdl", "inertia", "entropy"}
)
OF_PREDICTIONS = (
    *("accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "log_loss"),
    *("precision", "recall", "f1", "average_precision", "r2", "mae", "mse", "rmse"),
)
_WORDS = {"r2": "R²", "f1": "F1", "f1_macro": "macro F1", "roc_auc": "ROC AUC"}
_WORDS |= {name: name.upper() for name in ("mae", "mse", "rmse", "aic", "bic", "mdl")}


def direction(score: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for a metric that ranks nothing."""
    return (score in HIGHER_IS_BETTER) - (score in LOWER_IS_BETTER)


def in_words(score: str) -> str:
    """
    >>> in_words("r2"), in_words("average_precision")
    ('R²', 'average precision')
    """
    return _WORDS.get(score, score.replace("_", " "))
