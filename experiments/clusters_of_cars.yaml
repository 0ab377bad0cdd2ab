# yaml-language-server: $schema=../configs/experiment.schema.json
description: If cars are clustered by engine and weight, do the clusters also differ in mpg, age and origin?
data: auto_mpg
target: mpg
steps:
  - keep: {columns: [displacement, horsepower, weight]}
  - impute
  - scale
  - cluster: {k: 3}
  - describe_clusters         # uses the target, and the columns that `keep` removed
