# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do Australian days fall into kinds of weather, and do these predict rain?
data: weather_aus
target: RainTomorrow
steps:
  - drop: {columns: [RISK_MM]}          # tomorrow's rainfall: target leakage
  - map: {column: RainToday, values: {No: 0, Yes: 1}}
  - keep: {kind: number}
  - impute
  - scale
  - choose_k: {max_k: 6}
  - cluster
