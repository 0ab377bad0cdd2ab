# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do joining from the bottom and splitting from the top find the same wines?
data: wine
target: Wine
steps:
  - scale
  - cluster: {name: joining, k: 3, model: {AgglomerativeClustering: {linkage: ward}}}
  - cluster: {name: splitting, k: 3, model: DivisiveClustering}
