"""`assay verify`: checking the run folders that a class hands in."""
