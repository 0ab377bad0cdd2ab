"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "associations": ["associations", "distributions"],
    "correlate": ["correlate", "pairs"],
    "plot": ["plot"],
    "profile": ["profile", "category_codes"],
    "trends": ["trends"],
}
