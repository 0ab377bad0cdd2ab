# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which learner copes better when only 3 of 100 switches matter?
notes: Winnow multiplies its weights where the perceptron adds, so useless inputs cost it little.
data: {make_classification: {n_samples: 200, n_features: 100}}
steps:
  - derive: {columns: {y: x1 > 0.8 or x2 > 0.8 or x3 > 0.8}}
  - transform: {model: {Binarizer: {threshold: 0.8}}}
  - compare_models: {models: [Winnow, Perceptron]}
