"""What this package adds to assay; see `assay.index`."""

ESTIMATORS = {"transformers": ["MeanDeviationScaler"]}
SAVED_CLASSES = {
    "renumbered": ["Renumbered"],
    "transformers": ["CategoryCodes", "PairedOneHot", "PlainNames", "TextColumn", "_Layout"],
    "xgboost": ["XGBClassifier", "XGBRFClassifier"],
}
