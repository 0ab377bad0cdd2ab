"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "choose_k": ["choose_k"],
    "cluster": ["cluster"],
    "describe_clusters": ["describe_clusters"],
    "distances": ["distances"],
    "outliers": ["outliers"],
}
ESTIMATORS = {"clusterers": ["FuzzyCMeans", "DivisiveClustering"]}
HOOKS = {"outliers": ["check_test_rows", "on_test_rows"]}
