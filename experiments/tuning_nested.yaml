# yaml-language-server: $schema=../configs/experiment.schema.json
description: How optimistic is the best score of a hyperparameter search?
notes: |
  These labels are random, so no model can really beat 50%. Yet the best of 20 combinations seems
  to, because it was lucky on these folds. Nested cross-validation repeats the search inside each
  outer fold, and scores the winner on rows that the search did not use.
data:
  make_classification: {n_samples: 80, n_features: 10, flip_y: 1.0}
steps:
  - tune:
      model: KNeighborsClassifier
      grid:
        model.n_neighbors: [1, 2, 3, 5, 7, 9, 13, 17, 23, 31]
        model.p: [1, 2]
      folds: 4
      nested: true
