# yaml-language-server: $schema=../configs/experiment.schema.json
description: How much of the variance of 13 wine measurements do two principal components explain?
data: wine
target: Wine                  # only colours the plot
steps:
  - scale                     # without it, the first component is almost only Proline
  - reduce: {model: {PCA: {n_components: 2}}}
