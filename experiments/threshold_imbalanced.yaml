# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which decision threshold is best when a false negative costs as much as ten false positives?
notes: |
  The classes are imbalanced: only one row in 16 is positive. So a model that always predicts
  negative has an accuracy of 94%. Try `threshold.enabled=false`: accuracy rises, but recall falls,
  because most positive rows are missed.
data:
  make_classification:
    {n_samples: 3000, n_features: 8, n_informative: 4, weights: [0.94], class_sep: 1.2}
steps:
  - split: {test: 0.3}
  - fit: {model: LogisticRegression}
  - threshold: {costs: {missed: 10, false_alarm: 1}}   # or recall: 0.9, or score: f1
  - evaluate
