# yaml-language-server: $schema=../experiment.schema.json
# Extend this and give `data` and a numeric `target`.
description: How well can the target be predicted?
steps:
  - split: {test: 0.2}
  - impute
  - scale
  - encode
  - compare_models:
      models: [RidgeCV, HistGradientBoostingRegressor]
  - evaluate
