# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can anomaly detection find malignant tumours without their labels?
notes: |
  The diagnosis is used only to score the ranking. Try `outliers.model=LocalOutlierFactor`. It
  compares each row with its neighbours, so it misses unusual rows that lie close to each other.
data: breast_cancer
steps:
  - scale
  - outliers: {model: IsolationForest, share: 0.1}
  - plot: {x: mean_radius, y: mean_concavity, hue: [outlier_score, diagnosis]}
