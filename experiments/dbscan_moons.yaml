# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can density-based clustering find the two moons that k-means cuts in half?
notes: The silhouette score is highest for round clusters, so here it prefers the wrong clustering.
data:
  make_moons: {n_samples: 400, noise: 0.08}
steps:
  - cluster: {name: dbscan, model: {DBSCAN: {eps: 0.13, min_samples: 5}}}
  - cluster: {name: hdbscan, model: {HDBSCAN: {min_cluster_size: 15}}}    # needs no eps
  - cluster: {name: kmeans, k: 2}
