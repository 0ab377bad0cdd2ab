# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which two patients are most likely to have the same illness?
notes: |
  A symptom that two patients both lack does not make them similar. Jaccard therefore ignores such
  columns, while simple matching counts them. The Jaccard *coefficient* is 1 minus the Jaccard
  *distance*.
data:
  columns:
    name: [Jack, Mary, Jim]
    fever: [Y, Y, Y]
    cough: [N, N, P]
    test1: [P, P, N]
    test2: [N, A, N]
    test3: [N, P, N]
    test4: [A, N, A]
id: name
steps:
  - distances: {name: jaccard, measure: jaccard, present: [Y, P]}
  - distances: {name: matching, measure: simple_matching, present: [Y, P]}
