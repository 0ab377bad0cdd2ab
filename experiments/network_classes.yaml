# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can two hidden layers tell malignant tumours from benign ones?
data: breast_cancer
steps:
  - split: {test: 0.2}
  - scale
  - fit:
      model:
        KerasClassifier:
          layers:
            - Dense: {units: 32, activation: relu}
            - Dense: {units: 16, activation: relu}    # the softmax output follows from the data
          epochs: 100
          validation: 0.2       # of the training rows; they choose the epoch to keep
          patience: 10
  - evaluate
