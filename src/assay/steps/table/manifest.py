"""What this package adds to assay; see `assay.index`."""

STEPS = {
    "columns": ["drop", "keep", "map"],
    "derive": ["derive", "date_parts"],
    "filter": ["filter", "sample", "drop_repeats"],
    "join": ["join"],
    "reshape": ["melt", "aggregate"],
    "split": ["split"],
}
EDITS = {
    "columns": ["Drop", "Map"],
    "derive": ["Derive", "AsDates", "DateParts"],
    "filter": ["Filter", "DropRepeats"],
    "join": ["Join", "Matched"],
    "reshape": ["Aggregate", "Melt"],
}
