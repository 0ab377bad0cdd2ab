# yaml-language-server: $schema=../configs/experiment.schema.json
description: What should five measurements make us believe about a mean?
notes: |
  Maximum likelihood listens to the rows alone. MAP is the peak of the posterior, which weighs the
  rows against the prior. Add rows, or widen the prior, and the two draw together.
data:
  columns:
    height: [178, 184, 171, 189, 183]
  units: {height: cm}
steps:
  - density:
      column: height
      method: gaussian
      std: 8                        # how much people vary, taken as known
      prior: {mean: 170, std: 4}    # what we believed of the mean beforehand
