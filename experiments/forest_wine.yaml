# yaml-language-server: $schema=../configs/experiment.schema.json
description: Is a random forest better than one tree, and which features are most important to it?
notes: |
  Bagging trains each tree on a bootstrap sample. A random forest does so too, and also limits each
  split to a few features, chosen at random.
data: wine
steps:
  - compare_models:
      models:
        - DecisionTreeClassifier
        - BaggingClassifier: {n_estimators: 30}
        - RandomForestClassifier: {n_estimators: 30, oob_score: true}
  - show_tree
