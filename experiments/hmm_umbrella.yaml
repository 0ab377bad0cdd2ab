# yaml-language-server: $schema=../configs/experiment.schema.json
description: What was the weather, to judge by a colleague's umbrella?
notes: Every parameter is given, so the step only scores the sequence and decodes it.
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
        umbrella: [0.9, 0.2]    # its chance in rain, and when dry
        nothing: [0.1, 0.8]
