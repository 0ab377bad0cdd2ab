# yaml-language-server: $schema=../configs/experiment.schema.json
description: Do American, European and Japanese cars differ by more than chance?
notes: |
  A small p-value says that chance alone would rarely give such a difference. It does not say that
  the difference is large: the effect size says that. Each extra test raises the risk of a false
  positive (a type I error).
data: auto_mpg      # its target is mpg
steps:
  - map: {column: origin, values: {1: America, 2: Europe, 3: Japan}}
  - hypothesis_test: {name: anova, by: origin}
  - hypothesis_test: {name: t_test, by: origin, groups: [Japan, Europe]}
  - hypothesis_test: {name: f_test, by: origin, groups: [Japan, Europe], test: f}
  - hypothesis_test: {name: chi_square, columns: origin, by: model year, test: chi_square}
