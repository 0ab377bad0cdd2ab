# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do the three iris species come out as clusters?
data: iris
target: species
seed: 0
steps:
  - scale
  - choose_k: {max_k: 9}
  - cluster
