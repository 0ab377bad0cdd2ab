# yaml-language-server: $schema=../configs/experiment.schema.json
description: With few images to learn from, does shifting them about help?
data: digits
notes: |
  Keras's `Random…` layers change each training image a little, anew in every epoch, and do
  nothing when the network predicts. A mirrored digit is no digit, so there is no flip here.
steps:
  - split: {test: 0.9}          # leaves 18 images of each digit
  - fit:
      model:
        KerasClassifier:
          layers:
            - Rescaling: {scale: 0.0625}
            - RandomTranslation: {height_factor: 0, width_factor: 0, fill_mode: constant}
            - Conv2D: {filters: 32, kernel_size: 3, activation: relu}
            - Flatten
          optimizer: {Adam: {learning_rate: {OneCycle: {peak: 0.02}}}}
          epochs: 60
          validation: 0
  - evaluate
sweep:
  fit.model.layers.RandomTranslation.width_factor: [0, 0.08]    # a share of the width
