# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do Darwin's wet and dry seasons show as hidden states?
data: weather_aus
target: null                  # no column says which season it is
steps:
  - filter: {where: Location == "Darwin"}
  - impute: {columns: [Humidity3pm, MinTemp, Pressure3pm]}
  - hidden_markov:
      columns: [Humidity3pm, MinTemp, Pressure3pm]
      time: Date
      states: 2
