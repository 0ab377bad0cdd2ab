# yaml-language-server: $schema=../configs/experiment.schema.json
description: What does k-means find where there is nothing to find?
notes: K-means always returns k clusters, with a silhouette that can look respectable.
data:
  make_blobs: {n_samples: 400, centers: 1}     # one round cloud
target: null
steps:
  - drop: {columns: [y]}
  - choose_k: {max_k: 8}
  - cluster
