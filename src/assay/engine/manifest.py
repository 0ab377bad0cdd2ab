"""What this package adds to assay; see `assay.index`."""

EDITS = {"execution": ["StepCall"]}
