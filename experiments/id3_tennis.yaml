# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which weather feature best predicts whether to play tennis?
notes: |
  These are Quinlan's fourteen days. At each node, ID3 splits on the feature with the highest
  information gain.
data:
  columns:
    outlook: [sunny, sunny, overcast, rain, rain, rain, overcast, sunny, sunny, rain, sunny, overcast, overcast, rain]
    temperature: [hot, hot, hot, mild, cool, cool, cool, mild, cool, mild, mild, mild, hot, mild]
    humidity: [high, high, high, high, normal, normal, normal, high, normal, normal, normal, high, normal, high]
    wind: [weak, strong, weak, weak, weak, strong, strong, weak, weak, weak, strong, strong, weak, strong]
    play: [no, no, yes, yes, yes, no, yes, no, yes, yes, yes, yes, yes, no]
target: play
steps:
  - fit: {model: ID3Classifier}
  - show_tree
