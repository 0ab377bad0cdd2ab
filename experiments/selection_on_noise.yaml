# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can the best 20 of 2,000 columns of pure noise predict a coin toss?
notes: |
  Chosen on all 60 rows and then cross-validated, they would seem to, with an accuracy of about
  0.9. Here each fold chooses from its own training rows, and the score stays near chance.
data: {make_classification: {n_samples: 60, n_features: 2000, flip_y: 1}}   # every class is redrawn
steps:
  - select_features: {k: 20}
  - cross_validate: {model: LogisticRegression}
