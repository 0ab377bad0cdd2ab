# yaml-language-server: $schema=../configs/experiment.schema.json
description: What do a kernel, ReLU and pooling do to an image?
data: {path: pictures, size: 32}      # or a folder of your own pictures
notes: |
  A kernel slides over the image and sums the pixels under it, each times its weight. ReLU drops
  the negative sums, and pooling keeps the largest in each square. A CNN does just this, with
  kernels that it learns: see `cnn_inside`.
steps:
  - convolve:
      kernels:
        - sobel_x                     # edges that turn lighter to the right
        - sobel_y                     # edges that turn lighter downwards
        - emboss
        - sharpen
        - [[2, -1, -1], [-1, 2, -1], [-1, -1, 2]]     # one's own: diagonal lines
      pool: 2
