# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does petal length have one peak or two?
notes: |
  A kernel density puts a small bell on every row and adds them up. Too narrow a bandwidth shows
  noise as peaks, and too wide a one hides real peaks. A single Gaussian cannot have two.
data: iris
steps:
  - density: {name: kernel, column: petal_length}
  - density: {name: gaussian, column: petal_length, method: gaussian}
