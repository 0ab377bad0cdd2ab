# yaml-language-server: $schema=../configs/experiment.schema.json
description: How does k-means move its centroids, iteration by iteration?
notes: |
  Each iteration assigns every point to its nearest centroid. It then moves each centroid to the
  mean of its points. Try `cluster.starts=[1,2,9]`, which ends in worse clusters.
data:
  columns:
    point: [A, B, C, D, E, F, G, H, I]
    x: [1, 2, 1, 6, 7, 8, 4, 5, 3]
    y: [1, 1, 3, 2, 1, 3, 8, 9, 9]
id: point
steps:
  - cluster: {starts: [[0, 0], [3, 2], [9, 6]]}    # initial centroids; or row numbers, or `random`
