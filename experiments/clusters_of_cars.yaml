# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do clusters of engines differ in economy, age and origin too?
data: auto_mpg
target: mpg
steps:
  - keep: {columns: [displacement, horsepower, weight]}
  - impute
  - scale
  - cluster: {k: 3}
  - describe_clusters         # by the target, and the columns that `keep` left out
