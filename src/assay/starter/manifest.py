"""What this package adds to assay; see `assay.index`."""

ESTIMATORS = {"blend": ["BlendClassifier", "BlendRegressor"]}
SAVED_CLASSES = {"blend_columns": ["BlendColumns"], "blend_members": ["BlendMember"]}
TRAITS = {"traits": ["BlendClassifier", "BlendRegressor"]}
COMMANDS = {"cli": ["new"]}
SCRIPTS = {"with_exporting": ["fitted_blend_classifier", "fitted_blend_regressor"]}
