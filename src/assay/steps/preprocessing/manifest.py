"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "reduce": ["reduce"],
    "select_features": ["select_features"],
    "transform": ["impute", "scale", "encode", "transform"],
}
ESTIMATORS = {"selectors": ["FilterSelector", "SubsetSearch"]}
