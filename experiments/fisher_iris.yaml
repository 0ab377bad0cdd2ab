# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can straight lines separate the iris species by their petals?
notes: |
  Fisher's linear discriminant finds the directions in which the class means are furthest apart,
  compared with the spread within each class.
data: iris
steps:
  - keep: {columns: [petal_length, petal_width]}
  - split: {test: 0.3}
  - fit: {model: LinearDiscriminantAnalysis}
  - boundary
  - evaluate
