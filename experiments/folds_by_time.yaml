# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do older cars predict the fuel use of newer ones?
notes: |
  Newer cars use less fuel than older cars of the same size, so a model trained on the past
  underestimates their mpg. With `split.time=null` the years are shuffled together, and the scores
  are optimistically biased.
data: auto_mpg
steps:
  - keep: {columns: [weight, horsepower, model year]}
  - split: {test: 0.2, time: model year}   # `group: COLUMN` keeps whole groups together instead
  - impute
  - cross_validate: {model: LinearRegression, folds: 4}   # each fold trains on earlier years
  - fit: {model: LinearRegression}
  - evaluate
