# yaml-language-server: $schema=../configs/experiment.schema.json
description: Does it matter how much someone eats, or only in what proportions?
notes: Ben eats what Ann eats, twice over. Euclidean distance parts them; cosine and Pearson do not.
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
  - distances: {name: bregman, measure: kullback_leibler}    # not the same in both directions
