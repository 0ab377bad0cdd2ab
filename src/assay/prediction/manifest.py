"""What this package adds to assay; see `assay.index`."""

STEPS = {"predict_values": ["predict_values"]}
COMMANDS = {"cli": ["predict"]}
FUNCTIONS = {"api": ["predict"]}
SCRIPTS = {"with_exporting": ["predict_values"]}
