# yaml-language-server: $schema=../configs/experiment.schema.json
description: What are the precision, recall and F1 of six predictions?
notes: |
  A macro average gives every class the same weight. A weighted average weights each class by its
  number of rows. A micro average counts all rows together.
data:
  columns:
    class: [0, 1, 2, 0, 1, 2]
    predicted: [0, 2, 1, 0, 0, 1]
steps:
  - score_predictions: {actual: class, predicted: predicted}
