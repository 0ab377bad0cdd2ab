# yaml-language-server: $schema=../configs/experiment.schema.json
description: Can a small convolutional network read handwritten digits?
data: digits
steps:
  - split: {test: 0.2}
  - fit:
      model:
        KerasClassifier:
          layers:
            - Rescaling: {scale: 0.0625}              # these pixels run from 0 to 16
            - Conv2D: {filters: 16, kernel_size: 3, padding: same, activation: relu}
            - Conv2D: {filters: 32, kernel_size: 3, activation: relu}
            - MaxPooling2D
            - Flatten
            - Dropout: {rate: 0.25}                   # assay adds the input and output layers
          optimizer: {Adam: {learning_rate: 0.005}}
          epochs: 15
          patience: 4
  - evaluate
