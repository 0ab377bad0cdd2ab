# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which features of a car, numeric or categorical, are associated with its fuel economy?
data:
  name: auto_mpg
  kinds: {origin: category, cylinders: category}    # written as numbers, but treated as categories
steps:
  - associations
