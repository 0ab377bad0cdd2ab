# yaml-language-server: $schema=../configs/experiment.schema.json
description: What is left of a handwritten digit in 12 numbers instead of 64?
data: digits
steps:
  - reduce: {model: {PCA: {n_components: 12}}}
