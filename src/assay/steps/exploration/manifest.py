"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "associations": ["associations"],
    "correlate": ["correlate", "pairs"],
    "plot": ["plot"],
    "profile": ["profile", "distributions", "category_codes"],
    "trends": ["trends"],
}
