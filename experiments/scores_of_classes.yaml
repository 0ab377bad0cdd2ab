# yaml-language-server: $schema=../configs/experiment.schema.json
description: What are the precision, recall and F1 of six predictions?
notes: A macro mean counts each class alike, a weighted one by its rows, and a micro one pools all rows.
data:
  columns:
    class: [0, 1, 2, 0, 1, 2]
    predicted: [0, 2, 1, 0, 0, 1]
steps:
  - score_predictions: {actual: class, predicted: predicted}
