"""AutoGluon's default preset, from one CSV file to predictions for another.

usage: automl.py TRAIN TARGET classes|numbers NEW OUT
"""

import sys
import tempfile

import pandas as pd
from autogluon.tabular import TabularPredictor

train_file, target, holds, new_file, out_file = sys.argv[1:]
train = pd.read_csv(train_file)
problem, metric = "regression", "rmse"
if holds == "classes":
    is_binary = train[target].nunique() == 2
    problem, metric = ("binary", "roc_auc") if is_binary else ("multiclass", "log_loss")

with tempfile.TemporaryDirectory() as folder:
    predictor = TabularPredictor(target, problem, metric, path=folder, verbosity=0)
    predictor.fit(train, time_limit=120)
    if holds == "classes":
        said = predictor.predict_proba(pd.read_csv(new_file)).add_prefix("probability_")
    else:
        said = predictor.predict(pd.read_csv(new_file)).to_frame("prediction")
said.to_csv(out_file, index=False)
