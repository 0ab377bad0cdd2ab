"""What this package adds to assay; see `assay.index`."""

COMMANDS = {
    "experiments": ["run", "check", "watch"],
    "listings": ["list", "steps", "cache"],
    "completion": ["schema", "completion"],
}
NEEDS = {"distributed": ["--scheduler"]}
