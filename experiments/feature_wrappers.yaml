# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which four features together predict diabetes best?
data: diabetes
steps:
  - split: {test: 0.25}
  # The other wrapper methods are forward, backward, random and exhaustive.
  - select_features: {method: bidirectional, k: 4}
  - fit: {model: LinearRegression}
  - evaluate
