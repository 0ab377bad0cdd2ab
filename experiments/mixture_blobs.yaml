# yaml-language-server: $schema=../configs/experiment.schema.json
description: How many Gaussians made these points, by BIC?
data:
  make_blobs: {n_samples: 600, centers: [[0, 0], [4, 1], [1, 6]], cluster_std: [0.6, 1.2, 1.7]}
steps:
  - choose_k: {max_k: 6, model: {GaussianMixture: {n_init: 2}}}
  - cluster: {model: {GaussianMixture: {n_init: 2}}}
