# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which hyperparameters, C and gamma, are best for an SVM on breast cancer data?
notes: |
  This is a grid search. Every combination is scored by 5-fold cross-validation on the training set,
  with the same folds. Only `evaluate` uses the test set, so the search does not bias the test
  scores.
data: breast_cancer
steps:
  - split: {test: 0.25}
  - scale
  - tune:
      model: SVC
      grid:
        model.C: [0.1, 1, 10, 100, 1000]
        model.gamma: [0.0001, 0.001, 0.01, 0.1]
  - evaluate
