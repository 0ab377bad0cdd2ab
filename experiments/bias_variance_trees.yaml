# yaml-language-server: $schema=../configs/experiment.schema.json
description: How does a tree trade bias for variance as it deepens?
data: diabetes
steps:
  - bias_variance:
      model: DecisionTreeRegressor
      grid: {model.max_depth: [1, 2, 3, 4, 6, 8]}
