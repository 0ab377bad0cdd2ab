# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does a neuron with these weights fire?
data:
  columns: {x1: [45, 1, 0], x2: [25, 2, 10]}
steps:
  - neuron:
      weights: {x1: 0.7, x2: 0.1}
      threshold: 1            # it fires when the weighted sum reaches this
