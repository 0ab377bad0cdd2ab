# yaml-language-server: $schema=../configs/experiment.schema.json
description: What do five measurements and a prior tell us about a mean?
notes: |
  The maximum likelihood estimate uses only the data. The MAP estimate is the peak of the posterior,
  which combines the data with the prior. With more rows or a wider prior, the two estimates come
  closer together.
data:
  columns:
    height: [178, 184, 171, 189, 183]
  units: {height: cm}
steps:
  - density:
      column: height
      method: gaussian
      std: 8                        # the standard deviation of heights, assumed to be known
      prior: {mean: 170, std: 4}    # our belief about the mean, before the measurements
