# yaml-language-server: $schema=../configs/experiment.schema.json
description: With 500 images to learn from, does transfer learning beat training from scratch?
notes: |
  DINOv2 was trained on millions of other images. Its weights (88 MB) are downloaded once and stay
  frozen, and a logistic regression learns the classes from its features. The other variant trains
  a convolutional network on the same images, starting from random weights.
data: cifar10
steps:
  - sample: {rows: 600}         # about 500 for training and 100 for testing
  - transform: {model: {Pretrained: {name: facebook/dinov2-small}}}
  - fit: {model: {LogisticRegression: {max_iter: 1000}}}
  - evaluate
sweep:
  - transform.enabled: [true]
  - transform.enabled: [false]
    fit.model:
      - KerasClassifier:
          layers:
            - Normalization
            - ConvBlock: {filters: 16, pool: 2}
            - ConvBlock: {filters: 32, pool: 2}
            - ConvBlock: {filters: 64, pool: 2}
            - Flatten
            - Dropout: 0.3
          optimizer: {AdamW: {learning_rate: {OneCycle: {peak: 0.005}}}}
          epochs: 30
          flip: true
          shift: 2
