# yaml-language-server: $schema=../configs/experiment.schema.json
description: Is it better to trust the likeliest hypothesis, or to let them all vote?
notes: |
  The hypotheses are 2,000 straight lines. MAP takes the likeliest, Gibbs draws one by its
  posterior, and the Bayes-optimal classifier weighs all their votes. They differ most when rows
  are few, so each split learns from only 12.
data: {make_blobs: {n_samples: 120, centers: [[0, 0], [2.5, 2.5]]}}
steps:
  - compare_models:
      models: &rules
        - BayesianLines: {rule: optimal}
        - BayesianLines: {rule: map}
        - BayesianLines: {rule: gibbs}
      folds: {random_splits: {repeats: 40, test: 0.9}}
  - boundary: {models: *rules}
