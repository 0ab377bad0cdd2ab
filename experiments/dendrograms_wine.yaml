# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do agglomerative and divisive hierarchical clustering find the same groups of wines?
data: wine
target: Wine
steps:
  - scale
  - cluster: {name: joining, k: 3, model: {AgglomerativeClustering: {linkage: ward}}}
  - cluster: {name: splitting, k: 3, model: DivisiveClustering}
