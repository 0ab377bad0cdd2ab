# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do malignant tumours stand out, to a model that is never told which they are?
notes: |
  The diagnosis only scores the ranking. Try `outliers.model=LocalOutlierFactor`, which compares
  each row with its neighbours, and so misses unusual rows that have company.
data: breast_cancer
steps:
  - scale
  - outliers: {model: IsolationForest, share: 0.1}
  - plot: {x: mean_radius, y: mean_concavity, hue: [outlier_score, diagnosis]}
