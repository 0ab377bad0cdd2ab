# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which few rules of a decision tree classify the iris species?
data: iris
steps:
  - split: {test: 0.3}
  - fit: {model: {DecisionTreeClassifier: {max_depth: 3}}}   # CART, by Gini impurity
  - show_tree
  - boundary: {columns: [petal_length, petal_width]}
  - evaluate
