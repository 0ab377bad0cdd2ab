# yaml-language-server: $schema=../configs/experiment.schema.json
description: Is Winnow or the perceptron better when only 3 of 100 binary features matter?
notes: |
  Winnow updates its weights by multiplying, and the perceptron by adding. Irrelevant features
  therefore slow Winnow down much less.
data: {make_classification: {n_samples: 200, n_features: 100}}
steps:
  - derive: {columns: {y: x1 > 0.8 or x2 > 0.8 or x3 > 0.8}}
  - transform: {model: {Binarizer: {threshold: 0.8}}}
  - compare_models: {models: [Winnow, Perceptron]}
