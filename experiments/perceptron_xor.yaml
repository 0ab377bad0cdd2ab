# yaml-language-server: $schema=../configs/experiment.schema.json
extends: perceptron_and
description: Why can one neuron never learn XOR?
notes: |
  One neuron's decision boundary is a straight line, and XOR is not linearly separable.
  `backpropagation_xor` solves it with a hidden layer.
data:
  columns:
    x1: [0, 0, 1, 1]
    x2: [0, 1, 0, 1]
    y:  [0, 1, 1, 0]
set: {trace_learning.model.epochs: 7}     # from the fifth on, each epoch ends where it began
