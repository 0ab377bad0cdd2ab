# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can 15 random settings find a good nearest-neighbour model of fuel use?
data: auto_mpg
steps:
  - keep: {kind: number}
  - split: {test: 0.25}
  - impute
  - scale
  - tune:
      model: KNeighborsRegressor
      score: mae
      tries: 15
      grid:
        model.n_neighbors: {from: 1, to: 60, log: true}
        model.weights: [uniform, distance]
        scale.method: [zscore, range]   # the steps before the model can be tuned too
  - evaluate
