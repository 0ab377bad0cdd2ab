# yaml-language-server: $schema=../configs/experiment.schema.json
description: After seven heads in ten tosses, how biased is the coin?
data:
  columns:
    toss: [heads, heads, tails, heads, heads, heads, tails, heads, tails, heads]
steps:
  - density:
      column: toss
      method: proportion
      of: heads
      prior: {a: 5, b: 5}     # a beta distribution: most coins are roughly fair
