# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which two patients are most likely to have the same illness?
notes: |
  Two patients who both lack a symptom are not thereby alike, so Jaccard leaves such columns out
  and simple matching does not. The Jaccard *coefficient* is 1 less the Jaccard *distance*.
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
