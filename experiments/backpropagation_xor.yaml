# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can a 2-3-1 network learn XOR by backpropagation?
notes: |
  `one_update` shows a single update, which you can check by hand. `solve` trains from the same
  initial weights, with a learning rate of 10 to be quick. At 0.3, the output for (1, 1) stays near
  0.5 for about 180,000 epochs.
data:
  columns:
    x1: [0, 0, 1, 1]
    x2: [0, 1, 0, 1]
    y:  [0, 1, 1, 0]
target: y
steps:
  - trace_learning:
      name: one_update
      model:
        SigmoidNetwork:
          hidden_weights: [[-0.424, -0.740, -0.961], [0.358, -0.577, -0.469]]   # from x1, from x2
          output_weights: [-0.017, -0.893, 0.148]
          bias: false
          rate: 0.3
          epochs: 1
  - trace_learning:
      name: solve
      model:
        SigmoidNetwork:
          hidden_weights: [[-0.424, -0.740, -0.961], [0.358, -0.577, -0.469]]
          output_weights: [-0.017, -0.893, 0.148]
          bias: false
          rate: 10
          epochs: 10000
