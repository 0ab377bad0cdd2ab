# yaml-language-server: $schema=../configs/experiment.schema.json
description: The classroom network's accuracy on CIFAR-10, from a single epoch
notes: |
  The first convolution has a stride of 2, so later layers process only a quarter of the pixels.
  Batch normalisation allows a high learning rate. The one-cycle schedule lowers that rate to zero
  by the end of the only epoch.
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
