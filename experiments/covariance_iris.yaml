# yaml-language-server: $schema=../configs/experiment.schema.json
description: How are iris flowers' sizes spread, and how do they vary together?
notes: |
  Covariance is in the product of two columns' units, so its size depends on them. Pearson's r
  divides it by both standard deviations, and always lies between −1 and 1.
data: iris
steps:
  - profile                           # mean, median, quartiles and variance
  - correlate                         # covariance and Pearson's r
  - distributions: {by: species}      # the quartiles again, within each species
