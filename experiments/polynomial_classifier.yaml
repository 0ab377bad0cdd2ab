# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can a linear classifier part a ring from its middle, given the squares of its inputs?
data: {make_circles: {n_samples: 200, noise: 0.12, factor: 0.45}}
steps:
  - split: {test: 0.3}
  # With SET="transform.enabled=false" it is no better than a guess.
  - transform: {model: {PolynomialFeatures: {degree: 2, include_bias: false}}}
  - fit: {model: {LogisticRegression: {C: 10}}}
  - boundary
  - evaluate
