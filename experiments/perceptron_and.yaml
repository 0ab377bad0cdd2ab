# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can one neuron learn AND?
notes: After each misclassified row, every weight changes by *learning rate × input × error*.
data:
  columns:
    x1: [0, 0, 1, 1]
    x2: [0, 1, 0, 1]
    y:  [0, 0, 0, 1]
target: y
steps:
  - trace_learning:
      model:
        PerceptronRule: {rate: 0.1, threshold: 1, bias: false}    # the weights start at zero
