# yaml-language-server: $schema=../configs/experiment.schema.json
description: What CO2 would a car of a given weight and engine volume emit?
notes: |
  Each coefficient is the change in CO2 for one more unit of its feature, *while the other feature
  stays the same*. Heavy cars tend to have large engines (collinearity), so 36 cars are too few to
  separate the two effects. That is why the standard errors are large.
data: cars
target: CO2
steps:
  - keep: {columns: [Weight, Volume]}
  - fit: {model: LinearRegression}
  - evaluate
  - predict_values:
      rows:
        - {Weight: 3300, Volume: 1300}
        - {Weight: 1300, Volume: 1300}
