# yaml-language-server: $schema=../configs/experiment.schema.json
description: Where are the faces in these images?
notes: |
  For your own photographs, set `data` to their folder. `crop_faces` uses the same cascade to cut
  each image down to its face before a model sees it.
data: olivetti_faces
steps:
  - sample: {rows: 40}
  - detect_faces
