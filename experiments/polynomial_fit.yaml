# yaml-language-server: $schema=../configs/experiment.schema.json
description: How does the speed of traffic change through the day?
data:
  columns:
    hour: [1, 2, 3, 5, 6, 7, 8, 9, 10, 12, 13, 14, 15, 16, 18, 19, 21, 22]
    speed: [100, 90, 80, 60, 60, 55, 60, 65, 70, 70, 75, 76, 78, 79, 90, 99, 99, 100]
target: speed
steps:
  # Try `fit_curve.degree=9` to see overfitting: R² rises, but the band widens at both ends.
  - fit_curve: {x: hour, curve: polynomial, degree: 3, at: [17]}
