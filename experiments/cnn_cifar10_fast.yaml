# yaml-language-server: $schema=../configs/experiment.schema.json
description: The classroom network's accuracy on CIFAR-10, from a single epoch
notes: |
  A strided first convolution leaves a quarter of the pixels to the rest. Batch normalisation allows
  a high learning rate, and the one cycle of that rate ends at zero, so the only epoch ends settled.
data: cifar10
steps:
  - fit:
      model:
        KerasClassifier:
          layers:
            - Normalization
            - ConvBlock: {filters: 32, kernel_size: 4, strides: 2, pool: 2}
            - ConvBlock: {filters: 64, pool: 2}
            - ConvBlock: {filters: 64}
            - Flatten
          optimizer: {ConvMuon: {learning_rate: {OneCycle: {peak: 0.025}}}}
          epochs: 1
          batch_size: 128
          validation: 0.04
  - evaluate
