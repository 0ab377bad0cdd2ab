"""What this package adds to assay; see `assay.index`."""

STEPS = {"inside_network": ["inside_network"]}
ESTIMATORS = {"estimators": ["KerasClassifier", "KerasRegressor"]}
TRAITS = {"traits": ["KerasClassifier", "KerasRegressor"]}
DATA_SETS = {"cifar": ["cifar10"]}
HOOKS = {"backend": ["load_keras"], "schema": ["schema_definitions"]}
NEEDS = {"keras": ["KerasClassifier", "KerasRegressor", "cifar10"]}
SCRIPTS = {
    "with_exporting": [
        "inside_network",
        "make_keras_classifier",
        "make_keras_regressor",
        "fitted_keras_classifier",
        "fitted_keras_regressor",
    ]
}
