# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can faces be recognised from their edges alone?
data: olivetti_faces
steps:
  - hog: {cell: 8, orientations: 9}
  - identify_faces
  - verify_faces
