# yaml-language-server: $schema=../configs/experiment.schema.json
description: What goes with a car's fuel economy?
notes: |
  No step names a column, so they suit any table: try `data=iris`, or
  `data=weather_aus target=MaxTemp`.
data: auto_mpg      # its target is mpg
steps:
  - profile         # kinds, gaps, skew and kurtosis, and anything odd
  - correlate
  - trends          # the target against each measure
  - pairs
  - category_codes
