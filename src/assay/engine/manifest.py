"""What this package adds to assay; see `assay.index`."""

EDITS = {"step_call": ["StepCall"]}
