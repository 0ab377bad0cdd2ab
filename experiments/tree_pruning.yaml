# yaml-language-server: $schema=../configs/experiment.schema.json
description: How much of a fully grown regression tree is worth keeping?
data: auto_mpg
steps:
  - keep: {columns: [weight, displacement, acceleration]}
  - split: {test: 0.25}
  - fit: {model: DecisionTreeRegressor}
  - evaluate: {name: unpruned}
  - prune: {validation: 0.3}   # the validation set is taken from the training set
  - show_tree
  - evaluate
