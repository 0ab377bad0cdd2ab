# yaml-language-server: $schema=../configs/experiment.schema.json
description: How are iris flowers' sizes spread, and how do they vary together?
notes: |
  A covariance depends on the units of its two columns. Pearson's r is the covariance divided by
  both standard deviations, so it has no unit, and always lies between −1 and 1.
data: iris
steps:
  - profile                           # mean, median, quartiles and variance
  - correlate                         # covariance and Pearson's r
  - distributions: {by: species}      # the quartiles again, within each species
