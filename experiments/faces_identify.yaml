# yaml-language-server: $schema=../configs/experiment.schema.json
description: Who is this, and is this who they claim to be?
notes: For your own photographs, set `data` to a folder that holds a folder for each person.
data: olivetti_faces
steps:
  - split: {test: 0.2}
  - reduce: {model: {PCA: {n_components: 60, whiten: true}}}
  - identify_faces: {folds: 4}      # ranked matches
  - verify_faces: {folds: 4}        # the ROC and the equal error rate
  - evaluate                        # the accuracy of the first match, on the test set
