# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do four kinds of cross-validation and resampling agree on a classifier's accuracy?
notes: |
  A bootstrap sample holds about 63% of the distinct rows, so its score tends to be too low.
  Leave-one-out trains on all rows but one, but it needs a fit for every row.
data: iris
steps:
  - cross_validate: {name: k_fold, model: GaussianNB, folds: {k_fold: {k: 10, repeats: 3}}}
  - cross_validate: {name: random_splits, model: GaussianNB, folds: {random_splits: {repeats: 30}}}
  - cross_validate: {name: leave_one_out, model: GaussianNB, folds: leave_one_out}
  - cross_validate: {name: bootstrap, model: GaussianNB, folds: {bootstrap: {repeats: 30}}}
