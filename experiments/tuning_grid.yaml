# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which C and gamma suit an SVM on breast masses?
notes: |
  Every setting is tried on the same five folds of the training rows. The test rows play no part
  until `evaluate`, so its scores are not flattered by the choice.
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
