# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does China's GDP follow an S-shaped curve, and where would it level off?
notes: |
  A logistic curve is `ceiling / (1 + exp(-rate * (Year - midpoint)))`. Its first half looks like
  exponential growth. So data from that half determine the rate well, but not the ceiling.
data: china_gdp
target: Value
steps:
  - fit_curve:
      name: classroom
      notes: |
        The classroom form divides both axes by their maxima and holds the ceiling at 1. That
        assumes that GDP can never pass its last value, which is why it fits less well.
      x: Year
      curve: logistic
      divide_by_max: true
      fixed: {ceiling: 1}
  # The last curve is the report's main result, and the model that is saved.
  - fit_curve: {x: Year, curve: logistic, at: [2025]}
