# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can a network with two hidden layers classify tumours as malignant or benign?
data: breast_cancer
steps:
  - split: {test: 0.2}
  - scale
  - fit:
      model:
        KerasClassifier:
          layers:
            - Dense: {units: 32, activation: relu}
            - Dense: {units: 16, activation: relu}    # assay adds the softmax output layer
          epochs: 100
          validation: 0.2       # this share of the training set is used for early stopping
          patience: 10
  - evaluate
