# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does it matter how much someone eats, or only in what proportions?
notes: |
  Ben eats twice as much of each food as Ann. By Euclidean distance they are far apart. Their cosine
  and Pearson distances are 0.
data:
  columns:
    name: [Ann, Ben, Cat, Dan]
    bread: [4, 8, 3, 1]
    fruit: [2, 4, 3, 6]
    fish: [1, 2, 2, 5]
id: name
steps:
  - distances: {name: euclidean}
  - distances: {name: cosine, measure: cosine}
  - distances: {name: pearson, measure: pearson}
  - distances: {name: bregman, measure: kullback_leibler}    # not symmetric
