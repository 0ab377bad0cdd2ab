"""What this package adds to assay; see `assay.index`."""

DATA_SETS = {"readers.builtin_images": ["digits", "olivetti_faces"]}
