# yaml-language-server: $schema=../configs/experiment.schema.json
description: How do ICA, Fisher's discriminant, MDS and t-SNE each flatten the wines?
notes: |
  ICA looks for independent directions, Fisher's discriminant for those that part the classes,
  MDS for a map that keeps all distances, and t-SNE for one that keeps neighbours together.
  Only Fisher's discriminant is told the cultivar, so its map flatters it.
data: wine
target: Wine
steps:
  - scale
  # With `feed: false` each one starts from the scaled columns, not from the one before.
  - reduce: {name: ica, model: {FastICA: {n_components: 2}}, feed: false}
  - reduce: {name: fisher, model: LinearDiscriminantAnalysis, feed: false}
  - reduce: {name: mds, model: {MDS: {init: classical_mds}}, feed: false}
  - reduce: {name: tsne, model: TSNE, feed: false}
