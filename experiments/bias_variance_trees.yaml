# yaml-language-server: $schema=../configs/experiment.schema.json
description: How do a decision tree's bias and variance change with its depth?
data: diabetes
steps:
  - bias_variance:
      model: DecisionTreeRegressor
      grid: {model.max_depth: [1, 2, 3, 4, 6, 8]}
