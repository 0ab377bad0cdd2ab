# yaml-language-server: $schema=../configs/experiment.schema.json
description: Would k-nearest neighbours gain more from a larger training set, or from another k?
data: breast_cancer
steps:
  - scale
  - learning_curve: {model: KNeighborsClassifier}
  - validation_curve:
      model: KNeighborsClassifier
      grid: {model.n_neighbors: [1, 3, 7, 15, 31, 63, 127]}
