# yaml-language-server: $schema=../configs/experiment.schema.json
extends: cnn_digits
description: What do a CNN's kernels and feature maps look like, and how does it classify my own picture?
insert:
  after evaluate:
    - inside_network
    # Name your own picture or folder. `invert` turns dark ink light, as in the training images.
    - classify_picture: {data: pictures, invert: true}
