# yaml-language-server: $schema=../configs/experiment.schema.json
description: How much does choosing the best of many settings flatter its score?
notes: |
  These labels are coin tosses, so no model can beat 50%. Yet the best of 20 settings seems to,
  because it was chosen for its luck on these folds. Nesting repeats the search inside each fold and
  scores its choice on rows that the search never saw.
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
