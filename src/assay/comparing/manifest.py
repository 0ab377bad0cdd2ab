"""What this package adds to assay; see `assay.index`."""

COMMANDS = {"cli": ["compare", "runs"]}
FUNCTIONS = {"api": ["compare"]}


HOOKS = {
    "comparison_page": ["ShownComparison"],
    "index_page.page": ["after_run"],
    "sweeps.running": ["run_sweep"],
    "terminal": ["show_changes", "show_comparison"],
}
