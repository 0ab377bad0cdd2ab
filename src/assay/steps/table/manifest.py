"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "columns": ["drop", "keep", "map"],
    "derive": ["derive", "date_parts", "lag"],
    "filter": ["filter", "sample", "drop_repeats"],
    "join": ["join"],
    "reshape": ["melt", "aggregate"],
    "split": ["split"],
}
