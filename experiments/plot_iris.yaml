# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which flowers does k-means put with the wrong species?
data: iris
figures:
  format: svg                     # or pdf; a PNG is saved too
  titles: {cluster/silhouettes: How well each flower fits its cluster}
steps:
  - plot: {name: petals, kind: violin, x: species, y: petal_length}
  - scale
  - cluster: {k: 3}
  - plot:
      x: petal_length
      y: petal_width
      hue: [cluster, species]     # the same plot twice, side by side
      title: Clusters beside the true species
  - plot: {name: counts, kind: count, x: species, hue: cluster}
