# yaml-language-server: $schema=../configs/experiment.schema.json
description: How well can 40 people be recognised from 60 eigenfaces?
data: olivetti_faces
steps:
  - reduce: {model: {PCA: {n_components: 60, whiten: true}}}    # fitted again in every fold
  - cross_validate: {model: {SVC: {kernel: linear}}, folds: 5}
