# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does chemistry alone sort wines by their cultivar?
data: wine
target: Wine                  # only scores the clusters; it does not help to form them
steps:
  - scale                     # without it, Proline's large values dominate the distances
  - choose_k: {max_k: 9}
  - cluster
