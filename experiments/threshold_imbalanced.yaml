# yaml-language-server: $schema=../configs/experiment.schema.json
description: Where should the threshold be when a miss costs ten false alarms?
notes: |
  Only one row in 16 is positive, so a model that never raises an alarm is right 94% of the time.
  Try `threshold.enabled=false`: accuracy rises, and most positive rows are missed.
data:
  make_classification:
    {n_samples: 3000, n_features: 8, n_informative: 4, weights: [0.94], class_sep: 1.2}
steps:
  - split: {test: 0.3}
  - fit: {model: LogisticRegression}
  - threshold: {costs: {missed: 10, false_alarm: 1}}   # or recall: 0.9, or score: f1
  - evaluate
