"""The steps of an experiment, a module per family. Each is found by its `@step`."""
