# yaml-language-server: $schema=../experiment.schema.json
# Extend this and give `data` and a `target` of numbers.
description: How well can the target be predicted?
steps:
  - split: {test: 0.2}
  - impute
  - scale
  - encode
  - compare_models:
      models: [RidgeCV, HistGradientBoostingRegressor]
  - evaluate
