# yaml-language-server: $schema=../experiment.schema.json
# Extend this and give `data`; a `target` only scores the clusters.
description: Do the rows fall into groups?
steps:
  - keep: {kind: number}
  - impute
  - scale
  - choose_k
  - cluster
