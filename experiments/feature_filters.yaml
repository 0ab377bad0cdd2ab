# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which three features tell most about a wine's cultivar?
data: wine
steps:
  # Also try the methods distance, dependence, consistency and embedded.
  - select_features: {method: information, k: 3}
  - cross_validate: {model: GaussianNB}
