# yaml-language-server: $schema=../configs/experiment.schema.json
description: How much of a wine's 13 measurements do two components hold?
data: wine
target: Wine                  # only colours the map
steps:
  - scale                     # or the first component would be Proline and nothing else
  - reduce: {model: {PCA: {n_components: 2}}}
