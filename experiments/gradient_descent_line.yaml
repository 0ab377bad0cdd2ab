# yaml-language-server: $schema=../configs/experiment.schema.json
description: How does gradient descent find a line, and at which rates does it fail?
data:
  columns:
    x: [1, 2, 3, 4, 5]
    y: [5, 7, 9, 11, 13]
target: y
steps:
  - trace_learning:
      model:
        GradientDescentRegressor: {rate: 0.08, epochs: 200}
      at: [1, 2, 10, 99, 166]         # counted from 0, where slope and intercept are both zero
      rates: [0.001, 0.01, 0.09]      # too timid, slow, and too bold
