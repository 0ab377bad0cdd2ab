# yaml-language-server: $schema=../configs/experiment.schema.json
extends: cnn_digits
description: What does a CNN see, and what does it make of a picture of mine?
insert:
  after evaluate:
    - inside_network
    # Name a picture or a folder of your own. These digits are light on dark, unlike ink on paper.
    - classify_picture: {data: pictures, invert: true}
