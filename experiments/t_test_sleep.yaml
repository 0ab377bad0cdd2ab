# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does one sleeping drug work better than another?
notes: |
  The values are hours of extra sleep for ten patients who each took both drugs. Cushny and Peebles
  measured them, and Student used them in 1908. Pairing removes the variation between patients, so
  the paired t-test finds a difference that the unpaired test misses.
data:
  columns:
    drug 1: [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    drug 2: [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
steps:
  - hypothesis_test: {name: any_effect, columns: drug 2, mean: 0}
  - hypothesis_test: {name: unpaired, columns: [drug 2, drug 1], test: t}
  - hypothesis_test: {name: paired, columns: [drug 2, drug 1], test: paired}
