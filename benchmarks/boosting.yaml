# yaml-language-server: $schema=../configs/experiment.schema.json
description: How well does gradient boosting foretell rain?
data: weather_aus
target: RainTomorrow
steps:
  - split
  - impute: {enabled: false}
  - encode
  - fit: {model: HistGradientBoostingClassifier}
  - evaluate
