# yaml-language-server: $schema=../experiment.schema.json
# Extend this and give `data`; a `target` is optional.
description: What is in this table?
steps:
  - profile
  - correlate
  - associations
  - trends
  - pairs
