# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which irises lie between two clusters?
data: iris
target: species
steps:
  - scale: {method: range}
  - cluster: {k: 3, model: {FuzzyCMeans: {m: 2}}}    # a higher m gives fuzzier memberships
