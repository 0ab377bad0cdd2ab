# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can we infer the weather from a colleague's umbrella?
notes: |
  All the parameters are given, so nothing is learned. The step computes the likelihood of the
  sequence, and its most likely hidden states.
data:
  columns:
    carried: [umbrella, umbrella, nothing, umbrella, umbrella]
steps:
  - hidden_markov:
      states: [rain, dry]
      start: [0.5, 0.5]
      transitions:
        - [0.7, 0.3]            # from rain
        - [0.3, 0.7]            # from dry
      emissions:
        umbrella: [0.9, 0.2]    # its probability in each state: rain, dry
        nothing: [0.1, 0.8]
