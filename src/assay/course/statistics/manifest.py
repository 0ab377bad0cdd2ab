"""What this package adds to assay; see `assay.index`."""

STEPS = {"density": ["density"], "fit_curve": ["fit_curve"], "hypothesis_test": ["hypothesis_test"]}
ESTIMATORS = {"curve": ["CurveRegressor"]}
SCRIPTS = {"with_exporting": ["fit_curve", "density", "hypothesis_test"]}
