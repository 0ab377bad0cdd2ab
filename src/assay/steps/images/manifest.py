"""What this package adds to assay; see `assay.index`."""

STEPS = {"show_images": ["show_images", "convolve", "classify_picture"]}
