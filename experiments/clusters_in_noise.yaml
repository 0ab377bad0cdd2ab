# yaml-language-server: $schema=../configs/experiment.schema.json
description: What does k-means find in data that has no clusters?
notes: |
  K-means always returns k clusters, even from noise, and their silhouette score can look
  acceptable.
data:
  make_blobs: {n_samples: 400, centers: 1}     # one round cloud
target: null
steps:
  - drop: {columns: [y]}
  - choose_k: {max_k: 8}
  - cluster
