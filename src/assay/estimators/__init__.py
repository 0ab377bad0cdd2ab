"""Estimators that the libraries lack. An experiment can name those in the index."""

_BY_MODULE = {
    "estimators.blend": ["BlendClassifier", "BlendRegressor"],
    "estimators.cluster": ["FuzzyCMeans", "DivisiveClustering"],
    "estimators.curve": ["CurveRegressor"],
    "estimators.feature_selection": ["FilterSelector", "SubsetSearch"],
    "estimators.id3": ["ID3Classifier"],
    "estimators.image": ["FaceCropper", "HOGFeatures"],
    "estimators.linear": ["PerceptronRule", "GradientDescentRegressor", "Winnow", "BayesianLines"],
    "estimators.preprocessing": ["MeanDeviationScaler"],
    "estimators.sigmoid_network": ["SigmoidNetwork"],
    "networks.estimators": ["KerasClassifier", "KerasRegressor"],
}
INDEX = {name: f"assay.{module}" for module, names in _BY_MODULE.items() for name in names}

# Their libraries may be absent, or fail to load.
BOOSTERS = {
    "CatBoostClassifier": "catboost",
    "CatBoostRegressor": "catboost",
    "LGBMClassifier": "lightgbm",
    "LGBMRegressor": "lightgbm",
    "XGBClassifier": "assay.estimators.xgboost",
    "XGBRegressor": "xgboost",
    "XGBRFClassifier": "assay.estimators.xgboost",
    "XGBRFRegressor": "xgboost",
}
