# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which features are most important for predicting how diabetes will progress?
notes: |
  The coefficients are given in each feature's own units, although the model was fitted on scaled
  features. Several blood measurements are correlated. That makes their standard errors larger, and
  their feature importances less reliable.
data: diabetes
steps:
  - split: {test: 0.25}
  - scale
  - fit: {model: LinearRegression}
  - explain
  - evaluate
