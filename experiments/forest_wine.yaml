# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do many trees beat one, and which measurements do they rely on?
notes: Bagging grows each tree on a bootstrap sample. A forest also offers each split only a few columns.
data: wine
steps:
  - compare_models:
      models:
        - DecisionTreeClassifier
        - BaggingClassifier: {n_estimators: 30}
        - RandomForestClassifier: {n_estimators: 30, oob_score: true}
  - show_tree
