# yaml-language-server: $schema=../configs/experiment.schema.json
description: What do a kernel, ReLU and pooling do to an image?
data: {path: pictures, size: 32}      # or a folder of your own pictures
notes: |
  A kernel slides over the image and computes a weighted sum of the pixels under it. ReLU sets the
  negative sums to zero. Max pooling keeps the largest value in each square. A CNN does the same,
  but it learns its kernels: see `cnn_inside`.
steps:
  - convolve:
      kernels:
        - sobel_x                     # edges that turn lighter to the right
        - sobel_y                     # edges that turn lighter downwards
        - emboss
        - sharpen
        - [[2, -1, -1], [-1, 2, -1], [-1, -1, 2]]     # a kernel of your own, for diagonal lines
      pool: 2
