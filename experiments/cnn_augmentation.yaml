# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does data augmentation help when the training set is small?
data: digits
notes: |
  Keras's `Random…` layers change each training image a little, differently in every epoch. They do
  nothing when the network predicts. Here they shift the images. They do not flip them, because a
  mirrored digit is not a digit.
steps:
  - split: {test: 0.9}          # leaves 18 training images of each digit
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
  fit.model.layers.RandomTranslation.width_factor: [0, 0.08]    # the largest shift, as a share of the width
