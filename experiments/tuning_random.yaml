# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can a random search with 15 tries find a good nearest-neighbour model of fuel use?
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
        scale.method: [zscore, range]   # preprocessing steps can be tuned too
  - evaluate
