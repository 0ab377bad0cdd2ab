"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "evaluate": ["evaluate"],
    "fit": ["fit", "refit"],
    "score_predictions": ["score_predictions"],
    "threshold": ["threshold"],
}
PLOTS = {"plots": ["evaluate", "fit", "score_predictions"]}
