# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can the best 20 of 2,000 random features predict a coin toss?
notes: |
  If the features were selected on all 60 rows before cross-validation, the accuracy would be about
  0.9. That is data leakage. Here the selection is repeated on the training rows of each fold, and
  the accuracy stays near the baseline.
data: {make_classification: {n_samples: 60, n_features: 2000, flip_y: 1}}   # random labels
steps:
  - select_features: {k: 20}
  - cross_validate: {model: LogisticRegression}
