# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can a linear classifier separate a ring from its centre, if it has polynomial features?
data: {make_circles: {n_samples: 200, noise: 0.12, factor: 0.45}}
steps:
  - split: {test: 0.3}
  # With `transform.enabled=false`, the model is no better than the baseline.
  - transform: {model: {PolynomialFeatures: {degree: 2, include_bias: false}}}
  - fit: {model: {LogisticRegression: {C: 10}}}
  - boundary
  - evaluate
