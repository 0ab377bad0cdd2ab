# yaml-language-server: $schema=../configs/experiment.schema.json
extends: perceptron_and
description: Why can one neuron never learn XOR?
notes: A neuron draws one straight line. `backpropagation_xor` adds the hidden layer that it takes.
data:
  columns:
    x1: [0, 0, 1, 1]
    x2: [0, 1, 0, 1]
    y:  [0, 1, 1, 0]
set: {trace_learning.model.epochs: 7}     # from the fifth on, each undoes its own changes
