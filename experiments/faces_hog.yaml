# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do edges alone tell faces apart?
data: olivetti_faces
steps:
  - hog: {cell: 8, orientations: 9}
  - identify_faces
  - verify_faces
