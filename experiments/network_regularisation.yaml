# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do dropout and weight decay stop a network from overfitting?
data:
  make_classification: {n_samples: 600, n_features: 30, n_informative: 4, flip_y: 0.2}
notes: |
  Most features are noise, and a fifth of the labels are random. Without regularisation, the network
  overfits: its training loss falls to almost zero while its validation loss rises. Compare the loss
  curves of the variants.
steps:
  - split: {test: 0.3}
  - scale
  - fit:
      model:
        KerasClassifier:
          layers:
            - Dense: {units: 128, activation: relu}
            - Dropout: {rate: 0}
          optimizer: {AdamW: {learning_rate: 0.005, weight_decay: 0}}
          epochs: 40
          validation: 0.25
  - evaluate
sweep:
  fit.model.layers.Dropout.rate: [0, 0.9]
  fit.model.optimizer.weight_decay: [0, 3]
