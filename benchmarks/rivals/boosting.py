"""Boosting by hand: boosting.py fit TABLE TARGET, and then boosting.py predict TABLE OUTPUT"""

import json
import sys

import joblib
import pandas as pd

action, file, last = sys.argv[1:]
table = pd.read_csv(file)

if action == "fit":
    from sklearn import ensemble, metrics, model_selection

    classes = table.pop(last)
    train, test, train_classes, test_classes = model_selection.train_test_split(
        pd.get_dummies(table), classes, test_size=0.2, random_state=0, stratify=classes
    )
    booster = ensemble.HistGradientBoostingClassifier(random_state=0).fit(train, train_classes)
    area = metrics.roc_auc_score(test_classes, booster.predict_proba(test)[:, 1])
    joblib.dump(booster, "booster.joblib")
    print(json.dumps({"evaluate.roc_auc": area}))
else:
    booster = joblib.load("booster.joblib")
    features = pd.get_dummies(table).reindex(columns=booster.feature_names_in_, fill_value=False)
    said = pd.DataFrame(booster.predict_proba(features), columns=booster.classes_)
    table["prediction"] = said.idxmax(axis=1)
    table.join(said.add_prefix("probability_")).to_csv(last, index=False)
