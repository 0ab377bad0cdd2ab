# yaml-language-server: $schema=../configs/experiment.schema.json
description: Which of a car's traits, numbers or categories, go with its fuel economy?
data:
  name: auto_mpg
  kinds: {origin: category, cylinders: category}    # written as numbers, but they name kinds of car
steps:
  - associations
