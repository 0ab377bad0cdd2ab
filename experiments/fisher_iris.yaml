# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can straight lines tell the iris species apart by their petals?
notes: Fisher's discriminant looks along the directions that part the classes' means most, for their spread.
data: iris
steps:
  - keep: {columns: [petal_length, petal_width]}
  - split: {test: 0.3}
  - fit: {model: LinearDiscriminantAnalysis}
  - boundary
  - evaluate
