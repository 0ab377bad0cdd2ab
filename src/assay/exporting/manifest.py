"""What this package adds to assay; see `assay.index`."""

COMMANDS = {"cli": ["export"]}
FUNCTIONS = {"api": ["export"]}
