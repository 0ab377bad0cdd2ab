# yaml-language-server: $schema=../configs/experiment.schema.json
description: Would naive Bayes play tennis on a cool, sunny, humid and windy day?
notes: Each class's share is multiplied by how often it had each of the day's four values.
extends: id3_tennis
steps:
  - encode: {method: ordinal}
  # Plain counts, as by hand. An alpha of 1 is Laplace's smoothing.
  - fit: {model: {CategoricalNB: {alpha: 1e-9}}}
  - predict_values:
      rows: [{outlook: sunny, temperature: cool, humidity: high, wind: strong}]
