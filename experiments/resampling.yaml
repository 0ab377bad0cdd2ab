# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do four ways of resampling agree on a classifier's accuracy?
notes: |
  A bootstrap sample holds about 63% of the distinct rows, so it tends to underrate a model.
  Leave-one-out learns from all rows but one, at the price of a fit for each row.
data: iris
steps:
  - cross_validate: {name: k_fold, model: GaussianNB, folds: {k_fold: {k: 10, repeats: 3}}}
  - cross_validate: {name: random_splits, model: GaussianNB, folds: {random_splits: {repeats: 30}}}
  - cross_validate: {name: leave_one_out, model: GaussianNB, folds: leave_one_out}
  - cross_validate: {name: bootstrap, model: GaussianNB, folds: {bootstrap: {repeats: 30}}}
