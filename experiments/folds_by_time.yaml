# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do older cars predict the fuel use of newer ones?
notes: |
  Cars grew more frugal than their size explains, so a model of the past errs on one side. With
  `split.time=null` the years are shuffled together, and the scores look far better than they should.
data: auto_mpg
steps:
  - keep: {columns: [weight, horsepower, model year]}
  - split: {test: 0.2, time: model year}   # `group: COLUMN` keeps whole groups together instead
  - impute
  - cross_validate: {model: LinearRegression, folds: 4}   # each fold learns from earlier years only
  - fit: {model: LinearRegression}
  - evaluate
