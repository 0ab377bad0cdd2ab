# yaml-language-server: $schema=../configs/experiment.schema.json
description: Would naive Bayes play tennis on a cool, sunny, humid and windy day?
notes: |
  For each class, naive Bayes multiplies the prior probability by the likelihood of each of the
  day's four values. The class with the larger product is the prediction.
extends: id3_tennis
steps:
  - encode: {method: ordinal}
  # An alpha near 0 uses plain counts, as you would by hand. An alpha of 1 is Laplace smoothing.
  - fit: {model: {CategoricalNB: {alpha: 1e-9}}}
  - predict_values:
      rows: [{outlook: sunny, temperature: cool, humidity: high, wind: strong}]
