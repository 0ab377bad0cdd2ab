# yaml-language-server: $schema=../configs/experiment.schema.json
description: What does each activation function output for a neuron's weighted sum?
data:
  columns: {z: [-5, -2, -0.5, 0, 1, 2.1, 3]}
steps:
  - activations: {column: z}    # step, sigmoid, tanh, relu and softmax
