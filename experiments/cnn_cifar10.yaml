# yaml-language-server: $schema=../configs/experiment.schema.json
description: The classroom CNN on CIFAR-10
data: cifar10
steps:
  - show_images
  - fit:
      model:
        KerasClassifier:
          layers:
            - Rescaling: {scale: 0.00392157}
            - Conv2D: {filters: 32, kernel_size: 4, activation: relu}
            - MaxPooling2D
            - Conv2D: {filters: 32, kernel_size: 4, activation: relu}
            - MaxPooling2D
            - Flatten
            - Dense: {units: 256, activation: relu}   # assay adds the input and output layers
          optimizer: adam
          epochs: 25
          patience: 2
  - evaluate
