# yaml-language-server: $schema=../configs/experiment.schema.json
description: How does gradient descent fit a line, and at which learning rates does it fail?
data:
  columns:
    x: [1, 2, 3, 4, 5]
    y: [5, 7, 9, 11, 13]
target: y
steps:
  - trace_learning:
      model:
        GradientDescentRegressor: {rate: 0.08, epochs: 200}
      at: [1, 2, 10, 99, 166]         # iterations to show; at 0, slope and intercept are zero
      rates: [0.001, 0.01, 0.09]      # learning rates: much too small, small, and too large
