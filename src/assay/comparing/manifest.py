"""What this package adds to assay; see `assay.index`."""

COMMANDS = {"cli": ["compare", "runs"]}
FUNCTIONS = {"api": ["compare"]}
HOOKS = {
    "index_page": ["after_run"],
    "page": ["ShownComparison"],
    "sweeps.conclusion": ["conclude_sweep"],
    "sweeps.running": ["run_sweep"],
    "terminal": ["show_changes", "show_comparison"],
}
