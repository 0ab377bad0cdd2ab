# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which four measurements together predict diabetes best?
data: diabetes
steps:
  - split: {test: 0.25}
  # The other searches: SET="select_features.method=forward", backward, random or exhaustive.
  - select_features: {method: bidirectional, k: 4}
  - fit: {model: LinearRegression}
  - evaluate
