"""What this package adds to assay; see `assay.index`."""

COMMANDS = {"cli": ["export"]}
FUNCTIONS = {"api": ["export"]}
SCRIPTS = {
    "writers.table": [
        *["sample", "join", "edit_drop", "edit_map", "edit_derive", "edit_filter", "edit_melt"],
        *["edit_drop_repeats", "edit_as_dates", "edit_date_parts", "edit_aggregate"],
    ],
    "writers.splits": ["split"],
    "writers.preprocessing": ["reduce", "select_features"],
    "writers.supervised": [
        *["fit", "evaluate", "threshold", "refit", "fitted_gaussian_nb", "fitted_categorical_nb"],
    ],
    "writers.model_selection": ["cross_validate", "compare_models", "tune"],
    "writers.predictions": ["score_predictions"],
    "writers.curves": [
        *["validation_curve", "learning_curve", "bias_variance", "information_criteria"],
    ],
    "writers.inspection": ["explain", "boundary"],
    "writers.unsupervised": ["distances", "describe_clusters", "outliers", "evaluate_detector"],
    "writers.images": ["convolve", "classify_picture"],
    "writers.clustering": ["choose_k", "cluster"],
    "writers.exploration": [
        *["profile", "correlate", "pairs", "trends", "distributions", "category_codes"],
        *["associations", "plot", "show_images"],
    ],
}
