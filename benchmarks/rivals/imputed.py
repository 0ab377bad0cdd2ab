"""Imputing, encoding and boosting as bare library calls: imputed.py TABLE TARGET"""

import json
import sys

import pandas as pd
from sklearn import compose, ensemble, impute, metrics, model_selection, pipeline, preprocessing

file, target = sys.argv[1:]
table = pd.read_csv(file)
classes = table.pop(target)
train, test, train_classes, test_classes = model_selection.train_test_split(
    table, classes, test_size=0.2, random_state=0, stratify=classes
)
of_words = pipeline.make_pipeline(
    impute.SimpleImputer(strategy="most_frequent"),
    preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
columns = compose.make_column_transformer(
    (impute.SimpleImputer(strategy="median"), list(table.select_dtypes("number"))),
    remainder=of_words,
)
model = pipeline.make_pipeline(columns, ensemble.HistGradientBoostingClassifier(random_state=0))
chances = model.fit(train, train_classes).predict_proba(test)[:, 1]
print(json.dumps({"evaluate.roc_auc": metrics.roc_auc_score(test_classes, chances)}))
