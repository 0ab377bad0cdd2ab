# yaml-language-server: $schema=../configs/experiment.schema.json
description: What is related to a car's fuel economy?
notes: |
  This is exploratory data analysis. No step names a column, so it works on any table: try
  `data=iris`, or `data=weather_aus target=MaxTemp`.
data: auto_mpg      # its target is mpg
steps:
  - profile         # summary statistics, missing values, outliers and duplicates
  - correlate
  - trends          # a scatter plot of the target against each numeric feature
  - pairs
  - category_codes
