# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which degree of polynomial is worth its parameters, for a car's mpg by its weight?
notes: The training error falls with every degree. Each criterion adds a price for the parameters.
data: auto_mpg
steps:
  - keep: {columns: [weight]}
  - information_criteria:
      model: {CurveRegressor: {curve: polynomial}}
      grid: {model.degree: [1, 2, 3, 4, 5, 6, 7, 8]}
