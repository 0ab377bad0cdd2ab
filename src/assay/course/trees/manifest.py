"""What this package adds to assay; see `assay.index`."""

STEPS = {"prune": ["prune"], "show_tree": ["show_tree"]}
ESTIMATORS = {"id3": ["ID3Classifier"]}
SCRIPTS = {"with_exporting": ["show_tree", "prune"]}
