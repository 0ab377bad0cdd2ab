# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does petal length have one peak or two?
notes: |
  A kernel density estimate puts a small Gaussian curve on every value and adds the curves up. If
  the bandwidth is too narrow, noise shows as peaks. If it is too wide, real peaks disappear. A
  single Gaussian can never show two peaks.
data: iris
steps:
  - density: {name: kernel, column: petal_length}
  - density: {name: gaussian, column: petal_length, method: gaussian}
