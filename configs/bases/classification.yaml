# yaml-language-server: $schema=../experiment.schema.json
# Extend this and give `data` and a categorical `target`.
description: How well can the target's class be predicted?
steps:
  - split: {test: 0.2}
  - impute
  - scale
  - encode
  - compare_models:
      models: [{LogisticRegression: {max_iter: 1000}}, HistGradientBoostingClassifier]
  - evaluate
