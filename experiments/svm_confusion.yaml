# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which errors does a support vector machine make?
data: make_classification
steps:
  - split: {test: 0.25, stratify: false}
  - fit: {model: SVC}
  - evaluate
