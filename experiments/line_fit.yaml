# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do older cars pass the toll booth more slowly?
data:
  columns:
    age: [5, 7, 8, 7, 2, 17, 2, 9, 4, 11, 12, 9, 6]
    speed: [99, 86, 87, 88, 111, 86, 103, 87, 94, 78, 77, 85, 86]
target: speed
steps:
  - fit_curve: {x: age, curve: linear, at: [10]}
