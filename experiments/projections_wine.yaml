# yaml-language-server: $schema=../configs/experiment.schema.json
description: How do ICA, Fisher's discriminant, MDS and t-SNE each show the wines in two dimensions?
notes: |
  ICA looks for independent components. Fisher's discriminant looks for directions that separate the
  classes. MDS tries to keep all distances, and t-SNE tries to keep neighbours together. Only
  Fisher's discriminant uses the labels, so its plot makes the classes look easier to separate.
data: wine
target: Wine
steps:
  - scale
  # With `feed: false` each projection gets the scaled features, not the previous projection.
  - reduce: {name: ica, model: {FastICA: {n_components: 2}}, feed: false}
  - reduce: {name: fisher, model: LinearDiscriminantAnalysis, feed: false}
  - reduce: {name: mds, model: {MDS: {init: classical_mds}}, feed: false}
  - reduce: {name: tsne, model: TSNE, feed: false}
