# yaml-language-server: $schema=../configs/experiment.schema.json
description: Is it better to use the most probable hypothesis, or to let all hypotheses vote?
notes: |
  The hypotheses are 2,000 straight lines. MAP uses the most probable line. Gibbs draws one line at
  random from the posterior. The Bayes-optimal classifier lets every line vote, weighted by its
  posterior probability. The three differ most on little data, so each training set has only 12
  rows.
data: {make_blobs: {n_samples: 120, centers: [[0, 0], [2.5, 2.5]]}}
steps:
  - compare_models:
      models: &rules
        - BayesianLines: {rule: optimal}
        - BayesianLines: {rule: map}
        - BayesianLines: {rule: gibbs}
      folds: {random_splits: {repeats: 40, test: 0.9}}
  - boundary: {models: *rules}
