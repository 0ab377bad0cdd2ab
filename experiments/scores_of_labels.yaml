# yaml-language-server: $schema=../configs/experiment.schema.json
description: How are multilabel predictions scored, where a picture can show several things?
data:
  columns:
    cat: [1, 0, 1, 0, 1]
    dog: [0, 1, 1, 0, 0]
    said cat: [1, 0, 0, 0, 1]
    said dog: [1, 1, 1, 0, 1]
steps:
  - score_predictions: {actual: [cat, dog], predicted: [said cat, said dog]}
