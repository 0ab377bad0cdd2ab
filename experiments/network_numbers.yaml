# yaml-language-server: $schema=../configs/experiment.schema.json
description: How well does a small network predict a car's miles per gallon?
data: auto_mpg
target: mpg
steps:
  - keep: {kind: number}
  - split: {test: 0.2}
  - impute
  - scale                       # scales the features; the target needs no scaling
  - fit:
      model:
        KerasRegressor:
          layers:
            - Dense: {units: 32, activation: relu}
            - Dense: {units: 32, activation: relu}
          optimizer: {Adam: {learning_rate: 0.003}}
          epochs: 150
          validation: 0.2
          patience: 20
  - evaluate
