# yaml-language-server: $schema=../configs/experiment.schema.json
description: How accurate is a small residual network on CIFAR-10 after a few minutes of training?
notes: |
  Data augmentation (flips and shifts), weight decay and label smoothing reduce overfitting. Each
  prediction is the mean of the predictions for the image and for its mirror image.
data: cifar10
steps:
  - fit:
      model:
        KerasClassifier:
          layers:
            - Normalization
            - ConvBlock: {filters: 48, kernel_size: 4, strides: 2}
            - ConvBlock: {filters: 96, pool: 2}
            - Residual: {layers: [{ConvBlock: {filters: 96}}]}
            - ConvBlock: {filters: 192, pool: 2}
            - Residual: {layers: [{ConvBlock: {filters: 192}}]}
            - GlobalAveragePooling2D
          optimizer: {ConvMuon: {learning_rate: {OneCycle: {peak: 0.015}}, weight_decay: 0.05}}
          loss: {CategoricalCrossentropy: {label_smoothing: 0.1}}
          epochs: 14
          batch_size: 128
          validation: 0.04
          monitor: accuracy
          flip: true
          shift: 2
          average_mirrored: true
  - evaluate
