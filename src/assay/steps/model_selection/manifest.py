"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "cross_validate": ["cross_validate", "compare_models"],
    "information_criteria": ["information_criteria"],
    "tune": ["tune"],
    "validation_curve": ["validation_curve", "learning_curve", "bias_variance"],
}
