"""What this package adds to assay; see `assay.index`."""

ESTIMATORS = {"blend": ["BlendClassifier", "BlendRegressor"]}
SAVED_CLASSES = {"blend": ["BlendColumns", "BlendMember"]}
TRAITS = {"traits": ["BlendClassifier", "BlendRegressor"]}
COMMANDS = {"cli": ["new"]}
