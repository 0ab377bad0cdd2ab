# yaml-language-server: $schema=../configs/experiment.schema.json
description: How much of a handwritten digit's 64 pixels do 12 principal components keep?
data: digits
steps:
  - reduce: {model: {PCA: {n_components: 12}}}
