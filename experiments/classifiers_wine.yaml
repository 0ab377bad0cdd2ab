# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which of six classifiers best recognises three kinds of wine?
data: wine
steps:
  - scale   # fitted again in each cross-validation fold, to prevent data leakage
  - compare_models:
      folds: 5
      models:
        - LogisticRegression
        - KNeighborsClassifier
        - GaussianNB
        - DecisionTreeClassifier
        - RandomForestClassifier
        - SGDClassifier
