"""Which metrics are scores, and which way is better."""

HIGHER_IS_BETTER = frozenset(
    {"accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_micro", "f1_weighted"}
    | {"precision", "recall", "roc_auc", "average_precision", "r2"}
    | {"silhouette", "purity", "adjusted_rand"}
)
LOWER_IS_BETTER = frozenset(
    {"mae", "mse", "rmse", "log_loss", "aic", "bic", "mdl", "inertia", "entropy"}
)


def direction(score: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for a metric that ranks nothing."""
    return (score in HIGHER_IS_BETTER) - (score in LOWER_IS_BETTER)
