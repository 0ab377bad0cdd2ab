"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "impute": ["impute"],
    "reduce": ["reduce"],
    "scale": ["scale"],
    "select_features": ["select_features"],
    "transform": ["encode", "transform"],
}
ESTIMATORS = {"selectors": ["FilterSelector", "SubsetSearch"]}
