# yaml-language-server: $schema=../configs/experiment.schema.json
description: Where are the faces in these images?
notes: |
  For your own photographs, set `data` to their folder. The step `crop_faces` uses the same detector
  to crop each image to its face, before a model gets it.
data: olivetti_faces
steps:
  - sample: {rows: 40}
  - detect_faces
