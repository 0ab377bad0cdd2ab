# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which three measurements tell most about a wine's cultivar?
data: wine
steps:
  # The other rankings: SET="select_features.method=distance", dependence, consistency or embedded.
  - select_features: {method: information, k: 3}
  - cross_validate: {model: GaussianNB}
