"""`assay export`: a run as a script or a notebook."""
