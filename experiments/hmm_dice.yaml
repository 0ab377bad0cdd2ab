# yaml-language-server: $schema=../configs/experiment.schema.json
description: When did the casino switch to its loaded die?
notes: |
  These rolls were simulated. Rolls 31 to 54 and 91 to 120 come from a die that shows a six three
  times in four. The others come from a fair die. The model gets only the rolls.
data:
  columns:
    roll: [
      4, 6, 1, 6, 2, 3, 5, 3, 4, 1, 5, 4, 2, 5, 2, 3, 1, 3, 2, 2, 5, 2, 3, 6, 6, 5, 4, 2, 1, 6,
      6, 3, 6, 6, 6, 6, 1, 6, 6, 2, 6, 6, 6, 6, 6, 6, 6, 6, 3, 6, 6, 6, 4, 6, 2, 1, 6, 6, 6, 3,
      2, 1, 4, 5, 6, 2, 2, 4, 5, 6, 1, 3, 6, 3, 4, 1, 5, 6, 5, 6, 4, 2, 5, 2, 5, 1, 5, 1, 3, 2,
      6, 4, 6, 1, 6, 6, 3, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 4, 6, 5, 6, 2, 6, 6, 6, 3, 6, 6, 6, 6]
steps:
  - hidden_markov:
      states: 2
      emits: symbols      # the rolls are categories, not quantities
