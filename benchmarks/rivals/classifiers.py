"""Six classifiers on five folds by hand: classifiers.py TABLE TARGET [COLUMN_TO_DROP ...]"""

import json
import sys

import pandas as pd
from sklearn import ensemble, linear_model, model_selection, naive_bayes, neighbors, tree
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

file, target, *unwanted = sys.argv[1:]
features = pd.read_csv(file).drop(columns=unwanted)
classes = features.pop(target)
numbers = features.select_dtypes("number").columns
preparation = ColumnTransformer(
    [
        ("numbers", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (
            "words",
            OneHotEncoder(sparse_output=False, handle_unknown="ignore"),
            features.columns.drop(numbers),
        ),
    ]
)

accuracy = pd.DataFrame()
five = model_selection.StratifiedKFold(n_splits=5, shuffle=True, random_state=0)
for model in (
    linear_model.LogisticRegression(max_iter=1000),
    neighbors.KNeighborsClassifier(),
    naive_bayes.GaussianNB(),
    tree.DecisionTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(random_state=0),
    linear_model.SGDClassifier(random_state=0),
):
    whole = make_pipeline(preparation, model)
    scores = model_selection.cross_val_score(whole, features, classes, cv=five)
    accuracy[type(model).__name__] = scores
accuracy.to_csv("accuracy.csv")
accuracy.boxplot(rot=20).figure.savefig("accuracy.png")

means = accuracy.mean().items()
print(json.dumps({f"compare_models.scores.{name}.accuracy": mean for name, mean in means}))
