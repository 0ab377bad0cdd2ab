# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which measurements say how diabetes will progress?
notes: |
  The coefficients are per unit of each column, although the model saw them scaled. Several blood
  measures move together, which widens their standard errors and blurs their importances.
data: diabetes
steps:
  - split: {test: 0.25}
  - scale
  - fit: {model: LinearRegression}
  - explain
  - evaluate
