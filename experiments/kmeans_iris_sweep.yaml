# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which k, with or without PCA, best recovers the iris species?
extends: kmeans_iris
insert:
  after scale:
    - reduce: {model: {PCA: {n_components: 2}}}
set: {choose_k.enabled: false}
sweep:
  cluster.k: [2, 3, 4]
  reduce.enabled: [true, false]
  seed: [0, 1]                    # each variant runs with both seeds
rank_by: cluster.adjusted_rand    # silhouettes with and without PCA are not comparable
