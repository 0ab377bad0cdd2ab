# yaml-language-server: $schema=../configs/experiment.schema.json
description: How well does engine size predict a car's CO2?
data: fuel_consumption
target: CO2EMISSIONS
steps:
  - keep: {columns: [ENGINESIZE]}
  - split: {test: 0.2}   # split.enabled=false fits and scores on all rows
  - fit: {model: LinearRegression}
  - evaluate
