# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which degree of polynomial best predicts a car's mpg from its weight?
notes: |
  The training error falls with every degree, so it cannot choose one. Each criterion adds a penalty
  for the number of parameters.
data: auto_mpg
steps:
  - keep: {columns: [weight]}
  - information_criteria:
      model: {CurveRegressor: {curve: polynomial}}
      grid: {model.degree: [1, 2, 3, 4, 5, 6, 7, 8]}
