# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which of six classifiers best tells three wines apart?
data: wine
steps:
  - scale   # fitted again inside each fold, so no fold learns from the rows it is tested on
  - compare_models:
      folds: 5
      models:
        - LogisticRegression
        - KNeighborsClassifier
        - GaussianNB
        - DecisionTreeClassifier
        - RandomForestClassifier
        - SGDClassifier
