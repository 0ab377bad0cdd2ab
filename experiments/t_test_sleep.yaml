# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does one sleeping drug work better than another?
notes: |
  Hours of extra sleep for ten patients who each took both drugs, measured by Cushny and Peebles
  and used by Student in 1908. Pairing takes out the differences between patients, which is why the
  paired test finds what the unpaired one misses.
data:
  columns:
    drug 1: [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    drug 2: [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
steps:
  - hypothesis_test: {name: any_effect, columns: drug 2, mean: 0}
  - hypothesis_test: {name: unpaired, columns: [drug 2, drug 1], test: t}
  - hypothesis_test: {name: paired, columns: [drug 2, drug 1], test: paired}
