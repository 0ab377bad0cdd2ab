"""What this package adds to assay; see `assay.index`."""

STEPS = {"inside_network": ["inside_network"]}
ESTIMATORS = {"estimators": ["KerasClassifier", "KerasRegressor"]}
TRAITS = {"traits": ["KerasClassifier", "KerasRegressor"]}
